"""Lists to fit the ranker on that are drawn from DBpedia's and WordNet's own content, for choosing among senses."""

import random
import string
from collections import Counter, defaultdict
from dataclasses import replace
from itertools import chain, islice

import numpy as np
from pyoxigraph import RdfFormat, parse
from xopen import xopen

from denota import Term
from denota.kg.entities import neighbours
from denota.kg.indexes.catalog import NameKind
from denota.kg.iris import SKOS
from denota.linking.filters import Filters
from denota.linking.terms.candidates import Spelling, find_candidates
from denota.linking.terms.mentions import Phrase, Reading, analyse
from denota.linking.training.term_lists import Question, labelled
from denota.queries import select
from denota.text import name_key, split_qualifier, words

SIZES = (1, 2, 3, 3, 4, 5, 8, 12, 20, 40, 120)


def drawn_lists(data, dbpedia, wordnet, wikispeedia, taken):
    """Lists on all sorts of topics, whose answers are known because their terms were read off the entities."""
    rng = random.Random(0)
    kinds = [
        (wordnet, _subtrees(wordnet, data, rng), 130),
        (dbpedia, _across(wordnet, dbpedia, data, rng), 260),
        (dbpedia, _gloss_topics(dbpedia, rng), 60),
        (dbpedia, _close_topics(dbpedia, rng), 350),
        (wikispeedia, _page_links(wikispeedia, rng), 50),
    ]
    for questions in islice(filter(None, _compounds(wordnet, dbpedia, data, rng, taken)), 350):
        yield labelled(dbpedia, questions, 0.45, "drawn")
    for snapshot, topics, count in kinds:
        for _ in range(count):
            if drawn := [item for item in next(topics) if name_key(item[0].text) not in taken]:
                yield labelled(snapshot, list(_roughened(snapshot, drawn, rng)), 0.45, "drawn")


def _roughened(snapshot, drawn, rng):
    """Users give hints for some lists only, mistype a few terms, and ask for things that aren't there."""
    hints = rng.choice([(), (), ("description",), ("neighbours",), *[("description", "neighbours")] * 2])
    lower, with_synonyms = rng.random() < 0.6, rng.random() < 0.25
    for term, entity, parents in drawn:
        text, luck = term.text.lower() if lower else term.text, rng.random()
        if luck < 0.03:
            yield Question(Term(nonsense(rng)))
            continue
        if luck < 0.06 and len(text) > 5:
            at = rng.randrange(1, len(text))
            text = text[:at] + text[at + 1 :]
        # A hint often says little of its own term, as another term's would.
        given = {hint: getattr(rng.choice(drawn)[0] if rng.random() < 0.25 else term, hint) for hint in hints}
        if with_synonyms and rng.random() < 0.7:
            # Some synonyms are loose, and some terms are known to the knowledge base by a synonym only.
            loose = [rng.choice(term.neighbours)] if term.neighbours and rng.random() < 0.25 else []
            names = {_some_name(snapshot.catalog, entity, rng) for _ in range(3)} - {term.text}
            given["synonyms"] = (*sorted(names), *loose)
            if rng.random() < 0.25:
                text, given["synonyms"] = nonsense(rng), (term.text, *given["synonyms"])
        if rng.random() < 0.08:
            yield Question(Term(text, **given), broader=frozenset(parents), absent=frozenset([entity]))
        else:
            yield Question(Term(text, **given), frozenset([entity]))


def nonsense(rng):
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
        yield [
            (term, found[0], [])
            for term, own, found in zip(terms, senses, _named(snapshot, [term.text for term in terms]), strict=True)
            if len(own) == 1 and len(found) == 1 and term.text.islower()
        ]


def _compounds(taxonomy, snapshot, data, rng, taken):
    """Branches too, as if the other knowledge base lacked their compounds, whose answer is then their parent."""
    catalog, static = taxonomy.catalog, snapshot.static_embeddings

    def counterpart(entity, senses):
        """The sense whose gloss is clearly the nearest."""
        cosines = static.of(senses) @ taxonomy.static_embeddings.of([entity])[0] if senses else np.zeros(1)
        best, second, *_ = [*sorted(cosines, reverse=True), 0]
        return frozenset([senses[cosines.argmax()]] if best > max(0.6, second + 0.1) else [])

    for branch in _subtrees(taxonomy, data, rng):
        pairs = [(e, above[0]) for _, e, above in branch if above and catalog.labels[e].islower()]
        questions = []
        for entity, parent in (pair for pair in pairs if name_key(catalog.labels[pair[0]]) not in taken):
            label, names = catalog.labels[entity], catalog.names_of(entity)
            above, *own = _named(snapshot, [catalog.labels[parent], *names])
            is_compound = " " in label and (label.endswith(f" {catalog.labels[parent]}") or not any(own))
            if is_compound and (broader := counterpart(parent, above)):
                questions.append(Question(Term(label), broader=broader, absent=frozenset(chain(*own)) - broader))
            elif exact := counterpart(entity, own[0]):
                questions.append(Question(Term(label), exact))
        yield questions


def _named(snapshot, texts):
    """For each text, the entities that have it as a name."""
    analyses, none = [analyse(Phrase(text), (), snapshot.names, "en") for text in texts], [[]] * len(texts)
    found = find_candidates(
        snapshot, analyses, snapshot.static_embeddings.encoder.encode(texts), Filters(snapshot), none, none
    )
    return [[entity for entity, ways in matches.items() if any(map(_is_plain, ways))] for matches, _ in found]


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


def _page_links(snapshot, rng):
    """What one page links to, often by a short name. The better known a page is, the more often it is meant."""
    catalog = snapshot.catalog
    while True:
        page = catalog.iris[rng.randrange(catalog.entity_count)]
        linked = catalog.entities(sorted(other for _, other in neighbours(snapshot, [page], "related")))
        drawn = []
        for entity in [entity for entity in rng.sample(linked, min(len(linked), 40)) if entity is not None]:
            tokens = split_qualifier(catalog.labels[entity])[0].split()
            drawn.append(
                (Term(tokens[-1] if tokens[-1].istitle() and rng.random() < 0.4 else " ".join(tokens)), entity, [])
            )
        yield drawn
