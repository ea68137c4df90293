"""A whole knowledge base as one N-Quads file, and back again.

The file is a run of parts. Each begins with a statement in the graph `urn:denota:dump` that says what follows: the
settings, a source, a saved collection, what is derived, a file, one model's vectors, or the end.
"""

import dataclasses
import json
import re
from base64 import b64decode, b64encode
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass, replace
from itertools import chain, groupby
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from pyoxigraph import BlankNode, DefaultGraph, Literal, NamedNode, Quad, RdfFormat, Triple

from denota.errors import KnowledgeBaseError
from denota.io.files import shared, write_atomically
from denota.io.pictures import without_metadata
from denota.io.progress import batches, log, progress
from denota.io.syntaxes import opened, parse_stream, read_head, syntax_suffix
from denota.kg.embeddings import embedding_prefix, gloss_statements
from denota.kg.iris import DN, KEPT_PICTURE, OURS, XSD, mint
from denota.kg.saved import collections, format_1
from denota.kg.saved.collections import KINDS, Collection
from denota.kg.saved.merging import Packed, pack_all, without_private
from denota.kg.saved.outcomes import Fetched
from denota.kg.saved.privacy import has_other_columns
from denota.kg.saved.projection import graphs_of
from denota.kg.saved.reviews import Decision, History
from denota.kg.saved.saving import sweep_tagged_pictures, tagged_pictures_lock
from denota.kg.settings import Settings
from denota.kg.snapshot import Snapshot
from denota.kg.sources import archive
from denota.kg.sources.ingest import Skipped, is_picture_of, keep_picture
from denota.kg.store import trained
from denota.kg.store.manifest import FORMAT, Source
from denota.kg.store.vectors import VectorStore

DUMP, _PACKED = mint("dump"), mint("dump", "packed")
_CHUNK_BYTES = 2**22  # Far below the limit for a line.
_TRAINED_FILE = re.compile(r"trained/(auto|paper|linker)(\.json|-[0-9a-f]{16}-[0-9a-f]{8}(/\w[\w.-]*)+)")


def write_dump(snapshot: Snapshot, file: BinaryIO, private: bool) -> int:
    """Write it, and say how many statements it has."""
    count = 0
    with shared(tagged_pictures_lock(snapshot.folder)), trained.files_in_use(snapshot.folder) as training:
        for batch in batches(progress("Dumping", "statements", items=_quads(snapshot, training, private)), 20):
            file.write("".join(f"{quad} .\n" for quad in batch).encode())
            count += len(batch)
    file.write(f"{_part('end', statements=count)} .\n".encode())
    sweep_tagged_pictures(snapshot.folder)
    return count + 1


def _part(kind: str, **fields: Any) -> Quad:
    return Quad(DUMP, DN.part, Literal(json.dumps({"kind": kind, **fields}, ensure_ascii=False)), DUMP)


def _quads(snapshot: Snapshot, training: dict[str, Path | bytes], private: bool) -> Iterator[Quad]:
    folder, pictures = snapshot.folder, set[str]()
    yield _part("settings", format=FORMAT, settings=asdict(snapshot.settings))
    for source in snapshot.manifest.sources:
        skipped = [item if private else _without_paths(item) for item in archive.skipped_in(folder, source)]
        yield _part("source", source=asdict(replace(source, path=None)), skipped=list(map(asdict, skipped)))
        for quad in archive.quads_apart(folder, source):
            pictures |= {quad.object.value} if quad.predicate == DN.file else set()  # type: ignore[union-attr]
            yield quad
    for whole in pack_all(snapshot.state_folder):
        packed = whole if private else without_private(whole)
        if not private and has_other_columns(whole.collection, whole.rows):
            log.warning("The other columns of %s are left out; --private keeps them", whole.collection.name)
        pictures.update(row.result.picture for row in packed.rows if getattr(row.result, "picture", None))
        yield from _collection(snapshot, packed)
    yield _part("derived")  # What says which vector embeds what. It is here for other tools.
    yield from gloss_statements(snapshot.catalog)
    for field in snapshot.fields.values():
        yield from field.statements()
    for file in sorted(filter(KEPT_PICTURE.fullmatch, pictures)):
        content, key = _picture(folder, file), Path(file).stem
        yield _part("file", path=file)
        yield from _bytes(mint("picture", key), content if private else without_metadata(content, key))
    for file, place in training.items():
        yield _part("file", path=file)
        yield from _bytes(mint("file", file), place.read_bytes() if isinstance(place, Path) else place)
    vectors = VectorStore(folder)
    for model in sorted({field.model for field in snapshot.fields.values()}):
        yield _part("vectors", model=model)
        start = embedding_prefix(model)
        for keys in batches(sorted(vectors.keys(model)), 10_000):
            found = vectors.get(model, keys)
            yield from (Quad(NamedNode(start + key), DN.vector, _binary(found[key].tobytes())) for key in keys)


def _collection(snapshot: Snapshot, packed: Packed) -> Iterator[Quad]:
    collection, rows = packed.collection, list(map(collections.encoded, packed.rows))
    node = mint(collection.kind, collection.name)
    # A place means nothing beside another folder, so only that of a target is kept, for where the two move together.
    details = replace(collection, source=None, is_named_after_source=False).details()
    yield _part("collection", of=collection.kind, name=collection.name, details=details)
    yield from (Quad(node, DN.record, Literal(json.dumps(row, ensure_ascii=False)), _PACKED) for row in rows)
    yield from (Quad(node, DN.decision, Literal(decision.to_json()), _PACKED) for decision in packed.decisions)
    for role, content in packed.attachments.items():
        yield _part("attachment", role=role)
        yield from _bytes(mint(role, collection.name), content)
    yield _part("derived")
    fetched = Fetched(collection, rows, History(packed.decisions))
    for graph, triples in graphs_of(snapshot, fetched, packed.attachments).items():
        for triple in sorted(set(triples), key=str):
            yield from (Quad(triple.subject, triple.predicate, triple.object, name) for name in (DefaultGraph(), graph))


def _without_paths(skipped: Skipped) -> Skipped:
    path = Path(skipped.place.removeprefix("picture "))
    return replace(skipped, place=f"picture {path.name}") if path.is_absolute() else skipped


def _picture(folder: Path, file: str) -> bytes:
    try:
        return (folder / file).read_bytes()
    except OSError as error:
        raise KnowledgeBaseError(f"{folder / file}: {error.strerror}, so a dump would lack this picture") from error


def _bytes(node: NamedNode, content: bytes) -> Iterator[Quad]:
    return (
        Quad(node, DN.bytes, _binary(content[at : at + _CHUNK_BYTES])) for at in range(0, len(content), _CHUNK_BYTES)
    )


def _binary(content: bytes) -> Literal:
    return Literal(b64encode(content).decode(), datatype=XSD.base64Binary)


_DAMAGED = "this dump is cut short, or its lines were changed or reordered"


@dataclass
class Dump:
    settings: Settings = dataclasses.field(default_factory=Settings)
    sources: list[Source] = dataclasses.field(default_factory=list)
    saved: list[Packed] = dataclasses.field(default_factory=list)
    trained: dict[str, bytes] = dataclasses.field(default_factory=dict)


def is_dump(path: Path) -> bool:
    return path.is_file() and syntax_suffix(path) == ".nq" and f"{DUMP} {DN.part} ".encode() in read_head(path)


def read_dump(path: Path, folder: Path) -> Dump:
    """Put its copies, pictures and vectors into the knowledge base's folder, and give what refers to them."""
    with opened(path) as file:  # This names the file in every error.
        reader = _Reader(folder)
        try:
            reader.read(parse_stream(file, RdfFormat.N_QUADS))
        except (KeyError, IndexError, TypeError, AttributeError) as error:
            raise ValueError(f"{_DAMAGED} (at statement {reader.count:,})") from error
        return reader.dump


def restore_training(folder: Path, dump: Dump) -> None:
    """Of each method that has none here. Its record comes last, and is the commit."""
    here = trained.records(folder).keys()
    for path, content in dump.trained.items():
        if (method := re.split("[/.-]", path)[1]) not in here:
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            write_atomically(folder / path, content)
        elif path == f"trained/{method}.json" and (folder / path).read_bytes() != content:
            log.warning("The knowledge base keeps its own training of %s, and not the dump's", method)


class _Reader:
    def __init__(self, folder: Path) -> None:
        self.dump, self.count = Dump(), 0
        self._folder, self._part_at = folder, 0
        self._files: dict[Any, set[str]] = {}  # The pictures that are still to come.
        self._graphs: dict[NamedNode, list[Triple]] = {}

    def read(self, quads: Iterator[Quad]) -> None:
        part: dict[str, Any] = {}
        for _, run in groupby(progress("Reading the dump", "statements", items=quads), self._note):
            part = json.loads(next(run).object.value)
            if part["kind"] not in ("derived", "end"):
                getattr(self, f"_read_{part['kind']}")(part, run)  # noqa: B031
        if part != {"kind": "end", "statements": self.count - 1} or any(self._files.values()):
            raise ValueError(_DAMAGED)
        self.dump.saved += format_1.unpacked(self._graphs)
        for row in chain.from_iterable(packed.rows for packed in self.dump.saved):
            if (file := getattr(row.result, "picture", None)) and not KEPT_PICTURE.fullmatch(file):
                raise ValueError(f"{file} is no picture of a knowledge base")

    def _note(self, quad: Quad) -> int:
        """Which part the statement belongs to."""
        self.count += 1
        if quad.graph_name == DUMP:
            self._part_at = self.count
        elif quad.predicate == DN.file:
            if not KEPT_PICTURE.fullmatch(file := quad.object.value):  # type: ignore[union-attr]
                raise ValueError(f"{file} is no picture of a knowledge base")
            self._files.setdefault(quad.subject, set()).add(file)
        return self._part_at

    def _read_settings(self, part: dict[str, Any], _: Iterator[Quad]) -> None:
        if part["format"] > FORMAT:
            raise ValueError(f"it has format {part['format']}, and this denota reads up to {FORMAT}; upgrade denota")
        self.dump.settings = Settings(**part["settings"])

    def _read_source(self, part: dict[str, Any], quads: Iterator[Quad]) -> None:
        source = Source(**part["source"])
        if not re.fullmatch("[0-9a-f]{16}", source.id):  # It names a file.
            raise ValueError(_DAMAGED)

        def own(term: Any) -> Any:
            return BlankNode(term.value.removeprefix(f"s{source.id}")) if isinstance(term, BlankNode) else term

        restored = (Quad(*map(own, quad)) if "_:" in str(quad) else quad for quad in quads)
        copy, _ = archive.write_copy(self._folder, restored, f"Restoring {source.name}")
        archive.keep_skipped(self._folder, source.id, [Skipped(**item) for item in part["skipped"]])
        self.dump.sources.append(replace(source, copy=copy, path=None))

    def _read_collection(self, part: dict[str, Any], quads: Iterator[Any]) -> None:
        if part["of"] not in KINDS:
            raise ValueError(_DAMAGED)
        self.dump.saved.append(packed := Packed(Collection(part["of"], part["name"], **part["details"])))
        for _, predicate, value, _ in quads:
            if predicate == DN.record:
                packed.rows.append(collections.decoded(json.loads(value.value)))
            else:
                packed.decisions.append(Decision.from_json(value.value))

    def _read_attachment(self, part: dict[str, Any], quads: Iterator[Quad]) -> None:
        self.dump.saved[-1].attachments[part["role"]] = _content(quads)

    def _read_file(self, part: dict[str, Any], quads: Iterator[Quad]) -> None:
        if _TRAINED_FILE.fullmatch(part["path"]):
            self.dump.trained[part["path"]] = _content(quads)
        else:
            self._keep(part["path"], _content(quads))

    def _keep(self, file: str, content: bytes) -> None:
        if not (KEPT_PICTURE.fullmatch(file) and is_picture_of(Path(file).stem, content)):
            raise ValueError(_DAMAGED)
        keep_picture(self._folder, file, content)
        self._files.get(mint("picture", Path(file).stem), set()).discard(file)

    def _read_vectors(self, part: dict[str, Any], quads: Iterator[Quad]) -> None:
        store = VectorStore(self._folder)
        for batch in batches(quads, 10_000):
            vectors = {e.value.rpartition(":")[2]: np.frombuffer(b64decode(v.value), "<f2") for e, _, v, _ in batch}
            store.put(part["model"], vectors)

    # The parts that only format 1 has.

    def _read_graph(self, part: dict[str, Any], quads: Iterator[Quad]) -> None:
        if not part["graph"].startswith(OURS):
            raise ValueError(_DAMAGED)
        graph = NamedNode(part["graph"])
        self._graphs[graph] = [quad.triple for quad in quads if quad.graph_name == graph]

    def _read_pictures(self, _: dict[str, Any], quads: Iterator[Quad]) -> None:
        for quad in quads:
            for file in list(self._files.get(quad.subject, ())):
                self._keep(file, _content([quad]))


def _content(quads: Iterable[Any]) -> bytes:
    return b"".join(b64decode(quad.object.value) for quad in quads)
