"""Reading what is to be linked: a list, a label file, or one column of a table."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path

from denota.errors import InputError
from denota.io.label_files import read_label_file, refuse_other_formats
from denota.io.progress import log
from denota.io.tables import Table, is_id, is_table, lines_of, read_table, read_text, table_in
from denota.records import Term
from denota.text import name_key

TERM_COLUMNS = [
    *("term", "label", "name", "terms", "labels", "names"),
    *("class name", "display name", "label name", "class", "category", "object", "text"),
]
DESCRIPTION_COLUMNS = ["description", "definition", "gloss"]
_SAMPLE_CHARACTERS = 65_536
_SAMPLE = 200


def read_terms(path: Path, column: str | None = None, description_column: str | None = None) -> list[Term]:
    found = read_list_or_table(path, column, description_column)
    return terms_in(found, column, description_column) if isinstance(found, Table) else found


def read_list_or_table(
    path: Path, column: str | None, description_column: str | None, more: Sequence[str] = ()
) -> Table | list[Term]:
    """`more` has further names by which a header is known."""
    known = [column] if column and not column.isdecimal() else [*TERM_COLUMNS, *more]
    known += [description_column] if description_column else DESCRIPTION_COLUMNS
    if is_table(path):
        return read_table(path, known, may_lack_header=True)
    refuse_other_formats(path)
    text = read_text(path)
    if not (column or description_column) and (labels := read_label_file(path, text)):
        return labels
    if (separator := _separator_in(text, known)) or column or description_column:
        return table_in(path, text, known, separator, may_lack_header=True)
    # An empty line is a row too, so that results line up with the file.
    return [Term(line.rstrip("\n")) for line in lines_of(text.rstrip())]


def terms_in(table: Table, column: str | None = None, description_column: str | None = None) -> list[Term]:
    if not table.header:
        return []
    chosen = term_column(table, column)
    described = _column(table, description_column) if description_column else table.column(DESCRIPTION_COLUMNS)
    for row in table.rows:
        if re.search(r"[,;\t].*\n|\n.*[,;\t]", row.text(chosen)) and len(table.header) > 1 and table.is_delimited:
            raise InputError(
                f"{table.path}, line {row.line}: its term runs on into the next rows; check the quotation marks"
            )
    # Results have a `term` and a `label` of their own.
    kept = [
        name
        for name in table.header
        if name != chosen or (len(table.header) > 1 and name_key(name) not in ("term", "label"))
    ]
    return [
        Term(
            row.text(chosen),
            description=row.text(described).strip() if described != chosen else "",
            columns={name: row.cells.get(name) for name in kept},
        )
        for row in table.rows
    ]


def term_column(table: Table, wanted: str | None = None) -> str:
    """The column that was asked for, or one with a usual name, or else the only one that has words."""
    if wanted:
        return _column(table, wanted)
    worded = [
        name for name in table.header if not _are_ids(table, name) and name not in table.columns(DESCRIPTION_COLUMNS)
    ]
    known = table.columns(TERM_COLUMNS)
    worded = [name for name in worded if name in known or any(row.text(name).strip() for row in table.rows)]
    choices = table.columns(["term"]) or [name for name in known if name in worded] or worded * (len(worded) == 1)
    # A list of codes or IRIs is linked as any other. Bare numbers say nothing.
    alone = known or table.header * (len(table.header) == 1)
    choices = choices or [name for name in alone if not worded and not _are_ids(table, name, str.isdecimal)]
    if not choices:
        cause = f"the column {known[0]!r} has only ids" if known else "no column is called 'term' or 'label' or 'name'"
        first = table.header if table.has_header or not table.rows else map(table.rows[0].text, table.header)
        found = ", ".join(map(repr, list(first)[:12]))
        raise InputError(
            f"{table.path}: {cause}; the first row has {found}. Choose one with --column, by name or number."
        )
    if table.has_header or len(table.header) > 1:
        log.info(
            "The terms are in %s",
            f"the column {choices[0]!r}" if table.has_header else f"{choices[0]}; there is no header",
        )
    return choices[0]


def _column(table: Table, wanted: str) -> str:
    if wanted.isdecimal() and wanted not in table.header:
        if not 1 <= int(wanted[:9]) <= len(table.header):
            raise InputError(
                f"{table.path}: there is no column {wanted}; they are counted from 1 to {len(table.header)}"
            )
        return table.header[int(wanted) - 1]
    for name in () if table.has_header else table.header:  # What was taken for its name is its first value.
        if name_key(table.rows[0].text(name)) == name_key(wanted):
            return name
    return table.require([wanted], "Choose one with --column, by name or number.")


def _are_ids(table: Table, column: str, test: Callable[[str], bool] = is_id) -> bool:
    values = list(filter(None, (row.text(column).strip() for row in table.rows[:_SAMPLE])))
    return bool(values) and sum(map(test, values)) >= 0.9 * len(values)


def _separator_in(text: str, known: Sequence[str]) -> str | None:
    """Where a text file is really a table. A comma may be part of a name, so that needs a header or a column of ids."""
    whole_lines = text[:_SAMPLE_CHARACTERS].split("\n")[: -1 if len(text) > _SAMPLE_CHARACTERS else None]
    lines, keys = [line for line in whole_lines if line.strip()][:_SAMPLE], set(map(name_key, known))
    if lines and sum("\t" in line.strip() for line in lines) >= 0.8 * len(lines):
        return "\t"
    for separator in ",;|":
        rows = list(csv.reader(lines, delimiter=separator, skipinitialspace=True))
        width, count = next(iter(Counter(map(len, rows)).most_common(1)), (0, 0))
        if width > 1 and count >= 0.9 * len(rows) > 1:
            # `1,2-diol` and `1,5 mm` are terms, whose first parts would not all differ or be followed by a word.
            has_ids = len({row[0] for row in rows}) == len(rows) and all(
                is_id(row[0]) and row[-1][:1].isalpha() for row in rows[1:]
            )
            if has_ids or (len(rows[0]) == width and not keys.isdisjoint(map(name_key, rows[0]))):
                return separator
    return None
