"""Candidates for terms. The name index says which pages have a name; SPARQL leads from those pages to entities."""

from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from denota.kg.indexes.arrays import best
from denota.kg.indexes.catalog import NameKind
from denota.kg.indexes.names import stem_key
from denota.kg.pages import Resolver
from denota.kg.snapshot import Snapshot
from denota.linking.identity.namesakes import MAX_NAMESAKES
from denota.linking.terms.mentions import Analysis, Mention
from denota.text import split_place, split_qualifier, stems, words

_MAX_GLOSS_NAMES = 12
_POOL = 30
_PROBES = 8
_BM25_DEPTH = 500
_FAME_WEIGHT = 0.04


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
    pages: tuple[str, ...]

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


def match_names(snapshot: Snapshot, analyses: Sequence[Analysis]) -> list[Matches]:
    catalog, index, language = snapshot.catalog, snapshot.names, snapshot.settings.language
    spellings = list({mention.tokens: None for analysis in analyses for mention in analysis.mentions})
    by_key = index.by_key.find("".join(tokens) for tokens in spellings)
    by_stems = index.by_stems.find(stem_key(list(tokens), language) for tokens in spellings)
    rows = [
        list(dict.fromkeys(exact + stemmed))[:MAX_NAMESAKES] for exact, stemmed in zip(by_key, by_stems, strict=True)
    ]

    proper = {a.mentions[0].tokens for a in analyses if a.mentions and a.phrase.name[:1].isupper()}
    for found, tokens, placed in zip(rows, spellings, index.by_placeless.find(map("".join, spellings)), strict=True):
        found += placed[:MAX_NAMESAKES] if tokens in proper else []

    page_of = {row: int(catalog.name_pages[row]) for found in rows for row in found}
    iris = {page: catalog.iris[page] for page in page_of.values() if not catalog.is_entity(page)}
    resolver = Resolver(snapshot, iris.values())
    routes = {page: list(resolver.routes(iri)) for page, iri in iris.items()}
    ends = list({route.pages[-1] for found in routes.values() for route in found})
    entity_at = {end: row for end, row in zip(ends, catalog.rows(ends), strict=True) if catalog.is_entity(row)}

    reached: dict[tuple[str, ...], list[tuple]] = {}
    for tokens, found in zip(spellings, rows, strict=True):
        reached[tokens] = ways = []
        for row in found:
            name, page = catalog.names[row], page_of[row]
            bare, qualifier = split_qualifier(name)
            if "," in name and tuple(words(split_place(name)[0])) == tokens:
                bare, qualifier = split_place(name)
            how = (
                _spelling(list(tokens), words(bare), language),
                name,
                NameKind(catalog.name_kinds[row]),
                bool(qualifier),
            )
            if page in routes:
                ways += [
                    (entity_at[r.pages[-1]], *how, r.listed, r.pages) for r in routes[page] if r.pages[-1] in entity_at
                ]
            else:
                ways.append((page, *how, False, ()))

    in_glosses = index.by_gloss_name.find(stem_key(list(tokens), language) for tokens in spellings)
    for tokens, entities in zip(spellings, in_glosses, strict=True):
        # What opens many glosses is a stock phrase, such as "in mathematics", and no name.
        for entity in entities if len(entities) <= _MAX_GLOSS_NAMES else []:
            reached[tokens].append((entity, Spelling.EXACT, " ".join(tokens), NameKind.IN_GLOSS, False, False, ()))

    matches: list[Matches] = [{} for _ in analyses]
    for analysis, of_term in zip(analyses, matches, strict=True):
        for mention in analysis.mentions:
            for entity, *way in reached[mention.tokens]:
                match = Match(mention, *way)
                # One word of a compound that a gloss happens to open with is too weak a lead.
                if match.kind != NameKind.IN_GLOSS or mention.coverage == 1 or entity in of_term:
                    of_term.setdefault(entity, []).append(match)
    return matches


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


def retrieve(
    snapshot: Snapshot, analyses: Sequence[Analysis], queries: np.ndarray, matches: Sequence[Matches]
) -> list[list[int]]:
    """For each term, entities that no reading of it names, but that share its words or are near it in meaning."""
    catalog, meanings, retrieved = snapshot.catalog, snapshot.meanings, []
    nearest = meanings.index.nearest(queries, _POOL, probes=_PROBES)
    for analysis, query, near, matched in zip(analyses, queries, nearest, matches, strict=True):
        rows, scores = snapshot.names.by_word.search(stems(analysis.tokens, snapshot.settings.language), _BM25_DEPTH)
        pool = np.union1d(near, rows[best(scores, _POOL * 2)])
        fame = np.log(catalog.name_offsets[pool + 1] - catalog.name_offsets[pool])
        ranked = pool[np.argsort(-(meanings.of(pool) @ query + _FAME_WEIGHT * fame), kind="stable")]
        retrieved.append([entity for entity in ranked.tolist() if entity not in matched])
    return retrieved
