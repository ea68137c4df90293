"""The functions that a query can call: `dn:link`, `dn:tag`, `dn:similarity`, `dn:nearest` and their companions."""

import inspect
from collections.abc import Callable
from functools import lru_cache
from typing import Any

from pyoxigraph import Literal, NamedNode

from denota.errors import InputError
from denota.kg import similarity
from denota.kg.similarity import Thing
from denota.kg.snapshot import Snapshot
from denota.kg.vocabulary import XSD, decimal
from denota.linking.terms.methods import link_terms
from denota.linking.terms.options import LinkOptions
from denota.records import Link, Tag, TagInput, Term

_REMEMBERED = 1000


class Functions:
    """The functions of one query, which remember their work: a link and its confidence cost one call."""

    def __init__(self, snapshot: Snapshot) -> None:
        def remembered(work: Callable[..., Any]) -> Callable[..., Any]:
            return lru_cache(_REMEMBERED)(lambda *arguments: work(snapshot, *arguments))

        link, tag, thing, nearest = map(remembered, (_link, _tag, similarity.thing_for, similarity.nearest))
        empty = Literal("")

        def compare(first: Any, second: Any) -> Literal:
            return decimal(similarity.cosine(snapshot, thing(first), thing(second)))

        def ranked(to: Any, rank: Any = Literal(1)) -> NamedNode | None:  # noqa: B008
            position = _rank(rank)
            return next(map(NamedNode, nearest(thing(to))[position - 1 :]), None)

        self._functions: dict[str, Callable[..., Any]] = {
            "link": lambda term, context=empty: _entity(link(term, context)),
            "linkRelation": lambda term, context=empty: _relation(link(term, context)),
            "linkConfidence": lambda term, context=empty: _confidence(link(term, context)),
            "tag": lambda first, second=empty: _entity(tag(thing(first), thing(second))),
            "tagConfidence": lambda first, second=empty: _confidence(tag(thing(first), thing(second))),
            "similarity": compare,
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
    return link_terms(snapshot, [Term(term.value)], LinkOptions(context=context.value), None)[0]


def _tag(snapshot: Snapshot, *things: Thing) -> Tag:
    from denota.linking.tagging.tagger import tag_all

    pictures = [snapshot.folder / thing.picture for thing in things if thing.picture]
    if len(pictures) > 1:
        raise InputError("give one picture at most")
    text = " ".join(thing.text for thing in things if thing.text)
    (tag,) = tag_all(snapshot, [TagInput(text, next(iter(pictures), None), "the picture")], 1)
    if (tag.problem or "").startswith("the picture"):
        raise InputError(tag.problem)
    return tag


def _rank(rank: Any) -> int:
    if isinstance(rank, Literal) and rank.datatype == XSD.integer and rank.value in _RANKS:
        return int(rank.value)
    raise InputError(f"the rank must be a whole number from 1 to {similarity.MAX_NEAREST}")


_RANKS = frozenset(map(str, range(1, similarity.MAX_NEAREST + 1)))


def _entity(result: Link | Tag) -> NamedNode | None:
    return NamedNode(result.iri) if result.iri else None


def _relation(link: Link) -> Literal | None:
    return Literal(link.relation) if link.relation else None


def _confidence(result: Link | Tag) -> Literal | None:
    return decimal(result.confidence) if result.iri else None
