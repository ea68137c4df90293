"""Fetching a picture of each entity, from the URLs that a graph gives."""

import re
import socket
from collections.abc import Collection, Iterator
from functools import partial
from ipaddress import ip_address
from typing import Any
from urllib.parse import urlsplit

from pyoxigraph import Literal, NamedNode, Triple
from requests import PreparedRequest, Response, TooManyRedirects
from requests.adapters import HTTPAdapter

from denota.errors import InputError, ServiceError
from denota.io.files import write_atomically
from denota.io.pictures import decode, suffix_of
from denota.io.progress import counted, log, progress
from denota.kg.iris import FOAF
from denota.kg.settings import Settings
from denota.kg.sources.ingest import picture_key
from denota.remote.graphs import Graph
from denota.remote.service import TIMEOUT, Journal, Refused, Service, check_status
from denota.remote.subset import THUMBNAIL

MAX_BYTES = 20 * 2**20
MAX_FAILURES_IN_A_ROW = 3
_SHOWN = 10
# DBpedia asks for a width of 300, and Wikimedia serves only certain widths.
_WIKIMEDIA = re.compile(r"https?(://\w+\.wiki[mp]edia\.org/wiki/Special:FilePath/[^?]+).*")


class _PublicOnly(HTTPAdapter):
    """A graph on the internet must not send us, directly or by a redirect, to a host on the user's own network."""

    def send(self, request: PreparedRequest, *arguments: Any, **options: Any) -> Response:
        if is_private(str(request.url)):
            raise Refused(f"{request.url} is on a private network")
        return super().send(request, *arguments, **options)


def is_private(url: str) -> bool:
    try:
        addresses = socket.getaddrinfo(urlsplit(url).hostname, None)
    except socket.gaierror:  # Only a proxy may know the name.
        return False
    return not all(ip_address(address[4][0]).is_global for address in addresses)


def thumbnails(
    graph: Graph, entities: Collection[str], settings: Settings, journal: Journal, private: bool
) -> Iterator[Triple]:
    """Statements that name files in the journal's folder. `private` allows hosts on private networks."""
    chosen = _one_each(graph, entities, settings)
    service, problems, failures = Service(), [], 0
    if not private:
        service.session.mount("http://", _PublicOnly())
        service.session.mount("https://", _PublicOnly())
    for entity, (predicate, origin) in progress("Fetching thumbnails", "pictures", items=chosen.items()):
        url = _WIKIMEDIA.sub(r"https\1?width=330", origin.value)
        try:
            if journal.unanswered("picture", [url]):
                content = service.ask(url, partial(_fetch, service, url))
                name, failures = picture_key(content) + suffix_of(content), 0
                write_atomically(journal.folder / name, content)
                journal.put("picture", {url: name})
            yield Triple(entity, predicate, origin)  # Its licence is stated there.
            yield Triple(entity, FOAF.depiction, Literal(journal.get("picture", url)))
        except ServiceError as error:
            # One dead host costs only its picture. A host that throttles us must stop the pull.
            if not isinstance(error, Refused) and (failures := failures + 1) == MAX_FAILURES_IN_A_ROW:
                raise
            problems.append(str(error))
    for problem in problems[:_SHOWN]:
        log.warning("Skipped a thumbnail: %s", problem)
    log.info("Fetched %s; %s skipped", counted(len(chosen) - len(problems), "thumbnail"), f"{len(problems):,}")


def _one_each(graph: Graph, entities: Collection[str], settings: Settings) -> dict[NamedNode, tuple[NamedNode, Any]]:
    """Each entity's first URL with its predicate. A thumbnail comes before the picture at full size."""
    chosen: dict[NamedNode, tuple[NamedNode, Any]] = {}
    for predicate in dict.fromkeys([THUMBNAIL, *settings.predicates("picture")]):
        for entity, _, url in graph.outward(set(entities) - {node.value for node in chosen}, [predicate]):
            if url.value.startswith(("http://", "https://")):
                chosen.setdefault(entity, (predicate, url))
    return chosen


def _fetch(service: Service, url: str) -> bytes:
    try:
        with service.session.get(url, stream=True, timeout=TIMEOUT) as response:
            check_status(url, response.status_code, response.headers)
            content = b""
            for block in response.iter_content(2**20):
                if len(content := content + block) > MAX_BYTES:
                    raise InputError(f"larger than the limit of {MAX_BYTES >> 20} MB")
        decode(content, at_least=32)
    except (ValueError, TooManyRedirects) as error:  # A malformed URL, or what is no picture.
        raise Refused(f"{url}: {error}") from None
    return content
