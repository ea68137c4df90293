"""The services that link terms themselves: DBpedia Lookup and Babelfy."""

import os
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import accumulate
from typing import Any, NamedTuple
from urllib.parse import quote

from denota.errors import InputError
from denota.io.progress import progress
from denota.kg.iris import name_from_iri, require_iri
from denota.remote import BABELFY_KEY
from denota.remote.service import TIMEOUT, Refused, Service, Unavailable, brief, check_status, journal_of, require_url

_RESULTS = 20


class Found(NamedTuple):
    iri: str
    label: str
    redirects: list[str]  # Their titles.
    ref_count: int


def look_up(url: str, names: Sequence[str]) -> Iterator[tuple[str, list[Found]]]:
    """Each name with its hits, in the service's order."""
    service = Service()
    with journal_of(require_url(url), *names) as journal:
        for name in progress("Asking Lookup", "terms", items=names):
            if journal.unanswered("hits", [name]):
                journal.put("hits", {name: service.ask(url, partial(_search, service, url, name))})
            yield name, [Found(*hit) for hit in journal.get("hits", name)]


def _search(service: Service, url: str, name: str) -> list[Found]:
    # With no format the answer is XML, and plain JSON has highlighting tags in its strings.
    asked: dict[str, Any] = {"query": name, "format": "JSON_RAW", "maxResults": _RESULTS}
    response = service.session.get(url, params=asked, timeout=TIMEOUT)
    check_status(url, response.status_code, response.headers, response.text)
    try:
        return [_found(document) for document in response.json()["docs"]]
    except ValueError, LookupError, TypeError, AttributeError:
        raise Unavailable("the answer is not Lookup's JSON") from None


def _found(document: dict[str, list[str]]) -> Found:
    """Every field is a list of strings. DBpedia's own index calls the IRI `resource`, and the sample index `id`."""
    iri = require_iri((document.get("resource") or document["id"])[0])
    label = str((document.get("label") or [name_from_iri(iri)])[0])
    redirects = list(map(str, document.get("redirectlabel", [])))
    return Found(iri, label, redirects, max(0, int((document.get("refCount") or ["0"])[0])))


MAX_TEXT = 3500  # In percent-encoded characters, which is the limit that GERBIL's client found.
_BETWEEN = ", "


class Sense(NamedTuple):
    iri: str
    score: float


def disambiguate(url: str, names: Sequence[str], language: str) -> Iterator[tuple[str, list[Sense]]]:
    """Each name with the DBpedia resources that were found for the whole of it. Names are sent joined by commas."""
    key, service = os.environ.get(BABELFY_KEY, "").strip(), Service()
    if not key:
        raise InputError(f"the method babelfy needs a BabelNet key in the environment variable {BABELFY_KEY}")
    with journal_of(require_url(url), language, *names) as journal:
        for together in progress("Asking Babelfy", "requests", items=list(_texts(names))):
            if journal.unanswered("senses", together):
                journal.put("senses", service.ask(url, partial(_annotate, service, url, key, together, language)))
            yield from ((name, [Sense(*sense) for sense in journal.get("senses", name)]) for name in together)


def _texts(names: Sequence[str]) -> Iterator[list[str]]:
    together: list[str] = []
    length = 0
    for name in names:
        added = len(quote(name + _BETWEEN, safe=""))
        if together and length + added > MAX_TEXT:
            yield together
            together, length = [], 0
        together.append(name)
        length += added
    if together:
        yield together


def _annotate(service: Service, url: str, key: str, names: list[str], language: str) -> dict[str, list[Sense]]:
    form = {"text": _BETWEEN.join(names), "lang": language.partition("-")[0].upper(), "key": key}
    # Following a redirect would hand the key to whichever host it names.
    response = service.session.post(url, data=form, timeout=TIMEOUT, allow_redirects=False)

    def hidden(text: str) -> str:
        return text.replace(key, "(the key)").replace(quote(key, safe=""), "(the key)")

    try:
        answer = response.json()
    except ValueError:
        answer = None
    # A bad key and a spent quota give the same message.
    if isinstance(answer, dict) and "message" in answer and response.status_code not in (429, 503):
        raise Refused(f"{url} refused: {brief(hidden(str(answer['message'])))}")
    headers = {name: hidden(response.headers[name]) for name in ("Location", "Retry-After") if name in response.headers}
    check_status(url, response.status_code, headers, hidden(response.text))

    senses: dict[str, list[Sense]] = {name: [] for name in names}
    starts = accumulate((_length(name + _BETWEEN) for name in names), initial=0)
    name_at = {(start, start + _length(name) - 1): name for start, name in zip(starts, names, strict=False)}
    try:
        if not isinstance(answer, list):
            raise TypeError
        for item in answer:
            span = item["charFragment"]["start"], item["charFragment"]["end"]
            if span in name_at and item.get("DBpediaURL"):
                senses[name_at[span]].append(Sense(require_iri(item["DBpediaURL"]), float(item.get("score", 0))))
    except ValueError, LookupError, TypeError, AttributeError:
        raise Unavailable("the answer is not Babelfy's JSON") from None
    return senses


def _length(text: str) -> int:
    """As Java counts, in which Babelfy is written."""
    return len(text.encode("utf-16-le")) // 2
