"""Reading and writing spreadsheets."""

import datetime
import io
import re
import zipfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from denota.errors import InputError
from denota.io.rows import Record, cell_text

MAX_ROWS, MAX_CHARACTERS = 2**20 - 1, 32_767  # Excel's own.
_NUMBER = re.compile(r"-?(0|[1-9]\d{0,13})(\.\d{0,10}[1-9])?")  # What Excel shows as it was written.
_CREATED = datetime.datetime(2000, 1, 1)  # So that the same rows give the same file.
_DATE_FORMATS = {datetime.date: "yyyy-mm-dd", datetime.datetime: "yyyy-mm-dd hh:mm:ss", datetime.time: "hh:mm:ss"}


class Shown(str):
    """The text of a cell, which remembers what the cell held, so that it can be written back as that."""

    held: Any


def sheets(
    path: Path, content: bytes, check_bytes: Callable[[int], None], check_size: Callable[[int, int], None]
) -> Iterator[list[tuple[int, list[Any]]]]:
    """For each sheet, its rows that are not empty, with their numbers."""
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        if zipfile.is_zipfile(io.BytesIO(content)):
            check_bytes(sum(member.file_size for member in zipfile.ZipFile(io.BytesIO(content)).infolist()))
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        for name in book.sheet_names:
            sheet = book.get_sheet_by_name(name, load_merged_cells=False)
            check_size(sheet.height, sheet.width)
            rows = enumerate(sheet.to_python(), (sheet.start or (0, 0))[0] + 1)
            yield [(line, list(map(_shown, row))) for line, row in rows if any(str(cell).strip() for cell in row)]
    except (CalamineError, zipfile.BadZipFile, NotImplementedError, UnicodeError) as error:
        raise InputError(f"{path}: not a readable spreadsheet ({error})") from error


def xlsx_bytes(columns: Sequence[str], rows: Sequence[Record]) -> bytes:
    """A text is always written as text, so nothing in it is run."""
    from xlsxwriter import Workbook

    if len(rows) > MAX_ROWS:
        raise InputError(f"{len(rows):,} rows are more than a sheet's limit of {MAX_ROWS:,}; write CSV instead")
    with Workbook(out := io.BytesIO(), {"in_memory": True}) as book:
        book.set_properties({"created": _CREATED})
        sheet, formats = book.add_worksheet(), {t: book.add_format({"num_format": f}) for t, f in _DATE_FORMATS.items()}
        sheet.freeze_panes(1, 0)
        for line, row in enumerate([dict(zip(columns, columns, strict=True)), *rows]):
            for at, cell in enumerate(map(row.get, columns)):
                held, text = cell.held if isinstance(cell, Shown) else cell, cell_text(cell)
                if type(held) in formats:
                    sheet.write_datetime(line, at, held, formats[type(held)])
                elif isinstance(held, bool):
                    sheet.write_boolean(line, at, held)
                elif line and _is_number(cell, text):
                    sheet.write_number(line, at, float(text))
                elif len(text) > MAX_CHARACTERS:
                    raise InputError(f"row {line} has more than a cell's limit of {MAX_CHARACTERS:,} characters")
                elif text:
                    sheet.write_string(line, at, text)
        sheet.autofit(400)
    return out.getvalue()


def is_as_written(path: Path) -> bool:
    """Whether `xlsx_bytes` made it. A program that saves it again sets the time of its last change."""
    with suppress(KeyError, zipfile.BadZipFile), zipfile.ZipFile(path) as book, book.open("docProps/core.xml") as file:
        return f"{_CREATED.isoformat()}Z</dcterms:modified>".encode() in file.read(2**16)
    return False


def _is_number(cell: Any, text: str) -> bool:
    return isinstance(cell.held, int | float) if isinstance(cell, Shown) else bool(_NUMBER.fullmatch(text))


def _shown(value: object) -> str:
    if isinstance(value, str) and not _NUMBER.fullmatch(value):
        return value
    text = Shown(int(value) if isinstance(value, float) and value.is_integer() else value)
    text.held = value
    return text
