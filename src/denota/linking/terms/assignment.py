"""Each term's best candidates, kept on disk for a long list, and the choice of a different entity for each."""

import json
import weakref
from collections.abc import Iterator, Mapping, Sequence
from tempfile import SpooledTemporaryFile
from typing import NamedTuple

import numpy as np

from denota.records import Candidate, Relation, Term

_IN_MEMORY = 8 * 2**20


class ScoredCandidate(NamedTuple):
    """A candidate, with what a link to it would say."""

    candidate: Candidate
    relation: Relation
    evidence: str
    singled_out: bool = False


class RankedTerms(Mapping[Term, list[ScoredCandidate]]):
    def __init__(self) -> None:
        self._file, self._end = SpooledTemporaryFile(_IN_MEMORY), 0  # noqa: SIM115
        self._starts: dict[Term, int] = {}
        weakref.finalize(self, self._file.close)

    def add(self, term: Term, found: list[ScoredCandidate]) -> None:
        rows = [((c.iri, c.label, c.score, c.scores), *claim) for c, *claim in found]
        self._starts[term] = self._file.seek(self._end)
        self._end += self._file.write(json.dumps(rows).encode() + b"\n")

    def __getitem__(self, term: Term) -> list[ScoredCandidate]:
        self._file.seek(self._starts[term])
        rows = json.loads(self._file.readline())
        return [ScoredCandidate(Candidate(*candidate), *claim) for candidate, *claim in rows]

    def __iter__(self) -> Iterator[Term]:
        return iter(self._starts)

    def __len__(self) -> int:
        return len(self._starts)


def assign(probabilities: Sequence[Mapping[str, float]], no_link: float) -> list[str | None]:
    """An entity of its own for each term, with the greatest summed probability. No link is worth `no_link`."""
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import min_weight_full_bipartite_matching

    iris = sorted({iri for of_term in probabilities for iri in of_term})
    column_of = {iri: at for at, iri in enumerate(iris)}
    edges = [
        (row, column_of[iri], probability)
        for row, of_term in enumerate(probabilities)
        for iri, probability in of_term.items()
    ]
    edges += [(row, len(iris) + row, no_link) for row in range(len(probabilities))]
    rows, columns, worth = np.array(edges).reshape(-1, 3).T
    # Costs are above zero, which would mean no edge, and whole, since SciPy's solver can cycle on rounding errors.
    costs = csr_array(
        (np.rint((2 - worth) * 10_000), (rows.astype(np.int32), columns.astype(np.int32))),
        (len(probabilities), len(iris) + len(probabilities)),
    )
    return [iris[column] if column < len(iris) else None for column in min_weight_full_bipartite_matching(costs)[1]]
