"""How well a qualifier or a description fits what the knowledge base says of an entity."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from pyoxigraph import Literal, NamedNode

from denota.kg.entities import cards, facts_about, neighbours
from denota.kg.iris import is_topic
from denota.kg.snapshot import Snapshot
from denota.linking.identity import lexicon
from denota.text import split_place, split_qualifier, stems, words

_STOP_WORDS = frozenset(
    "a an and are as at be by for from has have in is it its of on or that the this to was which who with".split()  # noqa: SIM905
)
_TELLING = re.compile(r"\b(?:[^\W\d_]{3,}|\d{3,4})\b")
_CAPITALISED_RUN = re.compile(r"\b[A-Z][a-z]+(?: (?:of )?[A-Z][a-z]+)+")
_ANCESTOR_LEVELS = 4
_MAX_ANCESTORS = 200
_NAMES = 24
_OPENING_WORDS = 20
_NEAR = 0.2  # The cosine from which a few words are taken to be about an entity.
_FAR = 0.1
_BETTER = 0.3  # By how much of a perfect fit a namesake must be ahead.


class Evidence(NamedTuple):
    """What a text has in common with an entity."""

    shared: float  # The share of its words, with proper names and years counted double.
    shares_name: bool
    cosine: float

    @property
    def strength(self) -> float:
        return self.shared + self.cosine


class Senses:
    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot, self._catalog, self._language = snapshot, snapshot.catalog, snapshot.settings.language

    def content(self, text: str) -> set[str]:
        return set(stems([word for word in words(text) if word not in _STOP_WORDS], self._language))

    def proper_names(self, text: str) -> set[str]:
        """The stems of the words in it that name a place, a person or a year."""
        found = (
            match[0]
            for match in _TELLING.finditer(text)
            if match[0].isdigit()
            or (match[0][0].isupper() and not lexicon.is_common_word(match[0], self._language))
            or (match[0].istitle() and match.start() > 0 and not text.istitle())
        )
        return self.content(" ".join(found))

    def is_place_of(self, place: str, entity: int) -> bool:
        """Whether the gloss shows that in `Paris, Texas`, Texas is where it is."""
        return bool(re.search(rf"(?:\b(?:in|of|the|\w+ern)|,) {re.escape(place)}\b", self._catalog.gloss_of(entity)))

    def supports(self, qualifier: str, name: str, entity: int) -> bool:
        """Whether a term's qualifier only says which entity is meant, and neither contradicts nor narrows it."""
        wanted, catalog = (self.content(qualifier) or set(words(qualifier))) - self.content(name), self._catalog
        initials = "".join(word[0] for word in words(name) if word not in _STOP_WORDS)
        if not wanted or "".join(words(qualifier)) == initials:
            return True
        own = split_qualifier(catalog.labels[entity])[1] or split_place(catalog.labels[entity])[1]
        if wanted <= self.content(own):
            return True
        known = self._profiles([entity])[entity] | self._ancestry(entity)
        marks = self.proper_names(qualifier) | {stem for stem in wanted if len(stem) < 3 or not stem.isalpha()}
        if marks or self.proper_names(own):
            # One place is not another, though a gloss may well mention both.
            is_other = bool(own) and len(self.content(own)) == len(wanted) and bool(self.proper_names(own))
            return wanted <= known and not (is_other and marks and not self.is_place_of(qualifier, entity))
        if own and self.content(own) & wanted:  # As `left hand` is to `right hand`.
            return self.content(own) <= wanted or wanted <= known
        head = words(qualifier)[-1]
        if self.content(head) & known:
            return True
        # Vectors can't tell what a thing is from a kind of it, so only an everyday noun, such as `animal`, will do.
        said = [word for word in words(catalog.gloss_of(entity)) if word not in words(name)] or words(name)
        vectors = self._snapshot.static_embeddings.encoder.encode([qualifier, " ".join(said[:_OPENING_WORDS])])
        is_general = not own and lexicon.is_frequent_noun(head, self._language)
        return is_general and bool(vectors[0] @ vectors[1] >= _NEAR)

    def evidence(self, description: str, name: str, entities: Sequence[int]) -> dict[int, Evidence]:
        wanted = self.content(description) - self.content(name)
        proper, profiles = self.proper_names(description) & wanted, self._profiles(entities)
        rest = " ".join(word for word in words(description) if word not in words(name))
        return {
            entity: Evidence(
                (len(wanted & profiles[entity]) + len(proper & profiles[entity])) / (len(wanted) + len(proper) or 1),
                bool(proper & profiles[entity]) or any(_is_demonym(stem, profiles[entity]) for stem in proper),
                cosine,
            )
            for entity, cosine in zip(entities, self._cosines(rest, entities), strict=True)
        }

    def outdone(self, evidence: dict[int, Evidence]) -> set[int]:
        """The namesakes that a description fits clearly less well than another."""
        best = max(evidence.values(), key=lambda found: found.strength)
        return {
            entity
            for entity, found in evidence.items()
            if best.strength - found.strength >= _BETTER and best.shared > found.shared
        }

    def belies(self, description: str, name: str, entity: int, found: Evidence) -> bool:
        """Whether a description is of something else than the entity's gloss is, whatever namesakes there are."""
        gloss = self._catalog.gloss_of(entity)
        wanted, own = self.content(description) - self.content(name), self.content(name)
        if not gloss or not wanted:
            return False
        if not name[:1].isupper():  # What is said of a common thing is often about one of them, and not its kind.
            return not found.shared and found.cosine < _FAR and len(wanted) > 1
        proper = self.proper_names(description) - own
        if proper and not found.shares_name and name.lower() not in gloss and self.proper_names(gloss) - own:
            return len(proper) * 3 >= len(wanted) or found.cosine < _NEAR
        return found.cosine < (_FAR if found.shared else _NEAR) and len(wanted) > 1 and not found.shares_name

    def _cosines(self, text: str, entities: Sequence[int]) -> list[float]:
        static_embeddings = self._snapshot.static_embeddings
        return (static_embeddings.of(entities) @ static_embeddings.encoder.encode([text])[0]).tolist()

    def _profiles(self, entities: Sequence[int]) -> dict[int, set[str]]:
        """The stems of each entity's names, glosses and facts. Page links say too much to count."""
        catalog, settings = self._catalog, self._snapshot.settings
        texts = {catalog.iris[e]: catalog.names_of(e, _NAMES) + catalog.glosses_of(e) for e in entities}
        passed_over = set(settings.predicates("related", "name", "gloss", "picture", "narrower"))
        facts = [fact for fact in facts_about(self._snapshot, texts) if fact.predicate not in passed_over]
        values = [fact.object.value for fact in facts if isinstance(fact.object, NamedNode)]
        labels = {card.iri: card.label for card in cards(catalog, list(filter(is_topic, values)))}
        for subject, _, value in facts:
            texts[subject.value].append(value.value if isinstance(value, Literal) else labels.get(value.value, ""))
        written = {entity: "\n".join(texts[catalog.iris[entity]]) for entity in entities}
        return {entity: self.content(f"{text} {_initials(text)}") for entity, text in written.items()}

    def _ancestry(self, entity: int) -> set[str]:
        found, frontier = set[str](), {self._catalog.iris[entity]}
        for _ in range(_ANCESTOR_LEVELS):
            frontier = {parent for _, parent in neighbours(self._snapshot, frontier, "broader", topics=True)} - found
            found |= frontier
            if len(found) > _MAX_ANCESTORS:
                break
        return self.content(" ".join(card.label for card in cards(self._catalog, sorted(found))))


def _initials(text: str) -> str:
    """`UK` for a text that has `United Kingdom`."""
    return " ".join("".join(filter(str.isupper, run)) for run in _CAPITALISED_RUN.findall(text))


def _is_demonym(stem: str, known: set[str]) -> bool:
    """As `English` is of `England`."""
    return stem.endswith(("ish", "an", "es", "ch")) and any(other.startswith(stem[:4]) for other in known)
