"""The one reader for users' text files and tables: CSV, TSV, spreadsheets and JSON Lines."""

import csv
import json
import re
import sys
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import partial
from pathlib import Path
from typing import Any

from denota.errors import InputError
from denota.io.progress import log
from denota.io.rows import as_typed, with_newlines
from denota.io.spreadsheets import sheets
from denota.io.syntaxes import COMPRESSED, opened, syntax_suffix
from denota.text import name_key

SPREADSHEETS = {".xlsx", ".xlsm", ".xls", ".ods"}
JSON_LINES = {".jsonl", ".ndjson"}
TABLES = {".csv", ".tsv", ".tab", *SPREADSHEETS, *JSON_LINES}
MAX_FILE_BYTES = 512 * 2**20
MAX_CELLS = 50_000_000
MAX_TITLE_ROWS = 20

_LEGACY_ENCODINGS = [
    *("utf-16", "utf-16-le", "utf-16-be", "cp1252", "cp1250", "cp1251"),
    *("cp932", "euc_jp", "gb18030", "big5hkscs", "cp949"),
]
_AS_OFTEN_VALUES = ("object", "text")
_ID = re.compile(
    r"[-+]?[\d.,:%/ -]*\d%?|/[a-z]/\w+|[A-Za-z]{1,12}[_:#-]?\d{4}[\d._-]*|[\da-f-]{16,}|(https?://|urn:)\S+"
)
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
    has_header: bool = True  # Or else the columns have made-up names.
    is_delimited: bool = False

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


def is_table(path: Path) -> bool:
    return syntax_suffix(path) in TABLES


def is_id(cell: str) -> bool:
    """A number, a code or an IRI, as opposed to words. `M5` and `TP53` are words."""
    return bool(_ID.fullmatch(cell.strip()))


def read_text(path: Path) -> str:
    """The text of a file, or of standard input for `-`.

    Every line ends as on Unix. A markdown fence around the whole text, as pasted from a chat, becomes empty lines.
    """
    content = _read_bytes(path)
    try:
        text = content.decode("utf-8-sig")
    except UnicodeDecodeError:
        from chardet import detect

        encoding = detect(content, max_bytes=len(content), include_encodings=_LEGACY_ENCODINGS)["encoding"]
        if text := content.decode(encoding, "replace") if encoding else "":
            log.warning("%s is not UTF-8, and was read as %s", path, encoding)
    if "\0" in text or (len(content) > 3 and not text):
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


def read_table(path: Path, known: Collection[str], *, may_lack_header: bool = False) -> Table:
    """Read a table whose header has some of the `known` column names. Title rows and empty rows are left out."""
    suffix = syntax_suffix(path)
    if suffix in JSON_LINES:
        rows = list(_json_rows(path))
        header = list(dict.fromkeys(column for row in rows for column in row.cells))
        _check_size(path, len(rows), len(header))
        return Table(path, header, rows)
    if suffix in SPREADSHEETS:
        keys = set(map(name_key, known))
        return _table(path, _sheet_lines(path, keys), keys, may_lack_header)
    return table_in(path, read_text(path), known, None, may_lack_header=may_lack_header)


def table_in(path: Path, text: str, known: Collection[str], separator: str | None, *, may_lack_header: bool) -> Table:
    keys = set(map(name_key, known))
    return replace(
        _table(path, _delimited_lines(path, text, keys, separator), keys, may_lack_header), is_delimited=True
    )


def _table(path: Path, lines: list[Cells], keys: set[str], may_lack_header: bool) -> Table:
    if not lines:
        return Table(path, [], [])
    hits, start = _find_header(lines, keys)
    has_header = not (may_lack_header and start == 0 and _is_data(lines, bool(hits)))
    header = _column_names(lines[start][1] if has_header else [""] * len(lines[0][1]))
    _check_size(path, len(lines), len(header))
    rows = []
    for line, cells in lines[start + has_header :]:
        if any(cell.strip() for cell in cells[len(header) :]):
            raise InputError(
                f"{path}, line {line}: {len(cells)} values, but the first row, on line {lines[start][0]}, has "
                f"{len(header)}; put quotes around a value that holds the separator"
            )
        rows.append(Row(line, dict(zip(header, cells + [""] * len(header), strict=False))))
    return Table(path, header, rows, has_header)


def _is_data(lines: list[Cells], has_known_name: bool) -> bool:
    """Whether the first row is like those below it. A header has words where they have ids."""
    first, *rest = (cells for _, cells in lines[:MAX_TITLE_ROWS])
    if len(first) == 1:
        return not has_known_name or first[0].strip().lower() in _AS_OFTEN_VALUES
    with_ids = [at for at in range(len(first)) if rest and all(is_id("".join(cells[at : at + 1])) for cells in rest)]
    if has_known_name:  # Years may head columns of numbers, but not the first.
        return with_ids[:1] == [0] and is_id(first[0])
    return all(is_id(first[at]) for at in with_ids) if with_ids else not rest and is_id(first[0])


def _read_bytes(path: Path) -> bytes:
    try:
        if str(path) == "-":
            content = sys.stdin.buffer.read(MAX_FILE_BYTES + 1)
        else:
            _check_bytes(path, path.stat().st_size)
            with opened(path) if path.suffix.lower() in COMPRESSED else path.open("rb") as file:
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


def _delimited_lines(path: Path, text: str, keys: set[str], given: str | None) -> list[Cells]:
    usual = "|" if re.match(r"\s*\| ", text) else "," if syntax_suffix(path) == ".csv" else "\t"

    def fitness(separator: str) -> tuple[int, bool]:
        """How many known names the header then has, and whether all rows are then equally wide."""
        sample = csv.reader(lines_of(text[:65536]), delimiter=separator, skipinitialspace=True)
        lines = [(sample.line_num, cells) for cells in sample if cells]
        widths = {len(cells) for _, cells in lines[: max(len(lines) - 1, 2)]}
        has_ids = any(all(is_id(cells[at]) for _, cells in lines[1:9]) for at in (0, -1))
        return _find_header(lines, keys)[0], len(widths) == 1 and widths != {1} and (
            has_ids or separator in (usual, "\t")
        )

    separator = given or max(dict.fromkeys([usual, "\t", ",", ";", "|"]), key=fitness)
    try:
        lines = _split(path, text, delimiter=separator, strict=True, skipinitialspace=True)
    except InputError:
        if separator != "\t":
            raise
        # Most programs write TSV without quoting, so a value may simply begin with a quotation mark.
        return _split(path, text, delimiter=separator, quoting=csv.QUOTE_NONE)
    if line := _swallowing(lines, separator):
        if separator == "\t":
            return _split(path, text, delimiter=separator, quoting=csv.QUOTE_NONE)
        log.warning("%s, line %s: a value in quotation marks holds what look like further rows", path, line)
    if separator == "|":  # As in markdown, where cells are padded and a rule follows the header.
        unruled = (line for line in lines if not all(map(_MARKDOWN_RULE.fullmatch, line[1])))
        return [(number, [cell.strip() for cell in cells]) for number, cells in unruled]
    return lines


def _swallowing(lines: list[Cells], separator: str) -> int | None:
    """The first row with a value that runs over several lines, each of which would be a whole row by itself."""
    for line, cells in lines:
        parts = separator.join(cells).split("\n")
        if len(parts) > 1 < len(cells) and all(part.count(separator) == len(cells) - 1 for part in parts):
            return line
    return None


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
    fallback: list[Cells] = []
    for lines in sheets(path, _read_bytes(path), partial(_check_bytes, path), partial(_check_size, path)):
        if _find_header(lines, keys)[0]:
            return lines
        fallback = fallback or lines
    return fallback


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
