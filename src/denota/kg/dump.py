"""A whole knowledge base as one N-Quads file, and back again.

The file is a run of parts. Each begins with a statement in the graph `urn:denota:dump` that says what follows: the
settings, a source, a user's graph, the pictures, one model's vectors, or the end.
"""

import dataclasses
import json
import re
from base64 import b64decode, b64encode
from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from itertools import groupby
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from pyoxigraph import BlankNode, DefaultGraph, Literal, NamedNode, Quad, RdfFormat, Triple

from denota.errors import KnowledgeBaseError
from denota.io.progress import batches, progress
from denota.io.syntaxes import opened, parse_stream, read_head, syntax_suffix
from denota.kg.embeddings import embedding_prefix, gloss_statements
from denota.kg.iris import DN, KEPT_PICTURE, OURS, XSD, mint
from denota.kg.settings import Settings
from denota.kg.snapshot import Snapshot
from denota.kg.sources import archive
from denota.kg.sources.ingest import Skipped, keep_picture
from denota.kg.store.graphs import graph_triples, user_graphs
from denota.kg.store.manifest import FORMAT, Source
from denota.kg.store.vectors import VectorStore

DUMP = mint("dump")


def write_dump(snapshot: Snapshot, file: BinaryIO) -> int:
    """Write it, and say how many statements it has."""
    count = 0
    for batch in batches(progress("Dumping", "statements", items=_quads(snapshot)), 100):
        file.write("".join(f"{quad} .\n" for quad in batch).encode())
        count += len(batch)
    file.write(f"{_part('end', statements=count)} .\n".encode())
    return count + 1


def _part(kind: str, **fields: Any) -> Quad:
    return Quad(DUMP, DN.part, Literal(json.dumps({"kind": kind, **fields}, ensure_ascii=False)), DUMP)


def _quads(snapshot: Snapshot) -> Iterator[Quad]:
    folder, store, settings = snapshot.folder, snapshot.store, snapshot.settings
    yield _part("settings", format=FORMAT, settings=asdict(settings))
    for source in snapshot.manifest.sources:
        yield _part("source", source=asdict(source), skipped=list(map(asdict, archive.skipped_in(folder, source))))
        for quad in archive.copy_quads(folder, source):
            # Each source numbers its blank nodes from 0, and in one file they must stay apart.
            yield Quad(*(_apart(term, source.id) for term in quad)) if "_:" in str(quad) else quad
    for graph in user_graphs(store):
        yield _part("graph", graph=graph.value)
        for triple in sorted(graph_triples(store, graph), key=str):
            yield from (Quad(triple.subject, triple.predicate, triple.object, name) for name in (DefaultGraph(), graph))
    yield _part("derived")
    yield from _derived(snapshot)
    yield _part("pictures")
    for picture, _, file, _ in sorted(store.quads_for_pattern(None, DN.file, None, DefaultGraph()), key=str):
        if KEPT_PICTURE.fullmatch(file.value):
            yield Quad(picture, DN.bytes, _binary(_picture(folder, file.value)))
    vectors = VectorStore(folder)
    for model in sorted({field.model for field in snapshot.fields.values()}):
        yield _part("vectors", model=model)
        start = embedding_prefix(model)
        for keys in batches(sorted(vectors.keys(model)), 10_000):
            found = vectors.get(model, keys)
            yield from (Quad(NamedNode(start + key), DN.vector, _binary(found[key].tobytes())) for key in keys)


def _derived(snapshot: Snapshot) -> Iterator[Quad]:
    """What says which vector embeds what. It is here for other tools, since a build makes it again."""
    yield from gloss_statements(snapshot.catalog)
    for field in snapshot.fields.values():
        yield from field.statements()


def _apart(term: Any, source: str) -> Any:
    return BlankNode(f"s{source}{term.value}") if isinstance(term, BlankNode) else term


def _picture(folder: Path, file: str) -> bytes:
    try:
        return (folder / file).read_bytes()
    except OSError as error:
        raise KnowledgeBaseError(f"{folder / file}: {error.strerror}, so a dump would lack this picture") from error


def _binary(content: bytes) -> Literal:
    return Literal(b64encode(content).decode(), datatype=XSD.base64Binary)


_DAMAGED = "this dump is cut short, or its lines were changed or reordered"


@dataclass
class Dump:
    settings: Settings = dataclasses.field(default_factory=Settings)
    sources: list[Source] = dataclasses.field(default_factory=list)
    graphs: dict[NamedNode, list[Triple]] = dataclasses.field(default_factory=dict)


def is_dump(path: Path) -> bool:
    return path.is_file() and syntax_suffix(path) == ".nq" and f"{DUMP} {DN.part} ".encode() in read_head(path)


def read_dump(path: Path, folder: Path) -> Dump:
    """Put its copies, pictures and vectors into the knowledge base's folder, and give what refers to them."""
    with opened(path) as file:  # This names the file in every error.
        reader = _Reader(folder)
        try:
            reader.read(parse_stream(file, RdfFormat.N_QUADS))
        except (KeyError, TypeError, AttributeError) as error:
            raise ValueError(f"{_DAMAGED} (at statement {reader.count:,})") from error
        return reader.dump


class _Reader:
    def __init__(self, folder: Path) -> None:
        self.dump, self.count = Dump(), 0
        self._folder, self._part_at = folder, 0
        self._files: dict[Any, set[str]] = {}

    def read(self, quads: Iterator[Quad]) -> None:
        part: dict[str, Any] = {}
        for _, run in groupby(progress("Reading the dump", "statements", items=quads), self._note):
            part = json.loads(next(run).object.value)
            if part["kind"] not in ("derived", "end"):
                getattr(self, f"_read_{part['kind']}")(part, run)  # noqa: B031
        if part != {"kind": "end", "statements": self.count - 1} or self._files:
            raise ValueError(_DAMAGED)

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
        self.dump.sources.append(replace(source, copy=copy))

    def _read_graph(self, part: dict[str, Any], quads: Iterator[Quad]) -> None:
        if not part["graph"].startswith(OURS):
            raise ValueError(_DAMAGED)
        graph = NamedNode(part["graph"])
        self.dump.graphs[graph] = [quad.triple for quad in quads if quad.graph_name == graph]

    def _read_pictures(self, _: dict[str, Any], quads: Iterator[Quad]) -> None:
        for picture, _, content, _ in quads:
            for file in self._files.pop(picture, ()):
                if keep_picture(self._folder, file.partition("/")[0], b64decode(content.value))[0] != picture:
                    raise ValueError(_DAMAGED)

    def _read_vectors(self, part: dict[str, Any], quads: Iterator[Quad]) -> None:
        store = VectorStore(self._folder)
        for batch in batches(quads, 10_000):
            vectors = {e.value.rpartition(":")[2]: np.frombuffer(b64decode(v.value), "<f2") for e, _, v, _ in batch}
            store.put(part["model"], vectors)
