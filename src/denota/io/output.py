"""Where an export goes: a file, which appears whole and is never an input, or a stream."""

import codecs
import io
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, BinaryIO

from xopen import xopen

from denota.errors import InputError
from denota.io.files import make_durable
from denota.io.rows import Record, write_rows
from denota.io.spreadsheets import xlsx_bytes
from denota.io.tables import Table

Output = str | PathLike[str] | BinaryIO
_OF_EVERY_EXPORT = {"entity_iri", "entity_label", "entity_confidence"}
_OF_A_LINK = ("source", "iri", "label", "relation", "confidence", "method", "evidence", "reviewed", "status")


def check_output(output: Output, knowledge_base: Path, inputs: Iterable[Any] = ()) -> None:
    if not isinstance(output, str | PathLike):
        return
    path = Path(output)
    if path.is_dir() or not path.parent.is_dir():
        raise InputError(f"{path}: {'this is a folder' if path.is_dir() else 'its folder does not exist'}")
    if knowledge_base.is_dir() and path.resolve().is_relative_to(knowledge_base.resolve()):
        raise InputError(f"{path}: this is inside the knowledge base, whose files denota manages; write elsewhere")
    files = (Path(file) for file in inputs if isinstance(file, str | PathLike))
    if path.exists() and any(file.exists() and path.samefile(file) for file in files):
        raise InputError(f"{path}: this is an input, which denota never overwrites; choose another name")


@contextmanager
def writing(output: Output) -> Iterator[BinaryIO]:
    """A name that ends in `.gz`, `.bz2`, `.xz` or `.zst` is compressed."""
    if not isinstance(output, str | PathLike):
        yield output
        return
    path = Path(output)
    if path.exists() and not path.is_file():  # Such as /dev/stdout, which must not be replaced.
        with path.open("wb") as stream:
            yield stream
        return
    with TemporaryDirectory(dir=path.resolve().parent, prefix=".denota-") as folder:
        scratch = Path(folder) / path.name
        with xopen(scratch, "wb", threads=0) as file:
            yield file
        make_durable(scratch)
        scratch.replace(path.resolve())


def table_bytes(table: Table | None, given: Sequence[Record], results: Sequence[Record], format: str) -> bytes:
    """The user's rows, from `table` or else as `given`, each with its result. Those of an earlier export give way."""
    rows = [{name: row.cells.get(name) for name in table.header} for row in table.rows] if table else given
    merged = []
    for row, result in zip(rows, results, strict=True):
        clashes = set() if row.keys() >= _OF_EVERY_EXPORT else row.keys() & result.keys()
        merged.append({f"input_{name}" if name in clashes else name: value for name, value in row.items()} | result)
    columns = list(dict.fromkeys(name for row in merged for name in row))
    if format == "xlsx":
        return xlsx_bytes(columns, merged)
    write_rows(merged, format, out := io.StringIO(), columns)
    return out.getvalue().encode()


def for_excel(content: bytes, format: str) -> bytes:
    """Without a byte order mark, Excel would not read a CSV file as UTF-8. A pipe is better off without one."""
    return codecs.BOM_UTF8 + content if format == "csv" and not content.isascii() else content


def result_columns(names: Iterable[str]) -> set[str]:
    """Those that an earlier run added to a table. A guess must not serve as evidence for itself."""
    names = list(names)
    found = {name for name in names if name.startswith("entity_")}
    if {"iri", "confidence"} <= set(names):
        found |= set(_OF_A_LINK)
    # Added facts come last, and are named as their properties are.
    last = names[
        max((at for at, name in enumerate(names) if name in ("status", "entity_status")), default=len(names)) :
    ]
    return found | {name for name in last if ":" in name and found}


def entity_columns(result: Any, *names: str) -> Record:
    """What a link or a tag adds to its row."""
    found = {f"entity_{name}": getattr(result, name) if result.iri else None for name in ("iri", "label", *names)}
    return found | {"entity_status": result.status}
