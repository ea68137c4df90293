"""Which of a table's columns are evidence, and their cells as values."""

from collections.abc import Mapping, Sequence
from typing import Any

from denota.errors import InputError
from denota.io.output import result_columns
from denota.kg.properties import find_property
from denota.kg.snapshot import Snapshot
from denota.linking.rows.columns import Cells
from denota.linking.rows.profiles import named_by
from denota.linking.rows.values import read_cell
from denota.records import Term
from denota.text import name_key

MAX_COLUMNS = 50
_BLANKS = {"", "na", "nan", "none", "null", "nil", "unknown"}
_MAX_NAMESAKES = 10


def texts_in(cell: Any) -> list[str]:
    values = (value for value in (cell if isinstance(cell, list) else [cell]) if value is not None)
    texts = (str(value).lower() if isinstance(value, bool) else str(value).strip() for value in values)
    return [text for text in texts if name_key(text) not in _BLANKS and any(map(str.isalnum, text))]


class CellReader:
    def __init__(
        self, snapshot: Snapshot, terms: Sequence[Term], match: Mapping[str, str], ignore: Sequence[str]
    ) -> None:
        names = list({name: None for term in terms for name in term.columns})
        self._snapshot = snapshot
        self.stated = {_column(name, names, "match"): find_property(snapshot, text) for name, text in match.items()}
        left_out = {_column(name, names, "ignore") for name in ignore} | (result_columns(names) - self.stated.keys())
        others = (name for name in names if name not in self.stated and any(self._texts(term, name) for term in terms))
        self.columns = [name for name in (*self.stated, *others) if name not in left_out][:MAX_COLUMNS]

    def cells(self, terms: Sequence[Term]) -> list[Cells]:
        """A value stands for every entity that has it as a name too, so `USA` fits United States by its redirect."""
        rows = [{name: texts for name in self.columns if (texts := self._texts(term, name))} for term in terms]
        distinct = {text: read_cell(text) for row in rows for texts in row.values() for text in texts}
        names, iris = [text for text, cell in distinct.items() if not cell.numbers], self._snapshot.catalog.iris
        for text, entities in zip(names, named_by(self._snapshot, names), strict=True):
            distinct[text] = distinct[text]._replace(
                iris=distinct[text].iris | {iris[e] for e in entities[:_MAX_NAMESAKES]}
            )
        return [{name: [distinct[text] for text in texts] for name, texts in row.items()} for row in rows]

    def _texts(self, term: Term, column: str) -> list[str]:
        """The term and its description have been weighed already."""
        texts = texts_in(term.columns.get(column))
        return texts if column in self.stated else [t for t in texts if t not in (term.text.strip(), term.description)]


def _column(written: str, names: Sequence[str], option: str) -> str:
    if found := [name for name in names if name == written] or [n for n in names if name_key(n) == name_key(written)]:
        return found[0]
    known = ", ".join(map(repr, names[:12])) or "none"
    raise InputError(f"the option {option} names the column {written!r}, but the other columns are: {known}")
