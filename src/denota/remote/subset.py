"""Cutting from a large graph what linking needs: some pages, where they lead, and what is said of those entities."""

import re
from collections.abc import Collection, Iterable, Iterator

from pyoxigraph import Literal, NamedNode, Triple

from denota.errors import InputError
from denota.io.progress import counted, log
from denota.kg.indexes.catalog import MAX_REDIRECTS
from denota.kg.iris import ANCHOR_TEXT, DN, RDF, Namespace
from denota.kg.settings import Settings
from denota.remote.graphs import Graph, Predicates, ending
from denota.remote.options import MAX_DEPTH
from denota.text import split_qualifier

_DBO = Namespace("dbo")

THUMBNAIL = _DBO.thumbnail
MEMBERSHIP = (RDF.type, Namespace("dct").subject)  # The `broader` predicates that lead from a member to its set.


MAX_COMPOUNDS = 30  # For each word.
MAX_ANCESTORS = 50_000  # Wikipedia's categories widen for ever.
# These have labels on DBpedia's endpoint, where `dbp:chair` would compete with `dbr:Chair`.
_NOT_AN_ARTICLE = re.compile(r"dbpedia\.org/(property/|ontology/|class/|resource/(Category|Template|File):)")


class Subset:
    def __init__(self, graph: Graph, settings: Settings) -> None:
        self._graph, self._predicates = graph, settings.predicates
        self._hierarchy = [predicate for predicate in settings.predicates("broader") if predicate not in MEMBERSHIP]
        self.entities: set[str] = set()
        self._detours: set[str] = set()  # Redirects and disambiguation pages.
        self._routes: set[Triple] = set()

    def named(self, names: Collection[str]) -> dict[str, set[str]]:
        """The pages of each name that has any."""
        found: dict[str, set[str]] = {}
        predicates = [*self._predicates("name", "alias", "loose_alias", "narrow_alias"), ANCHOR_TEXT]
        for name, page in self._graph.named(names, predicates):
            if not _NOT_AN_ARTICLE.search(page):
                found.setdefault(name, set()).add(page)
        return found

    def names_ending(self, words: Collection[str]) -> set[str]:
        """For each word, the names that are it with a qualifier, and the shortest compounds that end in it."""
        names = set(self._graph.names_ending(words, self._predicates("name")))
        compounds: dict[str, list[str]] = {}
        for name in sorted(names, key=lambda name: (len(name), name)):
            if " " in split_qualifier(name)[0]:
                compounds.setdefault(ending(name), []).append(name)
        return names - {name for found in compounds.values() for name in found[MAX_COMPOUNDS:]}

    def instances(self, kind: str) -> set[str]:
        """Of a class or its subclasses."""
        classes = self._below(kind, MAX_DEPTH)
        return _required(_subjects(self._graph.inward(classes, [RDF.type])), f"of the type <{kind}>")

    def members(self, category: str, depth: int) -> set[str]:
        """Of a category or those up to `depth` levels below it. A SKOS concept's members are the narrower ones."""
        below = self._below(category, depth)
        members = _subjects(self._graph.inward(below, MEMBERSHIP))
        # Where only concepts are below it, they are what was asked for.
        return _required(members or below - {category}, f"in the category <{category}>")

    def add(self, pages: Iterable[str]) -> set[str]:
        """Add pages with all that they redirect to or list, and give the entities that are new."""
        added, frontier = set[str](), set(pages)
        for _ in range(MAX_REDIRECTS):
            frontier = {page for page in frontier - self.entities - self._detours if not _NOT_AN_ARTICLE.search(page)}
            routes = set(_links(self._graph.outward(frontier, self._predicates("redirect", "disambiguates"))))
            self._routes |= routes
            self._detours |= (detours := _subjects(routes))
            self.entities |= frontier - detours
            added |= frontier - detours
            frontier = _objects(routes)
        return added

    def widen(self, entities: set[str], distance: int) -> None:
        """Add what these entities link to, and so on."""
        for _ in range(distance):
            entities = self.add(_objects(self._graph.outward(entities, self._predicates("related"))))

    def statements(self) -> Iterator[Triple]:
        """Nothing is said of the pages that links lead out to, so that they don't become entities."""
        graph, entities, predicates = self._graph, self.entities, self._predicates
        log.info("Fetching what is known of %s", counted(len(entities), "entity", "entities"))
        frontier = entities
        for _ in range(MAX_REDIRECTS):
            redirects = set(graph.inward(frontier, predicates("redirect")))
            self._routes |= redirects
            self._detours |= _subjects(redirects)
            frontier = _subjects(redirects) - frontier - entities
        yield from sorted(self._routes, key=str)
        yield from graph.outward(entities | self._detours, [*predicates("name"), ANCHOR_TEXT])
        yield from graph.outward(
            entities, predicates("alias", "loose_alias", "narrow_alias", "gloss", "narrower", "related")
        )
        yield from self._ancestry()
        for iri, count in sorted(graph.inward_counts(entities, predicates("related")).items()):
            if iri in entities:
                yield Triple(NamedNode(iri), DN.inwardLinks, Literal(count))

    def _ancestry(self) -> Iterator[Triple]:
        seen, frontier = set(self.entities), self.entities
        predicates: Predicates = self._predicates("broader")
        for _ in range(MAX_DEPTH):
            above: set[str] = set()
            for triple in self._graph.outward(frontier, predicates):
                above |= _objects([triple])
                yield triple
            # An ancestor's own type could declare it a class or a concept, and so an entity.
            frontier, predicates = above - seen, self._hierarchy
            seen |= above
            if len(seen) - len(self.entities) > MAX_ANCESTORS:
                break

    def _below(self, top: str, depth: int) -> set[str]:
        found, frontier = {top}, {top}
        for _ in range(depth):
            frontier = _subjects(self._graph.inward(frontier, self._hierarchy)) - found
            found |= frontier
        return found


def _links(triples: Iterable[Triple]) -> Iterator[Triple]:
    return (triple for triple in triples if isinstance(triple.object, NamedNode))


def _subjects(triples: Iterable[Triple]) -> set[str]:
    return {triple.subject.value for triple in triples}  # type: ignore[union-attr]


def _objects(triples: Iterable[Triple]) -> set[str]:
    return {triple.object.value for triple in _links(triples)}  # type: ignore[union-attr]


def _required(found: set[str], what: str) -> set[str]:
    if not found:
        raise InputError(f"nothing is {what}")
    return found
