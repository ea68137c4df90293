"""The functions that a query can call: `dn:link`, `dn:tag`, `dn:similarity`, `dn:nearest` and their companions."""

import inspect
import json
from collections.abc import Callable, Sequence
from functools import lru_cache, partial, wraps
from typing import Any

from pyoxigraph import Literal, NamedNode

from denota.errors import InputError
from denota.functions import similarity
from denota.functions.results import plain
from denota.functions.similarity import Thing, stored_embedding
from denota.kg.iris import decimal
from denota.kg.snapshot import Snapshot
from denota.linking.terms.methods import link_terms
from denota.records import Candidate, Link, Tag, TagInput, Term

_REMEMBERED = 1000
_NO_TEXT, _FIRST = Literal(""), Literal(1)


class Functions:
    """The functions of one query, which remember their work: a link and its confidence cost one call."""

    def __init__(self, snapshot: Snapshot) -> None:
        works: list[Callable[..., Any]] = [_link, _tag, similarity.thing_for, similarity.nearest, stored_embedding]
        link, tag, thing, nearest, stored = (lru_cache(_REMEMBERED)(partial(work, snapshot)) for work in works)

        def candidate(term: Any, rank: Any = _FIRST, context: Any = _NO_TEXT) -> Candidate | None:
            return _nth(link(term, context).candidates, rank)

        def vector(embedding: Any, position: Any = None) -> Literal | None:
            numbers = stored(embedding)[1].tolist()
            number = json.dumps(numbers) if position is None else _nth(numbers, position, len(numbers))
            return Literal(number)

        self._functions: dict[str, Any] = {
            "link": lambda term, context=_NO_TEXT: _entity(link(term, context)),
            "linkRelation": lambda term, context=_NO_TEXT: _relation(link(term, context)),
            "linkConfidence": lambda term, context=_NO_TEXT: _confidence(link(term, context)),
            "tag": lambda first, second=_NO_TEXT: _entity(tag(thing(first), thing(second))),
            "tagConfidence": lambda first, second=_NO_TEXT: _confidence(tag(thing(first), thing(second))),
            "similarity": lambda first, second: decimal(similarity.cosine(snapshot, thing(first), thing(second))),
            "nearest": lambda to, rank=_FIRST: (iri := _nth(nearest(thing(to)), rank)) and NamedNode(iri),
            "candidate": wraps(candidate)(lambda *given: _entity(candidate(*given))),
            "candidateScore": wraps(candidate)(lambda *given: (found := candidate(*given)) and decimal(found.score)),
            "vector": vector,
        }

    def call(self, name: str, arguments: tuple[Any, ...]) -> Any:
        function = self._functions[name]
        try:
            try:
                inspect.signature(function).bind(*arguments)
            except TypeError as error:
                raise InputError(str(error)) from error
            return function(*arguments)
        except InputError as error:
            raise InputError(f"dn:{name}({', '.join(str(value)[:80] for value in arguments)}): {error}") from error


def _nth(items: Sequence[Any], rank: Any, most: int = similarity.MAX_NEAREST) -> Any:
    """None past the end."""
    if type(place := plain(rank)) is not int or not 1 <= place <= most:
        raise InputError(f"the rank must be a whole number from 1 to {most}")
    return items[place - 1] if place <= len(items) else None


def _link(snapshot: Snapshot, term: Any, context: Any) -> Link:
    if not isinstance(term, Literal) or not isinstance(context, Literal):
        raise InputError("the term and its context must be literals")
    asked = Term(term.value, language=term.language or "")
    return link_terms(snapshot, [asked], {"context": context.value})[0]


def _tag(snapshot: Snapshot, *things: Thing) -> Tag:
    from denota.linking.tags.tagger import check_usable, tag_all

    if any(thing.embedding for thing in things):
        raise InputError("an embedding cannot be tagged; try dn:nearest")
    pictures = [thing.picture for thing in things if thing.picture]
    if len(pictures) > 1:
        raise InputError("give one picture at most")
    item = TagInput(" ".join(thing.text for thing in things if thing.text))
    if pictures:
        check_usable(item := TagInput(item.text, snapshot.folder / pictures[0], pictures[0]))
    (tag,) = tag_all(snapshot, [item], 1)
    return tag


def _entity(result: Link | Tag | Candidate | None) -> NamedNode | None:
    return NamedNode(result.iri) if result and result.iri else None


def _relation(link: Link) -> Literal | None:
    return Literal(link.relation) if link.relation else None


def _confidence(result: Link | Tag) -> Literal | None:
    return decimal(result.confidence) if result.iri else None
