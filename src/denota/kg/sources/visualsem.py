"""VisualSem as a source, and the layout that MMET made from it."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from pyoxigraph import Literal, NamedNode, Quad

from denota.errors import InputError
from denota.io.syntaxes import read_whole
from denota.io.tables import Row, Table, read_text
from denota.kg.iris import RDF, SKOS, mint
from denota.kg.sources.entity_tables import entity_iri
from denota.kg.sources.ingest import Ingest


def is_visualsem(folder: Path) -> bool:
    return _nodes_file(folder).is_file()


def is_mmet(folder: Path) -> bool:
    return (folder / "library_text.json").is_file()


def read_visualsem(ingest: Ingest) -> Iterator[Quad]:
    folder = ingest.path
    with _json(_nodes_file(folder)) as nodes:
        for node, fields in nodes.items():
            entity, senses = entity_iri(node), [fields.get("ms"), *fields.get("se", [])]
            yield Quad(entity, RDF.type, SKOS.Concept)
            # A sense may be written `WIKI:EN:Hay_bale`.
            names = dict.fromkeys(re.sub("^([A-Z]+:)+", "", sense).replace("_", " ") for sense in senses if sense)
            for at, name in enumerate(names):
                yield Quad(entity, SKOS.altLabel if at else SKOS.prefLabel, Literal(name))
            for picture in fields.get("ims", []):
                yield from ingest.picture(entity, _picture_file(picture))
        glossed = False
        for entity, gloss, language in _glosses(folder / "gloss_files"):
            glossed = True
            yield Quad(entity, SKOS.definition, Literal(gloss, language=language))
        for node, fields in () if glossed else nodes.items():
            yield from (
                Quad(entity_iri(node), SKOS.definition, Literal(gloss)) for gloss in fields.get("gl", []) if gloss
            )
    for file in sorted(folder.glob("tuples*.json"))[-1:]:
        with _json(file) as tails:
            for tail, edges in tails.items():
                for edge in edges:
                    head, relation = entity_iri(edge["s"]), re.sub("[ _]", "-", edge["r"].lower())
                    yield Quad(head, mint("relation", relation), entity_iri(tail))
                    yield Quad(head, SKOS.broader if relation == "is-a" else SKOS.related, entity_iri(tail))


def read_mmet(ingest: Ingest) -> Iterator[Quad]:
    """Only the two library files. The train, dev and test pairs must stay out of the knowledge base."""
    named = set()
    for file in filter(Path.exists, (ingest.path / f"library_{kind}.json" for kind in ("text", "image"))):
        with _json(file) as items:
            for item in items:
                if (entity := entity_iri(item["node"])) not in named:
                    named.add(entity)
                    yield Quad(entity, RDF.type, SKOS.Concept)
                    yield Quad(entity, SKOS.prefLabel, Literal(item.get("name") or item["node"]))
                if item.get("text"):
                    yield Quad(entity, SKOS.definition, Literal(item["text"]))
                if item.get("image"):
                    yield from ingest.picture(entity, _picture_file(item["image"]))


def mmet_pairs(path: Path) -> Table:
    """A file such as `dev_data.json`, as a table of text, image and entity."""
    with _json(path) as items:
        cells = (
            {
                "text": item.get("text"),
                "image": item.get("image") and str(_picture_file(item["image"])),
                "entity": item["node"],
            }
            for item in items
        )
        return Table(path, ["text", "image", "entity"], [Row(at, row) for at, row in enumerate(cells, 1)])


def _glosses(folder: Path) -> Iterator[tuple[NamedNode, str, str]]:
    if (whole := folder / "nodes.glosses.json").exists():
        with _json(whole) as items:
            for node, by_language in (
                pair for item in items for pair in item.items() if pair[0] != "available_languages"
            ):
                for language, glosses in by_language.items():
                    yield from ((entity_iri(node), gloss, language) for gloss in glosses if gloss.strip())
        return
    for file in sorted(folder.glob("glosses.*.txt")):
        glosses, nodes = (read_text(f).removesuffix("\n").split("\n") for f in (file, Path(f"{file}.bnids")))
        if len(glosses) != len(nodes):
            raise InputError(f"{file} has {len(glosses):,} lines, but its .bnids file has {len(nodes):,}")
        yield from ((entity_iri(n), g, file.suffixes[0][1:]) for n, g in zip(nodes, glosses, strict=True) if g.strip())


def _nodes_file(folder: Path) -> Path:
    first_version = (folder / "nodes.json").exists() and (folder / "tuples.json").exists()
    return folder / ("nodes.json" if first_version and not (folder / "nodes.v2.json").exists() else "nodes.v2.json")


def _picture_file(identifier: str) -> Path:
    return Path("images", identifier[:2], identifier.removesuffix(".jpg") + ".jpg")


@contextmanager
def _json(path: Path) -> Iterator[Any]:
    try:
        yield json.loads(read_whole(path))
    except InputError:
        raise
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
        cause = f"an item has no {error}" if isinstance(error, KeyError) else error
        raise InputError(f"{path}: not laid out as VisualSem's and MMET's files are: {cause}") from error
