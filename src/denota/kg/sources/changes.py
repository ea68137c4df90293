"""How a file changes a knowledge base's sources: it is new, or replaces its earlier self, and its ids may clash."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from pyoxigraph import NamedNode, Quad, RdfFormat, serialize

from denota.errors import InputError
from denota.io.files import relative_to
from denota.io.progress import counted, log
from denota.io.tables import is_table
from denota.kg.iris import OURS, RDF, SKOS, local_name
from denota.kg.sources import archive
from denota.kg.sources.ingest import Ingest
from denota.kg.store.manifest import Source
from denota.text import name_key

MAX_SMALL_SOURCE = 200_000  # Triples.
_MAX_CHANGES = 50_000


def with_file(sources: Sequence[Source], ingest: Ingest, ids: str | None, is_users: bool) -> list[Source]:
    """The sources once a file is among them. One that `is_users` may be edited, unlike a subset that we wrote."""
    folder, name = ingest.knowledge_base, archive.source_name(ingest.path)
    path = relative_to(ingest.path, folder) if is_users else None
    earlier = next((source for source in sources if path and source.path == path), None)
    ingest.id_scope = _scope(ingest.path, ids, earlier, sources)
    source = archive.ingest_source(ingest, sources)
    if source in sources:
        is_moved = path and not source.file_beside(folder) and source.name == name
        kept = (other for other in sources if other is source or other is not earlier)
        return [replace(other, path=path) if other is source and is_moved else other for other in kept]
    namesakes = [other for other in sources if other.name == name and is_users and not other.file_beside(folder)]
    earlier = earlier or next((other for other in namesakes if _is_mostly_kept(folder, other, source)), None)
    others, source = [other for other in sources if other is not earlier], replace(source, path=path)
    if is_table(ingest.path) and not ids:
        _check_ids(folder, ingest.path, source, earlier, others)
    if earlier is None:
        _note_namesakes(folder, name, namesakes)
        return [*others, source]
    if earlier.without:
        source = replace(source, without=earlier.without)
        source = archive.without_entities(folder, source, set(map(NamedNode, earlier.without)))
    return [source if other is earlier else other for other in sources]


def difference(folder: Path, before: Sequence[Source], after: Sequence[Source]) -> tuple[set[Quad], set[Quad]] | None:
    """The statements that come and those that go, unless they are so many that building afresh is better."""
    old, new = ({(source.id, source.copy): source for source in side} for side in (before, after))
    leaving, coming = ([one[key] for key in one.keys() - other.keys()] for one, other in ((old, new), (new, old)))
    if any(sum(source.triples for source in side) > MAX_SMALL_SOURCE for side in (leaving, coming)):
        return None
    if not all(archive.is_whole(folder, source) for source in leaving):
        return None
    had, has = ({quad for source in side for quad in archive.quads_apart(folder, source)} for side in (leaving, coming))
    if len(had ^ has) > _MAX_CHANGES:
        return None
    removed = {(serialize([quad], format=RdfFormat.N_QUADS) or b"").rstrip(b"\n"): quad for quad in had - has}
    # A table's entities mostly have IRIs of ours, which spares splitting a large dump into lines.
    mark = OURS.encode() if all(OURS.encode() in line for line in removed) else b""
    for source in (new[key] for key in old.keys() & new.keys() if removed):
        for line in set(removed).intersection(archive.copy_lines(folder, source, mark)):  # Another says it too.
            del removed[line]
    return has - had, set(removed.values())


def _scope(path: Path, ids: str | None, earlier: Source | None, sources: Sequence[Source]) -> str | None:
    if not is_table(path) or ids == "shared":
        return None
    if ids is None or (earlier and earlier.id_scope):
        return earlier.id_scope if earlier else None
    stem, taken = path.name.partition(".")[0], {source.id_scope for source in sources if source.name == path.name}
    return next(
        scope for scope in (stem, f"{path.resolve().parent.name}/{stem}", str(len(sources))) if scope not in taken
    )


def _is_mostly_kept(folder: Path, old: Source, new: Source) -> bool:
    """For a source whose file has moved, or whose place was never recorded."""
    if max(old.triples, new.triples) > MAX_SMALL_SOURCE or not archive.is_whole(folder, old):
        return False
    typing = f" {RDF.type} ".encode()
    said = {line for line in archive.copy_lines(folder, old) if typing not in line}
    return 2 * len(said.intersection(archive.copy_lines(folder, new))) > len(said)


def _note_namesakes(folder: Path, name: str, earlier: Sequence[Source]) -> None:
    for other in earlier:
        log.warning(
            "An earlier %s with other content stays in the knowledge base. If this one replaces it, run: "
            "denota remove %s --source %s",
            *(name, folder, other.id),
        )


def _check_ids(folder: Path, path: Path, source: Source, earlier: Source | None, others: Sequence[Source]) -> None:
    """Two tables that give most of their common ids other names have merely both counted from 1."""
    names = _names(folder, source)
    settled = _names(folder, earlier).keys() if earlier and archive.is_whole(folder, earlier) else set()
    for other in (other for other in others if names and is_table(Path(other.name))):
        theirs = _names(folder, other)
        common = sorted((names.keys() & theirs.keys()) - settled)
        clashing = [iri for iri in common if names[iri].keys().isdisjoint(theirs[iri])]
        if 2 * len(clashing) >= len(common) > 0:
            here, there = (next(iter(some[clashing[0]].values())) for some in (names, theirs))
            raise InputError(
                f"{path}: {counted(len(clashing), 'id')} would merge different things; {local_name(clashing[0])} is "
                f"{here!r} here and {there!r} in {other.name}. Add --ids own to keep this table's ids apart, "
                "or --ids shared if they are the same entities"
            )


def _names(folder: Path, source: Source) -> dict[str, dict[str, str]]:
    """Those of each labelled entity whose id is no IRI, by their keys."""
    found: dict[str, dict[str, str]] = defaultdict(dict)
    for entity, predicate, name, _ in archive.copy_quads(folder, source):
        is_name = predicate == SKOS.prefLabel or (predicate == SKOS.altLabel and entity.value in found)
        if is_name and entity.value.startswith(f"{OURS}entity:"):
            found[entity.value][name_key(name.value)] = name.value
    return found
