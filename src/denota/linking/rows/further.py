"""Candidates that only the table can suggest: those of its type with a similar name, and the holders of a code."""

from collections.abc import Mapping, Sequence
from functools import cached_property

import numpy as np
from rapidfuzz import fuzz, process

from denota.kg.indexes.arrays import best
from denota.kg.snapshot import Snapshot
from denota.linking.rows.cells import texts_in
from denota.linking.rows.columns import ColumnType, Meaning
from denota.linking.rows.profiles import holders
from denota.records import Term
from denota.text import split_qualifier, stems, words

_MAX_SPELT = 5000  # In a larger type, too many names are spelt alike by chance.
_BY_SPELLING, _BY_WORDS, _BY_VALUE, _DEPTH = 2, 8, 3, 3000
_RELIABLE = 0.6


class FurtherCandidates:
    def __init__(self, snapshot: Snapshot, type: ColumnType | None, meanings: Mapping[str, Meaning]) -> None:
        self._snapshot, self._meanings = snapshot, meanings
        self._is_of_type = snapshot.hierarchy.under(type.iri) if type else None

    def of(self, terms: Sequence[Term]) -> list[set[int]]:
        found = [self._by_name(split_qualifier(term.text)[0]) for term in terms]
        for column, meaning in self._meanings.items():
            for reading in meaning.readings[: 2 * (meaning.reliability >= _RELIABLE)]:
                texts = [texts_in(term.columns.get(column)) for term in terms]
                held = holders(self._snapshot, reading.property, list({text for some in texts for text in some}))
                for entities, some in zip(found, texts, strict=True):
                    entities.update(e for text in some if len(held[text]) <= _BY_VALUE for e in held[text])
        return found

    def _by_name(self, name: str) -> set[int]:
        if self._is_of_type is None:
            return set()
        entities, scores = self._snapshot.names.by_word.search(
            stems(words(name), self._snapshot.settings.language), _DEPTH
        )
        kept = self._is_of_type[entities]
        spelt = process.extract(
            " ".join(words(name)), self._labels, scorer=fuzz.ratio, limit=_BY_SPELLING, score_cutoff=60
        )
        return {*entities[kept][best(scores[kept], _BY_WORDS)].tolist(), *(entity for _, _, entity in spelt)}

    @cached_property
    def _labels(self) -> dict[int, str]:
        entities, labels = np.flatnonzero(self._is_of_type).tolist(), self._snapshot.catalog.labels
        return {e: " ".join(words(labels[e])) for e in entities} if len(entities) <= _MAX_SPELT else {}
