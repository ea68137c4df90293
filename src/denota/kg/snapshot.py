"""A knowledge base as it was at one moment: its store, and every index that is derived from it."""

from dataclasses import replace
from functools import cached_property
from pathlib import Path

import numpy as np
from pyoxigraph import Store

from denota.kg.embeddings import EmbeddingField, embedding_fields, name_field
from denota.kg.indexes.arrays import Bm25, Named, Strings
from denota.kg.indexes.cache import Arrays, IndexCache
from denota.kg.indexes.catalog import Catalog
from denota.kg.indexes.hierarchy import Hierarchy, index_hierarchy
from denota.kg.indexes.name_search import (
    NameSearch,
    NameVectors,
    best_known_labels,
    index_name_search,
    index_name_vectors,
)
from denota.kg.indexes.names import (
    Completions,
    NameIndex,
    index_completions,
    index_entity_words,
    index_gloss_words,
    index_names,
)
from denota.kg.indexes.popularity import Anchors, index_anchors, index_inward_links
from denota.kg.indexes.vectors import (
    StaticEmbeddings,
    VectorIndex,
    Whitening,
    index_static_embeddings,
    index_vectors,
    index_whitening,
)
from denota.kg.settings import ENGLISH_MODEL, MULTILINGUAL_MODEL
from denota.kg.store.generations import Generation
from denota.kg.store.graphs import sources_only
from denota.kg.store.manifest import Manifest
from denota.queries import PREFIXES, select


class Snapshot:
    """Nothing in a snapshot changes, so threads can share one. Each index opens, or is made, on first use."""

    def __init__(self, folder: Path, manifest: Manifest, store: Store, cache: IndexCache, held: object = None) -> None:
        self.folder, self.manifest, self.store, self.cache = folder, manifest, store, cache
        self.settings, self._language = manifest.settings, manifest.settings.language
        self._held = held  # What must outlive the snapshot, such as the lease on its store.
        self.state_folder = folder  # Where its store and saved work are. A read-only folder may have them copied.
        self._vector_indexes: dict[str, VectorIndex] = {}

    @classmethod
    def open(cls, folder: Path, previous: Snapshot | None = None, state_folder: Path | None = None) -> Snapshot:
        """The current generation. If there was no build since `previous`, its open indexes are kept."""
        generation = Generation(state_folder or folder)
        manifest, store = generation.manifest, generation.store
        if previous is None or previous.manifest.content != manifest.content:
            snapshot = cls(folder, manifest, store, IndexCache(folder / "indexes" / manifest.content), generation)
        else:
            snapshot = cls(folder, manifest, store, previous.cache, generation)
            snapshot._vector_indexes = previous._vector_indexes
        snapshot.state_folder = generation.folder
        return snapshot

    def with_catalog(self, catalog: Catalog, cache: IndexCache) -> Snapshot:
        """The same entities with other names, glosses or pictures, whose indexes are kept in `cache`."""
        changed = Snapshot(self.folder, replace(self.manifest, content=""), self.store, cache, self)
        changed.catalog, changed.state_folder = catalog, self.state_folder
        return changed

    @cached_property
    def catalog(self) -> Catalog:
        def build() -> Named:
            from denota.kg.indexes.catalog_builder import build_catalog

            path = self.state_folder / "generations" / self.manifest.generation / "store"
            with sources_only(self.store, path, self.cache.writable_folder()) as store:
                yield from build_catalog(store, self.settings)

        return Catalog(self.cache.get("catalog", build))

    @cached_property
    def names(self) -> NameIndex:
        catalog = self.catalog
        return NameIndex(self.cache.get("names", lambda: index_names(catalog, self._language)), catalog)

    @cached_property
    def name_search(self) -> NameSearch:
        return NameSearch(self.cache.get("name-search", lambda: index_name_search(self.catalog, self._language)))

    def name_vectors(self, foreign: bool = False) -> NameVectors | None:
        """For terms in the knowledge base's language, or for `foreign` ones. A large one has only the latter."""
        if not (self.catalog.entity_count and (foreign or self.name_search.is_whole)):
            return None
        model = (
            MULTILINGUAL_MODEL if foreign and self.settings.text_model == ENGLISH_MODEL else self.settings.text_model
        )

        def build() -> Named:
            search = self.name_search
            rows = search.rows if search.is_whole else best_known_labels(self.catalog, self.inward_links)
            return index_name_vectors(rows, name_field(self.folder, self.catalog, rows, model))

        name = "name-vectors" if model == self.settings.text_model else "multilingual-name-vectors"
        return NameVectors(self.cache.get(name, build), model)

    @cached_property
    def completions(self) -> Completions:
        return Completions(self.cache.get("completions", lambda: index_completions(self.catalog)))

    @cached_property
    def entity_words(self) -> Bm25:
        """Entities, by the words of their names and glosses."""
        arrays = self.cache.get("entity-words", lambda: index_entity_words(self.catalog, self._language))
        return Bm25(arrays, "words", self.catalog.entity_count)

    @cached_property
    def gloss_words(self) -> Bm25:
        """Glosses, each by its own words."""
        arrays = self.cache.get("gloss-words", lambda: index_gloss_words(self.catalog, self._language))
        return Bm25(arrays, "words", len(self.catalog.glosses))

    @cached_property
    def hierarchy(self) -> Hierarchy:
        arrays = self.cache.get("hierarchy", lambda: index_hierarchy(self.store, self.catalog, self.settings))
        return Hierarchy(arrays, self.catalog)

    @cached_property
    def inward_links(self) -> np.ndarray:
        return self.cache.get("inward-links", lambda: index_inward_links(self.store, self.catalog))["counts"]

    @cached_property
    def anchors(self) -> Anchors:
        return Anchors(self.cache.get("anchors", lambda: index_anchors(self.store, self.catalog, self.settings)))

    @cached_property
    def predicates(self) -> list[str]:
        """The predicates that the sources use, the most frequent first."""

        def build() -> Named:
            used = (predicate.value for predicate, _ in select(self.store, "browse/all_predicates"))
            return Strings.pack("iris", (iri for iri in used if not iri.startswith(PREFIXES["dn"])))

        return list(Strings(self.cache.get("predicates", build), "iris"))

    @cached_property
    def static_embeddings(self) -> StaticEmbeddings:
        from denota.encoders.static import static_encoder

        catalog, encoder = self.catalog, static_encoder(self.settings.text_model)
        arrays = self.cache.get("static-embeddings", lambda: index_static_embeddings(catalog, encoder))
        return StaticEmbeddings(arrays, encoder)

    @cached_property
    def fields(self) -> dict[str, EmbeddingField]:
        return embedding_fields(self.folder, self.catalog, self.manifest)

    def whitening(self, field: EmbeddingField) -> Whitening:
        return Whitening(self.cache.get(f"{field.name}-whitening", lambda: index_whitening(field)))

    def vector_index(self, field: EmbeddingField) -> VectorIndex:
        if field.index_name not in self._vector_indexes:
            self._vector_indexes[field.index_name] = VectorIndex(self._vector_arrays(field))
        return self._vector_indexes[field.index_name]

    def vectors(self, field: EmbeddingField, items: np.ndarray) -> np.ndarray:
        """Where the field's index holds its vectors, they are far quicker to read there than in the store."""
        matrix = self._vector_arrays(field).get("matrix") if field.searchable else None
        return field.vectors(items.tolist()) if matrix is None else matrix[items]

    def _vector_arrays(self, field: EmbeddingField) -> Arrays:
        def build() -> Named:
            field.encode_all()
            return index_vectors(len(field), field.vectors)

        return self.cache.get(f"{field.index_name}-vectors", build)
