"""Where an export goes: a file, which appears whole and is never an input, or a stream."""

import io
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, BinaryIO

from xopen import xopen

from denota.errors import InputError
from denota.files import make_durable
from denota.formats import Record, write_rows
from denota.kg.snapshot import Snapshot
from denota.kg.sources.syntaxes import COMPRESSED
from denota.kg.vocabulary import mint
from denota.tables import Table
from denota.workflows.options import FORMATS

Output = str | PathLike[str] | BinaryIO

# Nearly every export has one of the first. An ontology with nothing saved and only SKOS links has just the others.
_OWN_MARK = (b"entity_confidence", b"urn:denota:vocabulary:", b"urn:denota:knowledge-base:", b"mapping_tool_version")
_LINK_MARK = (b"exactMatch", b"closeMatch", b"broadMatch", b"relatedMatch")


def format_of(output: Output, format: str | None) -> str:
    if format is not None:
        if format not in FORMATS:
            raise InputError(f"the format must be one of {', '.join(FORMATS)}")
        return format
    if not isinstance(output, str | PathLike):
        return "turtle"
    path = Path(output)
    name = (path.stem if path.suffix.lower() in COMPRESSED else path.name).lower()
    endings = {ending: format for format, endings in FORMATS.items() for ending in endings}
    if not (fitting := list(filter(name.endswith, endings))):
        raise InputError(f"{path}: its name should end in one of {', '.join(endings)}; or choose with --format")
    return endings[max(fitting, key=len)]


def check_output(output: Output, knowledge_base: Path, inputs: Iterable[Any] = ()) -> None:
    if not isinstance(output, str | PathLike):
        return
    path = Path(output)
    if path.is_dir() or not path.parent.is_dir():
        raise InputError(f"{path}: {'this is a folder' if path.is_dir() else 'its folder does not exist'}")
    if path.resolve().is_relative_to(knowledge_base.resolve()):
        raise InputError(f"{path}: this is inside the knowledge base, whose files denota manages; write elsewhere")
    files = (Path(file) for file in inputs if isinstance(file, str | PathLike))
    if path.exists() and any(file.exists() and path.samefile(file) for file in files):
        raise InputError(f"{path}: this is an input, which denota never overwrites; choose another name")


def check_replaceable(output: Output, snapshot: Snapshot, content: bytes = b"") -> None:
    """An earlier export may be replaced, but no file that somebody else wrote, or that was read as input."""
    path = Path(output) if isinstance(output, str | PathLike) else None
    if path is None or not path.is_file() or not path.stat().st_size or path.resolve().is_relative_to("/dev"):
        return
    if path.stat().st_size == len(content) and path.read_bytes() == content:
        return
    is_saved = any(snapshot.store.contains_named_graph(mint(kind, path.name)) for kind in ("list", "batch"))
    is_source = any(source.name == path.name for source in snapshot.manifest.sources)
    if is_source or not _has_mark(path, _OWN_MARK if is_saved else _OWN_MARK + _LINK_MARK):
        raise InputError(
            f"{path}: this file exists, and is not just an earlier export; choose another name, or use --force"
        )


def _has_mark(path: Path, marks: tuple[bytes, ...]) -> bool:
    with suppress(OSError, EOFError, ValueError), xopen(path, "rb", threads=0) as file:
        return any(mark in block for block in iter(lambda: file.read(2**20) + file.readline(), b"") for mark in marks)
    return False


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
        clashes = set() if row.keys() >= result.keys() else row.keys() & result.keys()
        merged.append({f"input_{name}" if name in clashes else name: value for name, value in row.items()} | result)
    write_rows(merged, format, out := io.StringIO(), list(dict.fromkeys(name for row in merged for name in row)))
    return out.getvalue().encode()


def entity_columns(result: Any, *names: str) -> Record:
    """What a link or a tag adds to its row."""
    return {f"entity_{name}": getattr(result, name) if result.iri else None for name in ("iri", "label", *names)}
