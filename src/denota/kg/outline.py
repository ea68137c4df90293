"""What a store says of some resources, as matching needs it. An ontology and a knowledge base are asked alike."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from enum import IntEnum
from functools import cached_property
from itertools import islice
from typing import NamedTuple

from pyoxigraph import NamedNode, Store, Triple

from denota.kg.iris import IDENTITIES, OWL, RDF, RDFS, as_iri, is_topic, local_name, name_from_iri, stands_for_iri
from denota.kg.settings import Settings
from denota.kg.store.graphs import is_from_sources
from denota.kg.texts import texts_of
from denota.queries import AnyOf, select, select_for
from denota.text import in_language, name_key, primary_language

_MAX_NAMES = 60  # Of one resource, in one language.
_MAX_FRONTIER = 20_000  # Wikipedia's categories widen for ever.
_UNSCOPED_FROM = 20
_CODE = re.compile(r"([A-Za-z][\w.]*?)[_:]([A-Za-z]{0,3}\d[\w.]*)")
_PART_OF = re.compile("partof|bfo0000050")

Edges = dict[str, list[str]]


class Kind(IntEnum):
    OTHER = 0  # A concept, or a topic such as DBpedia's.
    CLASS = 1
    INDIVIDUAL = 2
    PROPERTY = 3
    OBJECT_PROPERTY = 4
    DATA_PROPERTY = 5


class Standing(IntEnum):
    """How closely a name or an identifier is tied to its resource."""

    OWN = 0
    EXACT = 1
    LOOSE = 2


class Name(NamedTuple):
    text: str
    language: str
    standing: Standing


class Distinction(NamedTuple):
    members: frozenset[str]
    are_disjoint: bool  # Or else only different.


def kinds_in(store: Store) -> dict[str, Kind]:
    """Of the classes and properties."""
    by_type = {RDF.Property: Kind.PROPERTY, OWL.ObjectProperty: Kind.OBJECT_PROPERTY}
    by_type[OWL.DatatypeProperty] = Kind.DATA_PROPERTY
    found = sorted((by_type.get(type, Kind.CLASS), node.value) for node, type in select(store, "matching/kinds"))
    return {iri: kind for kind, iri in found}


def individuals_in(store: Store) -> dict[str, Kind]:
    return {node.value: Kind.INDIVIDUAL for (node,) in select(store, "matching/individuals")}


class Outline:
    """Each part is fetched when it is first used."""

    def __init__(self, store: Store, settings: Settings, iris: Sequence[str], held: object = None) -> None:
        self.store, self.settings, self.iris = store, settings, iris
        self._held = held  # What must outlive the outline, such as the snapshot that leases the store.
        self.language = primary_language(settings.language)

    @cached_property
    def has_scopes(self) -> bool:
        """`RELATED` is OBO's default, so where many synonyms have that scope and none another, it says nothing."""
        related, *others = (
            sum(1 for _ in islice(self.store.quads_for_pattern(None, predicate, None), _UNSCOPED_FROM))
            for predicate in self.settings.predicates("loose_alias", "narrow_alias", "alias")
            if "oboInOwl" in predicate.value and not predicate.value.endswith("hasSynonym")
        )
        return related < _UNSCOPED_FROM or any(others)

    @cached_property
    def names(self) -> dict[str, list[Name]]:
        """In every language. A text with no tag is taken to be in the knowledge base's."""
        found: dict[str, list[Name]] = {iri: [] for iri in self.iris}
        roles = ("name",), ("alias",), ("loose_alias", "narrow_alias")
        for standing, some in zip(Standing, roles, strict=True):
            standing = standing if self.has_scopes else min(standing, Standing.EXACT)
            for iri, text in texts_of(self.store, self.settings, self.iris, *some):
                language = primary_language(text.language or "mul").replace("mul", self.language)
                found[iri] += [Name(" ".join(text.value.split()), language, standing)] * bool(text.value.strip())
        for iri, names in found.items():
            labels = [name for name in names if name.standing == Standing.OWN]
            if not any(label.language == self.language or stands_for_iri(iri, label.text) for label in labels):
                names.append(Name(name_from_iri(iri), self.language, Standing.OWN))
        return {iri: _first_in_each_language(names) for iri, names in found.items()}

    @cached_property
    def keys(self) -> dict[str, dict[str, Standing]]:
        """The identifiers and exact names by which another vocabulary may know each resource."""
        found: dict[str, dict[str, Standing]] = {iri: {} for iri in self.iris}
        stating = {Standing.LOOSE: self.settings.predicates("cross_reference"), Standing.EXACT: list(IDENTITIES)}
        for standing, predicates in stating.items():
            for node, predicate, stated, value in select_for(
                self.store, "matching/references", self.iris, predicates=predicates
            ):
                if is_from_sources(self.store, Triple(node, predicate, stated)):  # A saved link is a guess.
                    found[node.value][_identifier_key(value.value)] = standing
        for iri, keys in found.items():
            names = (name for name in self.names[iri] if name.standing < Standing.LOOSE)
            own = [_identifier_key(iri), *(f"{name.language} {name_key(name.text)}" for name in names)]
            keys |= dict.fromkeys(own, Standing.OWN)
        return found

    @cached_property
    def parents(self) -> Edges:
        """Of the resources and of all that is above them."""
        found: Edges = {}
        frontier, paths = list(self.iris), {role: self.settings.path(role) for role in ("broader", "narrower")}
        while frontier:
            found |= {iri: [] for iri in frontier} | _edges(self._pairs("parents", frontier, **paths))
            frontier = sorted({parent for iri in frontier for parent in found[iri]} - found.keys())[:_MAX_FRONTIER]
            frontier = frontier if len(found) < len(self.iris) + 5 * _MAX_FRONTIER else []
        return found

    @cached_property
    def wholes(self) -> Edges:
        found = select_for(self.store, "matching/restrictions", self.parents)
        parts = (row for row in found if _PART_OF.search(name_key(f"{row['property']} {row['label']}")))
        return _edges((row["resource"].value, row["other"].value) for row in parts)

    @cached_property
    def members(self) -> Edges:
        """The names of each class's members, as keys."""
        return _edges((iri, name_key(label)) for iri, label in self._pairs("members", self.iris))

    def label(self, iri: str) -> str | None:
        """Of any resource of the store."""
        labels = [text for _, text in texts_of(self.store, self.settings, [iri], "name")]
        return min(((not in_language(text.language, self.language), text.value) for text in labels), default=(0, None))[
            1
        ]

    def ends(self, properties: Iterable[str], end: NamedNode) -> Edges:
        """The domain or the range of each."""
        found: Edges = defaultdict(list)
        other_end = RDFS.range if end == RDFS.domain else RDFS.domain
        for iri, kind in sorted(self._pairs("ends", properties, end=end, other_end=other_end)):
            found[iri] += [kind] * (kind != OWL.Thing.value)
        return found

    @cached_property
    def distinctions(self) -> list[Distinction]:
        groups: dict[tuple[object, object, bool], set[str]] = defaultdict(set)
        for group, other, member, are_disjoint in select(self.store, "matching/distinctions"):
            groups[group, other, are_disjoint.value == "true"].add(member.value)
        return [Distinction(frozenset(members), key[2]) for key, members in groups.items() if len(members) > 1]

    def _pairs(self, query: str, iris: Iterable[str], **slots: AnyOf | NamedNode) -> Iterator[tuple[str, str]]:
        return ((node.value, other.value) for node, other in select_for(self.store, f"matching/{query}", iris, **slots))


def _edges(pairs: Iterable[tuple[str, str]]) -> Edges:
    found: Edges = {}
    for start, end in sorted(set(pairs)):
        if is_topic(end):
            found.setdefault(start, []).append(end)
    return found


def _first_in_each_language(names: list[Name]) -> list[Name]:
    by_language: dict[str, list[Name]] = defaultdict(list)
    for name in sorted(set(names), key=lambda name: (name.standing, name)):
        by_language[name.language].append(name)
    return [name for some in by_language.values() for name in some[:_MAX_NAMES]]


def _identifier_key(reference: str) -> str:
    """`MA:0000002` and any IRI that ends in `MA_0000002` have one key."""
    iri = as_iri(reference)
    code = _CODE.fullmatch(local_name(iri) if iri and "dbpedia.org/" not in iri else reference.strip())
    return "=" + (
        f"{code[1]}:{code[2]}".casefold()
        if code
        else (iri or reference.strip()).removeprefix("https").removeprefix("http")
    )
