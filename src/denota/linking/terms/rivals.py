"""How a candidate stands among its own term's others: behind the best, among namesakes, and above or below them."""

import numpy as np
from scipy.sparse import csr_array

from denota.linking.ranker import Groups
from denota.linking.terms.mentions import Reading
from denota.linking.terms.neighbourhood import Neighbourhood

Columns = dict[str, np.ndarray]

_AMONG_NAMED = ("names", "inward_links", "near_term", "kind_near_term")
_RANKED = ("name_blend", "name_encoded", "name_trigrams", "name_words", "encoded_centre")
_AMONG_ALL = (
    *_RANKED,
    *("name_static", "label_blend", "mean_name_blend", "name_within", "term_paired_by_meaning"),
    *("term_paired_by_abbreviation", "in_any_name_by_spelling", "in_names_or_parents_by_meaning"),
)
_NAMESAKES = (
    *("rivals", "main_rivals", "term_has_name", "term_has_main_sense", "main_glossless", "main_names", "other_senses"),
)
KIN_FEATURES = ("near_below", "near_children", "near_above", "near_siblings")
STANDING_FEATURES = (
    *_NAMESAKES,
    *(f"{name}_behind" for name in (*_AMONG_NAMED, *_AMONG_ALL)),
    *(f"{name}_{what}" for name in _RANKED for what in ("rank", "share", "lead")),
)
RIVAL_FEATURES = (*STANDING_FEATURES, *KIN_FEATURES)
_SHARPNESS = 20


def rival_features(columns: Columns, terms: np.ndarray, graph: Neighbourhood) -> Columns:
    groups = Groups(terms)
    found = _namesakes(columns, groups)
    found |= behind({name: columns[name] for name in _AMONG_NAMED}, groups, contending(columns, groups))
    found |= behind({name: columns[name] for name in _AMONG_ALL}, groups, np.ones(len(terms), bool))
    for name in _RANKED:
        gap = found[f"{name}_behind"]
        ranks, odds = groups.ranks(gap.round(5)), np.exp(_SHARPNESS * gap)
        found[f"{name}_rank"] = np.log1p(ranks)
        found[f"{name}_share"] = odds / groups.sum(odds)
        found[f"{name}_lead"] = (
            -groups.max(np.where(ranks == 1, gap, -0.5)) * (groups.sum((ranks == 0) * 1) == 1) * (ranks == 0)
        )
    return found | _kin(found["name_blend_behind"], groups, graph)


def contending(columns: Columns, groups: Groups) -> np.ndarray:
    """The rows that match by name, or all of a term that has none."""
    named = columns["coverage"] > 0
    return named | (groups.max(named) == 0)


def behind(columns: Columns, groups: Groups, contenders: np.ndarray) -> Columns:
    """How far each row is from the best of its term's `contenders`."""
    return {f"{name}_behind": v - groups.max(np.where(contenders, v, -np.inf)) for name, v in columns.items()}


def _namesakes(columns: Columns, groups: Groups) -> Columns:
    main = columns["main_sense"]
    close = columns["reading_whole"] * (1 - columns["spelling_stemmed"] - columns["spelling_reordered"])
    readings = np.column_stack([columns[f"reading_{reading.name.lower()}"] for reading in Reading])
    spelt_so = readings * (columns["spelling_exact"] + columns["spelling_plural"])[:, None]

    def of_namesakes(values: np.ndarray) -> np.ndarray:
        return (groups.max(spelt_so * values[:, None]) * readings).sum(1)

    return {
        # Above 1 where two or more entities have the same reading of the term as a name.
        "rivals": np.log1p((groups.sum(readings) * readings).sum(1)),
        "main_rivals": np.log1p((groups.sum(readings * main[:, None]) * readings).sum(1)),
        "term_has_name": groups.max(close),
        "term_has_main_sense": groups.max(close * main),
        "main_glossless": of_namesakes(main * columns["glossless"]),
        "main_names": of_namesakes(main * columns["names"]),
        "other_senses": of_namesakes(1 - main),
    }


def _kin(gaps: np.ndarray, groups: Groups, graph: Neighbourhood) -> Columns:
    """The share of the term's nearness that goes to each row's relatives. Many near children speak for a parent."""
    odds = np.exp(_SHARPNESS / 2 * gaps)
    shares, own = (odds / groups.sum(odds)).astype(np.float32), groups.of_row
    mixing = csr_array((shares, (own, np.arange(len(own)))))
    at_nodes = csr_array((shares, (own, graph.nodes)), (len(groups.starts), graph.one_up.shape[1]))
    below, children = ((mixing @ matrix).sorted_indices() for matrix in (graph.ancestry, graph.one_up))

    def summed(of_terms: csr_array, nodes: csr_array) -> np.ndarray:
        values = of_terms[own.repeat(np.diff(nodes.indptr)), nodes.indices.copy()]
        return np.add.reduceat(values, nodes.indptr[:-1])

    near_children = children[own, graph.nodes] - shares
    siblings = summed(children, graph.one_up) - near_children - shares * np.diff(graph.one_up.indptr)
    found = below[own, graph.nodes] - shares, near_children, summed(at_nodes, graph.ancestry) - shares, siblings
    return {name: values.clip(0, 1) for name, values in zip(KIN_FEATURES, found, strict=True)}
