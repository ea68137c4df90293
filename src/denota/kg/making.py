"""Making the next generation from its sources. A small change patches the last one, and any other starts afresh."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
from pyoxigraph import NamedNode, Quad, serialize

from denota.encoders.backend import has_extra
from denota.errors import KnowledgeBaseError, MissingExtra
from denota.io.progress import counted, log
from denota.kg.dump import Dump, restore_training
from denota.kg.embeddings import forget_descriptions, gloss_statements, publish_embeddings
from denota.kg.indexes.cache import IndexCache
from denota.kg.iris import DN
from denota.kg.saved import database
from denota.kg.saved.effects import Effect, effects, note_what_old_decisions_saw
from denota.kg.saved.merging import merge
from denota.kg.saved.projection import project
from denota.kg.snapshot import Snapshot
from denota.kg.sources import archive
from denota.kg.sources.changes import difference
from denota.kg.store.generations import Draft, Generation, new_lease, switch_lock
from denota.kg.store.graphs import change_sources, source_triples
from denota.kg.store.manifest import FILE_NAME, Manifest

_FEW_ENTITIES = 2000


@dataclass
class Made:
    encoded: dict[str, int] = field(default_factory=dict)
    touched: list[Effect] = field(default_factory=list)  # The saved rows that have changed with the knowledge base.
    conflicts: list[str] = field(default_factory=list)  # Between the decisions of dumps, and those that were here.


def make(folder: Path, manifest: Manifest, report: Made, dumps: Sequence[Dump] = (), *, afresh: bool = False) -> None:
    """The caller holds the build lock."""
    before = _last(folder, afresh)
    change = None if afresh or before is None else _small_change(before, manifest)
    with switch_lock(folder):
        draft, indexes = Draft(folder, Generation(folder) if change else None), new_lease(folder, "indexes")
    try:
        after = Snapshot(folder, manifest, draft.store, IndexCache(indexes.folder))
        if before and change:
            report.encoded = _derive(after, _patch(before, after, *change), _fields_to_encode(before))
        else:
            for source in manifest.sources:
                log.info("Loading %s (%s)", source.name, counted(source.triples, "triple"))
                archive.load_copy(folder, source, draft.store)
            report.encoded = _derive(after)
        if arriving := [packed for dump in dumps for packed in dump.saved]:
            report.conflicts = merge(folder, arriving)
        projected = project(draft.store, after, draft.manifest.projected)
        with switch_lock(folder):  # Users may have saved more while this build ran.
            touched, report.touched = effects(before, after) if before else ({}, [])
            projected = project(draft.store, after, projected, touched)
            del after
            draft.manifest = replace(manifest, content=indexes.folder.name, projected=projected)
            draft.publish()
    finally:
        draft.close()
        indexes.release()
    for dump in dumps:
        restore_training(folder, dump)


def _last(folder: Path, may_be_damaged: bool) -> Snapshot | None:
    """The state before the build, unless this is the first."""
    if not (folder / FILE_NAME).exists():
        database.create(folder)
        return None
    database.current_revision(folder)  # Without the saved work, nothing may replace the store that shows it.
    with suppress(*(KnowledgeBaseError, OSError, RuntimeError) if may_be_damaged else ()):
        _ = (before := Snapshot.open(folder)).names
        publish_embeddings(folder)
        note_what_old_decisions_saw(before)
        return before
    return None


def _small_change(before: Snapshot, manifest: Manifest) -> tuple[set[Quad], set[Quad]] | None:
    if before.settings != manifest.settings or not before.catalog.entity_count:
        return None
    change = difference(before.folder, before.manifest.sources, manifest.sources)
    # The store has names of its own for the blank nodes of a large source.
    return change if change and all(quad in before.store for quad in change[1]) else None


def _patch(before: Snapshot, after: Snapshot, added: set[Quad], removed: set[Quad]) -> np.ndarray:
    """Change the store and the indexes, and give the entities that are to be described again."""
    from denota.kg.indexes.affected import affected_by
    from denota.kg.indexes.patching import Patch

    log.info("Adding %s and removing %s", counted(len(added), "triple"), f"{len(removed):,}")
    change_sources(store := after.store, added, removed)
    affected = affected_by({quad.triple for quad in added | removed}, store, after.settings, before.catalog)
    patch = Patch(before.cache.existing("catalog") or {}, affected, after.settings)
    patch.apply(before.cache, after.cache)
    unused = {quad.object for quad in removed if quad.predicate == DN.picture}
    unused = {node for node in unused if not any(t.predicate == DN.picture for t in source_triples(store, None, node))}
    left = (NamedNode(before.catalog.iris[entity]) for entity in np.flatnonzero(patch.entities.old < 0).tolist())
    forget_descriptions(store, [*left, *(node for node in unused if isinstance(node, NamedNode))])
    return patch.entities.added


def _derive(snapshot: Snapshot, entities: np.ndarray | None = None, described: Sequence[str] = ()) -> dict[str, int]:
    """Index and encode, and describe in the store the glosses and embeddings of all entities, or of some.

    The fields that are `described` had all their embeddings in the store before.
    """
    with ThreadPoolExecutor(1) as background:  # Oxigraph sorts and writes without holding Python's lock.
        scratch, store = snapshot.cache.folder / "glosses.nq", snapshot.store
        serialize(gloss_statements(snapshot.catalog, entities), scratch)
        loading = background.submit(store.bulk_load if entities is None else store.load, path=scratch, lenient=True)
        _ = snapshot.names, snapshot.catalog.entity_count and (snapshot.name_search, snapshot.static_embeddings)
        if snapshot.settings.embed != "lazy":
            snapshot.name_vectors()
        loading.result()
        scratch.unlink()
    _ = snapshot.inward_links
    if _wants_pictures(snapshot) and not has_extra("pictures"):
        log.warning("Pictures are kept, but not yet encoded: %s", MissingExtra("that", "pictures"))
    encoded, wanted = {}, _fields_to_encode(snapshot)
    for name, embeddings in snapshot.fields.items():
        if name in wanted:
            encoded[name] = embeddings.encode_all()
            snapshot.vector_index(embeddings)
        if entities is None or (name in wanted and name not in described):
            store.bulk_extend(embeddings.statements())
        else:
            store.extend(embeddings.statements(entities))
    return encoded


def _wants_pictures(snapshot: Snapshot) -> bool:
    """Captions are for tagging pictures, which few will do with a knowledge base that has none."""
    return snapshot.settings.embed == "all" or (
        snapshot.settings.embed == "auto" and len(snapshot.catalog.pictures) > 0
    )


def _fields_to_encode(snapshot: Snapshot) -> list[str]:
    pictures = _wants_pictures(snapshot)
    # Linking needs none of these either, but a few texts take only a moment.
    texts = pictures or (snapshot.settings.embed == "auto" and snapshot.catalog.entity_count <= _FEW_ENTITIES)
    return [
        name
        for name, embeddings in snapshot.fields.items()
        if len(embeddings)
        and embeddings.searchable
        and (texts if name in ("glosses", "names") else pictures and has_extra("pictures"))
    ]
