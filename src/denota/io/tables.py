"""The one reader for users' text files and tables: CSV, TSV, spreadsheets and JSON Lines."""

import csv
import io
import json
import re
import sys
import zipfile
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path
from typing import Any

from denota.errors import InputError
from denota.io.rows import as_typed, with_newlines
from denota.text import name_key

SPREADSHEETS = {".xlsx", ".xlsm", ".xls", ".ods"}
JSON_LINES = {".jsonl", ".ndjson"}
TABLES = {".csv", ".tsv", ".tab", *SPREADSHEETS, *JSON_LINES}
MAX_FILE_BYTES = 512 * 2**20
MAX_CELLS = 50_000_000
MAX_TITLE_ROWS = 20

_LINE = re.compile(r".+\n?|\n")
_FENCE = re.compile(r"\s*+(```[\w-]*) *+\n")
_MARKDOWN_RULE = re.compile(r"\s*(:?-+:?\s*)?")
# Three digits after a separator can only be thousands, since a whole number has no fraction.
_WHOLE = re.compile(r"(\d{1,15}|\d{1,3}(?:[,. '\xa0\u202f]\d{3}){1,5})(?:[.,]0{1,2})?")
_SCIENTIFIC = re.compile(r"\d(?:[.,]\d{1,20})?[eE]\+?\d{1,2}")

Cells = tuple[int, list[Any]]  # A line number, and the values on that line.


@dataclass(frozen=True)
class Row:
    line: int
    cells: dict[str, Any]

    def text(self, column: str | None) -> str:
        value = self.cells.get(column) if column else None
        return "" if value is None else str(value)


@dataclass(frozen=True)
class Table:
    path: Path
    header: list[str]
    rows: list[Row]

    def columns(self, names: Iterable[str]) -> list[str]:
        """The columns called one of `names`, in the order of `names`, whatever their case and spacing."""
        return list(dict.fromkeys(c for name in names for c in self.header if name_key(c) == name_key(name)))

    def column(self, names: Iterable[str]) -> str | None:
        return next(iter(self.columns(names)), None)

    def require(self, names: Sequence[str], advice: str = "") -> str:
        if column := self.column(names):
            return column
        wanted, found = " or ".join(map(repr, names[:3])), ", ".join(map(repr, self.header[:12])) or "nothing"
        raise InputError(f"{self.path}: no column is called {wanted}; the first row has {found}. {advice}".strip())


def read_text(path: Path) -> str:
    """The text of a file, or of standard input for `-`: UTF-8, UTF-16 with a byte order mark, or Windows-1252.

    Every line ends as on Unix. A markdown fence around the whole text, as pasted from a chat, becomes empty lines.
    """
    from bs4.dammit import UnicodeDammit

    text = UnicodeDammit(_read_bytes(path), user_encodings=["utf-8", "windows-1252"]).unicode_markup or ""
    if "\0" in text:
        raise InputError(f"{path}: this is not a text file; save it as UTF-8")
    text = with_newlines(text)
    if (fence := _FENCE.match(text)) and text.rstrip().endswith("\n```"):
        return text[: fence.start(1)] + text[fence.end(1) : text.rindex("```")]
    return text


def lines_of(text: str) -> Iterator[str]:
    """With their ends. `splitlines` would also break at characters that no editor takes for the end of a line."""
    return (line[0] for line in _LINE.finditer(text))


def whole_number(cell: str) -> int | None:
    """41 from `41`, `41.0` or `4.1E+01`, and 1200 from `1,200` or `1.200`, as spreadsheets write them."""
    if number := _WHOLE.fullmatch(cell):
        return int(re.sub(r"\D", "", number[1]))
    if _SCIENTIFIC.fullmatch(cell) and (value := Decimal(cell.replace(",", "."))) == int(value):
        return int(value)
    return None


def read_table(path: Path, known: Collection[str]) -> Table:
    """Read a table whose header has some of the `known` column names. Title rows and empty rows are left out."""
    suffix, keys = path.suffix.lower(), set(map(name_key, known))
    if suffix in JSON_LINES:
        rows = list(_json_rows(path))
        header = list(dict.fromkeys(column for row in rows for column in row.cells))
        _check_size(path, len(rows), len(header))
        return Table(path, header, rows)
    lines = _sheet_lines(path, keys) if suffix in SPREADSHEETS else _delimited_lines(path, keys)
    if not lines:
        return Table(path, [], [])
    start = _find_header(lines, keys)[1]
    header = _column_names(lines[start][1])
    _check_size(path, len(lines), len(header))
    rows = []
    for line, cells in lines[start + 1 :]:
        if any(cell.strip() for cell in cells[len(header) :]):
            raise InputError(
                f"{path}, line {line}: {len(cells)} values, but the header on line {lines[start][0]} has "
                f"{len(header)}; put quotes around a value that holds the separator"
            )
        rows.append(Row(line, dict(zip(header, cells + [""] * len(header), strict=False))))
    return Table(path, header, rows)


def _read_bytes(path: Path) -> bytes:
    try:
        if str(path) == "-":
            content = sys.stdin.buffer.read(MAX_FILE_BYTES + 1)
        else:
            _check_bytes(path, path.stat().st_size)
            with path.open("rb") as file:
                content = file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    _check_bytes(path, len(content))
    return content


def _check_bytes(path: Path, size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise InputError(f"{path}: larger than {MAX_FILE_BYTES >> 20} MB, the limit for a list or table; split it")


def _check_size(path: Path, rows: int, columns: int) -> None:
    if rows * columns > MAX_CELLS:
        raise InputError(
            f"{path}: {rows:,} rows of {columns:,} columns pass the limit of {MAX_CELLS:,} cells; split it"
        )


def _find_header(lines: list[Cells], keys: set[str]) -> tuple[int, int]:
    """How many known names the header has, and its position. With none, it is the first row."""
    top = [cells for _, cells in lines[:MAX_TITLE_ROWS]]
    widths = [sum(bool(cell.strip()) for cell in cells) for cells in top]
    hits = [len(keys.intersection(map(name_key, cells))) for cells in top]
    # In a single column, a later row that says "label" is a value, unless an empty line sets it off from a title.
    if max(widths, default=0) == 1:
        hits = [hit * (at == 0 or lines[at][0] - lines[at - 1][0] > 1) for at, hit in enumerate(hits)]
    # A title is narrower than the header below it, so a header can't follow a row that is as wide.
    ranked = [(hit, -at) for at, hit in enumerate(hits) if widths[at] == 1 or widths[at] > max(widths[:at], default=0)]
    best, position = max(ranked, default=(0, 0))
    return (best, -position) if best else (0, 0)


def _column_names(cells: list[str]) -> list[str]:
    names: dict[str, None] = {}
    for position, cell in enumerate(cells, 1):
        name = cell.strip() or f"column {position}"
        while name in names:
            name = f"{name} {position}"
        names[name] = None
    return list(names)


def _delimited_lines(path: Path, keys: set[str]) -> list[Cells]:
    text = read_text(path)
    usual = "|" if re.match(r"\s*\| ", text) else "," if path.suffix.lower() == ".csv" else "\t"

    def header_hits(separator: str) -> int:
        sample = csv.reader(lines_of(text[:65536]), delimiter=separator, skipinitialspace=True)
        return _find_header([(sample.line_num, cells) for cells in sample if cells], keys)[0]

    separator = max(dict.fromkeys([usual, "\t", ",", ";", "|"]), key=header_hits)
    try:
        lines = _split(path, text, delimiter=separator, strict=True, skipinitialspace=True)
    except InputError:
        if separator != "\t":
            raise
        # Most programs write TSV without quoting, so a value may simply begin with a quotation mark.
        return _split(path, text, delimiter=separator, quoting=csv.QUOTE_NONE)
    if separator == "|":  # As in markdown, where cells are padded and a rule follows the header.
        unruled = (line for line in lines if not all(map(_MARKDOWN_RULE.fullmatch, line[1])))
        return [(number, [cell.strip() for cell in cells]) for number, cells in unruled]
    return lines


def _split(path: Path, text: str, **dialect: Any) -> list[Cells]:
    reader = csv.reader(lines_of(text), **dialect)
    lines, start = [], 1
    try:
        for cells in reader:
            if any(cell.strip() for cell in cells) and not (start == 1 and cells[0].lower().startswith("sep=")):
                lines.append((start, list(map(as_typed, cells))))
            start = reader.line_num + 1
    except csv.Error as error:
        cause = f"a value is longer than {csv.field_size_limit():,} characters" if "limit" in str(error) else error
        raise InputError(f"{path}, line {start}: {cause}; check the quotation marks") from error
    return lines


def _sheet_lines(path: Path, keys: set[str]) -> list[Cells]:
    """The first sheet that has a known column, or else the first that has anything."""
    from python_calamine import CalamineError, CalamineWorkbook

    fallback: list[Cells] = []
    content = io.BytesIO(_read_bytes(path))
    try:
        if zipfile.is_zipfile(content):
            _check_bytes(path, sum(member.file_size for member in zipfile.ZipFile(content).infolist()))
        content.seek(0)
        book = CalamineWorkbook.from_filelike(content)
        for name in book.sheet_names:
            sheet = book.get_sheet_by_name(name, load_merged_cells=False)
            _check_size(path, sheet.height, sheet.width)
            rows = enumerate(sheet.to_python(), (sheet.start or (0, 0))[0] + 1)
            lines = [(line, list(map(_cell_text, row))) for line, row in rows if any(str(c).strip() for c in row)]
            if _find_header(lines, keys)[0]:
                return lines
            fallback = fallback or lines
    except (CalamineError, zipfile.BadZipFile, NotImplementedError, UnicodeError) as error:
        raise InputError(f"{path}: not a readable spreadsheet ({error})") from error
    return fallback


def _cell_text(value: object) -> str:
    return str(int(value)) if isinstance(value, float) and value.is_integer() else str(value)


def _json_rows(path: Path) -> Iterator[Row]:
    for number, line in enumerate(lines_of(read_text(path)), 1):
        if not line.strip():
            continue
        try:
            cells = json.loads(line)
            if "\\ud" in line.lower():  # Half of a surrogate pair is no text, and could not be written anywhere.
                json.dumps(cells, ensure_ascii=False).encode()
        except (ValueError, RecursionError) as error:
            raise InputError(f"{path}, line {number}: not valid JSON ({error})") from error
        if not isinstance(cells, dict):
            raise InputError(f"{path}, line {number}: expected a JSON object")
        yield Row(number, cells)
