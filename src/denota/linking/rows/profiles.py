"""What is known of each candidate, in the form in which cells are compared with it."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import islice

from pyoxigraph import DefaultGraph, Literal, NamedNode, Store

from denota.kg.entities import Card, cards
from denota.kg.iris import OURS, RDF, XSD, is_topic, local_name
from denota.kg.properties import BUILT_IN
from denota.kg.snapshot import Snapshot
from denota.linking.rows.values import Fact, literal_fact, read_cell, resource_fact
from denota.queries import select, select_for
from denota.text import in_language, name_key, split_place, split_qualifier, words

_MAX_VALUES = 100  # Of one predicate.
_SAVED = tuple(f"<{OURS}{kind}:" for kind in ("term", "link", "tag", "review"))
_CAPITALISED = re.compile(r"(?<=\W)(?:[^\Wa-z_]\w*)")


class Profile:
    def __init__(self, store: Store, card: Card) -> None:
        self._store, self._iri, self.label, self.gloss, self.types = store, card.iri, card.label, card.gloss, set[str]()
        self.facts: dict[str, list[Fact]] = defaultdict(list)
        self.texts: list[str] = []  # Of its facts.

    @cached_property
    def inward_links(self) -> int:
        """Under any predicate, up to a limit. What users have saved is no sign of being well known."""
        quads = islice(self._store.quads_for_pattern(None, None, NamedNode(self._iri), DefaultGraph()), _MAX_VALUES)
        return sum(not str(quad.subject).startswith(_SAVED) for quad in quads)

    @cached_property
    def said(self) -> str:
        """Every word of its label, gloss and facts, between spaces."""
        return " " + " | ".join(" ".join(words(text)) for text in (self.label, self.gloss, *self.texts)) + " "

    @cached_property
    def telling_words(self) -> set[str]:
        """Names, numbers, its qualifier and the values of its facts. Other words of a gloss may be there by chance."""
        name, qualifier = split_qualifier(self.label)
        return set(words(" ".join([qualifier, split_place(name)[1], *_CAPITALISED.findall(self.gloss), *self.texts])))


def fetch_profiles(snapshot: Snapshot, iris: Iterable[str], wanted: Iterable[str] = ()) -> dict[str, Profile]:
    """`wanted` are properties to fetch even if they are usually passed over."""
    catalog, settings, wanted = snapshot.catalog, snapshot.settings, set(wanted)
    profiles = {card.iri: Profile(snapshot.store, card) for card in cards(catalog, sorted(set(iris)))}
    passed_over = [
        p for p in settings.predicates("related", "name", "gloss", "picture", "narrower") if p.value not in wanted
    ]
    found = [
        tuple(row) for row in select_for(snapshot.store, "linking/telling_facts", profiles, passed_over=passed_over)
    ]
    resources = list({value.value for _, _, value in found if isinstance(value, NamedNode)})
    labels = {card.iri: card.label for card in cards(catalog, resources)}
    for entity, predicate, value in found:
        profile, text = profiles[entity.value], value.value
        if len(facts := profile.facts[predicate.value]) >= _MAX_VALUES:
            continue
        if isinstance(value, NamedNode) and is_topic(text):
            profile.types |= {text} if predicate == RDF.type else set()
            facts.append(resource_fact(text, text := labels[text]))
        elif isinstance(value, Literal) and in_language(value.language, settings.language):
            facts.append(literal_fact(value))
        else:
            continue
        profile.texts.append(text)
    for (iri, profile), entity in zip(profiles.items(), catalog.rows(list(profiles)), strict=True):
        profile.facts["iri"] = [Fact(read_cell(local_name(iri)).keys & {name_key(local_name(iri))}, iri)]
        if entity is not None and wanted & {"name", "aliases"}:
            profile.facts["name"] = [literal_fact(Literal(name)) for name in catalog.names_of(entity, _MAX_VALUES)]
            profile.facts["aliases"] = profile.facts["name"] if BUILT_IN["aliases"](catalog, entity) else []
    return profiles


def named_by(snapshot: Snapshot, texts: Sequence[str]) -> list[list[int]]:
    """The entities that have each text among their names, or as their IRI."""
    catalog = snapshot.catalog
    owners = map(catalog.owners, snapshot.names.by_key.find(map(name_key, texts)))
    return [
        [e for e in dict.fromkeys([*named, *catalog.entities(list(read_cell(text).iris))]) if catalog.is_entity(e)]  # type: ignore[misc]
        for text, named in zip(texts, owners, strict=True)
    ]


def holders(snapshot: Snapshot, property: str, texts: Sequence[str]) -> dict[str, list[int]]:
    """The entities that have each text, as it stands, under a property."""
    catalog = snapshot.catalog
    if property in BUILT_IN:
        return dict(zip(texts, named_by(snapshot, texts), strict=True))
    spellings: dict[NamedNode | Literal, str] = {}
    for text, entities in zip(texts, named_by(snapshot, texts), strict=True):
        iris = [*read_cell(text).iris, *(catalog.iris[entity] for entity in entities)]
        spellings |= dict.fromkeys([*_literals(text, snapshot.settings.language), *_nodes(iris)], text)
    found: dict[str, list[int]] = {text: [] for text in texts}
    rows = list(select(snapshot.store, "linking/holders_of", predicate=NamedNode(property), values=list(spellings)))
    for (value, _), entity in zip(rows, catalog.entities([resource.value for _, resource in rows]), strict=True):
        if entity is not None and value in spellings:
            found[spellings[value]].append(entity)
    return found


def _literals(text: str, language: str) -> list[Literal]:
    typed = [Literal(int(text))] if re.fullmatch(r"-?[1-9]\d{0,17}", text) else []
    typed += [Literal(float(text)), Literal(text, datatype=XSD.decimal)] if re.fullmatch(r"-?\d+\.\d+", text) else []
    typed += [Literal(text == "true")] if text in ("true", "false") else []
    return [Literal(text), Literal(text, language=language), *typed]


def _nodes(iris: Iterable[str]) -> Iterator[NamedNode]:
    for iri in iris:
        with suppress(ValueError):
            yield NamedNode(iri)
