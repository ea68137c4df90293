"""The SPARQL 1.1 Protocol, for queries."""

from pyoxigraph import NamedNode
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import PlainTextResponse, RedirectResponse
from starlette.types import Receive, Scope, Send

from denota.errors import DenotaError, InputError
from denota.functions.execution import FUNCTIONS
from denota.io.progress import log
from denota.queries import bind
from denota.queries.checks import NO_UPDATES
from denota.server.forms import FORM, body_text, media_type, parameters
from denota.server.sparql.pool import QueryPool
from denota.server.sparql.worker import Job, NotAcceptable

_QUERY = "application/sparql-query"


class Endpoint:
    """A bare ASGI application, since an answer's status is not known until its query has begun to give results."""

    def __init__(self, pool: QueryPool) -> None:
        self._pool = pool

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request, started = Request(scope, receive), False

        async def emit(media_type: str, content: bytes, more: bool) -> None:
            nonlocal started
            if not started:
                charset = "; charset=utf-8" if media_type.startswith("text/") else ""
                headers = [(b"content-type", (media_type + charset).encode()), (b"vary", b"Accept")]
                headers += [] if more else [(b"content-length", b"%d" % len(content))]
                await send({"type": "http.response.start", "status": 200, "headers": headers})
                started = True
            await send({"type": "http.response.body", "body": content, "more_body": more})

        if request.method == "GET" and not scope["query_string"] and "text/html" in request.headers.get("accept", ""):
            return await RedirectResponse("/#/query")(scope, receive, send)
        try:
            return await self._pool.run(await _job(request), emit, request.is_disconnected)
        except HTTPException as error:
            refusal = error
        except DenotaError as error:
            status = 400 if isinstance(error, InputError) else 406 if isinstance(error, NotAcceptable) else 500
            refusal = HTTPException(status, str(error))
        if started:  # Leaving the response unfinished breaks the connection, so no client takes a part for the whole.
            return log.warning("An answer was cut short: %s", refusal.detail)
        return await PlainTextResponse(refusal.detail, refusal.status_code, refusal.headers)(scope, receive, send)


async def _job(request: Request) -> Job:
    given = await parameters(request)
    queries = given.get("query", [])
    if "update" in given or media_type(request) == "application/sparql-update":
        raise HTTPException(403, NO_UPDATES)
    if request.method == "POST":
        if media_type(request) == _QUERY:
            queries.append(await body_text(request))
        elif media_type(request) != FORM:
            raise HTTPException(415, f"send a query as {_QUERY} or as {FORM}")
    endpoint = f"{request.scope['scheme']}://{request.headers['host']}/sparql"
    try:
        node = NamedNode(endpoint)
    except ValueError as error:
        raise InputError(f"the Host header is malformed: {error}") from error
    if not given and request.method != "POST":
        queries = [bind("browse/service_description", endpoint=node, functions=list(FUNCTIONS.values()))]
    if len(queries) != 1:
        raise InputError(f"give exactly one `query`, not {len(queries)}")
    graphs = (given.get(name, []) for name in ("default-graph-uri", "named-graph-uri"))
    return Job(queries[0], ",".join(request.headers.getlist("accept")), endpoint, *graphs)
