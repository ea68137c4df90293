"""The methods `lookup` and `babelfy`. A term that a service failed on never gets "no link"."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from enum import IntEnum
from functools import partial
from itertools import islice
from typing import NamedTuple

import numpy as np

from denota.errors import ServiceError
from denota.io.progress import counted, progress
from denota.kg.indexes.catalog import NameKind
from denota.kg.iris import name_from_iri
from denota.kg.snapshot import Snapshot
from denota.linking.baselines.names import EXACT_NAME, MAX_CANDIDATES
from denota.linking.identity import names
from denota.linking.retrieval import HybridRetriever
from denota.linking.terms.mentions import read_phrase
from denota.records import Candidate, Link, Term
from denota.remote import annotators
from denota.text import name_key, split_qualifier

_DEPTH = 20_000  # How many of the entities that have a word are considered.


class Fit(IntEnum):
    NAME = 0  # The term is its label, an alias or the title of a redirect to it.
    MENTION = 1  # The term is an anchor text, or a name without its qualifier.
    WORDS = 2  # A longer name has the term's words.


class Hit(NamedTuple):
    iri: str
    label: str
    ref_count: int
    fit: Fit


def fit_of(name: str, text: str) -> Fit:
    key = name_key(name)
    return (
        Fit.NAME if name_key(text) == key else Fit.MENTION if name_key(split_qualifier(text)[0]) == key else Fit.WORDS
    )


def most_linked(term: Term, hits: Sequence[Hit]) -> Link:
    """A whole match comes before any partial one, or popularity would bury the exact name. Ties keep their order."""
    rivals = [hit for hit in hits if hit.fit != Fit.WORDS] or hits
    if not rivals:
        return Link(term, "lookup", evidence="no name has its words" if term.text.strip() else "empty")
    ranked = sorted(rivals, key=lambda hit: (-hit.ref_count, hit.fit))[:MAX_CANDIDATES]
    top, total = ranked[0], sum(hit.ref_count + 1 for hit in rivals)
    worth = EXACT_NAME / 2 if top.fit == Fit.WORDS else EXACT_NAME
    candidates = [Candidate(hit.iri, hit.label, round(worth * (hit.ref_count + 1) / total, 4)) for hit in ranked]
    how = ("has this name", "is called so in a link or with a qualifier", "has a name that resembles it")[top.fit]
    evidence = f"{how}, and {counted(top.ref_count, 'inward link')}"
    relation = "same" if top.fit == Fit.NAME else "related"
    return Link(term, "lookup", top.iri, top.label, relation, candidates[0].score, evidence, candidates)  # type: ignore[arg-type]


def link_by_lookup(snapshot: Snapshot, terms: Sequence[Term]) -> list[Link]:
    catalog, ref_counts = snapshot.catalog, snapshot.inward_links
    links = []
    for term in progress("Linking", "terms", items=terms):
        phrase = read_phrase(term.text)
        whole = phrase.unsplit and Fit.NAME in _named(snapshot, phrase.unsplit).values()  # As `Coca-Cola` is.
        name = phrase.unsplit if whole else phrase.name
        fits = _named(snapshot, term.text if term.text == name.replace(" ", "") and len(name) < 6 else name)
        for entity in snapshot.anchors.anchored_by(name):
            fits.setdefault(entity, Fit.MENTION)
        fits = fits or dict.fromkeys(islice(_with_words(snapshot, name, ref_counts), MAX_CANDIDATES), Fit.WORDS)
        hits = [Hit(catalog.iris[e], catalog.labels[e], int(ref_counts[e]), fit) for e, fit in fits.items()]
        links.append(most_linked(term, hits))
    return links


def _named(snapshot: Snapshot, name: str) -> dict[int, Fit]:
    """Where no links tell them apart, labels come first, and then names spelt as Wikipedia would spell the term."""
    catalog, fits = snapshot.catalog, dict[int, Fit]()
    rows = snapshot.names.by_key.find([name_key(split_qualifier(name)[0])])[0]
    texts = {row: catalog.names[row] for row in rows}
    if name in texts.values():  # Then `nm` is no rival of `nM`.
        rows = [
            row for row in rows if names.compare(name, texts[row], snapshot.settings.language).fit != names.Fit.CONFLICT
        ]
    rows.sort(key=lambda row: (texts[row] != name.capitalize(), catalog.name_kinds[row] != NameKind.LABEL))
    for row, entity in zip(rows, catalog.owners(rows), strict=True):
        if catalog.is_entity(entity) and (fit := fit_of(name, texts[row])) != Fit.WORDS:
            fits[entity] = min(fit, fits.get(entity, fit))
    return fits


def _with_words(snapshot: Snapshot, name: str, ref_counts: np.ndarray) -> Iterator[int]:
    """The entities that have all the words in one name, the most linked first."""
    entities, scores, has_all = HybridRetriever(snapshot).with_all_words(name, _DEPTH)
    return filter(has_all, entities[np.lexsort((-scores, -ref_counts[entities]))].tolist())


def link_by_lookup_service(snapshot: Snapshot, terms: Sequence[Term], url: str) -> list[Link]:
    def link(term: Term, name: str, found: list[annotators.Found]) -> Link:
        fits = (min(fit_of(name, text) for text in (hit.label, *hit.redirects)) for hit in found)
        return most_linked(term, [Hit(h.iri, h.label, h.ref_count, fit) for h, fit in zip(found, fits, strict=True)])

    return _linked(snapshot, terms, partial(annotators.look_up, url), link)


def link_by_babelfy(snapshot: Snapshot, terms: Sequence[Term], url: str) -> list[Link]:
    def link(term: Term, name: str, senses: list[annotators.Sense]) -> Link:
        ranked = sorted(senses, key=lambda sense: -sense.score)
        candidates = [Candidate(iri, name_from_iri(iri), round(min(1.0, max(0.0, score)), 4)) for iri, score in ranked]
        if not candidates:
            return Link(term, "babelfy", evidence="Babelfy has no resource for the whole term" if name else "empty")
        top = candidates[0]
        return Link(term, "babelfy", top.iri, top.label, "same", top.score, "Babelfy chose it", candidates)

    return _linked(snapshot, terms, partial(annotators.disambiguate, url, language=snapshot.settings.language), link)


def _linked[T: (annotators.Found, annotators.Sense)](
    snapshot: Snapshot,
    terms: Sequence[Term],
    ask: Callable[[list[str]], Iterator[tuple[str, list[T]]]],
    link: Callable[[Term, str, list[T]], Link],
) -> list[Link]:
    names = [phrase.unsplit or phrase.name for phrase in (read_phrase(term.text) for term in terms)]
    answers: dict[str, list[T]] = {"": []}

    def finished() -> list[Link]:
        known = [link(term, name, answers[name]) for term, name in zip(terms, names, strict=True) if name in answers]
        return _redirected(snapshot, known)

    try:
        for name, answer in ask(list(dict.fromkeys(filter(None, names)))):
            answers[name] = answer
    except ServiceError as error:
        error.finished = finished()
        raise
    return finished()


def _redirected(snapshot: Snapshot, links: list[Link]) -> list[Link]:
    """A service may know an older DBpedia, in which a page of the knowledge base was not yet a redirect."""
    catalog = snapshot.catalog
    ends = catalog.entities([link.iri or "" for link in links])
    return [
        replace(link, iri=catalog.iris[end], label=catalog.labels[end]) if end is not None else link
        for link, end in zip(links, ends, strict=True)
    ]
