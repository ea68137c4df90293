"""The lists that the ranker is fitted on: gold lists, and lists drawn from the knowledge bases' own content."""

import random
import string
from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from pyoxigraph import Literal, NamedNode, Quad, RdfFormat, parse, serialize
from xopen import xopen
from xxhash import xxh3_64_intdigest

from denota import KnowledgeBase, Term
from denota.io.inputs import terms_in
from denota.kg.indexes.catalog import NameKind
from denota.kg.iris import SKOS, Namespace, dbpedia_iri
from denota.linking import evaluation
from denota.linking.filters import Filters
from denota.linking.terms.candidates import Spelling, find_candidates
from denota.linking.terms.mentions import Phrase, Reading, analyse, read_phrase
from denota.linking.terms.table import CandidateTable, candidate_table
from denota.queries import select
from denota.text import name_key, split_qualifier, words

FOLDS = 5
SIZES = (1, 2, 3, 3, 4, 5, 8, 12, 20, 40, 120)


@dataclass(frozen=True)
class Labelled:
    source: str
    kind: str
    table: CandidateTable
    exact: np.ndarray  # For each row.
    right: np.ndarray
    folds: np.ndarray  # For each term. A name has one fold in every list; drawn terms have none.
    weight: float = 1.0

    def rows(self, keep, kind, weight):
        table = self.table.rows(keep)
        return replace(self, kind=kind, table=table, exact=self.exact[keep], right=self.right[keep], weight=weight)


def gold_sets(data: Path, dbpedia, wordnet):
    """For each gold file: its knowledge base, its terms and their answers."""
    sets = {}
    for file in sorted((data / "terms").glob("*.tsv")):
        snapshot, table = (dbpedia if "dbpedia" in file.name else wordnet), evaluation.read_gold_table(file)
        sets[file.name.partition(".")[0]] = snapshot, terms_in(table), evaluation.gold_in(snapshot, table)
    return sets


def fold_of(term):
    return xxh3_64_intdigest(name_key(read_phrase(term.text).name).encode()) % FOLDS


def label(source, kind, snapshot, terms, gold, weight=1.0):
    table = candidate_table(snapshot, terms)
    pairs = [
        (snapshot.catalog.iris[entity], gold[term]) for entity, term in zip(table.entities, table.terms, strict=True)
    ]
    exact, right = np.array([i in g.exact for i, g in pairs], bool), np.array([i in g.any for i, g in pairs], bool)
    folds = np.array([fold_of(term) if kind == "whole" else -1 for term in terms])
    return Labelled(source, kind, table, exact, right, folds, weight)


def variations(whole: Labelled, rng: np.random.Generator):
    """The list itself; the list without the exact answers of a fifth of its terms; and short lists cut from it."""
    yield whole
    terms, count = whole.table.terms, len(whole.folds)
    yield whole.rows(~(whole.exact & (rng.random(count) < 0.2)[terms]), "answers removed", 0.5)
    order, start = rng.permutation(count), 0
    while start < count:
        size = rng.choice([3, 5, 10, 25, 60])
        yield whole.rows(np.isin(terms, order[start : start + size]), "short", 0.3)
        start += size


def in_miniature(whole: Labelled, snapshot, terms, gold, folder: Path):
    """The same list against a small knowledge base, as a user might write it: most answers, few rivals and names."""
    rng, catalog, table, quads = random.Random(0), snapshot.catalog, whole.table, []
    kept = {
        e
        for e, right in zip(table.entities.tolist(), whole.right, strict=True)
        if rng.random() < (0.7 if right else 0.08)
    }
    for entity in sorted(kept):
        node, gloss = NamedNode(catalog.iris[entity]), catalog.gloss_of(entity)
        quads += [Quad(node, SKOS.prefLabel, Literal(catalog.labels[entity]))]
        # Dictionaries say what a thing is without naming it again.
        quads += [Quad(node, SKOS.definition, Literal((gloss.partition(" is ")[2] or gloss)[:100]))]
    for entity, match, exact in zip(table.entities.tolist(), table.matches, whole.exact, strict=True):
        # Such a user's aliases are synonyms far more often than Wikipedia's redirects are.
        if (
            entity in kept
            and match
            and match.kind in (NameKind.ALIAS, NameKind.REDIRECT)
            and rng.random() < (0.9 if exact else 0.3)
        ):
            node, page = NamedNode(catalog.iris[entity]), NamedNode(dbpedia_iri(match.name))
            as_page = entity % 2 and match.page is not None and catalog.iris[match.page] == page.value
            quads.append(
                Quad(page, Namespace("dbo").wikiPageRedirects, node)
                if as_page
                else Quad(node, SKOS.altLabel, Literal(match.name))
            )
    serialize(quads, folder.with_suffix(".nq"))
    small = KnowledgeBase.build(folder, folder.with_suffix(".nq"), embed="lazy").snapshot()
    return label(whole.source, "whole", small, terms, gold)


def drawn_lists(data: Path, dbpedia, wordnet, taken: set[str]):
    """Lists on all sorts of topics, whose answers are known because their terms were read off the entities."""
    rng = random.Random(0)
    kinds = [
        (wordnet, _subtrees(wordnet, data, rng), 130),
        (dbpedia, _across(wordnet, dbpedia, data, rng), 260),
        (dbpedia, _gloss_topics(dbpedia, rng), 60),
        (dbpedia, _close_topics(dbpedia, rng), 350),
    ]
    for snapshot, topics, count in kinds:
        for _ in range(count):
            drawn = [item for item in next(topics) if name_key(item[0].text) not in taken]
            if drawn:
                yield _roughened(snapshot, drawn, rng)


def _roughened(snapshot, drawn, rng):
    """Users give hints for some lists only, mistype a few terms, and ask for things that aren't there."""
    hints = rng.choice([(), (), ("description",), ("neighbours",), *[("description", "neighbours")] * 2])
    lower, with_synonyms, terms, gold = rng.random() < 0.6, rng.random() < 0.25, [], []
    for term, entity, parents in drawn:
        text, luck = term.text.lower() if lower else term.text, rng.random()
        answers = [frozenset(snapshot.catalog.iris[e] for e in found) for found in ([entity], parents)]
        if luck < 0.03:
            text, answers = _nonsense(rng), []
        elif luck < 0.06 and len(text) > 5:
            at = rng.randrange(1, len(text))
            text = text[:at] + text[at + 1 :]
        # A hint often says little of its own term, as another term's would.
        given = {
            hint: getattr(rng.choice(drawn)[0] if rng.random() < 0.25 else term, hint) for hint in hints if answers
        }
        if with_synonyms and answers and rng.random() < 0.7:
            # Some synonyms are loose, and some terms are known to the knowledge base by a synonym only.
            loose = [rng.choice(term.neighbours)] if term.neighbours and rng.random() < 0.25 else []
            names = {_some_name(snapshot.catalog, entity, rng) for _ in range(3)} - {term.text}
            given["synonyms"] = (*sorted(names), *loose)
            if rng.random() < 0.25:
                text, given["synonyms"] = _nonsense(rng), (term.text, *given["synonyms"])
        terms.append(Term(text, **given))
        gold.append(evaluation.Gold(*answers))
    whole = label("drawn", "drawn", snapshot, terms, gold)
    absent = np.array([rng.random() < 0.08 for _ in terms])[whole.table.terms]
    # A parent is an answer only for a term whose own entity is absent.
    whole = replace(whole, right=whole.exact | (whole.right & absent))
    return whole.rows(~(whole.exact & absent), "drawn", 0.3)


def _nonsense(rng):
    return "".join(rng.choices(string.ascii_lowercase, k=rng.randint(4, 9)))


def _some_name(catalog, entity, rng):
    return split_qualifier(catalog.labels[entity] if rng.random() < 0.75 else rng.choice(catalog.names_of(entity, 6)))[
        0
    ]


def _subtrees(snapshot, data, rng):
    """Concepts under one ancestor. Descriptions come from other dictionaries, so they are not the glosses again."""
    catalog, children, parents, described = snapshot.catalog, defaultdict(list), defaultdict(list), defaultdict(list)
    for edge in sorted((a.value, b.value) for a, b in select(snapshot.store, "build/all_edges", path=SKOS.broader)):
        child, parent = catalog.rows(list(edge))
        children[parent].append(child)
        parents[child].append(parent)
    with xopen(data / "tagging" / "glosses" / "kb.ttl.gz", "rb") as file:
        for quad in parse(file, format=RdfFormat.TURTLE):
            if quad.predicate == SKOS.definition:
                described[quad.subject.value].append(quad.object.value)
    while True:
        root, size = rng.randrange(catalog.entity_count), rng.choice(SIZES)
        below = [root]
        while len(below) < size * rng.choice([3, 10, 40]) and parents[root]:
            root, below = parents[root][0], [parents[root][0]]
            for entity in below:
                below += children[entity]
        weights = [(len(children[e]) + len(catalog.names_of(e))) ** 0.5 for e in below]
        drawn = []
        for entity in dict.fromkeys(rng.choices(below, weights, k=size)):
            siblings = [other for parent in parents[entity] for other in children[parent] if other != entity]
            around = rng.choice([[root], parents[entity] + children[entity][:3] + siblings[:3]])
            description = rng.choice(described[catalog.iris[entity]] or [""])
            neighbours = tuple(catalog.labels[other] for other in around)
            drawn.append(
                (Term(_some_name(catalog, entity, rng), None, description, (), neighbours), entity, parents[entity])
            )
        yield drawn


def _across(taxonomy, snapshot, data, rng):
    """A branch of one knowledge base linked to another, as an ontology is, with hints in the taxonomy's own words.

    Only names with one sense on each side are kept, since their answer is all but certain.
    """
    for branch in _subtrees(taxonomy, data, rng):
        terms = [replace(term, description=taxonomy.catalog.gloss_of(entity)) for term, entity, _ in branch]
        senses = taxonomy.names.by_key.find(name_key(term.text) for term in terms)
        analyses = [analyse(Phrase(term.text), (), snapshot.names) for term in terms]
        queries = snapshot.static_embeddings.encoder.encode([term.text for term in terms])
        matches = [named for named, _ in find_candidates(snapshot, analyses, queries, Filters(snapshot))]
        drawn = []
        for term, own, found in zip(terms, senses, matches, strict=True):
            whole = [entity for entity, ways in found.items() if any(map(_is_plain, ways))]
            if len(own) == 1 and len(whole) == 1 and term.text.islower():
                drawn.append((term, whole[0], []))
        yield drawn


def _is_plain(match):
    return (
        match.mention.reading == Reading.WHOLE and match.spelling <= Spelling.PLURAL and match.kind != NameKind.IN_GLOSS
    )


def _gloss_topics(snapshot, rng):
    """Entities whose glosses open with the same word, such as "river". The gloss's end is the description."""
    catalog, members = snapshot.catalog, defaultdict(list)
    for entity in range(catalog.entity_count):
        _, _, kind = catalog.gloss_of(entity)[:160].partition(" is a")
        for word in words(kind)[1:5]:
            members[word].append(entity)
    counts = Counter({word: len(found) for word, found in members.items() if len(word) > 3 and len(found) >= 100})
    while True:
        (word,) = rng.choices(list(counts), [count**0.5 for count in counts.values()])
        weights = [len(catalog.names_of(entity)) ** 0.5 for entity in members[word]]
        entities = dict.fromkeys(rng.choices(members[word], weights, k=rng.choice(SIZES)))
        yield [
            (Term(_some_name(catalog, e, rng), None, catalog.gloss_of(e)[150:], (), (word,)), e, []) for e in entities
        ]


def _close_topics(snapshot, rng):
    """A few common things that are close in meaning, each named as briefly as such company allows."""
    catalog, static_embeddings, everyday = snapshot.catalog, snapshot.static_embeddings, []
    for entity in range(catalog.entity_count):
        name = split_qualifier(catalog.labels[entity])[0].lower()
        if name.count(" ") < 2 and catalog.gloss_of(entity).startswith((f"A {name}", f"An {name}")):
            everyday.append(entity)
    vectors = static_embeddings.of(everyday)
    while True:
        seed, size = rng.randrange(len(everyday)), rng.choice([3, 3, 4, 5, 6, 10])
        near = np.argsort(-(vectors @ vectors[seed]))[1 : rng.choice([15, 40, 100])].tolist()
        drawn, used = [], set()
        for entity in (everyday[at] for at in [seed, *rng.sample(near, len(near))]):
            tokens = split_qualifier(catalog.labels[entity])[0].split()
            if len(drawn) < size and tokens[-1].lower() not in used:
                used.add(tokens[-1].lower())
                text = tokens[-1] if rng.random() < 0.25 else " ".join(tokens)
                topic = tuple(catalog.labels[everyday[at]] for at in rng.sample(near, 2))
                drawn.append((Term(text, None, catalog.gloss_of(entity)[150:], (), topic), entity, []))
        yield drawn
