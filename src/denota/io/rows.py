"""Writing rows of results: as a table for people, or as JSON Lines, CSV or TSV."""

import csv
import json
import re
from collections.abc import Iterable, Sequence
from itertools import chain, islice
from typing import Any, TextIO

ROW_FORMATS = ("table", "jsonl", "csv", "tsv")
_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f]")
_FORMULA = re.compile(r"'*\s*(?:[=@]|[+-](?!\d*+\.?\d*+$))")
_WIDEST = 70
_SAMPLE = 500  # Rows that decide the columns and their widths; later ones are streamed.

Record = dict[str, Any]


def write_rows(rows: Iterable[Record], format: str, out: TextIO, columns: Sequence[str] = ()) -> None:
    """Write `rows`, in the given columns or else in all that they have."""
    if format == "jsonl":
        for row in rows:
            out.write(json.dumps(row, ensure_ascii=False) + "\n")
        return
    remaining = iter(rows)
    first = list(islice(remaining, _SAMPLE))
    columns = list(columns or dict.fromkeys(column for row in first for column in row))
    if not columns:
        return
    cells = ([cell_text(row.get(column)) for column in columns] for row in chain(first, remaining))
    if format == "table":
        _write_table(columns, cells, out)
    else:
        writer = csv.writer(out, delimiter="," if format == "csv" else "\t", lineterminator="\n")
        # Before Python 3.13, a carriage return gets no quotes, and so would start a new row.
        writer.writerows([no_formula(with_newlines(cell)) for cell in line] for line in chain([columns], cells))


def no_formula(cell: str) -> str:
    """A spreadsheet runs a cell that begins like a formula, unless an apostrophe marks it as text."""
    return "'" + cell if _FORMULA.match(cell) else cell


def as_typed(cell: str) -> str:
    """Without the apostrophe that `no_formula` adds."""
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def with_newlines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def cell_text(value: Any) -> str:
    if isinstance(value, list | dict | bool):
        return json.dumps(value, ensure_ascii=False)
    return "" if value is None else str(value)


def _write_table(columns: list[str], cells: Iterable[list[str]], out: TextIO) -> None:
    # Control characters in a label could drive the terminal.
    lines = ([_CONTROL.sub(" ", cell) for cell in line] for line in chain([columns], cells))
    first = list(islice(lines, _SAMPLE))
    widths = [min(max(map(len, column)), _WIDEST) for column in zip(*first, strict=True)]
    for line in chain(first[:1], [["─" * width for width in widths]], first[1:], lines):
        out.write("  ".join(map(str.ljust, line, widths, strict=True)).rstrip() + "\n")
