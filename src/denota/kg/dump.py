"""A whole knowledge base as one N-Quads file.

The file is a run of parts. Each begins with a statement in the graph `urn:denota:dump` that says what follows: the
settings, a source, a user's graph, the pictures, one model's vectors, or the end. `sources/dump.py` reads it back.
"""

import json
from base64 import b64encode
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Any, BinaryIO

from pyoxigraph import BlankNode, DefaultGraph, Literal, NamedNode, Quad

from denota.errors import KnowledgeBaseError
from denota.kg.embeddings import embedding_prefix
from denota.kg.glosses import gloss_statements
from denota.kg.graphs import graph_triples, user_graphs
from denota.kg.manifest import FORMAT
from denota.kg.snapshot import Snapshot
from denota.kg.sources import copies
from denota.kg.vector_store import VectorStore
from denota.kg.vocabulary import DN, KEPT_PICTURE, XSD, mint
from denota.progress import batches, progress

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
        yield _part("source", source=asdict(source), skipped=list(map(asdict, copies.skipped_in(folder, source))))
        for quad in copies.copy_quads(folder, source):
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
    for model in sorted({view.model for view in snapshot.views.values()}):
        yield _part("vectors", model=model)
        start = embedding_prefix(model)
        for keys in batches(sorted(vectors.keys(model)), 10_000):
            found = vectors.get(model, keys)
            yield from (Quad(NamedNode(start + key), DN.vector, _binary(found[key].tobytes())) for key in keys)


def _derived(snapshot: Snapshot) -> Iterator[Quad]:
    """What says which vector embeds what. It is here for other tools, since a build makes it again."""
    yield from gloss_statements(snapshot.catalog)
    for view in snapshot.views.values():
        yield from view.statements()


def _apart(term: Any, source: str) -> Any:
    return BlankNode(f"s{source}{term.value}") if isinstance(term, BlankNode) else term


def _picture(folder: Path, file: str) -> bytes:
    try:
        return (folder / file).read_bytes()
    except OSError as error:
        raise KnowledgeBaseError(f"{folder / file}: {error.strerror}, so a dump would lack this picture") from error


def _binary(content: bytes) -> Literal:
    return Literal(b64encode(content).decode(), datatype=XSD.base64Binary)
