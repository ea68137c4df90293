"""The routes that save nothing: linking, tagging, browsing and downloading."""

import io
from pathlib import Path
from typing import Annotated, Any

from fastapi import APIRouter, HTTPException, Query, Request
from starlette.responses import Response

from denota import queries
from denota.api import KnowledgeBase
from denota.io.output import for_excel
from denota.io.pictures import decode
from denota.kg.browse import Description, saved_collections, stored_picture
from denota.kg.entities import Card
from denota.linking.export import export as export_saved
from denota.linking.tags.tagger import check_usable
from denota.ontologies.options import FORMATS
from denota.server.api.decisions import Kind
from denota.server.api.schemas import LinkRequest, LinkResult, Name, SavedName, TagItem, TagRequest, TagResult
from denota.server.api.uploads import safe_file_name
from denota.server.guard import is_trusted
from denota.server.state import Server

router = APIRouter(prefix="/api")


@router.post("/link", response_model=list[LinkResult], response_model_exclude_unset=True, tags=["Linking and tagging"])
async def link_terms(server: Server, asked: LinkRequest) -> Any:
    """One link for each term, in order."""
    links = await server.models.run(lambda: server.kb.link(asked.listed(), **asked.model_dump(exclude={"terms"})))
    return [link.to_dict() for link in links]


@router.post("/tag", response_model=TagResult, response_model_exclude_unset=True, tags=["Linking and tagging"])
async def tag_one(server: Server, asked: TagRequest) -> Any:
    """The entity that a text, a picture or both are about."""

    def tag() -> dict[str, Any]:
        check_usable(asked.input())
        return server.kb.tag_many([asked.input()], **asked.model_dump(exclude=set(TagItem.model_fields)))[0].to_dict()

    return await server.models.run(tag)


_TITLES = {
    "rdfxml": "RDF/XML",
    "turtle": "Turtle",
    "ntriples": "N-Triples",
    "jsonld": "JSON-LD",
    "nquads": "N-Quads",
    "trig": "TriG",
    "ofn": "OWL functional syntax",
    "owx": "OWL/XML",
    "sssom": "SSSOM",
    "alignment": "OAEI Alignment",
    "jsonl": "JSON Lines",
}
_LINKS_ONLY = ("ofn", "owx", "sssom", "alignment")


def export_formats() -> dict[Kind, dict[str, str]]:
    titles = {format: f"{_TITLES.get(format, format.upper())} ({endings[0]})" for format, endings in FORMATS.items()}
    return {"lists": titles, "batches": {key: title for key, title in titles.items() if key not in _LINKS_ONLY}}


@router.get("/export/{kind}/{name:path}", response_class=Response, tags=["Saving and reviewing"])
async def export(server: Server, request: Request, kind: Kind, name: SavedName, format: Name = "csv") -> Response:
    """A saved list or batch in a format of `denota export`. An uploaded ontology comes back whole, with its links.

    A table's other columns go only to those who may write.
    """
    content = await server.models.run(lambda: _exported(server.kb, kind, name, format, is_trusted(request.scope)))
    file_name = f"{safe_file_name(name).partition('.')[0]}-linked{FORMATS[format][0]}"
    headers = {"Content-Disposition": f'attachment; filename="{file_name}"'}
    return Response(content, media_type="application/octet-stream", headers=headers)


def _exported(kb: KnowledgeBase, kind: Kind, name: str, format: str, private: bool) -> bytes:
    options: Any = {"format": format, "name": name, "tags": kind == "batches"}
    export_saved(kb.snapshot(), None, output := io.BytesIO(), options, private=private)
    return for_excel(output.getvalue(), format)


THUMBNAIL_PIXELS = 512


@router.get("/info", tags=["Browsing"])
async def overview(server: Server) -> dict[str, Any]:
    """The size of the knowledge base, and its saved lists and batches."""

    def read() -> dict[str, Any]:
        snapshot = server.kb.snapshot(whole=True)
        return {
            "name": server.kb.folder.name,
            "entities": snapshot.catalog.entity_count,
            "pictures": len(snapshot.catalog.pictures),
            "prefixes": queries.PREFIXES,
            "read_only": server.options["read_only"],
            "formats": export_formats(),
        } | {kind: saved_collections(snapshot, kind) for kind in ("lists", "batches")}

    return await server.reads.run(read)


@router.get("/search", tags=["Browsing"])
async def search(server: Server, text: Name, limit: Annotated[int, Query(ge=1, le=100)] = 10) -> list[Card]:
    """Entities for a name, the start of one, or an IRI."""
    return await server.reads.run(lambda: server.kb.search(text, limit=limit))


@router.get("/entity", tags=["Browsing"])
async def describe(server: Server, iri: Name) -> Description:
    """An entity's names, glosses, pictures, neighbours and saved links."""
    return await server.reads.run(lambda: server.kb.describe(iri))


@router.get("/pictures/{file:path}", response_class=Response, tags=["Browsing"])
async def picture(server: Server, file: str) -> Response:
    """A stored picture, as a JPEG of at most 512 pixels a side, without its metadata."""
    content = await server.reads.run(lambda: _thumbnail(server.kb.folder / stored_picture(file)))
    return Response(content, media_type="image/jpeg", headers={"Cache-Control": "private, max-age=86400, immutable"})


@router.get("/examples", tags=["Browsing"])
async def example_queries() -> list[str]:
    """SPARQL queries that run on any knowledge base. Each begins with its title, as a comment."""
    files = sorted(Path(queries.__file__).with_name("examples").glob("*.rq"))
    return [file.read_text(encoding="utf-8") for file in files]


def _thumbnail(file: Path) -> bytes:
    if not file.is_file():
        raise HTTPException(404, "no such picture")
    image, buffer = decode(file.read_bytes(), THUMBNAIL_PIXELS), io.BytesIO()
    image.thumbnail((THUMBNAIL_PIXELS, THUMBNAIL_PIXELS))
    image.info.clear()
    image.save(buffer, "JPEG", quality=85)
    return buffer.getvalue()
