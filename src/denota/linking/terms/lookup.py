"""The method `lookup`: of the entities whose labels or anchor texts match a term, the one with most inward links."""

from collections.abc import Iterator, Sequence
from enum import IntEnum
from itertools import islice
from typing import NamedTuple

import numpy as np

from denota.kg.indexes.arrays import Named, Postings
from denota.kg.indexes.catalog import NameKind
from denota.kg.pages import Resolver
from denota.kg.snapshot import Snapshot
from denota.linking.identity import names
from denota.linking.terms.baselines import EXACT_NAME, MAX_CANDIDATES
from denota.linking.terms.phrases import read_phrase
from denota.progress import batches, counted, progress
from denota.queries import BATCH, language_filter, select
from denota.records import Candidate, Link, Term
from denota.remote.vocabulary import ANCHOR_TEXT
from denota.text import name_key, split_qualifier, stems, words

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
    catalog, arrays = snapshot.catalog, snapshot.shelf.get("lookup", lambda: _index(snapshot))
    anchors, ref_counts = Postings(arrays, "anchors"), arrays["ref_counts"]
    links = []
    for term in progress("Linking", "terms", items=terms):
        phrase = read_phrase(term.text)
        whole = phrase.unsplit and Fit.NAME in _named(snapshot, phrase.unsplit).values()  # As `Coca-Cola` is.
        name = phrase.unsplit if whole else phrase.name
        fits = _named(snapshot, term.text if term.text == name.replace(" ", "") and len(name) < 6 else name)
        for entity in arrays["anchored"][anchors.find([name_key(name)])[0]].tolist():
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
    index, wanted = snapshot.names, set(stems(words(name), snapshot.settings.language))
    rarest = sorted(wanted, key=lambda stem: (index.by_word.frequencies([stem]), stem))[:1]
    entities, scores = index.by_word.search(rarest, _DEPTH)
    for entity in entities[np.lexsort((-scores, -ref_counts[entities]))].tolist():
        if any(wanted.issubset(line.split()) for line in index.stems_of(entity).split("\n")):
            yield entity


def _index(snapshot: Snapshot) -> Named:
    catalog, language = snapshot.catalog, snapshot.settings.language
    # A subset lacks most of the links to its entities, so it states how many the whole graph has.
    ref_counts = catalog.inward_links.copy()
    for batch in batches(select(snapshot.store, "stated_inward_counts"), BATCH):
        for row, (_, count) in zip(catalog.rows([node.value for node, _ in batch]), batch, strict=True):
            if catalog.is_entity(row):
                ref_counts[row] = max(ref_counts[row], int(count.value))
    yield "ref_counts", ref_counts

    anchored: list[int] = []

    def keys() -> Iterator[list[str]]:
        texts = select(snapshot.store, "all_texts", path=ANCHOR_TEXT, in_language=language_filter(language))
        for batch in batches(progress("Reading anchor texts", "texts", items=texts), BATCH):
            pages = [page.value for page, _ in batch]
            resolver = Resolver(snapshot, pages, senses=False)
            rows = catalog.rows([(resolver.chain(page) or (page,))[-1] for page in pages])
            for row, (_, text) in zip(rows, batch, strict=True):
                if row is not None and catalog.is_entity(row) and (key := name_key(text.value)):
                    anchored.append(row)
                    yield [key]

    yield from Postings.pack("anchors", keys())
    yield "anchored", np.array(anchored, np.int32)
