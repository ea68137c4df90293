"""The functions that a query can call: `dn:link`, `dn:tag`, `dn:similarity`, `dn:nearest` and their companions."""

import inspect
from collections.abc import Callable
from functools import lru_cache, partial
from typing import Any

from pyoxigraph import Literal, NamedNode

from denota.errors import InputError
from denota.kg import similarity
from denota.kg.similarity import Thing
from denota.kg.snapshot import Snapshot
from denota.kg.vocabulary import decimal
from denota.linking.terms.methods import link_terms
from denota.linking.terms.options import LinkOptions
from denota.records import Link, Tag, TagInput, Term

_REMEMBERED = 1000
_NO_TEXT, _FIRST = Literal(""), Literal(1)
_RANKS = {Literal(rank): rank for rank in range(1, similarity.MAX_NEAREST + 1)}


class Functions:
    """The functions of one query, which remember their work: a link and its confidence cost one call."""

    def __init__(self, snapshot: Snapshot) -> None:
        works: list[Callable[..., Any]] = [_link, _tag, similarity.thing_for, similarity.nearest]
        link, tag, thing, nearest = (lru_cache(_REMEMBERED)(partial(work, snapshot)) for work in works)

        def ranked(to: Any, rank: Any = _FIRST) -> NamedNode | None:
            if rank not in _RANKS:
                raise InputError(f"the rank must be a whole number from 1 to {similarity.MAX_NEAREST}")
            return next(map(NamedNode, nearest(thing(to))[_RANKS[rank] - 1 :]), None)

        self._functions: dict[str, Any] = {
            "link": lambda term, context=_NO_TEXT: _entity(link(term, context)),
            "linkRelation": lambda term, context=_NO_TEXT: _relation(link(term, context)),
            "linkConfidence": lambda term, context=_NO_TEXT: _confidence(link(term, context)),
            "tag": lambda first, second=_NO_TEXT: _entity(tag(thing(first), thing(second))),
            "tagConfidence": lambda first, second=_NO_TEXT: _confidence(tag(thing(first), thing(second))),
            "similarity": lambda first, second: decimal(similarity.cosine(snapshot, thing(first), thing(second))),
            "nearest": ranked,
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


def _link(snapshot: Snapshot, term: Any, context: Any) -> Link:
    if not isinstance(term, Literal) or not isinstance(context, Literal):
        raise InputError("the term and its context must be literals")
    asked = Term(term.value, language=term.language or "")
    return link_terms(snapshot, [asked], LinkOptions(context=context.value), None)[0]


def _tag(snapshot: Snapshot, *things: Thing) -> Tag:
    from denota.linking.tagging.tagger import check_usable, tag_all

    pictures = [thing.picture for thing in things if thing.picture]
    if len(pictures) > 1:
        raise InputError("give one picture at most")
    item = TagInput(" ".join(thing.text for thing in things if thing.text))
    if pictures:
        check_usable(item := TagInput(item.text, snapshot.folder / pictures[0], pictures[0]))
    (tag,) = tag_all(snapshot, [item], 1)
    return tag


def _entity(result: Link | Tag) -> NamedNode | None:
    return NamedNode(result.iri) if result.iri else None


def _relation(link: Link) -> Literal | None:
    return Literal(link.relation) if link.relation else None


def _confidence(result: Link | Tag) -> Literal | None:
    return decimal(result.confidence) if result.iri else None
