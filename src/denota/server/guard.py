"""What every request must pass: who is asking, whether they may write, and how much they send."""

from hmac import compare_digest
from ipaddress import ip_address

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from denota.server.options import ServerOptions, is_exposed

MAX_BODY_MB = 1
MAX_UPLOAD_MB = 32
_READING = ("GET", "HEAD", "OPTIONS", "POST")  # No route writes on a POST.
_TRUSTED = "denota.trusted"


class Guard:
    def __init__(self, app: ASGIApp, options: ServerOptions, token: str | None) -> None:
        """`token` is what a request must show in order to write."""
        self._app, self._options, self._token = app, options, token
        self._names = {name.lower() for name in ("localhost", options["host"], *options["allow_hosts"])}
        framers = " ".join(("'self'", *options["allow_origins"]))
        policy = f"default-src 'self'; img-src 'self' blob:; base-uri 'none'; frame-ancestors {framers}"
        self._headers = [
            (b"content-security-policy", policy.encode()),
            (b"x-content-type-options", b"nosniff"),
            (b"referrer-policy", b"same-origin"),
        ]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        headers, received = Headers(scope=scope), 0
        limit = MAX_UPLOAD_MB if scope["method"] == "PUT" or scope["path"] == "/api/tag" else MAX_BODY_MB

        async def receive_within_limit() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            _check_length(received, limit)
            return message

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message.get("headers", ()), *self._headers]
            await send(message)

        try:
            self._check_host(headers.get("host", ""))
            foreign = self._check_site(scope, headers)
            scope[_TRUSTED] = not foreign and self._has_token(headers)
            if scope["method"] not in _READING:
                self._check_writer(scope, foreign)
            _check_length(int(headers.get("content-length", 0)), limit)
        except HTTPException as refusal:
            response = JSONResponse({"detail": refusal.detail}, refusal.status_code, refusal.headers)
            return await response(scope, receive, send_with_headers)
        return await self._app(scope, receive_within_limit, send_with_headers)

    def _check_host(self, host: str) -> None:
        """A site can point its own name at this machine, and so pass for the page. It can't do so with an address."""
        name = host[1:].partition("]")[0] if host.startswith("[") else host.partition(":")[0].lower()
        if name not in self._names:
            try:
                ip_address(name)
            except ValueError:
                raise HTTPException(403, f"the host {name} is not allowed; start with --allow-host {name}") from None

    def _check_site(self, scope: Scope, headers: Headers) -> bool:
        """Refuse other sites unless they are allowed, and say whether this request is from one."""
        origin = headers.get("origin")
        if origin is None:
            # A browser sends no Origin for a picture, script or frame, but says that another site asked for it.
            followed_link = scope["path"] == "/" and headers.get("sec-fetch-dest") == "document"
            if headers.get("sec-fetch-site") not in ("cross-site", "same-site") or followed_link:
                return False
            origin = "/".join(headers.get("referer", "null").split("/")[:3])
        elif origin.partition("://")[2] == headers.get("host"):
            return False
        if not {origin, "*"} & set(self._options["allow_origins"]):
            raise HTTPException(403, f"requests from {origin} are not allowed; start with --allow-origin {origin}")
        return True

    def _check_writer(self, scope: Scope, foreign: bool) -> None:
        options = self._options
        if options["read_only"] or foreign:
            raise HTTPException(
                403, "this server is read-only" if options["read_only"] else "other sites may only read"
            )
        if not is_trusted(scope):
            raise HTTPException(401, "writing needs the server's token", {"WWW-Authenticate": "Bearer"})

    def _has_token(self, headers: Headers) -> bool:
        """On a server that needs none, everyone has."""
        if not self._token:
            return not is_exposed(self._options)
        scheme, _, shown = headers.get("authorization", "").partition(" ")
        return scheme.lower() == "bearer" and compare_digest(shown.encode(), self._token.encode())


def is_trusted(scope: Scope) -> bool:
    """Whether a request may see local paths and tables' other columns."""
    return scope[_TRUSTED]


def _check_length(length: int, megabytes: int) -> None:
    if length > megabytes * 2**20:
        raise HTTPException(413, f"the request is larger than the limit of {megabytes} MB")
