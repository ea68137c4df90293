"""Saved tags. Each batch has a named graph. A tag says what a picture depicts or a text is about, never what it is."""

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import asdict

from pyoxigraph import Literal, NamedNode, Triple

from denota.errors import InputError
from denota.kg.embeddings import text_key
from denota.kg.generations import small_write
from denota.kg.graphs import put_graph
from denota.kg.links import name_by_content
from denota.kg.snapshot import Snapshot
from denota.kg.sources.intake import keep_picture
from denota.kg.vocabulary import DN, FOAF, RDF, decimal, mint
from denota.pictures import picture_bytes
from denota.progress import log
from denota.queries import select
from denota.records import Candidate, Tag, TagInput


def tag_statements(name: str, tags: Sequence[Tag], pictures: Sequence[NamedNode | None]) -> Iterator[Triple]:
    collection = mint("batch", name)
    yield Triple(collection, RDF.type, DN.TagBatch)
    yield Triple(collection, DN.name, Literal(name))
    for position, (tag, picture) in enumerate(zip(tags, pictures, strict=True), 1):
        row, text = mint("tag", name, str(position)), mint("text", text_key(tag.text)) if tag.text else None
        yield Triple(row, RDF.type, DN.Tag)
        yield Triple(row, DN.partOf, collection)
        yield Triple(row, DN.position, Literal(position))
        if text and tag.text:
            yield Triple(text, DN.text, Literal(tag.text))
        if tag.iri:
            yield Triple(row, DN.entity, NamedNode(tag.iri))
            yield Triple(row, DN.confidence, decimal(tag.confidence))
        for subject, predicate in ((text, FOAF.topic), (picture, FOAF.depicts)):
            if subject:
                yield Triple(row, DN.about, subject)
                if tag.iri:
                    yield Triple(subject, predicate, NamedNode(tag.iri))


def save_tags(snapshot: Snapshot, name: str | None, inputs: Sequence[TagInput], tags: Sequence[Tag]) -> str:
    """Make `tags` the whole of a batch, with copies of their pictures, and give the batch's name."""
    pictures: list[NamedNode | None] = [None] * len(inputs)
    triples = []
    for position, item in enumerate(inputs):
        if item.image is not None:
            with suppress(InputError):  # The tag already says why its picture is unreadable.
                pictures[position], description = keep_picture(snapshot.folder, "tagged", picture_bytes(item.image))
                triples += [quad.triple for quad in description]
    name = name or name_by_content("tags", (f"{tag.text} {image}" for tag, image in zip(tags, pictures, strict=True)))
    triples += tag_statements(name, tags, pictures)
    for position, tag in enumerate(tags, 1):
        record = Literal(json.dumps(asdict(tag), ensure_ascii=False))
        triples.append(Triple(mint("tag", name, str(position)), DN.record, record))
    with small_write(snapshot.folder) as draft:
        replaced = draft.store.contains_named_graph(mint("batch", name))
        put_graph(draft.store, mint("batch", name), triples)
    log.info("Saved as the batch %s%s", name, ", in place of its earlier tags" if replaced else "")
    return name


def saved_tags(snapshot: Snapshot, name: str) -> list[Tag]:
    if not snapshot.store.contains_named_graph(mint("batch", name)):
        raise InputError(f"no saved batch is called {name}")
    records = [
        json.loads(record.value) for (record,) in select(snapshot.store, "saved_rows", graph=mint("batch", name))
    ]
    return [Tag(**fields | {"candidates": [Candidate(**c) for c in fields["candidates"]]}) for fields in records]
