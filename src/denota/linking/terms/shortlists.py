"""The best candidates of each term, between ranking and answering. A long list's are kept on disk."""

import json
import weakref
from collections.abc import Iterator, Mapping
from tempfile import SpooledTemporaryFile
from typing import NamedTuple

from denota.records import Candidate, Relation, Term

_IN_MEMORY = 8 * 2**20


class Option(NamedTuple):
    """A candidate, with what a link to it would say."""

    candidate: Candidate
    relation: Relation
    evidence: str
    singled_out: bool = False


class Shortlists(Mapping[Term, list[Option]]):
    def __init__(self) -> None:
        self._file, self._end = SpooledTemporaryFile(_IN_MEMORY), 0  # noqa: SIM115
        self._starts: dict[Term, int] = {}
        weakref.finalize(self, self._file.close)

    def add(self, term: Term, found: list[Option]) -> None:
        rows = [((c.iri, c.label, c.score, c.scores), *claim) for c, *claim in found]
        self._starts[term] = self._file.seek(self._end)
        self._end += self._file.write(json.dumps(rows).encode() + b"\n")

    def __getitem__(self, term: Term) -> list[Option]:
        self._file.seek(self._starts[term])
        rows = json.loads(self._file.readline())
        return [Option(Candidate(*candidate), *claim) for candidate, *claim in rows]

    def __iter__(self) -> Iterator[Term]:
        return iter(self._starts)

    def __len__(self) -> int:
        return len(self._starts)
