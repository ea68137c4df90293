"""An ontology's imports: read from the files that the user maps them to, and fetched only when asked."""

import tempfile
from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from urllib.parse import unquote, urlsplit

from pyoxigraph import NamedNode

from denota.errors import InputError
from denota.io.progress import log
from denota.io.syntaxes import MAX_DOCUMENT_BYTES, is_rdf_file
from denota.kg.iris import OWL
from denota.ontologies.ontology import Ontology, read_ontology

MAX_IMPORTS = 200
_TIMEOUT = 60

ImportMap = Mapping[str, str | PathLike[str]]


def read_imports(ontology: Ontology, places: ImportMap, fetch: bool) -> list[Ontology]:
    """What the ontology imports, directly or not. `places` maps an IRI to a file, or the start of IRIs to a folder."""
    found, seen, unresolved = [ontology], {ontology.iri}, []
    for importer in found:
        for node in sorted({node for nodes in importer.objects(OWL.imports).values() for node in nodes}, key=str):
            if node in seen or not isinstance(node, NamedNode):
                continue
            seen.add(node)
            if len(found) > MAX_IMPORTS:
                raise InputError(f"{ontology.path}: it imports more than the limit of {MAX_IMPORTS} ontologies")
            if file := _mapped(node.value, places):
                found.append(read_ontology(file, own=False))
            elif fetch and urlsplit(node.value).scheme in ("http", "https"):
                found.append(_fetched(node.value))
            else:
                unresolved.append(node.value)
    for start in places:
        if not any(node and node.value.startswith(start) for node in seen):
            log.warning("Nothing imports %s", start)
    if unresolved:
        log.warning(
            "These imports were not read; map them with --import IRI=PATH%s:\n  %s",
            *("" if fetch else ", or allow --fetch-imports", "\n  ".join(unresolved)),
        )
    return found[1:]


def _mapped(iri: str, places: ImportMap) -> Path | None:
    if iri in places and not Path(places[iri]).is_dir():
        return Path(places[iri])
    for start in sorted(filter(iri.startswith, places), key=len, reverse=True):
        folder, rest = Path(places[start]), Path(unquote(iri.removeprefix(start)).lstrip("/"))
        if not folder.is_dir():
            continue
        if ".." in rest.parts:
            raise InputError(f"the import {iri} leads out of {folder}")
        return folder / rest
    return None


def _fetched(url: str) -> Ontology:
    from http.client import HTTPException
    from urllib.request import Request, urlopen

    log.info("Fetching %s", url)
    name = Path(Path(urlsplit(url).path).name)
    request = Request(url, headers={"Accept": "application/rdf+xml, text/turtle;q=0.9, */*;q=0.1"})
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder) / (name if is_rdf_file(name) else "import.owl")
        try:
            with urlopen(request, timeout=_TIMEOUT) as response:
                file.write_bytes(response.read(MAX_DOCUMENT_BYTES + 1))
            return read_ontology(file, base=url, own=False)
        except (OSError, HTTPException, ValueError) as error:
            raise InputError(f"the import {url} could not be read: {str(error).removeprefix(f'{file}: ')}") from error
