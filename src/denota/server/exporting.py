"""Downloading a saved list or batch, as reviewed."""

import io

from fastapi import APIRouter
from starlette.responses import Response

from denota.api import KnowledgeBase
from denota.server.context import Server
from denota.server.rows import Kind
from denota.server.schemas import Name, SavedName
from denota.server.uploads import safe_file_name, uploaded_file
from denota.workflows.options import FORMATS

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

router = APIRouter(prefix="/api", tags=["Saving and reviewing"])


def export_formats() -> dict[Kind, dict[str, str]]:
    titles = {format: f"{_TITLES.get(format, format.upper())} ({endings[0]})" for format, endings in FORMATS.items()}
    return {"lists": titles, "batches": {key: title for key, title in titles.items() if key not in _LINKS_ONLY}}


@router.get("/export/{kind}/{name:path}", response_class=Response)
async def export(server: Server, kind: Kind, name: SavedName, format: Name = "csv") -> Response:
    """A saved list or batch in a format of `denota export`. An uploaded ontology comes back whole, with its links."""
    content = await server.models.run(lambda: _exported(server.kb, kind, name, format))
    file_name = f"{safe_file_name(name).partition('.')[0]}-linked{FORMATS[format][0]}"
    headers = {"Content-Disposition": f'attachment; filename="{file_name}"'}
    return Response(content, media_type="application/octet-stream", headers=headers)


def _exported(kb: KnowledgeBase, kind: Kind, name: str, format: str) -> bytes:
    source, output = uploaded_file(kb, name) if kind == "lists" else None, io.BytesIO()
    kb.export(source, output, format=format, name=name, tags=kind == "batches")
    return output.getvalue()
