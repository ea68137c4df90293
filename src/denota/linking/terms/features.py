"""What can be said of a candidate from its term alone: how the names match, and what sort of entity it is."""

import re
from math import log1p
from operator import itemgetter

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
# What a kind of name says of the relation is for the rule of identity to judge.
_KINDS = {
    NameKind.LABEL: "by_label",
    **dict.fromkeys((NameKind.ALIAS, NameKind.NARROW_ALIAS, NameKind.FORMER), "by_alias"),
    NameKind.REDIRECT: "by_redirect",
    NameKind.LOOSE_ALIAS: "by_loose_alias",
    NameKind.IN_GLOSS: "by_gloss",
    **dict.fromkeys((NameKind.TAUGHT, NameKind.TAUGHT_NARROW), "by_taught"),
}

_READINGS = {reading: f"reading_{reading.name.lower()}" for reading in Reading}
_SPELLINGS = {spelling: f"spelling_{spelling.name.lower()}" for spelling in Spelling}
NAME_FEATURES = (
    *(*_READINGS.values(), *_SPELLINGS.values(), *dict.fromkeys(_KINDS.values())),
    *("qualified_name", "listed", "main_sense", "coverage", "respelt", "acronym", "capitals_added"),
    *(
        "capitals_as_written",
        "ways",
        "readings",
        "label_matches",
        "gloss_matches",
        "taught_matches",
        "gerund",
        "as_written",
    ),
)
WORD_FEATURES = (
    *("term_in_label", "label_in_term", "same_head", "head_in_label", "head_qualifies", "likeness"),
    *("term_in_gloss", "head_in_gloss", "qualifier_in_label", "qualifier_in_gloss"),
)
ENTITY_FEATURES = (
    *("names", "glossless", "inward_links", "children", "label_qualified", "label_length", "label_capitals"),
    *("common_noun", "proper_noun", "dated", "gloss_capitals"),
)
TERM_FEATURES = (
    "term_words",
    "one_word",
    "term_letters",
    "unknown_words",
    "non_words",
    "preposition",
    "term_qualified",
)
WRITTEN_FEATURES = (*NAME_FEATURES, *WORD_FEATURES, *ENTITY_FEATURES, *TERM_FEATURES)
_NO_NAME = dict.fromkeys(NAME_FEATURES, 0.0)
# Each picks the values of its features from a dict, by name.
_of_name, _of_words, _of_entity, _of_term = (
    itemgetter(*names) for names in (NAME_FEATURES, WORD_FEATURES, ENTITY_FEATURES, TERM_FEATURES)
)
_UNMATCHED = _of_name(_NO_NAME)


class EntityWords:
    """An entity's texts, cut into stems once for all the terms that it is a candidate of."""

    def __init__(self, snapshot: Snapshot, entity: int) -> None:
        catalog, language = snapshot.catalog, snapshot.settings.language
        label, qualifier = split_qualifier(catalog.labels[entity])
        gloss = catalog.gloss_of(entity)[:_GLOSS_CHARACTERS]
        self.bare, tokens = label.lower(), words(label)
        self.label, self.qualifier = stems(tokens, language), stems(words(qualifier), language)
        gloss_words = words(gloss)
        gloss_stems = stems(gloss_words, language)
        self.gloss = set(gloss_stems)
        # What kind of thing it is, with its own name left out, since its namesakes have that too.
        said = [word for word, stem in zip(gloss_words, gloss_stems, strict=True) if stem not in self.label]
        self.kind = " ".join([qualifier, *said[:_KIND_WORDS]]).strip() or " ".join(catalog.names_of(entity, 6))

        # A gloss shows whether a title's capital is its own: "A pitcher is ..." beside "... by The Kettles".
        last = tokens[-1][:6] if tokens else "\0"
        common, proper = f" {last}" in gloss, f" {last.capitalize()}" in gloss
        offsets = catalog.name_offsets.data
        features = {
            "names": log1p(offsets[entity + 1] - offsets[entity] - 1),
            "glossless": not gloss,
            "inward_links": log1p(snapshot.inward_links.data[entity]) ** 0.5,
            "children": log1p(catalog.children.data[entity]),
            "label_qualified": bool(qualifier),
            "label_length": log1p(len(tokens)),
            "label_capitals": _capitals(label),
            "common_noun": common,
            "proper_noun": proper and not common,
            "dated": bool(_YEAR.search(gloss)),
            "gloss_capitals": _capitals(gloss),
        }
        self.features = _of_entity(features)


def written_features(
    analysis: Analysis, language: str, candidates: list[tuple[EntityWords, list[Match]]]
) -> list[tuple[float, ...]]:
    """The `WRITTEN_FEATURES` of each candidate of a term. Its matches come the most direct first."""
    phrase, count = analysis.phrase, len(analysis.tokens)
    term, qualifier = set(stems(analysis.tokens, language)), set(stems(words(phrase.qualifier), language))
    (head,), size, qualifier_size = stems([analysis.head], language), len(term) or 1, len(qualifier) or 1
    of_term = {
        "term_words": log1p(min(count, 6)),
        "one_word": count == 1,
        "term_letters": log1p(min(len(phrase.name), 40)),
        "unknown_words": analysis.unknown,
        "non_words": analysis.non_words,
        "preposition": analysis.has_preposition,
        "term_qualified": bool(phrase.qualifier),
    }
    shared, written = _of_term(of_term), phrase.name.lower()
    return [
        (_of_name(_NO_NAME | _name_features(phrase.name, matches)) if matches else _UNMATCHED)
        + _of_words(
            {
                "term_in_label": len(term.intersection(entity.label)) / size,
                "label_in_term": sum(map(term.__contains__, entity.label)) / (len(entity.label) or 1),
                "same_head": entity.label[-1:] == [head],
                "head_in_label": head in entity.label,
                "head_qualifies": head in entity.qualifier,
                "likeness": Indel.normalized_similarity(written, entity.bare),
                "term_in_gloss": len(term & entity.gloss) / size,
                "head_in_gloss": head in entity.gloss,
                "qualifier_in_label": len(qualifier.intersection(entity.label + entity.qualifier)) / qualifier_size,
                "qualifier_in_gloss": len(qualifier & entity.gloss) / qualifier_size,
            }
        )
        + entity.features
        + shared
        for entity, matches in candidates
    ]


def _name_features(written: str, matches: list[Match]) -> dict[str, float]:
    match, bare = matches[0], split_qualifier(matches[0].name)[0]
    return {
        _READINGS[match.mention.reading]: 1,
        _SPELLINGS[match.spelling]: 1,
        _KINDS[match.kind]: 1,
        "qualified_name": match.qualified,
        "listed": match.listed,
        "main_sense": not match.qualified and not match.listed and match.kind != NameKind.IN_GLOSS,
        "coverage": match.mention.coverage,
        "respelt": match.mention.respelt,
        "acronym": bare.isupper() and not written.isupper(),
        "capitals_added": bare[1:] != bare[1:].lower() and bare not in written,
        "capitals_as_written": bare != bare.lower() and bare == written,
        "ways": log1p(len(matches)),
        "readings": len({other.mention.reading for other in matches}) - 1,
        "label_matches": any(other.kind == NameKind.LABEL and other.mention == match.mention for other in matches),
        "gloss_matches": any(other.kind == NameKind.IN_GLOSS and other.mention == match.mention for other in matches),
        "taught_matches": any(other.kind >= NameKind.TAUGHT and other.mention == match.mention for other in matches),
        "as_written": any(other.kind == NameKind.LABEL and other.name.lower() == written.lower() for other in matches),
        "gerund": match.mention.tokens[-1].endswith("ing"),
    }


def _capitals(text: str) -> float:
    """The share of the words after the first that begin with a capital."""
    return len(_CAPITALISED.findall(text)) / max(text.count(" "), 1)
