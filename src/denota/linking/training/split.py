"""MMET's split: a library, and train, dev and test queries that share no gloss or picture with it."""

import shutil
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from pyoxigraph import Literal, NamedNode, RdfFormat, Triple, serialize

from denota.errors import InputError
from denota.io.output import check_output
from denota.io.progress import progress
from denota.io.rows import write_rows
from denota.kg.iris import FOAF, RDF, SKOS
from denota.kg.snapshot import Snapshot
from denota.text import name_key


def write_split(snapshot: Snapshot, folder: Path, *, seed: int, queries: int, least: int) -> dict[str, int]:
    """Entities with `least` glosses and pictures each give a train query, and up to `queries` a test or dev one too."""
    if folder.exists():
        raise InputError(f"{folder} exists; choose a new folder")
    check_output(folder, snapshot.folder)
    catalog, rng = snapshot.catalog, np.random.default_rng(seed)
    kinds = {"text": catalog.glosses_of} | ({"image": catalog.pictures_of} if len(catalog.pictures) else {})
    items = {e: {kind: of(e) for kind, of in kinds.items()} for e in range(catalog.entity_count)}
    items = {e: own for e, own in items.items() if min(map(len, own.values())) >= least}
    held: set[str] = set()

    def left(entity: int) -> dict[str, list[str]]:
        return {kind: [item for item in own if name_key(item) not in held] for kind, own in items[entity].items()}

    parts: dict[str, dict[int, dict[str, str]]] = {"train": {}, "test": {}, "dev": {}}
    for part, taken in parts.items():
        for entity in rng.permutation(list(items)).tolist():
            spare = left(entity)
            # So that a small knowledge base has dev queries too, test takes at most half of it.
            room = part == "train" or len(taken) < min(queries, (len(items) + 1) // 2)
            if room and min(map(len, spare.values())) > 1:
                taken[entity] = {kind: own[rng.integers(len(own))] for kind, own in spare.items()}
                held.update(map(name_key, taken[entity].values()))
    library = {entity: spare for entity in items if all((spare := left(entity)).values())}
    if not library:
        raise InputError(
            f"no entity has {least} glosses{' and pictures' * ('image' in kinds)}; choose fewer with --least"
        )

    folder.mkdir()
    counts = {"entities": len(library)}
    for part, taken in parts.items():
        rows = [query | {"entity": catalog.iris[entity]} for entity, query in taken.items() if entity in library]
        with (folder / f"{part}.tsv").open("w", encoding="utf-8", newline="") as file:
            write_rows(rows, "tsv", file, [*kinds, "entity"])
        counts[part] = len(rows)
    for picture in progress(
        "Copying pictures", "pictures", items={f for e in library for f in items[e].get("image", [])}
    ):
        (folder / picture).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(snapshot.folder / picture, folder / picture)
    serialize(_statements(snapshot, library), folder / "library.ttl", RdfFormat.TURTLE)
    return counts


def _statements(snapshot: Snapshot, library: dict[int, dict[str, list[str]]]) -> Iterator[Triple]:
    catalog, language = snapshot.catalog, snapshot.settings.language
    for entity, own in library.items():
        node = NamedNode(catalog.iris[entity])
        yield Triple(node, RDF.type, SKOS.Concept)
        for at, name in enumerate(catalog.names_of(entity)):
            yield Triple(node, SKOS.altLabel if at else SKOS.prefLabel, Literal(name, language=language))
        yield from (Triple(node, SKOS.definition, Literal(gloss, language=language)) for gloss in own["text"])
        yield from (Triple(node, FOAF.depiction, Literal(picture)) for picture in own.get("image", []))
        parents = snapshot.hierarchy.parents(np.array([entity]))[0].tolist()
        yield from (Triple(node, SKOS.broader, NamedNode(catalog.iris[p])) for p in parents if p in library)
