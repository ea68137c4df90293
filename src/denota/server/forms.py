"""The parameters of a request, from its URL and from a form in its body."""

from collections.abc import Sequence
from typing import Any
from urllib.parse import parse_qs

from starlette.exceptions import HTTPException
from starlette.requests import Request

from denota.errors import InputError

FORM = "application/x-www-form-urlencoded"
_MAX_FIELDS = 1000


def media_type(request: Request) -> str:
    return request.headers.get("content-type", "").partition(";")[0].strip().lower()


async def body_text(request: Request) -> str:
    charset = request.headers.get("content-type", "").lower().partition("charset=")[2].partition(";")[0].strip('" ')
    if charset not in ("", "utf-8", "utf8", "us-ascii"):
        raise HTTPException(415, f"the body must be UTF-8, not {charset}")
    try:
        return (await request.body()).decode()
    except UnicodeDecodeError as error:
        raise InputError(f"the body is not UTF-8, at byte {error.start}") from error


async def parameters(request: Request) -> dict[str, list[str]]:
    encoded = request.scope["query_string"].decode("latin-1")
    if request.method == "POST" and media_type(request) == FORM:
        encoded += "&" + await body_text(request)
    try:
        return parse_qs(encoded, keep_blank_values=True, errors="strict", max_num_fields=_MAX_FIELDS)
    except ValueError as error:
        raise InputError(f"the parameters cannot be read: {error}") from error


def explain(errors: Sequence[Any]) -> str:
    """The first few of pydantic's errors, each with its place."""
    return "; ".join(f"{'.'.join(map(str, error['loc']))}: {error['msg']}".removeprefix(": ") for error in errors[:3])
