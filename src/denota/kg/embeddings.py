"""What is embedded for an entity: its glosses, its names, two captions, and its pictures."""

import os
from bisect import bisect_right
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path

import numpy as np
from pyoxigraph import DefaultGraph, Literal, NamedNode, Quad, RdfFormat, Store, serialize
from xxhash import xxh3_64_hexdigest, xxh3_128_hexdigest

from denota.encoders.models import caption_encoder, picture_encoder, text_encoder
from denota.encoders.network import items_at_once
from denota.io.files import own_entries, write_atomically
from denota.io.progress import batches, progress
from denota.kg.indexes.arrays import spans
from denota.kg.indexes.catalog import Catalog
from denota.kg.iris import DN, OURS, RDF, mint
from denota.kg.store.generations import small_write
from denota.kg.store.manifest import Manifest
from denota.kg.store.vectors import VectorStore
from denota.text import split_camel_case

# Past these sizes, encoding everything would take hours, so only candidates are encoded, when they first come up.
MAX_TEXTS = 100_000
MAX_CAPTIONS = 20_000
_GLOSS_CHARACTERS = 256
_NAMES = 5
_UNPUBLISHED, _NOTE = "indexes/unpublished", r"[0-9a-f]{16}-[0-9a-f]{16}\.nq"


def text_key(text: str) -> str:
    return xxh3_128_hexdigest(text.encode())


@cache
def embedding_prefix(model: str) -> str:
    """How the IRIs of a model's embeddings begin. Each ends in its key."""
    return f"{OURS}embedding:{xxh3_64_hexdigest(model.encode())}:"


def gloss_iri(entity: str, gloss: str) -> NamedNode:
    return NamedNode(f"{OURS}gloss:{text_key(f'{entity} {gloss}')}")


@dataclass(frozen=True)
class EmbeddingField:
    """One kind of embedding. Its items are numbered, and grouped by entity."""

    name: str
    model: str
    store: VectorStore
    offsets: np.ndarray
    content: Callable[[int, int], str]  # From an entity and one of its items, what the model is given.
    resource: Callable[[int, int], NamedNode]
    encode: Callable[[list[str]], np.ndarray]
    searchable: bool  # Whether all of it is embedded, so that it can find entities as well as score them.
    key: Callable[[str], str] = text_key
    variant: str = ""  # Tells apart the indexes of the same items under other models.
    announce: Callable[[list[Quad]], None] | None = None  # Is told the statements of new embeddings.

    @property
    def index_name(self) -> str:
        return self.name + self.variant

    def __len__(self) -> int:
        return int(self.offsets[-1])

    def owners(self, items: Sequence[int] | np.ndarray) -> np.ndarray:
        return self.offsets.searchsorted(items, "right") - 1

    def items_of(self, entity: int) -> range:
        return range(*self.offsets[entity : entity + 2].tolist())

    def items_in(self, entities: np.ndarray) -> np.ndarray:
        return spans(self.offsets[entities], self.offsets[entities + 1])

    def vectors(self, items: Sequence[int]) -> np.ndarray:
        """Unit vectors for one or more items. What was never encoded is encoded now, and kept."""
        keys = self._keys(items)
        found = self.store.get(self.model, list(set(keys)))
        found |= self._encoded(items, keys, found)
        return np.stack([found[key] for key in keys]).astype(np.float32)

    def encode_all(self) -> int:
        """Encode what is new, and say how much that was."""
        items = range(len(self))
        return sum(1 for _ in self._encoded(items, self._keys(items), self.store.keys(self.model)))

    def statements(self, entities: np.ndarray | None = None) -> Iterator[Quad]:
        """The RDF for each of the embeddings that exist, or for those of some entities."""
        known, dimension = self.store.keys(self.model), 0
        items = range(len(self)) if entities is None else self.items_in(entities).tolist()
        for item, key in zip(items, self._keys(items), strict=True) if known else ():
            if key in known:
                dimension = dimension or len(self.store.get(self.model, [key])[key])
                yield from self._described(item, key, dimension)

    def _keys(self, items: Sequence[int]) -> list[str]:
        return list(map(self.key, self._contents(items)))

    def _contents(self, items: Sequence[int]) -> Iterator[str]:
        return map(self.content, self.owners(items).tolist(), items, strict=True)

    def _described(self, item: int, key: str, dimension: int) -> Iterator[Quad]:
        embedding = NamedNode(embedding_prefix(self.model) + key)
        yield Quad(self.resource(bisect_right(self.offsets.data, item) - 1, item), DN.embedding, embedding)
        yield Quad(embedding, RDF.type, DN.Embedding)
        yield Quad(embedding, DN.model, Literal(self.model))
        yield Quad(embedding, DN.dimension, Literal(dimension))

    def _encoded(
        self, items: Sequence[int], keys: list[str], known: Container[str]
    ) -> Iterator[tuple[str, np.ndarray]]:
        missing: dict[str, list[int]] = {}
        for item, key in zip(items, keys, strict=True):
            if key not in known:
                missing.setdefault(key, []).append(item)
        with progress(f"Encoding {self.name}", self.name, len(missing)) as bar:
            for batch in batches(missing, items_at_once(512 if self.name in ("glosses", "names") else 16)):
                firsts = [missing[key][0] for key in batch]
                # Rounded as they are stored, so that a first use gives the same result as a later one.
                vectors = self.encode(list(self._contents(firsts))).astype(np.float16)
                if self.announce and self.store.writable:
                    size = vectors.shape[1]
                    self.announce(
                        [q for key in batch for item in missing[key] for q in self._described(item, key, size)]
                    )
                self.store.put(self.model, encoded := dict(zip(batch, vectors, strict=True)))
                bar.update(len(batch))
                yield from encoded.items()


def publish_embeddings(folder: Path) -> None:
    """Put into the store the embeddings that were made on first use. Whatever is about to read the graph calls this.

    Tagging only notes them down, since a new generation for every tag would cost more than the tag.
    """
    if not has_unpublished(folder):
        return
    with suppress(OSError):  # On a full disk, they wait for the next query.
        with small_write(folder) as draft:
            notes, content = own_entries(folder / _UNPUBLISHED, _NOTE), Manifest.read(folder).content
            # A later build has described those of an earlier one itself.
            statements = b"".join(note.read_bytes() for note in notes if note.name.startswith(content))
            draft.store.load(statements, RdfFormat.N_QUADS)
        for note in notes:
            note.unlink(missing_ok=True)


def has_unpublished(folder: Path) -> bool:
    return bool(own_entries(folder / _UNPUBLISHED, _NOTE)) and os.access(folder, os.W_OK)


def _note_down(folder: Path, content: str, quads: list[Quad]) -> None:
    (folder / _UNPUBLISHED).mkdir(exist_ok=True)
    note = folder / _UNPUBLISHED / f"{content}-{os.urandom(8).hex()}.nq"
    write_atomically(note, serialize(quads, format=RdfFormat.N_QUADS) or b"")


def embedding_fields(folder: Path, catalog: Catalog, manifest: Manifest) -> dict[str, EmbeddingField]:
    settings = manifest.settings
    store, one_each = VectorStore(folder), np.arange(catalog.entity_count + 1)
    everything = settings.embed == "all"
    few_texts = everything or max(len(catalog.glosses), catalog.entity_count) <= MAX_TEXTS
    few_captions = everything or catalog.entity_count <= MAX_CAPTIONS

    def encode_texts(texts: list[str]) -> np.ndarray:
        return text_encoder(settings.text_model).encode(texts)

    def encode_captions(texts: list[str]) -> np.ndarray:
        return caption_encoder(settings.picture_model).encode(texts)

    def encode_pictures(files: list[str]) -> np.ndarray:
        return picture_encoder(settings.picture_model, "stored pictures").encode(
            [(folder / file).read_bytes() for file in files]
        )

    def entity_node(entity: int, _: int) -> NamedNode:
        return NamedNode(catalog.iris[entity])

    fields = [
        EmbeddingField(
            name="glosses",
            model=settings.text_model,
            store=store,
            offsets=catalog.gloss_offsets,
            content=lambda entity, item: f"{catalog.labels[entity]}: {catalog.glosses[item][:_GLOSS_CHARACTERS]}",
            resource=lambda entity, item: gloss_iri(catalog.iris[entity], catalog.glosses[item]),
            encode=encode_texts,
            searchable=few_texts,
        ),
        EmbeddingField(
            name="names",
            model=settings.text_model,
            store=store,
            offsets=one_each,
            content=lambda entity, _: ", ".join(dict.fromkeys(catalog.names_of(entity, _NAMES))),
            resource=entity_node,
            encode=encode_texts,
            searchable=few_texts,
        ),
        EmbeddingField(
            name="captions",
            model=settings.picture_model,
            store=store,
            offsets=one_each,
            content=lambda entity, _: f"a photo of a {catalog.labels[entity]}.",
            resource=entity_node,
            encode=encode_captions,
            searchable=few_captions,
        ),
        EmbeddingField(
            name="descriptions",
            model=settings.picture_model,
            store=store,
            offsets=one_each,
            content=lambda e, _: f"{', '.join(catalog.names_of(e, 2))}: {catalog.gloss_of(e)[:_GLOSS_CHARACTERS]}",
            resource=entity_node,
            encode=encode_captions,
            searchable=few_captions and len(catalog.pictures) > 0,
        ),
        EmbeddingField(
            name="pictures",
            model=settings.picture_model,
            store=store,
            offsets=catalog.picture_offsets,
            content=lambda _, item: catalog.pictures[item],
            resource=lambda _, item: mint("picture", Path(catalog.pictures[item]).stem),
            encode=encode_pictures,
            searchable=True,
            key=lambda file: Path(file).stem,
        ),
    ]
    # A build, which has no content's name yet, describes all embeddings at its end.
    announce = partial(_note_down, folder, manifest.content) if manifest.content else None
    return {field.name: replace(field, announce=announce) for field in fields}


def name_field(folder: Path, catalog: Catalog, rows: np.ndarray, model: str) -> EmbeddingField:
    """Some of the catalog's names, each by itself. They serve the linker as an index, and are no resources."""
    return EmbeddingField(
        name="names",
        model=f"{model} (single names)",  # Apart in the store from the embeddings that are resources.
        store=VectorStore(folder),
        offsets=rows.searchsorted(catalog.name_offsets),
        content=lambda _, item: as_encoded(catalog.names[rows[item]]),
        resource=lambda entity, _: NamedNode(catalog.iris[entity]),
        encode=lambda texts: text_encoder(model).encode(texts),
        searchable=True,
    )


def as_encoded(name: str) -> str:
    return " ".join((name if " " in name else split_camel_case(name)).replace("_", " ").lower().split())


def forget_descriptions(store: Store, nodes: Iterable[NamedNode]) -> None:
    """Take the glosses and embeddings of some entities or pictures out of the store."""
    for node in nodes:
        for predicate in (DN.gloss, DN.embedding):
            for quad in list(store.quads_for_pattern(node, predicate, None, DefaultGraph())):
                store.remove(quad)
                if isinstance(part := quad.object, NamedNode) and not any(
                    store.quads_for_pattern(None, predicate, part)
                ):
                    forget_descriptions(store, [part])
                    for description in list(store.quads_for_pattern(part, None, None, DefaultGraph())):
                        store.remove(description)


def gloss_statements(catalog: Catalog, entities: np.ndarray | None = None) -> Iterator[Quad]:
    for entity in range(catalog.entity_count) if entities is None else entities.tolist():
        for text in catalog.glosses_of(entity):
            iri = catalog.iris[entity]
            gloss = gloss_iri(iri, text)
            yield Quad(NamedNode(iri), DN.gloss, gloss)
            yield Quad(gloss, RDF.type, DN.Gloss)
            yield Quad(gloss, DN.text, Literal(text))
