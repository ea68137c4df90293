"""Saved lists and batches over HTTP. The guard knows the routes that write by their methods: PUT, PATCH, DELETE."""

from typing import Annotated, Any

from fastapi import APIRouter, Body, Request
from starlette.responses import JSONResponse, Response

from denota.server.api.decisions import KINDS, Kind, decide, review_rows
from denota.server.api.schemas import Decision, Name, Renaming, SavedName, TagItem, Text
from denota.server.api.uploads import link_again, link_upload
from denota.server.guard import is_trusted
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
async def relink(server: Server, name: SavedName, context: Text | None = None) -> JobStatus:
    """Start to link a saved list again with its own target and options, so that its decisions inform the rest."""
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
    return await server.writes.run(lambda: JSONResponse(decide(server.kb.snapshot(), kind, name, decisions)))


@router.get("/saved")
async def saved(server: Server, request: Request) -> list[dict[str, Any]]:
    """The saved lists and batches. Their files and options are shown only to those who may write."""
    hidden = () if is_trusted(request.scope) else ("source", "target", "options")
    return [
        {key: value for key, value in each.items() if key not in hidden}
        for each in await server.reads.run(server.kb.saved)
    ]


@router.get("/history/{kind}/{name:path}")
async def history(server: Server, kind: Kind, name: SavedName) -> Response:
    """Every decision on a list or batch, the oldest first, with its author, time and state."""
    return await server.reads.run(lambda: JSONResponse(server.kb.history(name, kind=KINDS[kind])))


@router.put("/renamed/{kind}/{name:path}", status_code=204)
async def rename(server: Server, kind: Kind, name: SavedName, to: Renaming) -> None:
    """Give a list or batch another name."""
    await server.writes.run(lambda: server.kb.rename(name, to.name, kind=KINDS[kind]))


@router.delete("/saved/{kind}/{name:path}", status_code=204)
async def delete(server: Server, kind: Kind, name: SavedName) -> None:
    """Delete a list or batch for good, with its decisions, its upload and its pictures."""
    await server.writes.run(lambda: server.kb.delete(name, kind=KINDS[kind]))
