"""The graphs that a subset can be cut from: one behind an endpoint, and one in dump files."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import partial
from itertools import product
from pathlib import Path
from typing import Protocol, TypeGuard

from pyoxigraph import Literal, NamedNode, Quad, Triple

from denota.errors import ServiceError
from denota.io.progress import batches, log, progress
from denota.io.syntaxes import read_quads
from denota.kg.iris import OURS, XSD, canonical
from denota.queries import Pattern, Value, bind, language_filter
from denota.remote import DBPEDIA
from denota.remote.endpoint import LARGEST_BATCH, Endpoint, Row
from denota.text import in_language, name_key, primary_language, split_qualifier

Predicates = Sequence[NamedNode]

_INDEXED_WORD = re.compile("[a-z]{3,}")
_INDEXED_BATCH = 16


class Graph(Protocol):
    unusable: set[str]  # What was left out for being invalid.

    def named(self, names: Collection[str], predicates: Predicates) -> Iterator[tuple[str, str]]:
        """Each of the names that a page has, with that page."""

    def names_ending(self, words: Collection[str], predicates: Predicates) -> Iterable[str]:
        """The names whose `ending` is one of the words."""

    def outward(self, iris: Collection[str], predicates: Predicates) -> Iterator[Triple]:
        """The statements about these resources, with texts only in the language or in none."""

    def inward(self, iris: Collection[str], predicates: Predicates) -> Iterator[Triple]:
        """The statements that point at these resources."""

    def inward_counts(self, iris: Collection[str], predicates: Predicates) -> Counter[str]:
        """How many statements point at each resource."""


def ending(name: str) -> str:
    """`bar` for `Bar (law)` and `Chocolate bar`, but not for `Milky Bar`, which has the capitals of a proper name."""
    first, space, rest = name.partition(" (")[0].partition(" ")
    return rest if space else first.lower()


def _is_allowed(iri: str) -> bool:
    """Another graph has no say over this machine's files, or over what denota itself has made."""
    return not iri.lower().startswith(("file:", OURS))


class EndpointGraph:
    """Each query names one predicate and a list of items, which any store answers from its indexes."""

    def __init__(self, endpoint: Endpoint, language: str) -> None:
        self._endpoint, self._language = endpoint, language
        self._used: dict[NamedNode, bool] = {}
        self.unusable: set[str] = set()

    def named(self, names: Collection[str], predicates: Predicates) -> Iterator[tuple[str, str]]:
        tags = dict.fromkeys([self._language, primary_language(self._language)])
        forms: list[Callable[[str], Value]] = [partial(Literal, language=tag) for tag in tags]
        if self._endpoint.url != DBPEDIA:  # Where every name has a language of its own.
            forms += [Literal, _typed_string, partial(Literal, language="mul")]
        for predicate, form in product(self._present(predicates), forms):
            for row in self._endpoint.select_for("remote/inward", names, form, predicate=predicate):
                if isinstance(page := self._term(row, "value"), NamedNode):
                    yield row["item"]["value"], page.value

    def names_ending(self, words: Collection[str], predicates: Predicates) -> Iterable[str]:
        """By the text index, or if that has none of the words, by having the endpoint read all its names."""
        plain = sorted(word for word in words if _INDEXED_WORD.fullmatch(word))
        found, present = list[str](), list(self._present(predicates))
        searches = list(product(present, batches(plain, _INDEXED_BATCH)))
        try:
            for predicate, batch in progress("Searching names", "queries", items=searches):
                found += self._search(batch, predicate, indexed=True)
            for predicate, batch in product([] if found else present, batches(sorted(words), LARGEST_BATCH)):
                found += self._search(batch, predicate, indexed=False)
        except ServiceError as error:  # The search only adds rivals, and a graph may be too large for it.
            log.warning("Some candidates may be missing, since a search among the names failed: %s", error)
        return found

    def outward(self, iris: Collection[str], predicates: Predicates) -> Iterator[Triple]:
        language = language_filter(self._language, "value")
        for predicate in self._present(predicates):
            for row in self._endpoint.select_for("remote/outward", iris, predicate=predicate, in_language=language):
                item, value = self._term(row, "item"), self._term(row, "value")
                if isinstance(item, NamedNode) and value is not None:
                    yield Triple(item, predicate, value)

    def inward(self, iris: Collection[str], predicates: Predicates) -> Iterator[Triple]:
        for predicate in self._present(predicates):
            for row in self._endpoint.select_for("remote/inward", iris, predicate=predicate):
                item, value = self._term(row, "item"), self._term(row, "value")
                if isinstance(item, NamedNode) and isinstance(value, NamedNode):
                    yield Triple(value, predicate, item)

    def inward_counts(self, iris: Collection[str], predicates: Predicates) -> Counter[str]:
        counts = Counter[str]()
        for predicate in self._present(predicates):
            for row in self._endpoint.select_for("remote/inward_counts", iris, predicate=predicate):
                counts[row["item"]["value"]] += int(row["count"]["value"])
        return counts

    def _search(self, words: list[str], predicate: NamedNode, indexed: bool) -> list[str]:
        expression = Literal(" OR ".join(f"'{word}'" for word in words))
        rows = self._endpoint.select(
            "remote/names_ending",
            predicate=predicate,
            indexed=Pattern(bind("remote/text_index", expression=expression) if indexed else ""),
            in_language=language_filter(self._language),
            words=Pattern(", ".join(str(Literal(word)) for word in words)),
        )
        return [name for row in rows for term in row.values() for name in term["value"].split("\t") if name]

    def _present(self, predicates: Predicates) -> Iterator[NamedNode]:
        for predicate in predicates:
            if predicate not in self._used:
                self._used[predicate] = bool(self._endpoint.select("remote/uses", predicate=predicate))
            if self._used[predicate]:
                yield predicate

    def _term(self, row: Row, variable: str) -> NamedNode | Literal | None:
        term = row.get(variable, {})
        try:
            if term.get("type") == "uri":
                return NamedNode(term["value"]) if _is_allowed(term["value"]) else None
            if term.get("type") in ("literal", "typed-literal"):
                return Literal(term["value"], language=term.get("xml:lang") or None)
        except ValueError:
            self.unusable.add(term["value"])
        return None


class DumpGraph:
    """Each question is one pass over the files that have its predicates, so memory holds only the subset's IRIs."""

    def __init__(self, files: Sequence[Path], language: str) -> None:
        self._files, self._language = files, language
        self._predicates_in: dict[Path, set[NamedNode]] = {}
        self.unusable: set[str] = set()

    def named(self, names: Collection[str], predicates: Predicates) -> Iterator[tuple[str, str]]:
        """Here a name matches however it is spelt, and whatever its qualifier."""
        by_key: dict[str, list[str]] = {}
        for name in names:
            by_key.setdefault(name_key(name), []).append(name)
        for quad in self._quads(predicates if names else ()):
            if self._is_text(text := quad.object):
                for name in by_key.get(name_key(split_qualifier(text.value)[0]), ()):
                    if page := _iri(quad.subject):
                        yield name, page

    def names_ending(self, words: Collection[str], predicates: Predicates) -> Iterable[str]:
        texts = (quad.object for quad in self._quads(predicates))
        return (text.value for text in texts if self._is_text(text) and ending(text.value) in words)

    def outward(self, iris: Collection[str], predicates: Predicates) -> Iterator[Triple]:
        for quad in self._quads(predicates if iris else ()):
            if (subject := _iri(quad.subject)) in iris:
                if self._is_text(quad.object):
                    yield Triple(NamedNode(subject), quad.predicate, quad.object)
                elif target := _iri(quad.object):
                    yield Triple(NamedNode(subject), quad.predicate, NamedNode(target))

    def inward(self, iris: Collection[str], predicates: Predicates) -> Iterator[Triple]:
        for quad in self._quads(predicates if iris else ()):
            if (target := _iri(quad.object)) in iris and (subject := _iri(quad.subject)):
                yield Triple(NamedNode(subject), quad.predicate, NamedNode(target))

    def inward_counts(self, iris: Collection[str], predicates: Predicates) -> Counter[str]:
        return Counter(triple.object.value for triple in self.inward(iris, predicates))  # type: ignore[union-attr]

    def _quads(self, predicates: Predicates) -> Iterator[Quad]:
        wanted = set(predicates)
        for file in self._files:
            if wanted & self._predicates_in.get(file, wanted):
                yield from self._pass(file, wanted)

    def _pass(self, file: Path, wanted: set[NamedNode]) -> Iterator[Quad]:
        seen = set()
        quads = read_quads(file, file.absolute().as_uri(), lambda place, _: self.unusable.add(f"{file}, {place}"))
        for quad in progress(f"Reading {file.name}", "triples", items=quads):
            seen.add(predicate := quad.predicate)
            if predicate in wanted:
                yield quad
        self._predicates_in[file] = seen

    def _is_text(self, term: object) -> TypeGuard[Literal]:
        return isinstance(term, Literal) and in_language(term.language, self._language)


def _typed_string(text: str) -> Pattern:
    """Virtuoso tells this from a plain literal, though RDF 1.1 does not."""
    return Pattern(f"{Literal(text)}^^{XSD.string}")


def _iri(term: object) -> str:
    """One spelling for each resource, as in a build. Empty for anything else."""
    if not isinstance(term, NamedNode) or not _is_allowed(iri := term.value):
        return ""
    return canonical(iri) if "%" in iri or iri.startswith("https") else iri
