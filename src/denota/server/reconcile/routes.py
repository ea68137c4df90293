"""The routes of the Reconciliation Service API 0.2."""

from collections.abc import Sequence
from html import escape
from typing import Annotated, Any
from urllib.parse import quote, unquote

from fastapi import APIRouter, HTTPException, Query, Request
from pydantic import TypeAdapter, ValidationError
from starlette.responses import HTMLResponse

from denota import __version__
from denota.api import KnowledgeBase
from denota.errors import InputError
from denota.kg.browse import find_entity
from denota.kg.entities import Card, card_of
from denota.kg.properties import properties
from denota.kg.snapshot import Snapshot
from denota.queries import PREFIXES
from denota.server.api.schemas import Name
from denota.server.forms import explain, parameters
from denota.server.reconcile import extension, matching
from denota.server.state import Server

MAX_QUERIES = 100
_SUGGESTED = 10
_QUERIES, _EXTENSION = TypeAdapter(dict[str, Any]), TypeAdapter(extension.Request)

Cursor = Annotated[int, Query(ge=0, le=1000)]

router = APIRouter(prefix="/reconcile", tags=["Reconciliation"])


@router.get("", operation_id="reconcile_by_get")
@router.post("")
async def reconcile(server: Server, request: Request) -> dict[str, Any]:
    """Answer the form field `queries` or `extend`. With neither, give the service's manifest."""
    given = await parameters(request)
    if "queries" in given:
        queries = _parsed(_QUERIES, "queries", given["queries"][0])
        if len(queries) > MAX_QUERIES:
            raise HTTPException(413, f"{len(queries):,} queries are more than the limit of {MAX_QUERIES}")
        asked = {key: _query(query) for key, query in queries.items()}
        if asked and all(isinstance(query, str) for query in asked.values()):
            raise InputError("queries: {}: {}".format(*next(iter(asked.items()))))
        return await server.models.run(lambda: {key: _answer(server.kb, query) for key, query in asked.items()})
    if "extend" in given:
        wanted = _parsed(_EXTENSION, "extend", given["extend"][0])
        return await server.reads.run(lambda: extension.extend(server.kb.snapshot(), wanted))
    if request.method == "POST":
        raise InputError("send a form with the field `queries` or `extend`")
    return _manifest(server.kb.folder.name, str(request.base_url))


@router.get("/suggest/entity")
async def suggest_entities(server: Server, prefix: Name = "", cursor: Cursor = 0) -> dict[str, Any]:
    found = await server.reads.run(lambda: server.kb.search(prefix, limit=cursor + _SUGGESTED))
    return _suggestions(found, cursor)


@router.get("/suggest/type")
async def suggest_types(server: Server, prefix: Name = "", cursor: Cursor = 0) -> dict[str, Any]:
    found = await server.reads.run(lambda: server.kb.search(prefix, limit=cursor + _SUGGESTED, types=True))
    return _suggestions(found, cursor)


@router.get("/suggest/property")
async def suggest_properties(server: Server, prefix: Name = "", cursor: Cursor = 0) -> dict[str, Any]:
    known = matching.HINTS + await server.reads.run(lambda: properties(server.kb.snapshot()))
    found = {card.iri: card for card in known if prefix.lower() in card.label.lower() or card.iri.startswith(prefix)}
    return _suggestions(list(found.values()), cursor)


@router.get("/properties")
async def propose_properties(
    server: Server, type: Name = "", limit: Annotated[int, Query(ge=0)] = 50
) -> dict[str, Any]:
    found = await server.reads.run(lambda: properties(server.kb.snapshot()))
    return {"type": type, "limit": limit, "properties": [{"id": p.iri, "name": p.label} for p in found[:limit]]}


@router.get("/preview", response_class=HTMLResponse)
async def preview(server: Server, request: Request, id: Name) -> HTMLResponse:
    """An entity in brief, for a frame."""
    # OpenRefine 3.6 leaves `&`, `+` and `#` in an id unencoded, so all that follows `id=` is the id.
    written = request.scope["query_string"].decode("latin-1").removeprefix("id=")
    found = await server.reads.run(lambda: _card_for(server.kb.snapshot(), unquote(written), id))
    card = found or Card("", "No such entity")
    picture = f'<img src="/api/pictures/{quote(card.picture)}" alt="">' if card.picture else ""
    page = (
        '<!doctype html><meta charset="utf-8"><link rel="stylesheet" href="/static/style.css">'
        '<script src="/static/preview.js"></script><body class="preview">'
        f"{picture}<div><b>{escape(card.label)}</b><p>{escape(card.gloss)}</p></div>"
    )
    return HTMLResponse(page, 200 if found else 404)


def _query(given: Any) -> matching.ReconciliationQuery | str:
    """Or what is wrong with it."""
    try:
        return matching.ReconciliationQuery.model_validate(given)
    except ValidationError as error:
        return explain(error.errors())


def _answer(kb: KnowledgeBase, query: matching.ReconciliationQuery | str) -> dict[str, Any]:
    """OpenRefine sends cells in batches, and a bad one must not fail the others."""
    if isinstance(query, str):
        return {"result": [], "error": query}
    try:
        return {"result": matching.candidates(kb, query)}
    except InputError as error:
        return {"result": [], "error": str(error)}


def _card_for(snapshot: Snapshot, *spellings: str) -> Card | None:
    entities = (find_entity(snapshot, spelling) for spelling in spellings)
    return next((card_of(snapshot.catalog, e) for e in entities if e is not None), None)


def _parsed[T](adapter: TypeAdapter[T], field: str, text: str) -> T:
    try:
        return adapter.validate_json(text)
    except ValidationError as error:
        raise InputError(f"{field}: {explain(error.errors())}") from error


def _suggestions(found: Sequence[Card], cursor: int) -> dict[str, Any]:
    page = found[cursor : cursor + _SUGGESTED]
    return {"result": [{"id": card.iri, "name": card.label, "description": card.gloss} for card in page]}


def _manifest(name: str, root: str) -> dict[str, Any]:
    def service(path: str) -> dict[str, str]:
        return {"service_url": f"{root}reconcile", "service_path": path}

    return {
        "versions": ["0.2"],
        "name": f"denota: {name}",
        "serviceVersion": __version__,
        "identifierSpace": PREFIXES["rdfs"] + "Resource",  # Ids are whole IRIs, from any namespace.
        "schemaSpace": PREFIXES["rdf"] + "Property",
        "defaultTypes": [matching.ANY_TYPE],
        "batchSize": MAX_QUERIES,
        "view": {"url": root + "#/entity/{{id}}"},
        "preview": {"url": root + "reconcile/preview?id={{id}}", "width": 420, "height": 130},
        "suggest": {kind: service(f"/suggest/{kind}") for kind in ("entity", "type", "property")},
        "extend": {"propose_properties": service("/properties")},
    }
