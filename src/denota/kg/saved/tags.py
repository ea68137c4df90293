"""Saved tags. Each batch has a named graph. A tag says what a picture depicts or a text is about, never what it is."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

from pyoxigraph import Literal, NamedNode, Store, Triple

from denota.errors import InputError
from denota.io.pictures import picture_bytes
from denota.io.progress import log
from denota.kg.embeddings import text_key
from denota.kg.indexes.catalog import Catalog
from denota.kg.iris import DN, FOAF, RDF, decimal, mint
from denota.kg.saved.links import name_by_content
from denota.kg.saved.reviews import Review, read_reviews, write_reviews
from denota.kg.snapshot import Snapshot
from denota.kg.sources.ingest import keep_picture
from denota.kg.store.generations import small_write
from denota.kg.store.graphs import put_graph
from denota.queries import select
from denota.records import Candidate, Tag, TagInput

_REVIEWS = "tag-reviews"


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


def item_iri(name: str, tag: Tag) -> NamedNode:
    """What a review is about: a text and picture by their content, so that it outlasts a change of row or file name."""
    return mint("item", name, text_key(json.dumps([tag.text, tag.picture])))


def tag_reviews(store: Store, name: str) -> dict[NamedNode, Review]:
    return read_reviews(store, name, _REVIEWS)


def save_tags(snapshot: Snapshot, name: str | None, inputs: Sequence[TagInput], tags: list[Tag]) -> str:
    """Make `tags` the whole of a batch, with copies of their pictures, and give the batch's name.

    `tags` are brought into line with the batch's reviews.
    """
    for item, tag in zip(inputs, tags, strict=True):
        if item.image is not None:
            with suppress(InputError):  # The tag already says why its picture is unreadable.
                _, description = keep_picture(snapshot.folder, "tagged", picture_bytes(item.image))
                tag.picture = next(quad.object.value for quad in description if isinstance(quad.object, Literal))
    name = name or name_by_content("tags", (f"{tag.text} {tag.picture}" for tag in tags))
    with small_write(snapshot.folder) as draft:
        replaced = draft.store.contains_named_graph(mint("batch", name))
        tags[:] = _put(draft.store, snapshot.catalog, name, tags)
    log.info("Saved as the batch %s%s", name, ", in place of its earlier tags" if replaced else "")
    return name


def saved_tags(snapshot: Snapshot, name: str) -> list[Tag]:
    return _with_reviews(snapshot.store, snapshot.catalog, name, _proposed(snapshot.store, name))


def save_tag_reviews(snapshot: Snapshot, name: str, reviews: Mapping[int, Review]) -> None:
    """Record decisions on rows, counted from 1, and bring the batch's saved tags into line with them."""
    proposed = _proposed(snapshot.store, name)
    for row in reviews:
        if not 1 <= row <= len(proposed):
            raise InputError(f"the batch {name} has no row {row}; its rows are 1 to {len(proposed)}")
    decided = {item_iri(name, proposed[row - 1]): review for row, review in reviews.items()}
    with small_write(snapshot.folder) as draft:
        write_reviews(draft.store, name, decided, _REVIEWS)
        _put(draft.store, snapshot.catalog, name, _proposed(draft.store, name))


def _with_reviews(store: Store, catalog: Catalog, name: str, tags: Sequence[Tag]) -> list[Tag]:
    reviews = tag_reviews(store, name)
    return [reviews.get(item_iri(name, tag), Review()).applied_to_tag(tag, catalog) for tag in tags]


def _put(store: Store, catalog: Catalog, name: str, proposed: Sequence[Tag]) -> list[Tag]:
    """The triples state the tags as reviewed. The tagger's own result is kept too, so a review can be taken back."""
    reviewed = _with_reviews(store, catalog, name, proposed)
    pictures = [mint("picture", Path(tag.picture).stem) if tag.picture else None for tag in proposed]
    triples = list(tag_statements(name, reviewed, pictures))
    for position, (tag, picture) in enumerate(zip(proposed, pictures, strict=True), 1):
        row = mint("tag", name, str(position))
        triples.append(Triple(row, DN.record, Literal(json.dumps(asdict(tag), ensure_ascii=False))))
        triples.append(Triple(row, DN.item, item_iri(name, tag)))
        if picture and tag.picture:
            triples += [Triple(picture, RDF.type, DN.Picture), Triple(picture, DN.file, Literal(tag.picture))]
    put_graph(store, mint("batch", name), triples)
    return reviewed


def _proposed(store: Store, name: str) -> list[Tag]:
    if not store.contains_named_graph(mint("batch", name)):
        raise InputError(f"no saved batch is called {name}")
    records = [json.loads(record.value) for (record,) in select(store, "saved/saved_rows", graph=mint("batch", name))]
    return [Tag(**fields | {"candidates": [Candidate(**c) for c in fields["candidates"]]}) for fields in records]
