"""How the server is to run."""

from collections.abc import Sequence
from ipaddress import ip_address
from typing import Annotated, TypedDict

from denota.options import Option

_ORIGIN = "let this site read, such as OpenRefine at http://127.0.0.1:3333"
_HOST = "answer to this host name too, such as a proxy's"
_MOST = 10**6


class ServerOptions(TypedDict, total=False):
    host: Annotated[str, Option("127.0.0.1", "off loopback, writing needs a token", "ADDRESS")]
    port: Annotated[int, Option(8765, "0 takes any free port", "N", within=(0, 65535))]
    read_only: Annotated[bool, Option(False, "refuse to save links, tags and decisions")]
    allow_origins: Annotated[Sequence[str], Option((), _ORIGIN, "ORIGIN", flag="--allow-origin")]
    allow_hosts: Annotated[Sequence[str], Option((), _HOST, "NAME", flag="--allow-host")]
    query_seconds: Annotated[float, Option(30.0, "for one SPARQL query", "S", within=(0.001, _MOST))]
    query_megabytes: Annotated[int, Option(1024, "for one SPARQL query", "MB", within=(1, _MOST))]
    query_processes: Annotated[int, Option(8, "SPARQL queries at once", "N", within=(1, _MOST))]


def is_exposed(options: ServerOptions) -> bool:
    """Whether other machines can reach it, directly or through a proxy."""
    try:
        is_local = options["host"] == "localhost" or ip_address(options["host"]).is_loopback
    except ValueError:
        return True
    return bool(options["allow_hosts"]) or not is_local
