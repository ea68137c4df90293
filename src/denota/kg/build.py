"""Building: adding and removing sources and entities, all or nothing.

Every build makes a new store from the kept copies of the sources, so nothing stale can linger in it. Only encoding is
slow enough to need reuse, and the vector store gives that.
"""

import dataclasses
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from pyoxigraph import NamedNode, Store, Triple, serialize

from denota.encoders.backend import has_extra
from denota.errors import InputError, KnowledgeBaseError, MissingExtra
from denota.io.files import PARTIAL, exclusive, own_entries
from denota.io.progress import counted, log
from denota.kg.dump import is_dump, read_dump
from denota.kg.embeddings import gloss_statements
from denota.kg.indexes.cache import IndexCache
from denota.kg.options import BuildOptions
from denota.kg.snapshot import Snapshot
from denota.kg.sources import archive
from denota.kg.sources.entity_tables import entity_iri
from denota.kg.sources.ingest import Ingest, Skipped, picture_key
from denota.kg.store.generations import Draft, Generation, new_lease, sweep, switch_lock
from denota.kg.store.graphs import copy_user_graphs, put_graph
from denota.kg.store.manifest import FILE_NAME, Manifest, Source
from denota.options import completed
from denota.queries import select, select_for

_FEW_ENTITIES = 2000


@dataclass
class BuildReport:
    added: list[str] = dataclasses.field(default_factory=list)
    unchanged: list[str] = dataclasses.field(default_factory=list)
    skipped: list[Skipped] = dataclasses.field(default_factory=list)
    encoded: dict[str, int] = dataclasses.field(default_factory=dict)


def add_sources(folder: Path, paths: Sequence[Path], options: BuildOptions) -> BuildReport:
    picture_folders = list(map(Path, completed(BuildOptions, options)["pictures"]))
    for pictures in picture_folders:
        if not pictures.is_dir():
            raise InputError(f"{pictures}: no such folder of pictures")
    files = [file for path in paths for file in archive.find_sources(path, folder)]
    if not files:
        Manifest.read(folder)  # With nothing to add, there must be a knowledge base to change.
    check_buildable(folder)
    report = BuildReport()
    with _building(folder) as before:
        settings, sources = before.settings, list(before.sources)
        graphs: dict[NamedNode, list[Triple]] = {}
        dumps = list(filter(is_dump, files))
        for file in dumps:
            dump = read_dump(file, folder)
            new = [source for source in dump.sources if all(source.id != other.id for other in sources)]
            (report.added if new or dump.graphs else report.unchanged).append(str(file))
            settings = settings if sources else dump.settings
            sources, graphs = sources + new, dump.graphs | graphs
        settings = settings.changed(options)
        for file in (file for file in files if file not in dumps):
            roots = [root.resolve() for root in (file if file.is_dir() else file.parent, *picture_folders)]
            ingest = Ingest(file, folder, settings, roots)
            source = archive.ingest_source(ingest, sources)
            (report.added if source else report.unchanged).append(str(file))
            report.skipped += ingest.skipped
            if source:
                _note_namesake(folder, source, before.sources)
                sources.append(source)
        if report.added or settings != before.settings or not files:
            report.encoded = _make(folder, Manifest(settings=settings, sources=tuple(sources)), graphs)
    return report


def remove(folder: Path, sources: Sequence[str], entities: Sequence[str]) -> None:
    Manifest.read(folder)
    with _building(folder) as before:
        unwanted = {_source_called(name, before.sources) for name in sources}
        kept = [source for source in before.sources if source not in unwanted]
        if entities:
            nodes = _existing(folder, entities)
            kept = [archive.without_entities(folder, source, nodes) for source in kept]
        _make(folder, Manifest(settings=before.settings, sources=tuple(kept)), {})


def check_buildable(folder: Path) -> None:
    """A folder with somebody's files in it was most likely meant as a source."""
    started = (folder / FILE_NAME).exists() or (folder / "locks" / "build").exists()
    others = (path for path in folder.rglob("*") if path != folder / "locks")
    if not started and folder.exists() and (not folder.is_dir() or any(others)):
        raise KnowledgeBaseError(
            f"{folder} exists and is not a knowledge base. The knowledge base comes first: denota build KB SOURCE..."
        )


@contextmanager
def _building(folder: Path) -> Iterator[Manifest]:
    def current() -> Manifest:
        return Manifest.read(folder) if (folder / FILE_NAME).exists() else Manifest()

    if not (folder / FILE_NAME).exists() and any((folder / "generations").glob("*/published")):
        raise KnowledgeBaseError(f"{folder / FILE_NAME} is missing; restore it from a backup")
    with exclusive(folder / "locks" / "build", f"building {folder}"):
        before = current()
        with switch_lock(folder):  # A killed build may have left as much as this one needs.
            sweep(folder)
        try:
            yield before
        finally:
            with switch_lock(folder):
                sweep(folder)
            archive.sweep_copies(folder, current().sources)
            _sweep_pictures(folder)


def _make(folder: Path, manifest: Manifest, restored: dict[NamedNode, list[Triple]]) -> dict[str, int]:
    with switch_lock(folder):
        draft, indexes = Draft(folder), new_lease(folder, "indexes")
    try:
        for source in manifest.sources:
            _load(folder, source, draft.store)
        encoded = _derive(Snapshot(folder, manifest, draft.store, IndexCache(indexes.folder)))
        with switch_lock(folder):  # What users saved while this build ran is in the current generation.
            if (folder / FILE_NAME).exists():
                copy_user_graphs(Generation(folder).store, draft.store)
            _restore_graphs(draft.store, restored)
            draft.publish(replace(manifest, content=indexes.folder.name))
    finally:
        draft.close()
        indexes.release()
    return encoded


def _load(folder: Path, source: Source, store: Store) -> None:
    log.info("Loading %s (%s)", source.name, counted(source.triples, "triple"))
    try:
        archive.load_copy(folder, source, store)
    except Exception as error:
        if archive.is_whole(folder, source):
            raise
        raise KnowledgeBaseError(
            f"The kept copy of {source.name} is damaged. Run `denota remove {folder} --source {source.id}`, "
            "then add that source again"
        ) from error


def _restore_graphs(store: Store, graphs: dict[NamedNode, list[Triple]]) -> None:
    for graph, triples in graphs.items():
        if store.contains_named_graph(graph):
            log.warning("%s is already in the knowledge base, and stays as it is there", graph.value)
        else:
            put_graph(store, graph, triples)


def _derive(snapshot: Snapshot) -> dict[str, int]:
    """Index and encode, and describe the glosses and embeddings in the store."""
    with ThreadPoolExecutor(1) as background:  # Oxigraph sorts and writes without holding Python's lock.
        scratch = snapshot.cache.folder / "glosses.nq"
        serialize(gloss_statements(snapshot.catalog), scratch)
        loading = background.submit(snapshot.store.bulk_load, path=scratch, lenient=True)
        _ = snapshot.names, snapshot.catalog.entity_count and (snapshot.name_search, snapshot.static_embeddings)
        if snapshot.settings.embed != "lazy":
            snapshot.name_vectors()
        loading.result()
        scratch.unlink()
    _ = snapshot.inward_links
    encoded, settings = {}, snapshot.settings
    # Captions are for tagging pictures, which few will do with a knowledge base that has none.
    wants_pictures = settings.embed == "all" or (settings.embed == "auto" and len(snapshot.catalog.pictures) > 0)
    if wants_pictures and not has_extra("pictures"):
        log.warning("Pictures are kept, but not yet encoded: %s", MissingExtra("that", "pictures"))
    # Linking needs none of these either, but a few texts take only a moment.
    wants_texts = wants_pictures or (settings.embed == "auto" and snapshot.catalog.entity_count <= _FEW_ENTITIES)
    for field in snapshot.fields.values():
        is_text = field.name in ("glosses", "names")
        if len(field) and field.searchable and (wants_texts if is_text else wants_pictures and has_extra("pictures")):
            encoded[field.name] = field.encode_all()
            snapshot.vector_index(field)
        snapshot.store.bulk_extend(field.statements())
    return encoded


def _sweep_pictures(folder: Path) -> None:
    used = set()
    if (folder / FILE_NAME).exists():
        generation = Generation(folder)
        used = {folder / row["file"].value for row in select(generation.store, "build/pictures")}
    for subfolder in own_entries(folder / "pictures", "[0-9a-f]{2}"):
        for file in set(own_entries(subfolder, rf"{subfolder.name}[0-9a-f]{{30}}\.[a-z]{{3,4}}({PARTIAL})?")) - used:
            # Other tools name pictures by a hash too, but not by ours.
            if file.suffix == ".partial" or picture_key(file.read_bytes()) == file.stem:
                file.unlink()


def _note_namesake(folder: Path, source: Source, earlier: Sequence[Source]) -> None:
    for other in earlier:
        if other.name == source.name:
            log.warning(
                "An earlier %s with other content stays in the knowledge base. If this one replaces it, run: "
                "denota remove %s --source %s",
                *(source.name, folder, other.id),
            )


def _source_called(name: str, sources: Sequence[Source]) -> Source:
    matches = [source for source in sources if name == source.id or Path(name).name == source.name]
    if len(matches) != 1:
        problem = "several sources are" if matches else "no source is"
        listed = ", ".join(f"{source.id} ({source.name})" for source in matches or sources)
        raise InputError(f"{problem} called {name}; choose from {listed or 'none'}")
    return matches[0]


def _existing(folder: Path, entities: Sequence[str]) -> set[NamedNode]:
    generation, nodes = Generation(folder), set()
    for entity in entities:
        try:
            node = entity_iri(entity)
        except ValueError as error:
            raise InputError(f"{entity} is not a valid IRI: {error}") from error
        if not any(generation.store.quads_for_pattern(node, None, None)):
            raise InputError(f"{folder} says nothing about {node}")
        nodes.add(node)
    return nodes | _pages_left_empty(generation, nodes)


def _pages_left_empty(generation: Generation, gone: set[NamedNode]) -> set[NamedNode]:
    """Redirects and disambiguation pages that would lead nowhere, and so would pass for entities."""
    path, empty, frontier = generation.manifest.settings.path("redirect", "disambiguates"), set[NamedNode](), gone
    while frontier:
        targets: dict[NamedNode, set[NamedNode]] = {}
        for page, target in select_for(
            generation.store, "build/pages_leading_to", (n.value for n in frontier), path=path
        ):
            targets.setdefault(page, set()).add(target)
        removed = gone | empty
        frontier = {page for page, found in targets.items() if found <= removed and page not in removed}
        empty |= frontier
    return empty
