"""The methods of Basile, Cabrio, Gandon and Nozza: string match, string match with redirects, and VCD."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from denota.encoders.backend import unit
from denota.errors import InputError
from denota.kg.indexes.catalog import NameKind, PageKind
from denota.kg.snapshot import Snapshot
from denota.linking.baselines.entity_vectors import read_vectors
from denota.linking.baselines.options import TermBaselineOptions
from denota.linking.identity.names import compare
from denota.linking.terms.mentions import read_phrase
from denota.records import Candidate, Link, Term
from denota.text import name_key, split_qualifier, words

# These methods have no model of their own doubt. This is roughly how often a name that one page has is right.
EXACT_NAME = 0.85
MAX_CANDIDATES = 10
_TITLES = (NameKind.LABEL, NameKind.REDIRECT)


def link_by_string(snapshot: Snapshot, terms: Sequence[Term]) -> list[Link]:
    """The page with the term's name, whatever kind of page it is."""
    catalog, links = snapshot.catalog, []
    for term, pages in zip(terms, _pages_named(snapshot, terms), strict=True):
        if pages and pages[0] in catalog.successors:
            links += link_by_redirect(snapshot, [term], "string")
            continue
        link = _first_of(snapshot, term, "string", pages, "has this name")
        if pages and catalog.page_kinds[pages[0]] == PageKind.DISAMBIGUATION:
            link = replace(link, relation="related", confidence=0.0, evidence="a disambiguation page has this name")
        links.append(link)
    return links


def link_by_redirect(snapshot: Snapshot, terms: Sequence[Term], method: str = "redirect") -> list[Link]:
    """The entity that the page with the term's name is, or redirects to."""
    catalog, links = snapshot.catalog, []
    for term, pages in zip(terms, _pages_named(snapshot, terms), strict=True):
        chains = list(map(catalog.chain, pages))
        if chains and not catalog.is_entity(end := chains[0][-1]):
            is_circle = catalog.page_kinds[end] == PageKind.REDIRECT
            why = "its redirects go round in a circle" if is_circle else "names a disambiguation page"
            links.append(Link(term, method, evidence=why))
            continue
        entities = list(dict.fromkeys(chain[-1] for chain in chains if catalog.is_entity(chain[-1])))
        steps = [catalog.iris[page] for page in chains[0]] if chains and len(chains[0]) > 1 else []
        how = "redirects: " + " → ".join(steps) if steps else "has this name"
        links.append(_first_of(snapshot, term, method, entities, how))
    return links


def link_by_vcd(snapshot: Snapshot, terms: Sequence[Term], options: TermBaselineOptions) -> list[Link]:
    """As `redirect`; then each term left over gets the entity of that word of it nearest to the linked ones."""
    if options["vectors"] and not Path(options["vectors"]).is_file():
        raise InputError(f"{options['vectors']}: no such file of vectors")
    links = link_by_redirect(snapshot, terms, "vcd")
    linked = sorted({link.iri for link in links if link.iri})
    left = {at: words(read_phrase(link.term).name) for at, link in enumerate(links) if not link.iri}
    vocabulary = sorted({word for parts in left.values() for word in parts})
    by_word = {link.term: link for link in link_by_redirect(snapshot, list(map(Term, vocabulary))) if link.iri}
    if not linked or not by_word:
        return links
    iris = sorted({*linked, *(str(link.iri) for link in by_word.values())})
    if options["vectors"]:
        vectors = read_vectors(Path(options["vectors"]), snapshot.catalog, iris)
    else:
        vectors = dict(zip(iris, _vectors(snapshot, iris), strict=True))
    known = np.array([vectors[iri] for iri in linked if iri in vectors])
    if not len(known):
        return links
    by_word = {word: link for word, link in by_word.items() if link.iri in vectors}
    compared = known.mean(0, keepdims=True) if options["aggregate"] == "average" else known
    similarity = [(compared @ vectors[str(link.iri)]).max() for link in by_word.values()]
    score = {word: round(float(value), 4) for word, value in zip(by_word, similarity, strict=True)}
    for at, parts in left.items():
        ranked = sorted((word for word in dict.fromkeys(parts) if word in score), key=lambda word: -score[word])
        candidates = [Candidate(str(by_word[word].iri), str(by_word[word].label), score[word]) for word in ranked]
        if ranked and score[ranked[0]] > options["threshold"]:
            top, relation = candidates[0], "broader" if ranked[0] == parts[-1] else "related"
            why = f"its word {ranked[0]!r} is nearest to the linked terms"
            links[at] = Link(terms[at], "vcd", top.iri, top.label, relation, max(top.score, 0), why, candidates)  # type: ignore[arg-type]
        elif ranked:
            links[at] = Link(terms[at], "vcd", evidence="no word is near enough to the list", candidates=candidates)
    return links


def _pages_named(snapshot: Snapshot, terms: Sequence[Term]) -> list[list[int]]:
    """The pages whose name is the term but for letter case: labels first, then Wikipedia's capitals, then by IRI."""
    catalog, phrases = snapshot.catalog, [read_phrase(term.text) for term in terms]
    kinds, pages, language = catalog.name_kinds.data, catalog.name_pages.data, snapshot.settings.language

    def matches(name: str, rows: list[int]) -> list[int]:
        folded = name.casefold()
        found = [(row, text) for row in rows if (text := catalog.names[row]).casefold() == folded]
        if len(found) > 1:
            usual = (name, name[:1].upper() + name[1:], name.capitalize())
            found.sort(key=lambda f: (kinds[f[0]] not in _TITLES, f[1] not in usual, f[1] != usual[2], pages[f[0]]))
            # Another symbol of the same letters is no namesake, and so takes no share of the confidence.
            found[1:] = [f for f in found[1:] if compare(name, f[1], language).agrees]
        return list(dict.fromkeys([pages[row] for row, _ in found]))

    # A term is tried as written before it is taken apart, so that `iPhone` and `Coca-Cola` are found whole.
    named = []
    for term, phrase, rows in zip(
        terms, phrases, snapshot.names.by_key.find(name_key(p.name) for p in phrases), strict=True
    ):
        written = " ".join(term.text.replace("_", " ").split())
        if phrase.unsplit:
            rows = rows + snapshot.names.by_key.find([name_key(split_qualifier(phrase.unsplit)[0])])[0]
        if phrase.synonyms:
            rows = rows + snapshot.names.by_key.find([name_key(written)])[0]
        named.append(matches(written, rows) or (matches(phrase.name, rows) if phrase.name != written else []))
    return named


def _first_of(snapshot: Snapshot, term: Term, method: str, pages: list[int], evidence: str) -> Link:
    if not pages:
        return Link(term, method, evidence="nothing has this name" if term.text.strip() else "empty")
    catalog, share = snapshot.catalog, round(EXACT_NAME / len(pages), 4)
    candidates = [Candidate(catalog.iris[page], catalog.labels[page], share) for page in pages[:MAX_CANDIDATES]]
    return Link(term, method, candidates[0].iri, candidates[0].label, "same", share, evidence, candidates)


def _vectors(snapshot: Snapshot, iris: list[str]) -> np.ndarray:
    """Each entity's first gloss, or its names where it has no gloss."""
    entities = np.array(snapshot.catalog.rows(iris))
    glosses, names = snapshot.fields["glosses"], snapshot.fields["names"]
    glossed = glosses.offsets[entities + 1] > glosses.offsets[entities]
    parts = [(glosses, glosses.offsets[entities[glossed]]), (names, entities[~glossed])]
    stacked = np.concatenate([field.vectors(items.tolist()) for field, items in parts if len(items)])
    return unit(stacked[np.argsort(np.argsort(~glossed, kind="stable"))])
