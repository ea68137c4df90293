"""Sources as statements: an RDF file, or a folder with a subfolder of pictures for each entity."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit
from urllib.request import url2pathname

from pyoxigraph import BlankNode, Literal, NamedNode, Quad

from denota.io.pictures import files_below, is_picture
from denota.io.syntaxes import read_quads
from denota.kg.iris import DN, RDF, SKOS, canonical
from denota.kg.sources.entity_tables import entity_iri
from denota.kg.sources.ingest import Ingest, local_iri

# Looking at a statement's text is much cheaper than looking at each of its terms, and few statements need work.
_NEEDS_WORK = re.compile(r"%|<file:|_:|<https://dbpedia")


def read_rdf(ingest: Ingest) -> Iterator[Quad]:
    path = ingest.path.parent.resolve() / ingest.path.name
    folder = path.parent.as_uri().rstrip("/") + "/"
    picture_predicates = set(ingest.settings.predicates("picture"))
    blank_nodes: dict[BlankNode, BlankNode] = {}

    def tidy(term: Any) -> Any:
        if isinstance(term, BlankNode):  # Numbered in order, so that the same file always gives the same statements.
            return blank_nodes.setdefault(term, BlankNode(f"b{len(blank_nodes)}"))
        if not isinstance(term, NamedNode):
            return term
        if term.value.startswith("file:"):
            inside = term.value.startswith(folder)
            return local_iri(term.value.removeprefix(folder) if inside else term.value.rpartition("/")[2])
        return NamedNode(canonical(term.value))

    for quad in read_quads(ingest.path, path.as_uri(), ingest.skip):
        if quad.predicate in picture_predicates and (file := _local_file(quad.object, path.parent)):
            if isinstance(quad.subject, NamedNode):
                yield from ingest.picture(tidy(quad.subject), file, quad.predicate)
        elif quad.predicate == DN.file:  # It would make any file on this machine pass for a picture.
            ingest.skip(str(quad.subject), "only denota says where it keeps a picture; use foaf:depiction")
        elif _NEEDS_WORK.search(str(quad)):
            yield Quad(tidy(quad.subject), tidy(quad.predicate), tidy(quad.object), tidy(quad.graph_name))
        else:
            yield quad


def _local_file(picture: object, folder: Path) -> Path | None:
    if isinstance(picture, NamedNode) and picture.value.startswith("file:"):
        file = Path(url2pathname(urlsplit(picture.value).path))
        return file.relative_to(folder) if file.is_relative_to(folder) else file
    if isinstance(picture, Literal) and "://" not in picture.value and is_picture(Path(picture.value)):
        return Path(picture.value)
    return None


def read_picture_folder(ingest: Ingest) -> Iterator[Quad]:
    for file in filter(is_picture, files_below(ingest.path)):
        relative = file.relative_to(ingest.path)
        if len(relative.parts) == 1:
            ingest.skip(f"picture {relative}", "not in a subfolder, so it belongs to no entity")
            continue
        # No label is stated: the id serves as one, unless a table with the same id gives a better one.
        entity = entity_iri(file.parent.name)
        yield Quad(entity, RDF.type, SKOS.Concept)
        yield from ingest.picture(entity, relative)
