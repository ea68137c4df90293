"""What can be said of a candidate from its term alone: how the names match, and what sort of entity it is."""

import re
from math import log1p

from rapidfuzz.distance import Indel

from denota.kg.indexes.catalog import NameKind
from denota.kg.snapshot import Snapshot
from denota.linking.terms.candidates import Match, Spelling
from denota.linking.terms.mentions import Analysis, Reading
from denota.text import split_qualifier, stems, words

_YEAR = re.compile(r"\b(?:1[5-9]|20)\d\d\b")
_CAPITALISED = re.compile(r" [A-Z]")
_KIND_WORDS = 20
_GLOSS_CHARACTERS = 200
# For finding the entity, these are as good as any alias. What they say of the relation is for the rule of identity.
_RANKED_AS = {NameKind.NARROW_ALIAS: NameKind.ALIAS, NameKind.FORMER: NameKind.ALIAS}

NAME_FEATURES = (
    *(f"reading_{reading.name.lower()}" for reading in Reading),
    *(f"spelling_{spelling.name.lower()}" for spelling in Spelling),
    *(
        "by_label",
        "by_alias",
        "by_redirect",
        "by_loose_alias",
        "by_gloss",
        "qualified_name",
        "listed",
        "main_sense",
        "coverage",
    ),
    *(
        "respelt",
        "acronym",
        "capitals_added",
        "capitals_as_written",
        "ways",
        "readings",
        "label_matches",
        "gloss_matches",
        "gerund",
    ),
)
WORD_FEATURES = (
    *("term_in_label", "label_in_term", "same_head", "head_in_label", "head_qualifies", "likeness", "term_in_names"),
    *(
        "names_with_head",
        "names_with_term",
        "term_in_gloss",
        "head_in_gloss",
        "qualifier_in_label",
        "qualifier_in_gloss",
    ),
)
ENTITY_FEATURES = (
    *("names", "glossless", "inward_links", "children", "label_qualified", "label_words", "label_capitals"),
    *("common_noun", "proper_noun", "dated", "gloss_capitals"),
)
TERM_FEATURES = ("term_words", "one_word", "term_letters", "unknown_words", "preposition", "term_qualified")


class EntityWords:
    """An entity's texts, cut into stems once for all the terms that it is a candidate of."""

    def __init__(self, snapshot: Snapshot, entity: int) -> None:
        catalog, language = snapshot.catalog, snapshot.settings.language
        label, qualifier = split_qualifier(catalog.labels[entity])
        gloss = catalog.gloss_of(entity)[:_GLOSS_CHARACTERS]
        self.bare, tokens = label.lower(), words(label)
        self.label, self.qualifier = stems(tokens, language), stems(words(qualifier), language)
        self.names = snapshot.names.stems_of(entity)
        self.name_stems = {*self.names.split(), *self.qualifier}
        gloss_words = words(gloss)
        gloss_stems = stems(gloss_words, language)
        self.gloss = set(gloss_stems)
        # What kind of thing it is, with its own name left out, since its namesakes have that too.
        said = [word for word, stem in zip(gloss_words, gloss_stems, strict=True) if stem not in self.label]
        self.kind = " ".join([qualifier, *said[:_KIND_WORDS]]).strip() or " ".join(catalog.names_of(entity, 6))

        # A gloss shows whether a title's capital is its own: "A pitcher is ..." beside "... by The Kettles".
        last = tokens[-1][:6] if tokens else "\0"
        common, proper = f" {last}" in gloss, f" {last.capitalize()}" in gloss
        self.features = (
            log1p(catalog.name_offsets[entity + 1] - catalog.name_offsets[entity] - 1),
            not gloss,
            log1p(catalog.inward_links[entity]) ** 0.5,
            log1p(catalog.children[entity]),
            bool(qualifier),
            log1p(len(tokens)),
            _capitals(label),
            common,
            proper and not common,
            bool(_YEAR.search(gloss)),
            _capitals(gloss),
        )

    def names_with(self, wanted: set[str]) -> int:
        return sum(wanted.issubset(name.split()) for name in self.names.split("\n")) if wanted <= self.name_stems else 0


def name_features(analysis: Analysis, matches: list[Match]) -> list[float]:
    """`matches` are one entity's, the most direct first."""
    values = [0.0] * (len(Reading) + len(Spelling) + len(NameKind) - len(_RANKED_AS))
    if not matches:
        return values + [0.0] * (len(NAME_FEATURES) - len(values))
    match, written = matches[0], analysis.phrase.name
    bare = split_qualifier(match.name)[0]
    kind = _RANKED_AS.get(match.kind, match.kind)
    for position in (match.mention.reading, len(Reading) + match.spelling, len(Reading) + len(Spelling) + kind):
        values[position] = 1.0
    return [
        *values,
        match.qualified,
        match.listed,
        not match.qualified and not match.listed and match.kind != NameKind.IN_GLOSS,
        match.mention.coverage,
        match.mention.respelt,
        bare.isupper() and not written.isupper(),
        bare[1:] != bare[1:].lower() and bare not in written,
        bare != bare.lower() and bare == written,
        log1p(len(matches)),
        len({other.mention.reading for other in matches}) - 1,
        any(other.kind == NameKind.LABEL and other.mention == match.mention for other in matches),
        any(other.kind == NameKind.IN_GLOSS and other.mention == match.mention for other in matches),
        match.mention.tokens[-1].endswith("ing"),
    ]


def word_features(analysis: Analysis, language: str, entities: list[EntityWords]) -> list[tuple[float, ...]]:
    term, qualifier = set(stems(analysis.tokens, language)), set(stems(words(analysis.phrase.qualifier), language))
    (head,), written = stems([analysis.head], language), analysis.phrase.name.lower()
    size, qualifier_size = len(term) or 1, len(qualifier) or 1
    return [
        (
            len(term.intersection(entity.label)) / size,
            sum(stem in term for stem in entity.label) / (len(entity.label) or 1),
            entity.label[-1:] == [head],
            head in entity.label,
            head in entity.qualifier,
            Indel.normalized_similarity(written, entity.bare),
            len(term & entity.name_stems) / size,
            entity.names_with({head}) / (entity.names.count("\n") + 1),
            log1p(entity.names_with(term)),
            len(term & entity.gloss) / size,
            head in entity.gloss,
            len(qualifier.intersection(entity.label + entity.qualifier)) / qualifier_size,
            len(qualifier & entity.gloss) / qualifier_size,
        )
        for entity in entities
    ]


def term_features(analysis: Analysis) -> tuple[float, ...]:
    count, phrase = len(analysis.tokens), analysis.phrase
    letters = log1p(min(len(phrase.name), 40))
    return log1p(min(count, 6)), count == 1, letters, analysis.unknown, analysis.has_preposition, bool(phrase.qualifier)


def _capitals(text: str) -> float:
    """The share of the words after the first that begin with a capital."""
    return len(_CAPITALISED.findall(text)) / max(text.count(" "), 1)
