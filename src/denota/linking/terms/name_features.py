"""How near each candidate's names are to a term's wordings: in meaning, in letters, and word by word."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from denota.encoders.backend import unit
from denota.kg.indexes.arrays import runs, spans
from denota.kg.indexes.spelling import Worded, unit_rows
from denota.kg.snapshot import Snapshot
from denota.linking.terms.word_pairs import OF_A_NAME, OF_AN_ENTITY, Asked, Others, WordPairs
from denota.linking.terms.wordings import Wordings

_MEASURES = ("encoded", "static", "trigrams", "words", "blend")
SIMILARITY_FEATURES = (
    *(f"{what}_{measure}" for what in ("name", "label", "mean_name") for measure in _MEASURES),
    *("own_blend", "encoded_centre", "near_names_count", "name_within", "term_within", "names_with_head"),
    *("names_with_term", "by_other_wording"),
)
COMPARED_FEATURES = (*SIMILARITY_FEATURES, *OF_A_NAME, *OF_AN_ENTITY)
_PICKED = [OF_A_NAME.index(f"{what}_by_spelling") for what in ("term_paired", "name_paired", "head_paired")]

_MAX_NAMES = 100
_MAX_NAMES_IF_LARGE = 5
_PARENTS = 2
_TERMS_AT_ONCE = 128
_OTHER_WORDING = 0.03  # What a name must gain to be compared with another wording than the first.


class Names(NamedTuple):
    """Some entities' texts, one entity after another: its label, its other names, and then its parents' labels."""

    texts: list[str]
    offsets: np.ndarray
    is_name: np.ndarray
    vectors: np.ndarray | None  # By the transformer, where it has been over the names.


def names_of(
    snapshot: Snapshot, wordings: Wordings, matched: Mapping[int, Sequence[str]], parents: Sequence[Sequence[int]]
) -> Names:
    """`matched` has each entity, with the names that it was found by. Few others are read in a large knowledge base."""
    catalog, search, index = snapshot.catalog, snapshot.name_search, wordings.name_vectors
    entities = np.fromiter(matched, int, len(matched))
    starts, ends = (search.rows.searchsorted(catalog.name_offsets[at]) for at in (entities, entities + 1))
    ends = np.minimum(ends, starts + _MAX_NAMES)
    if search.is_whole:
        own = [
            [catalog.names[row] for row in search.rows[start:end].tolist()]
            for start, end in zip(starts, ends, strict=True)
        ]
    else:
        most = 1 if index else _MAX_NAMES_IF_LARGE
        own = [list(dict.fromkeys([*catalog.names_of(entity, most), *found])) for entity, found in matched.items()]
    above = [[catalog.labels[parent] for parent in some[:_PARENTS]] for some in parents]
    texts = [text for names, labels in zip(own, above, strict=True) for text in (*names, *labels)]
    counts = np.array([(len(names), len(labels)) for names, labels in zip(own, above, strict=True)], int).reshape(-1, 2)
    is_name, vectors = np.tile([True, False], len(own)).repeat(counts.ravel()), None
    if index and texts:
        vectors = np.zeros((len(texts), index.matrix.shape[1]), np.float32)
        names = (name for names in own for name in names)
        vectors[is_name] = index.matrix[spans(starts, ends)] if search.is_whole else index.encode(list(names))
    return Names(texts, np.cumsum([0, *counts.sum(1)]), is_name, vectors)


def compare_names(
    snapshot: Snapshot, wordings: Wordings, names: Names, terms: np.ndarray, entities: np.ndarray
) -> tuple[dict[str, np.ndarray], list[str]]:
    """For rows of a term and a position in `names`: the `COMPARED_FEATURES`, and the name that is nearest."""
    if not len(terms):
        return dict.fromkeys(COMPARED_FEATURES, np.empty(0, np.float32)), []
    comparer, bounds = _Comparer(snapshot, wordings, names), terms.searchsorted(np.unique(terms)[::_TERMS_AT_ONCE])
    parts = [comparer.of_rows(terms[start:end], entities[start:end]) for start, end in pairwise([*bounds, len(terms)])]
    matrix, nearest = (np.concatenate(part, axis=-1) for part in zip(*parts, strict=True))
    return dict(zip(COMPARED_FEATURES, matrix, strict=True)), [names.texts[at] for at in nearest.tolist()]


class _Comparer:
    def __init__(self, snapshot: Snapshot, wordings: Wordings, names: Names) -> None:
        self._wordings, self._names, count = wordings, names, len(names.texts)
        worded = Worded([*names.texts, *wordings.texts])
        self._pairs, self._lengths = WordPairs(snapshot, worded, wordings.is_cut), np.diff(worded.offsets)[count:]
        self._static = unit(worded.counts @ self._pairs.sums)
        self._trigrams = unit_rows(worded.trigrams(), snapshot.name_search.trigram_weights).sorted_indices()
        self._own_vectors = self._static[count:] if wordings.vectors is None else wordings.vectors
        self._vectors = self._static[:count] if names.vectors is None else names.vectors
        self._centres = unit(
            csr_array((names.is_name.astype(np.float32), np.arange(count), names.offsets)) @ self._vectors
        )

    def of_rows(self, terms: np.ndarray, entities: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        texts, firsts = runs(self._names.offsets, entities)
        offsets, sizes = self._wordings.offsets, np.diff(firsts, append=len(texts))
        counts = np.diff(offsets)[terms]
        shapes = (len(_MEASURES), len(texts)), (len(OF_A_NAME), len(texts)), (len(OF_AN_ENTITY) + 1, len(terms))
        measures, of_names, of_entities = found = [np.empty((counts.max(), *shape), np.float32) for shape in shapes]
        for place in range(counts.max()):
            for values in found if place else ():  # A term with no such wording has its first again.
                values[place] = values[0]
            lengths = np.where(place < counts, self._lengths[offsets[terms] + np.minimum(place, counts - 1)], 0)
            for rows in (lengths == length for length in np.unique(lengths[lengths > 0])):
                columns = rows.repeat(sizes)
                compared = self._compared(terms[rows], place, entities[rows])
                measures[place][:, columns], of_names[place][:, columns], of_entities[place][:, rows] = compared
        features, nearest = _of_entities(measures, of_names, of_entities, firsts, self._names.is_name[texts])
        return features, texts[nearest]

    def _compared(
        self, terms: np.ndarray, place: int, entities: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """For rows whose terms' wordings at one `place` have as many words."""
        wordings, count = self._wordings, len(self._names.texts)
        texts, firsts = runs(self._names.offsets, entities)
        distinct, of_row = np.unique(terms, return_inverse=True)
        owners, own = of_row.repeat(np.diff(firsts, append=len(texts))), wordings.offsets[distinct] + place
        asked = [
            Asked(count + at, wordings.texts[at], wordings.heads[term]) for at, term in zip(own, distinct, strict=True)
        ]
        of_names, of_entities = self._pairs.compare(asked, Others(texts, owners, self._names.is_name[texts], firsts))
        encoded = np.vecdot(self._vectors[texts], self._own_vectors[own[owners]])
        static = (
            encoded if wordings.vectors is None else np.vecdot(self._static[texts], self._static[count + own[owners]])
        )
        trigrams = (self._trigrams[texts] * self._trigrams[count + own[owners]]).sum(1)
        blend = (2 * encoded + trigrams + of_names[0]) / 4
        measures = np.array([encoded, static, trigrams, of_names[0], blend])
        to_centre = np.vecdot(self._centres[entities], self._own_vectors[own[of_row]])
        return measures, of_names, np.vstack([of_entities, to_centre])


def _of_entities(
    measures: np.ndarray, of_names: np.ndarray, of_entities: np.ndarray, firsts: np.ndarray, is_name: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The first three are by wording, feature and text, or entity. Each entity's texts begin at `firsts`."""
    # Of each measure the best name counts, and of the words, only those of the one name that is nearest in all.
    best, sizes = measures.max(0) * is_name, np.diff(firsts, append=len(is_name))
    merit = measures[:, -1] + of_names[:, 0] / 2 - 9 * ~is_name
    merit[1:] -= _OTHER_WORDING
    nearest = np.lexsort((-merit.max(0), np.arange(len(firsts)).repeat(sizes)))[firsts]
    term_paired, name_paired, head_paired = of_names[:, _PICKED].transpose(1, 0, 2) * is_name
    within = [(name_paired**4 * term_paired).max(0), (term_paired**4 * name_paired).max(0)]
    highest = np.maximum.reduceat(np.vstack([best, measures[0, -1] * is_name, *within]), firsts, 1)
    near = np.exp(20 * (best[-1] - highest[len(_MEASURES) - 1].repeat(sizes))) * is_name
    sums = np.add.reduceat(np.vstack([best, near, head_paired[0], term_paired[0] > 0.95, is_name]), firsts, 1)
    *_, near, with_head, with_term, count = sums
    of_entities, wording = of_entities.max(0), merit.argmax(0)[nearest]
    features = [
        *(highest[: len(_MEASURES)], best[:, firsts], sums[: len(_MEASURES)] / count),
        *(highest[-3], of_entities[-1], np.log(near), highest[-2:], with_head / count, np.log1p(with_term)),
        wording > 0,
        *(of_names[wording, :, nearest].T, of_entities[:-1]),
    ]
    return np.vstack(features, dtype=np.float32), nearest
