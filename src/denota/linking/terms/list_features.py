"""What the rest of the list, and the user's hints, say of each candidate.

Each term stands for the mixture of its candidates, weighted by their probabilities so far. A candidate is
compared with the other terms only, never with its own, or a wrong guess would feed itself.
"""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array

from denota.encoders.backend import unit
from denota.linking.ranker import Groups, Weights, predict, top_cosines
from denota.linking.terms.rivals import Columns, behind, contending
from denota.linking.terms.table import FIXED_FEATURES, CandidateTable

_HINTS = ("qualifier", "description", "neighbours")
HINT_FEATURES = tuple(f"{hint}{part}" for hint in _HINTS for part in ("_given", "_near", "_behind"))
_LIST = (
    *("near_list", "sets_list_apart", "nearest_term", "near_terms", "near_many_terms", "near_names", "like_list"),
    *("near_middle", "kind_of_list", "kind_near_list", "kind_near_terms"),
)
_GRAPH = (
    *("shares_parent", "shares_ancestors", "ancestor_lift", "best_ancestor_lift", "least_ancestor_lift"),
    "shares_related",
)
LIST_FEATURES = ("list_size", "list_focus", "taken", *_LIST, *(f"{name}_behind" for name in _LIST))
GRAPH_FEATURES = ("has_parents", *_GRAPH, *(f"{name}_behind" for name in _GRAPH))
FEATURES = (*FIXED_FEATURES, *HINT_FEATURES, *LIST_FEATURES, *GRAPH_FEATURES)

SHORTLIST = 10


def infer(
    weights: Weights, table: CandidateTable, known: np.ndarray | None = None
) -> tuple[CandidateTable, np.ndarray, np.ndarray]:
    """Score each term alone, and then its likelier candidates again and again beside the other terms.

    Gives the rows that are left, with their last probabilities and features. `known` has a person's answer for some
    rows, and NaN for the rest.
    """
    known = np.full(len(table.terms), np.nan) if known is None else known
    right = first_pass(weights, table)
    keep = shortlist(table, right) | (known == 1)
    table, right, known = table.rows(keep), right[keep], known[keep]
    for members in (1, None):
        matrix = feature_matrix(table, np.where(np.isnan(known), right, known), weights["features"].tolist())
        probabilities = predict(weights, matrix, table.terms, members)
        right = probabilities.sum(1)
    return table, probabilities, matrix


def first_pass(weights: Weights, table: CandidateTable) -> np.ndarray:
    return predict(weights, feature_matrix(table, None, weights["features"].tolist()), table.terms, 1).sum(1)


def shortlist(table: CandidateTable, right: np.ndarray) -> np.ndarray:
    """Every sense of the whole term stays, since only the list may show which is meant."""
    is_sense = table.columns["coverage"] * (1 - table.columns["reading_qualifier"]) == 1
    return is_sense | (Groups(table.terms).ranks(right) < SHORTLIST)


def feature_matrix(table: CandidateTable, right: np.ndarray | None, names: Sequence[str] = FEATURES) -> np.ndarray:
    """`right` is each row's probability so far. With none, each term is taken as a list of its own."""
    groups, columns = Groups(table.terms), dict(table.columns)
    contenders = contending(columns, groups)
    for hint, vectors in zip(_HINTS, table.hints.transpose(1, 0, 2), strict=True):
        near = (
            np.einsum("ij,ij->i", table.vectors, vectors[table.terms]) if vectors.any() else np.zeros(len(contenders))
        )
        columns |= {f"{hint}_given": vectors.any(1)[table.terms], f"{hint}_near": near}
        columns |= behind({hint: near}, groups, contenders)
    if right is None or len(groups.starts) == 1:
        columns |= dict.fromkeys((*LIST_FEATURES, *GRAPH_FEATURES), np.zeros(len(contenders)))
    else:
        right = (right / np.maximum(groups.sum(right), 1)).astype(np.float32)
        mixing = csr_array((right, (groups.of_row, np.arange(len(right)))))
        columns |= _list_features(table, groups, mixing, contenders)
        columns |= _graph_features(table, groups, mixing, contenders)
        columns |= behind({name: columns[name] for name in (*_LIST, *_GRAPH)}, groups, contenders)
    return np.stack([columns[name] for name in names], dtype=np.float32).T


def _list_features(table: CandidateTable, groups: Groups, mixing: csr_array, contenders: np.ndarray) -> Columns:
    own, others, vectors = groups.of_row, len(groups.starts) - 1, table.vectors
    names = table.term_vectors[table.terms[groups.starts]]
    linked = mixing.sum(1)
    expected = mixing @ vectors + (1 - linked)[:, None] * names * 0.5
    middle = (expected.sum(0) - expected) / others

    # What sets the probable senses apart from the senses that merely share a name: films, bands and villages.
    evenly = csr_array(((contenders / groups.sum(contenders * 1.0)).astype("f4"), (own, np.arange(len(own))))) @ vectors
    apart = expected - evenly * np.maximum(linked, 0.5)[:, None]
    apart = (apart.sum(0) - apart) / (others + 5) + 0.2 * (middle - table.centre)

    top = top_cosines(vectors, table.entities, expected, own, max(4, (others + 1) // 20))
    proper = table.columns["proper_noun"] + table.columns["dated"] - table.columns["common_noun"]
    usual, kinds = mixing @ proper, mixing @ table.kinds
    same_entity = csr_array(
        (mixing.data, (table.entities[mixing.indices], np.zeros(mixing.nnz, int))), (table.entities.max() + 1, 1)
    )
    taken = same_entity[table.entities].toarray()[:, 0] - mixing.sum(0)
    return {
        "list_size": np.full(len(own), np.log1p(min(others, 300))),
        "list_focus": np.linalg.norm(middle, axis=1)[own],
        "taken": np.minimum(taken, 1),
        "near_list": np.einsum("ij,ij->i", vectors, unit(middle)[own]),
        "sets_list_apart": np.einsum("ij,ij->i", vectors, unit(apart)[own]),
        "nearest_term": top[:, 0],
        "near_terms": top[:, :4].mean(1),
        "near_many_terms": top.mean(1),
        "near_names": table.near_names,
        "like_list": proper * ((usual.sum() - usual) / others)[own],
        "near_middle": np.einsum("ij,ij->i", vectors, (middle - table.centre)[own]),
        "kind_of_list": _discriminant(table.kinds, mixing, own),
        "kind_near_list": np.einsum("ij,ij->i", table.kinds, ((kinds.sum(0) - kinds) / others)[own]),
        "kind_near_terms": top_cosines(table.kinds, table.entities, kinds, own, 4).mean(1),
    }


def _discriminant(vectors: np.ndarray, mixing: csr_array, own: np.ndarray) -> np.ndarray:
    """Fisher's discriminant between the other terms' probable senses and the candidates at large."""
    centred = vectors - vectors.mean(0)
    size = centred.shape[1]
    covariance = (centred.T @ centred + 600 * np.eye(size) / size) / (len(vectors) + 600)
    counts = np.bincount(own)
    each = (
        mixing @ centred
        - 0.5 * mixing.sum(1)[:, None] * np.add.reduceat(centred, np.cumsum(counts) - counts) / counts[:, None]
    )
    directions = (each.sum(0) - each) @ np.linalg.inv(covariance).astype(np.float32)
    length = np.sqrt(np.einsum("ij,ij->i", directions, each.sum(0) - each).clip(1e-9))
    return np.einsum("ij,ij->i", centred, (directions / length[:, None])[own])


def _graph_features(table: CandidateTable, groups: Groups, mixing: csr_array, contenders: np.ndarray) -> Columns:
    own, others = groups.of_row, len(groups.starts) - 1
    evenly = csr_array((contenders / groups.sum(contenders * 1.0), (own, np.arange(len(own)))))

    def reach(matrix: csr_array, weights: csr_array) -> np.ndarray:
        """For each entry of `matrix`, how many other terms reach that node too."""
        by_term = (weights @ matrix).tocsr()
        by_term.sort_indices()
        rows = np.repeat(own, np.diff(matrix.indptr))
        return np.maximum(by_term.sum(0)[matrix.indices] - by_term[rows, matrix.indices.copy()], 0)

    def over(matrix: csr_array, values: np.ndarray, how: np.ufunc = np.add) -> np.ndarray:
        return how.reduceat(values, matrix.indptr[:-1])

    parents, ancestry, related = table.graph.one_up, table.graph.ancestry, table.graph.related
    shared, sizes = reach(ancestry, mixing), np.diff(ancestry.indptr)
    # Probable senses cluster under an ancestor more, or less, than senses picked at random would.
    lift = np.log((shared + 0.5) / (reach(ancestry, evenly) + 0.5))
    return {
        "has_parents": np.diff(parents.indptr) > 1,
        "shares_parent": np.log1p(over(parents, reach(parents, mixing), np.maximum)) / np.log(others + 2),
        "shares_ancestors": over(ancestry, np.log1p(shared)) / np.log(others + 2) / np.sqrt(sizes),
        "ancestor_lift": over(ancestry, lift) / np.sqrt(sizes),
        "best_ancestor_lift": over(ancestry, lift, np.maximum),
        "least_ancestor_lift": over(ancestry, lift, np.minimum),
        "shares_related": np.log1p(over(related, reach(related, mixing), np.maximum)) / np.log(others + 2),
    }
