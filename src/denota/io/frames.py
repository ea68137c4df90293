"""Inputs from Python: texts, records, and pandas objects, which are known without importing pandas."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from denota.errors import InputError
from denota.io.tables import Row, Table
from denota.records import TagInput, Term


def is_frame(given: object) -> bool:
    return _is_of_pandas(given, "DataFrame")


def row_labels(given: Any) -> Any:
    """The index of a DataFrame or a Series."""
    return given.index if _is_of_pandas(given, "DataFrame", "Series") else None


def frame_table(frame: Any) -> Table:
    header = list(map(str, frame.columns))
    if len(set(header)) < len(header):
        raise InputError("the DataFrame has two columns of one name")
    values = frame.astype(object).where(frame.notna(), None).itertuples(index=False, name=None)
    rows = [Row(at, dict(zip(header, map(_plain, cells), strict=True))) for at, cells in enumerate(values, 1)]
    return Table(Path("the DataFrame"), header, rows)


def many(items: Iterable[Any]) -> list[Any]:
    """A lone string is one item, not a list of letters."""
    return [items] if isinstance(items, str | Term | TagInput) else list(items)


def as_term(item: object) -> Term:
    if isinstance(item, Term):
        return item
    return Term(_text(item, "a term must be text or a Term, not {!r}; to link a file, use link_file"))


def as_tag_input(item: object) -> TagInput:
    if isinstance(item, TagInput):
        return item
    return TagInput(
        _text(item, "an input must be text or a TagInput, not {!r}; give a picture as TagInput(image=...)") or None
    )


def _text(item: object, problem: str) -> str:
    """A missing value is an empty text."""
    if isinstance(item, str):
        return item
    if item is None or _is_of_pandas(item, "NAType", "NaTType") or (isinstance(item, float) and item != item):
        return ""
    raise InputError(problem.format(item))


def _plain(cell: Any) -> Any:
    """As JSON can hold it. pandas makes floats of the whole numbers in a column with gaps."""
    cell = cell.item() if type(cell).__module__ == "numpy" and not cell.shape else cell
    if isinstance(cell, float):
        return int(cell) if cell.is_integer() else cell
    if isinstance(cell, list):
        return list(map(_plain, cell))
    return cell if isinstance(cell, str | int | None) else str(cell).removesuffix(" 00:00:00")


def _is_of_pandas(given: object, *names: str) -> bool:
    return any(kind.__module__.startswith("pandas") and kind.__name__ in names for kind in type(given).__mro__)
