"""A knowledge base as it was at one moment: its store, with the indexes and embeddings that go with it."""

from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from pyoxigraph import Store

from denota.kg.embeddings import View, make_views
from denota.kg.generations import Generation
from denota.kg.graphs import sources_only
from denota.kg.indexes.arrays import Bm25, Named
from denota.kg.indexes.catalog import Catalog
from denota.kg.indexes.documents import index_documents
from denota.kg.indexes.family import Family, index_family
from denota.kg.indexes.names import NameIndex, index_names
from denota.kg.indexes.shelf import Arrays, Shelf
from denota.kg.indexes.vectors import VectorIndex, index_vectors
from denota.kg.manifest import Manifest

if TYPE_CHECKING:
    from denota.kg.indexes.meanings import Meanings


class Snapshot:
    """Nothing in a snapshot changes, so threads can share one. Each index opens, or is made, on first use."""

    def __init__(self, folder: Path, manifest: Manifest, store: Store, shelf: Shelf, held: object = None) -> None:
        self.folder, self.manifest, self.store, self.shelf = folder, manifest, store, shelf
        self.settings = manifest.settings
        self._held = held
        self._vector_indexes: dict[str, VectorIndex] = {}

    @classmethod
    def open(cls, folder: Path, previous: "Snapshot | None" = None) -> "Snapshot":
        """The current state. If only links or tags were saved since `previous`, its open indexes are kept."""
        generation = Generation(folder)
        manifest = generation.manifest
        if previous is None or previous.manifest.content != manifest.content:
            return cls(folder, manifest, generation.store, Shelf(folder / "indexes" / manifest.content), generation)
        snapshot = cls(folder, manifest, generation.store, previous.shelf, generation)
        snapshot._vector_indexes = previous._vector_indexes
        return snapshot

    @cached_property
    def catalog(self) -> Catalog:
        def build() -> Named:
            from denota.kg.indexes.survey import survey

            with sources_only(self.store, self.shelf.writable_folder()) as store:
                yield from survey(store, self.settings)

        return Catalog(self.shelf.get("catalog", build))

    @cached_property
    def names(self) -> NameIndex:
        catalog = self.catalog
        return NameIndex(self.shelf.get("names", lambda: index_names(catalog, self.settings.language)), catalog)

    @cached_property
    def meanings(self) -> "Meanings":
        from denota.kg.indexes.meanings import Meanings, index_meanings
        from denota.models.static import static_encoder

        catalog, encoder = self.catalog, static_encoder(self.settings.text_model)
        return Meanings(self.shelf.get("meanings", lambda: index_meanings(catalog, encoder)), encoder)

    @cached_property
    def documents(self) -> Bm25:
        catalog = self.catalog
        arrays = self.shelf.get("documents", lambda: index_documents(catalog, self.settings.language))
        return Bm25(arrays, "documents", catalog.entity_count)

    @cached_property
    def family(self) -> Family:
        catalog = self.catalog
        return Family(self.shelf.get("family", lambda: index_family(self.store, catalog, self.settings)))

    @cached_property
    def views(self) -> dict[str, View]:
        return make_views(self.folder, self.catalog, self.settings)

    def vector_index(self, view: View) -> VectorIndex:
        if view.index_name not in self._vector_indexes:
            self._vector_indexes[view.index_name] = VectorIndex(self._vector_arrays(view))
        return self._vector_indexes[view.index_name]

    def exact_vectors(self, view: View) -> np.ndarray | None:
        """All of a view's vectors, where its index holds them. They are far quicker to read there than in the store."""
        return self._vector_arrays(view).get("matrix") if view.searchable else None

    def _vector_arrays(self, view: View) -> Arrays:
        def build() -> Named:
            view.encode_all()
            return index_vectors(len(view), view.vectors)

        return self.shelf.get(f"{view.index_name}-vectors", build)
