"""Finding sources, and keeping a copy of each one's statements, from which the store can be made again."""

import hashlib
import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any, BinaryIO

from pyoxigraph import BlankNode, DefaultGraph, NamedNode, Quad, RdfFormat, Store, parse, serialize
from xopen import xopen

from denota.errors import InputError, KnowledgeBaseError
from denota.io.files import make_durable, own_entries
from denota.io.pictures import files_below, is_picture
from denota.io.progress import batches, log, progress
from denota.io.syntaxes import SYNTAXES, is_rdf_file, syntax_suffix
from denota.io.tables import TABLES, is_table
from denota.kg.iris import DN
from denota.kg.sources.entity_tables import read_entity_table
from denota.kg.sources.ingest import Ingest, Skipped
from denota.kg.sources.readers import read_picture_folder, read_rdf
from denota.kg.sources.visualsem import is_mmet, is_visualsem, read_mmet, read_visualsem
from denota.kg.store.manifest import Source

_OWN_FILE = r"([0-9a-f]{16}|partial)\.(nq\.zst|skipped\.jsonl)"
_NAMED_BLANK_NODES_UP_TO = 20_000  # Triples. Such a source can be taken out of the store again without a rebuild.

Reader = Callable[[Ingest], Iterator[Quad]]


def find_sources(path: Path, knowledge_base: Path) -> list[Path]:
    """A file or a known dataset is one source. Any other folder is its RDF files, or else its tables or pictures."""
    if not path.exists():
        raise InputError(f"{path}: no such file or folder")
    if not path.is_dir():
        _reader(path)
        return [path]
    for dataset in (path, path / "dataset", path / "data"):
        if is_visualsem(dataset) or is_mmet(dataset):
            return [dataset]
    inside = [file for file in files_below(path) if not _is_kept(file, path, knowledge_base)]
    # Picture collections often come with XML annotations, which are not RDF.
    rdf = [file for file in inside if syntax_suffix(file) in SYNTAXES.keys() - {".xml", ".omn"}]
    tables = [file for file in inside if is_table(file)]
    if rdf:
        for table in tables:
            log.warning("%s is left out, since its folder has RDF files; name it to add it", table)
    if not (rdf or tables or any(map(is_picture, inside))):
        raise InputError(f"{path}: this folder has no RDF files, entity tables or pictures")
    return rdf or tables or [path]


def _is_kept(file: Path, source: Path, knowledge_base: Path) -> bool:
    """Whether a file is the knowledge base's own. A user may keep sources in its folder, if they are named outright."""
    if knowledge_base.resolve() in source.resolve().parents:
        return bool(re.fullmatch(_OWN_FILE, file.name))
    return file.resolve().is_relative_to(knowledge_base.resolve())


def ingest_source(ingest: Ingest, known: Sequence[Source]) -> Source:
    """Read a source into a copy, unless one of the `known` has the same statements."""
    path, file_hash = ingest.path, None
    if path.is_file():
        # Settings that change what is read from the file count as part of it.
        settings = "".join([*ingest.settings.profile.get("picture", ()), ingest.id_scope or ""]).encode()
        with path.open("rb") as file:
            file_hash = hashlib.file_digest(file, lambda: hashlib.sha256(settings)).hexdigest()
        if same := next((source for source in known if source.file_hash == file_hash), None):
            return same
    quads = _with_default_graph(_reader(path)(ingest))
    identifier, triples = write_copy(ingest.knowledge_base, quads, f"Reading {path.name}")
    if not triples:
        cause = (
            f"; the first problem is at {ingest.skipped[0].place}: {ingest.skipped[0].reason}" if ingest.skipped else ""
        )
        raise InputError(f"{path}: nothing in it could be used{cause}")
    if same := next((source for source in known if source.id == identifier), None):
        return same
    name = source_name(path)
    keep_skipped(ingest.knowledge_base, identifier, [replace(item, source=name) for item in ingest.skipped])
    file_hash = None if ingest.wants_pictures else file_hash
    return Source(identifier, name, identifier, triples, len(ingest.skipped), file_hash, id_scope=ingest.id_scope)


def source_name(path: Path) -> str:
    return path.resolve().name if path.is_dir() else path.name


def load_copy(folder: Path, source: Source, store: Store) -> None:
    if source.triples <= _NAMED_BLANK_NODES_UP_TO and any(copy_lines(folder, source, b"_:")):
        store.bulk_extend(quads_apart(folder, source))
        return
    with _opened(folder, source) as file:
        store.bulk_load(file, RdfFormat.N_QUADS, lenient=True)  # It was validated when it was taken in.


def quads_apart(folder: Path, source: Source) -> Iterator[Quad]:
    """Each source numbers its blank nodes from 0, and among other sources they must stay apart."""

    def apart(term: Any) -> Any:
        return BlankNode(f"s{source.id}{term.value}") if isinstance(term, BlankNode) else term

    return (Quad(*map(apart, quad)) if "_:" in str(quad) else quad for quad in copy_quads(folder, source))


def copy_lines(folder: Path, source: Source, having: bytes = b"") -> Iterator[bytes]:
    """Blocks are searched before they are split, which is several times quicker than reading line by line."""
    with _opened(folder, source) as file:
        while block := file.read(2**22) + file.readline():
            if having in block:
                yield from [line for line in block.split(b"\n")[:-1] if having in line]


@contextmanager
def _opened(folder: Path, source: Source) -> Iterator[BinaryIO]:
    try:
        with xopen(copy_file(folder, source.copy), "rb", threads=0) as file:
            yield file
    except Exception as error:
        if is_whole(folder, source):
            raise
        raise KnowledgeBaseError(
            f"The kept copy of {source.name} is damaged. Run `denota check --kb {folder}`, or "
            f"`denota remove {folder} --source {source.id}` and then add that source again"
        ) from error


def is_whole(folder: Path, source: Source) -> bool:
    """A copy is named after a hash of its statements."""
    try:
        with xopen(copy_file(folder, source.copy), "rb", threads=0) as file:
            return hashlib.file_digest(file, "sha256").hexdigest().startswith(source.copy)  # type: ignore[call-overload]
    except Exception:  # The decompressor has errors of its own.
        return False


def without_entities(folder: Path, source: Source, entities: set[NamedNode]) -> Source:
    """The source without every statement about or pointing at `entities`, and without pictures that only they had."""
    if len(entities) == 1 and not any(copy_lines(folder, source, str(*entities).encode())):
        return source
    pictures = [quad for quad in copy_quads(folder, source) if quad.predicate == DN.picture]
    still_used = {quad.object for quad in pictures if quad.subject not in entities}
    gone = entities | ({quad.object for quad in pictures} - still_used)
    kept = (quad for quad in copy_quads(folder, source) if quad.subject not in gone and quad.object not in gone)
    copy, triples = write_copy(folder, kept, f"Rewriting {source.name}")
    without = tuple(sorted({*source.without, *(entity.value for entity in entities)}))
    return source if copy == source.copy else replace(source, copy=copy, triples=triples, without=without)


def keep_skipped(folder: Path, identifier: str, skipped: Sequence[Skipped]) -> None:
    if skipped:
        listing = "".join(json.dumps(asdict(item)) + "\n" for item in skipped)
        _skipped_file(folder, identifier).write_text(listing, encoding="utf-8")


def skipped_in(folder: Path, source: Source) -> list[Skipped]:
    lines = _skipped_file(folder, source.id).read_text(encoding="utf-8").splitlines() if source.skipped else []
    return [Skipped(**json.loads(line)) for line in lines]


def files_of(folder: Path, source: Source) -> list[Path]:
    return [copy_file(folder, source.copy), *[_skipped_file(folder, source.id)] * bool(source.skipped)]


def sweep_copies(folder: Path, sources: Sequence[Source]) -> None:
    needed = {file for source in sources for file in files_of(folder, source)}
    for file in set(own_entries(folder / "sources", _OWN_FILE)) - needed:
        file.unlink()


def _reader(path: Path) -> Reader:
    if path.is_dir():
        return read_visualsem if is_visualsem(path) else read_mmet if is_mmet(path) else read_picture_folder
    if is_table(path):
        return read_entity_table
    if is_rdf_file(path):
        return read_rdf
    raise InputError(
        f"{path}: not a known kind of source. Its name should end in one of {', '.join([*SYNTAXES, *sorted(TABLES)])}"
    )


def _with_default_graph(quads: Iterable[Quad]) -> Iterator[Quad]:
    """The default graph holds every triple, also those that a source puts in a named graph."""
    default = DefaultGraph()
    for quad in quads:
        yield quad
        if quad.graph_name != default:
            yield Quad(quad.subject, quad.predicate, quad.object)


def write_copy(folder: Path, quads: Iterable[Quad], what: str) -> tuple[str, int]:
    """The copy's name, and how many triples its default graph has."""
    scratch = copy_file(folder, "partial")
    scratch.parent.mkdir(exist_ok=True)
    digest, count = hashlib.sha256(), 0
    with xopen(scratch, "wb", compresslevel=3, threads=0) as file, progress(what, "triples") as bar:
        for batch in batches(quads, 1000):
            lines = serialize(batch, format=RdfFormat.N_QUADS) or b""
            digest.update(lines)
            file.write(lines)
            triples = [quad.graph_name for quad in batch].count(DefaultGraph())
            count += triples
            bar.update(triples)
    identifier = digest.hexdigest()[:16]
    make_durable(scratch)
    scratch.replace(copy_file(folder, identifier))
    return identifier, count


def copy_quads(folder: Path, source: Source) -> Iterator[Quad]:
    with _opened(folder, source) as file:
        yield from parse(file, RdfFormat.N_QUADS, lenient=True)


def copy_file(folder: Path, name: str) -> Path:
    return folder / "sources" / f"{name}.nq.zst"


def _skipped_file(folder: Path, name: str) -> Path:
    return folder / "sources" / f"{name}.skipped.jsonl"
