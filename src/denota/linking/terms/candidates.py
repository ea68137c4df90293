"""Candidates for terms. The indexes find pages by name and by meaning, and one SPARQL query leads on to entities."""

from collections.abc import Sequence
from enum import IntEnum
from itertools import chain, islice
from typing import NamedTuple

import numpy as np

from denota.kg.indexes.catalog import NameKind
from denota.kg.indexes.names import stem_key
from denota.kg.snapshot import Snapshot
from denota.linking.filters import Filters
from denota.linking.identity.namesakes import MAX_NAMESAKES
from denota.linking.retrieval import STATIC, HybridRetriever
from denota.linking.terms.mentions import Analysis, Mention
from denota.text import split_place, split_qualifier, words

_MAX_GLOSS_NAMES = 12
_NEAREST = 30
_BY_NAME, _RETRIEVED, _RETRIEVED_IF_NAMED = 45, 7, 3
_PROBES = 8
_BM25_DEPTH = 500
_PRIOR_WEIGHT = 0.04


class Spelling(IntEnum):
    EXACT = 0
    SPACED = 1  # Words joined or split.
    PLURAL = 2
    STEMMED = 3
    REORDERED = 4


class Match(NamedTuple):
    """One way from a term to an entity."""

    mention: Mention
    spelling: Spelling
    name: str
    kind: NameKind
    qualified: bool  # The name has a qualifier, so it is not the word's main sense.
    listed: bool  # The way leads through a disambiguation page.
    page: int | None = None  # The page with the name, where that is not the entity itself.

    def indirectness(self) -> tuple[object, ...]:
        mention = self.mention
        in_gloss = self.kind == NameKind.IN_GLOSS
        return (
            mention.reading,
            -mention.coverage,
            in_gloss,
            self.spelling,
            self.listed,
            self.qualified,
            self.kind,
            self.name,
        )


Matches = dict[int, list[Match]]  # By entity.


def find_candidates(
    snapshot: Snapshot,
    analyses: Sequence[Analysis],
    queries: np.ndarray | None,
    filters: Filters,
    by_name: Sequence[Sequence[int]],
    given: Sequence[Sequence[int]],
) -> list[tuple[Matches, list[int]]]:
    """For each term, the entities that a reading of it names, and others that are near it in words or meaning.

    `by_name` has the entities with a name like it, and `given` the pages that a user's retriever found. With no
    `queries`, only the latter are candidates.
    """
    named = _named_pages(snapshot, analyses)
    near = [[]] * len(analyses) if queries is None else _near(snapshot, analyses, queries)
    # Few of those that are only near are kept, and fewer where the whole term is a name, since they then seldom win.
    wanted = [_RETRIEVED_IF_NAMED if a.mentions and named[a.mentions[0].tokens] else _RETRIEVED for a in analyses]
    if not filters.are_set:
        pages = ({page for mention in a.mentions for page, *_ in named[mention.tokens]} for a in analyses)
        near = [
            [e for e in found if e not in own][: most + 1] for found, own, most in zip(near, pages, wanted, strict=True)
        ]
    routes = filters.routes(chain((page for ways in named.values() for page, *_ in ways), *near, *by_name, *given))
    found = []
    for analysis, retrieved, most, alike, offered in zip(analyses, near, wanted, by_name, given, strict=True):
        matches: Matches = {}
        for mention in analysis.mentions:
            for page, spelling, name, kind, qualified in named[mention.tokens]:
                for entity, listed in routes.get(page, ()):
                    # One word of a compound that a gloss happens to open with is too weak a lead.
                    if kind != NameKind.IN_GLOSS or mention.coverage == 1 or entity in matches:
                        match = Match(
                            mention, spelling, name, kind, qualified, listed, None if page == entity else page
                        )
                        matches.setdefault(entity, []).append(match)
        own = dict.fromkeys(entity for page in offered for entity, _ in routes.get(page, ()))
        for entity in (entity for entity in own if entity not in matches and analysis.mentions):
            # They are ranked as the senses that a disambiguation page lists are.
            matches[entity] = [Match(analysis.mentions[0], Spelling.EXACT, "", NameKind.ALIAS, False, len(own) > 1)]
        for ways in matches.values():
            ways.sort(key=Match.indirectness)
        kept = {entity: ways for entity, ways in matches.items() if queries is not None or entity in own}
        others = ([e for e in entities if e in routes and e not in kept] for entities in (alike, retrieved))
        found.append((kept, list(dict.fromkeys([*next(others)[:_BY_NAME], *next(others)[:most]]))))
    return found


def _named_pages(
    snapshot: Snapshot, analyses: Sequence[Analysis]
) -> dict[tuple[str, ...], list[tuple[int, Spelling, str, NameKind, bool]]]:
    """For the words of each reading, the pages with such a name, and how each has it."""
    catalog, index, language = snapshot.catalog, snapshot.names, snapshot.settings.language
    readings = list({mention.tokens: None for analysis in analyses for mention in analysis.mentions})
    keys, stemmed = list(map("".join, readings)), [stem_key(list(tokens), language) for tokens in readings]
    proper = {a.mentions[0].tokens for a in analyses if a.mentions and a.phrase.name[:1].isupper()}
    hits = index.by_key.find(keys), index.by_stems.find(stemmed), index.by_placeless.find(keys)
    named = {}
    for tokens, exact, inflected, placed, in_gloss in zip(
        readings, *hits, index.by_gloss_name.find(stemmed), strict=True
    ):
        ways = []
        for row in islice(dict.fromkeys(exact + inflected + placed * (tokens in proper)), MAX_NAMESAKES):
            bare, qualifier = split_qualifier(name := catalog.names[row])
            if "," in name and tuple(words(split_place(name)[0])) == tokens:
                bare, qualifier = split_place(name)
            spelling, kind = _spelling(list(tokens), words(bare), language), NameKind(catalog.name_kinds[row])
            ways.append((int(catalog.name_pages[row]), spelling, name, kind, bool(qualifier)))
        if len(in_gloss) <= _MAX_GLOSS_NAMES:  # What opens many glosses is a stock phrase, such as "in mathematics".
            ways += [(entity, Spelling.EXACT, " ".join(tokens), NameKind.IN_GLOSS, False) for entity in in_gloss]
        named[tokens] = ways
    return named


def _spelling(asked: list[str], found: list[str], language: str) -> Spelling:
    if asked == found or not found:
        return Spelling.EXACT
    short, long = sorted(("".join(asked), "".join(found)), key=len)
    if short == long:
        return Spelling.SPACED
    # Outside English, any short ending that the stemmer removes is taken for an inflection.
    inflected = not language.startswith("en") and long.startswith(short[:-1]) and len(long) - len(short) <= 2
    if inflected or long in (short + "s", short + "es", short[:-1] + "ies"):
        return Spelling.PLURAL
    return Spelling.STEMMED if [w[:3] for w in asked] == [w[:3] for w in found] else Spelling.REORDERED


def _near(snapshot: Snapshot, analyses: Sequence[Analysis], queries: np.ndarray) -> list[list[int]]:
    """For each term, the entities that share its words or are near it in meaning, the best first."""
    offsets, texts, near = snapshot.catalog.name_offsets, [" ".join(analysis.tokens) for analysis in analyses], []
    limits = {"by_words": 2 * _NEAREST, "depth": _BM25_DEPTH, "probes": _PROBES}
    found = HybridRetriever(snapshot).find(texts, snapshot.names.by_word, {STATIC: queries}, _NEAREST, **limits)
    for query, (entities, _, _) in zip(queries, found, strict=True):
        prior = np.log(offsets[entities + 1] - offsets[entities])
        order = np.argsort(-(snapshot.static_embeddings.of(entities) @ query + _PRIOR_WEIGHT * prior), kind="stable")
        near.append(entities[order].tolist())
    return near
