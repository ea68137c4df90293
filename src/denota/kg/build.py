"""Building: adding, replacing and removing sources and entities, all or nothing."""

import dataclasses
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass, replace
from pathlib import Path

from pyoxigraph import NamedNode

from denota.errors import InputError, KnowledgeBaseError
from denota.io.files import exclusive, if_unshared, shared
from denota.io.progress import log
from denota.kg.dump import Dump, is_dump, read_dump
from denota.kg.iris import OURS
from denota.kg.making import Made, make
from denota.kg.opening import open_snapshot
from denota.kg.options import BuildOptions
from denota.kg.saved.saving import tagged_pictures_lock
from denota.kg.settings import Settings
from denota.kg.sources import archive, changes
from denota.kg.sources.entity_tables import entity_iri
from denota.kg.sources.ingest import Ingest, Skipped, sweep_pictures
from denota.kg.store.generations import Generation, is_older_build_in_use, sweep, switch_lock
from denota.kg.store.graphs import source_triples
from denota.kg.store.manifest import FILE_NAME, FORMAT, Manifest, Source
from denota.options import completed
from denota.queries import select, select_for


@dataclass
class BuildReport(Made):
    added: list[str] = dataclasses.field(default_factory=list)
    replaced: list[str] = dataclasses.field(default_factory=list)  # Those of `added` that were there before an edit.
    unchanged: list[str] = dataclasses.field(default_factory=list)
    skipped: list[Skipped] = dataclasses.field(default_factory=list)


def add_sources(folder: Path, paths: Sequence[Path], options: BuildOptions, *, are_users: bool = True) -> BuildReport:
    options = completed(BuildOptions, options)
    picture_folders = list(map(Path, options["pictures"]))
    for pictures in picture_folders:
        if not pictures.is_dir():
            raise InputError(f"{pictures}: no such folder of pictures")
    files = [file for path in paths for file in archive.find_sources(path, folder)]
    if not files:
        Manifest.read(folder)  # With nothing to add, there must be a knowledge base to change.
    check_buildable(folder)
    report = BuildReport()
    with (
        building(folder) as before,
        shared(tagged_pictures_lock(folder)) if any(map(is_dump, files)) else nullcontext(),
    ):
        settings, sources, dumps = before.settings, list(before.sources), dict[Path, Dump]()
        for file in filter(is_dump, files):
            dump = dumps[file] = read_dump(file, folder)
            new = [source for source in dump.sources if all(source.id != other.id for other in sources)]
            (report.added if new or dump.saved or dump.trained else report.unchanged).append(str(file))
            settings, sources = settings if sources else dump.settings, sources + new
        earlier, settings = settings, settings.changed(options)
        for file in dict.fromkeys([*files, *_with_more_pictures(folder, sources, earlier, settings, files)]):
            if file not in dumps:
                ingest = ingest_of(file, folder, settings, picture_folders)
                old, sources = _ids(sources), changes.with_file(sources, ingest, options["ids"], are_users)
                (report.unchanged if _ids(sources) == old else report.added).append(str(file))
                report.replaced += [str(file)] * bool(old - _ids(sources))
                report.skipped += ingest.skipped
        manifest = Manifest(settings=settings, sources=tuple(sources))
        if report.added or settings != before.settings or not files:
            make(folder, manifest, report, list(dumps.values()), afresh=not files)
        elif manifest.sources != before.sources:  # A file has moved.
            with switch_lock(folder):
                replace(Manifest.read(folder), sources=manifest.sources).write(folder)
    return report


def ingest_of(file: Path, folder: Path, settings: Settings, picture_folders: Sequence[Path] = ()) -> Ingest:
    return Ingest(
        file, folder, settings, [root.resolve() for root in (file if file.is_dir() else file.parent, *picture_folders)]
    )


def remove(folder: Path, sources: Sequence[str], entities: Sequence[str]) -> BuildReport:
    Manifest.read(folder)
    with building(folder) as before:
        unwanted = {_source_called(folder, name, before.sources) for name in sources}
        kept = [source for source in before.sources if source not in unwanted]
        if entities:
            nodes = _existing(folder, entities)
            kept = [archive.without_entities(folder, source, nodes) for source in kept]
        make(folder, Manifest(settings=before.settings, sources=tuple(kept)), report := BuildReport())
    return report


def check_buildable(folder: Path) -> None:
    """A folder with somebody's files in it was most likely meant as a source."""
    started = (folder / FILE_NAME).exists() or (folder / "locks" / "build").exists()
    others = (path for path in folder.rglob("*") if path != folder / "locks")
    if not started and folder.exists() and (not folder.is_dir() or any(others)):
        raise KnowledgeBaseError(
            f"{folder} exists and is not a knowledge base. The knowledge base comes first: denota build KB SOURCE..."
        )


@contextmanager
def building(folder: Path) -> Iterator[Manifest]:
    """Hold the build lock, and give the manifest as it was."""
    if not (folder / FILE_NAME).exists() and any((folder / "generations").glob("*/published")):
        raise KnowledgeBaseError(f"{folder / FILE_NAME} is missing; restore it from a backup")
    with exclusive(folder / "locks" / "build", f"building {folder}"):
        if _current(folder).format < FORMAT:
            open_snapshot(folder)
        with switch_lock(folder):  # A killed build may have left as much as this one needs.
            sweep(folder)
        try:
            yield _current(folder)
        finally:
            _sweep_everything(folder)


def tidy(folder: Path) -> None:
    """Delete what only a snapshot that has now been let go still needed. A build that is running will do so itself."""
    with if_unshared(folder / "locks" / "build") as is_free:
        if is_free:
            _sweep_everything(folder)


def _current(folder: Path) -> Manifest:
    return Manifest.read(folder) if (folder / FILE_NAME).exists() else Manifest()


def _sweep_everything(folder: Path) -> None:
    with switch_lock(folder):
        sweep(folder)
    if is_older_build_in_use(folder, manifest := _current(folder)):
        return
    with suppress(KnowledgeBaseError):  # A manifest whose store is lost may not be the last one.
        pictures = pictures_of(Generation(folder)) if manifest.generation else set()
        archive.sweep_copies(folder, manifest.sources)
        sweep_pictures(folder / "pictures", pictures)


def pictures_of(generation: Generation) -> set[Path]:
    return {generation.folder / row["file"].value for row in select(generation.store, "build/pictures")}


def _ids(sources: Sequence[Source]) -> set[str]:
    return {source.id for source in sources}


def _with_more_pictures(
    folder: Path, sources: Sequence[Source], before: Settings, after: Settings, given: Sequence[Path]
) -> Iterator[Path]:
    """The files of sources that use a predicate which only now means a picture."""
    new = [f" {predicate} ".encode() for predicate in {*after.predicates("picture")} - {*before.predicates("picture")}]
    for source in (source for source in sources if new and source.name not in map(archive.source_name, given)):
        if any(any(archive.copy_lines(folder, source, predicate)) for predicate in new):
            if file := source.file_beside(folder):
                yield file
            else:
                log.warning("To have the pictures of %s, add that file again", source.name)


def _source_called(folder: Path, name: str, sources: Sequence[Source]) -> Source:
    matches = [source for source in sources if name == source.id or Path(name).name == source.name]
    there = [
        source
        for source in matches
        if source.path and (folder.resolve() / source.path).resolve() == Path(name).resolve()
    ]
    if len(there or matches) != 1:
        problem = "several sources are" if matches else "no source is"
        listed = ", ".join(f"{source.id} ({source.name})" for source in matches or sources)
        raise InputError(f"{problem} called {name}; choose from {listed or 'none'}")
    return (there or matches)[0]


def _existing(folder: Path, entities: Sequence[str]) -> set[NamedNode]:
    generation, nodes = Generation(folder), set()
    for entity in entities:
        try:
            node = entity_iri(entity)
        except ValueError as error:
            raise InputError(f"{entity} is not a valid IRI: {error}") from error
        if node.value.startswith((f"{OURS}list:", f"{OURS}batch:")):
            raise InputError(f"{node} is no entity; delete a saved list or batch with `denota delete`")
        if not source_triples(generation.store, node, None):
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
