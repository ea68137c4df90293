"""The routes put together, and the server that runs them."""

import socket
import sys
import threading
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

import uvicorn
from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import ClientDisconnect
from starlette.responses import FileResponse, JSONResponse, RedirectResponse
from starlette.routing import Route
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp, Receive, Scope, Send

from denota import __version__
from denota.api import KnowledgeBase
from denota.encoders.models import text_encoder
from denota.errors import DenotaError, InputError, NotSaved, StaleWrite
from denota.io.progress import log
from denota.server.api import reviewing, routes
from denota.server.forms import explain
from denota.server.guard import Guard
from denota.server.options import ServerOptions, is_exposed
from denota.server.reconcile.routes import router as reconciliation
from denota.server.sparql.endpoint import Endpoint
from denota.server.sparql.pool import QueryPool
from denota.server.state import ServerState

STATIC = Path(__file__).with_name("static")
_STATUSES: dict[type, int] = {NotSaved: 404, StaleWrite: 409}


def create_app(kb: KnowledgeBase, options: ServerOptions, token: str | None) -> ASGIApp:
    state = ServerState(kb, options)
    pool = QueryPool(kb, options, state.models)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        await pool.warm_up()
        threading.Thread(target=_warm_up, args=(kb,), daemon=True).start()
        yield
        pool.close()

    # FastAPI's own documentation pages load from a CDN, so the page shows /openapi.json itself.
    app = FastAPI(title="denota", version=__version__, lifespan=lifespan, docs_url=None, redoc_url=None)
    app.state.denota = state
    for router in (routes.router, reviewing.router, reconciliation):
        app.include_router(router)
    app.add_route("/", lambda _: FileResponse(STATIC / "index.html"), include_in_schema=False)
    app.add_route("/docs", lambda _: RedirectResponse("/#/api"), include_in_schema=False)
    app.mount("/static", StaticFiles(directory=STATIC))
    for kind in (DenotaError, RequestValidationError, ClientDisconnect, UnicodeEncodeError):
        app.add_exception_handler(kind, _refusal)

    endpoint = Route("/sparql", Endpoint(pool), methods=["GET", "POST"])

    async def route(scope: Scope, receive: Receive, send: Send) -> None:
        """Queries go round FastAPI, whose routing would cost as much as a small query."""
        await (endpoint.handle if scope.get("path") in ("/sparql", "/sparql/") else app)(scope, receive, send)

    shared: ASGIApp = route
    if options["allow_origins"]:
        shared = CORSMiddleware(route, options["allow_origins"], ["GET", "POST"], ["*"])
    return Guard(shared, options, token)


def listen(options: ServerOptions) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in options["host"] else socket.AF_INET
        return socket.create_server((options["host"], options["port"]), family=family, backlog=1024)
    except OSError as error:
        place = f"{options['host']}, port {options['port']}"
        raise InputError(f"cannot listen on {place} ({error.strerror}); choose with --host and --port") from error


def serve(kb: KnowledgeBase, options: ServerOptions, token: str | None, listener: socket.socket) -> None:
    sys.setswitchinterval(0.001)  # Or each step of a quick request would wait 5 ms for a thread that is linking.
    config = uvicorn.Config(
        create_app(kb, options, token),
        log_level="warning",
        access_log=False,
        server_header=False,
        proxy_headers=is_exposed(options),
        ws="none",
        timeout_graceful_shutdown=3,
    )
    uvicorn.Server(config).run([listener])


async def _refusal(_: Request, error: Exception) -> JSONResponse:
    message = explain(error.errors()) if isinstance(error, RequestValidationError) else str(error)
    ours = isinstance(error, DenotaError) and not isinstance(error, InputError)
    return JSONResponse(
        {"detail": message.encode(errors="replace").decode()}, 500 if ours else _STATUSES.get(type(error), 400)
    )


def _warm_up(kb: KnowledgeBase) -> None:
    """Load what the first requests will need. The picture model is large, so it waits for a picture."""
    try:
        kb.link(["warm up"])
        _ = kb.snapshot().completions, kb.snapshot().predicates
        text_encoder(kb.snapshot().settings.text_model).encode(["warm up"])
    except DenotaError as error:
        log.warning("%s", error)
