"""Saved lists and batches over HTTP. Every route that writes is a PUT or a PATCH, which is what the guard goes by."""

from typing import Annotated

from fastapi import APIRouter, Body, Request
from starlette.responses import JSONResponse, Response

from denota.server.api.decisions import Kind, review_rows
from denota.server.api.schemas import Decision, Name, SavedName, TagItem, Text
from denota.server.api.uploads import link_again, link_upload
from denota.server.limits import JobStatus
from denota.server.state import Server

MAX_DECISIONS = 1000
MAX_BATCH_ITEMS = 500

_FILE = {"content": {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}}

router = APIRouter(prefix="/api", tags=["Saving and reviewing"])


@router.put("/saved/lists/{name:path}", status_code=202, openapi_extra={"requestBody": _FILE})
async def link_and_save(
    server: Server, request: Request, name: SavedName, file: Name = "", context: Text = "", column: Name | None = None
) -> JobStatus:
    """Start to link the list, table or ontology in the body. The ending of `file`, or else of `name`, says which."""
    content = await request.body()
    return server.jobs.start(lambda job: link_upload(server.kb, job, name, file or name, content, context, column))


@router.put("/relinked/{name:path}", status_code=202)
async def relink(server: Server, name: SavedName, context: Text = "") -> JobStatus:
    """Start to link a saved list again, so that its decisions inform the other terms."""
    return server.jobs.start(lambda job: link_again(server.kb, job, name, context))


@router.put("/saved/batches/{name:path}", status_code=202)
async def tag_and_save(
    server: Server, name: SavedName, items: Annotated[list[TagItem], Body(min_length=1, max_length=MAX_BATCH_ITEMS)]
) -> JobStatus:
    """Start to tag texts and pictures as a batch."""
    return server.jobs.start(lambda _: server.kb.tag_many([item.input() for item in items], name=name, save=True))


@router.get("/jobs/{id}")
async def job_status(server: Server, id: str) -> JobStatus:
    """How far a job is."""
    return server.jobs.status(id)


@router.get("/saved/{kind}/{name:path}")
async def saved_rows(server: Server, kind: Kind, name: SavedName) -> Response:
    """The rows of a saved list or batch, each with its candidates and its review."""
    return await server.reads.run(lambda: JSONResponse(review_rows(server.kb.snapshot(), kind, name)))


@router.patch("/saved/{kind}/{name:path}")
async def review(
    server: Server,
    kind: Kind,
    name: SavedName,
    decisions: Annotated[list[Decision], Body(min_length=1, max_length=MAX_DECISIONS)],
) -> Response:
    """Record decisions, each in place of any earlier one on its row. The answer has the rows that they changed."""
    return JSONResponse(await server.decisions.record(server.kb, kind, name, decisions))
