"""Small knowledge bases of many shapes, cut from large ones or made up, each with terms whose answers are known."""

import csv
import itertools
import random
import tempfile
from collections import defaultdict
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np
from linker_lists import nonsense
from linker_own_names import roughened
from rapidfuzz import fuzz, process

from denota import KnowledgeBase, Term
from denota.kg.indexes.catalog import NameKind
from denota.linking.terms.neighbourhood import GraphContext
from denota.linking.training.term_lists import Question, labelled
from denota.text import name_key, pieces, split_qualifier

_SYNONYMS = (NameKind.ALIAS, NameKind.REDIRECT)
SIZES = (3, 8, 25, 80, 150, 150, 400, 400, 1000)


@contextmanager
def built(rows):
    """From rows of a name, aliases, a gloss and parents, by key. Gives the snapshot, and the entity of each key."""
    with tempfile.TemporaryDirectory() as scratch:
        with (source := Path(scratch) / "kb.tsv").open("w", encoding="utf-8", newline="") as file:
            writer = csv.writer(file, delimiter="\t")
            writer.writerow(["id", "name", "aliases", "glosses", "broader"])
            for key, (name, aliases, gloss, parents) in rows.items():
                writer.writerow(
                    [f"urn:x:{key}", name, "|".join(aliases), gloss, "|".join(f"urn:x:{p}" for p in parents)]
                )
        with KnowledgeBase.build(Path(scratch) / "kb", source, embed="lazy") as kb:
            snapshot = kb.snapshot()
            yield snapshot, dict(zip(rows, snapshot.catalog.rows([f"urn:x:{key}" for key in rows]), strict=True))


def asked_of(rows, questions, weight, family):
    """The questions' answers are keys of `rows`. Others are dropped."""
    with built(rows) as (snapshot, entity_of):

        def entities(keys):
            return frozenset(entity_of[key] for key in keys if key in entity_of)

        own = [q._replace(exact=entities(q.exact), broader=entities(q.broader)) for q in questions]
        return labelled(snapshot, own, weight, family)


def branches(snapshot, count, weight, family, sizes=SIZES):
    """Parts of a hierarchy, with or without their aliases, glosses and parents, asked for what is in and near them."""
    rng, catalog, children = random.Random(count), snapshot.catalog, defaultdict(list)
    parents = GraphContext(snapshot).parents(range(catalog.entity_count))
    for child, above in parents.items():
        for parent in above:
            children[parent].append(child)
    for _ in range(count):
        size, branch = rng.choice(sizes), {}
        wanted = min(size * rng.choice([2, 4, 10]), catalog.entity_count // 2)
        while len(branch) < wanted:
            root = rng.randrange(catalog.entity_count)
            for _ in range(rng.randint(1, 5)):
                root = (parents[root] or [root])[0]
            below = [root]
            for entity in below:
                below += children[entity] if len(below) < wanted else []
            branch |= dict.fromkeys(below)
        importance = [(1 + len(children[entity])) ** 1.5 for entity in branch]
        kept = dict.fromkeys(rng.choices(list(branch), importance, k=size * 2))
        yield asked_of(*_vocabulary(catalog, kept, list(branch), parents, rng), weight, family)


def _vocabulary(catalog, kept, around, parents, rng):
    """The rows of the `kept` entities, and questions on them and on those `around` them."""

    def kept_above(entity):
        level = [entity]
        for _ in range(3):
            level = [parent for child in level for parent in parents.get(child, ())]
            if found := [parent for parent in level if parent in kept]:
                return found
        return []

    aliases, gloss_words, has_parents = rng.choice([0, 0, 0.5]), rng.choice([0, 0, 7, 40]), rng.random() < 0.6
    case, rows, spare = rng.choice([str, str, str.title, str.capitalize]), {}, {}
    for entity in kept:
        kinds = catalog.name_kinds[catalog.name_offsets[entity] :]
        others = [n for n, kind in zip(catalog.names_of(entity, 12), kinds, strict=False) if kind in _SYNONYMS]
        given = [name for name in others if rng.random() < aliases]
        spare[entity] = [name for name in others if name not in given]
        gloss = " ".join(catalog.gloss_of(entity).split()[:gloss_words])
        rows[entity] = case(catalog.labels[entity]), given, gloss, kept_above(entity) * has_parents

    present, with_synonyms = list(kept), [entity for entity in kept if spare[entity]]
    absent = {entity: catalog.labels[entity] for entity in around if entity not in kept}
    names, case = (
        {name_key(n) for label, given, _, _ in rows.values() for n in (label, *given)},
        rng.choice([str, str.lower, str.title]),
    )

    def as_labelled():
        label, given, _, _ = rows[entity := rng.choice(present)]
        if given and rng.random() < 0.5:
            return Question(Term(rng.choice(given)), frozenset([entity]))
        text = split_qualifier(label)[0]
        return Question(Term(case(text + "s" * (text[-1:] not in "sxy" and rng.random() < 0.15))), frozenset([entity]))

    def rough():
        return Question(
            Term(roughened(split_qualifier(catalog.labels[entity := rng.choice(present)])[0], rng)), frozenset([entity])
        )

    def by_synonym():
        return Question(Term(case(rng.choice(spare[entity := rng.choice(with_synonyms)]))), frozenset([entity]))

    def lacking(entity):
        text = split_qualifier(catalog.labels[entity])[0]
        return None if name_key(text) in names else Question(Term(case(text)), broader=frozenset(kept_above(entity)))

    def lookalike():
        """Such as the left lung, where only the right one is there."""
        label = catalog.labels[rng.choice(present)]
        other, likeness, entity = process.extractOne(label, absent, scorer=fuzz.ratio)
        own, others = set(pieces(label)), set(pieces(other))
        return lacking(entity) if likeness > 70 and own - others and others - own else None

    # The smaller a vocabulary is, the more that is asked of it lies outside it.
    shares = {
        as_labelled: rng.choice([1, 3, 6]),
        rough: 1,
        by_synonym: 3 * bool(with_synonyms),
        lambda: lacking(rng.choice(list(absent))): 2.5 * bool(absent and parents),
        lookalike: 1.5 * bool(absent),
        lambda: lacking(rng.randrange(catalog.entity_count)): min(0.4 + 40 / len(kept), 6),
        lambda: Question(Term(nonsense(rng))): 0.1,
    }
    asked = rng.choices(list(shares), list(shares.values()), k=min(len(kept) * 3 + 10, rng.choice([3, 20, 100, 100])))
    return rows, list(filter(None, (ask() for ask in asked))) or [as_labelled()]


def topics(snapshot, count, weight):
    """DBpedia's pages on one topic as a flat list of labels, asked for by the titles that redirect to them."""
    rng, catalog, static = random.Random(0), snapshot.catalog, snapshot.static_embeddings

    def is_concept(entity):
        return f" {split_qualifier(catalog.labels[entity])[0].lower()} " in catalog.gloss_of(entity)

    concepts = np.array(list(filter(is_concept, np.flatnonzero(np.diff(catalog.name_offsets) > 2).tolist())))
    vectors = static.of(concepts)
    for _ in range(count):
        size = rng.choice(SIZES[2:])
        near = concepts[np.argsort(-(vectors @ vectors[rng.randrange(len(vectors))]))[: size * 3]].tolist()
        rows, questions = _vocabulary(catalog, dict.fromkeys(rng.sample(near, size)), near, {}, rng)
        # A redirect may be a synonym or a kind of the thing.
        graded = [
            q._replace(graded=all(name_key(q.term.text) == name_key(rows[e][0]) for e in q.exact)) for q in questions
        ]
        yield asked_of(rows, graded, weight, "drawn")


def in_miniature(whole, snapshot, questions, rivals, rng):
    """A gold list against a small knowledge base, as a user might write or pull it: most answers, and some `rivals`."""
    catalog, table, rows = snapshot.catalog, whole.table, {}
    for entity, match, exact, right in zip(
        table.entities.tolist(), table.matches, whole.exact, whole.right, strict=True
    ):
        if entity not in rows:
            gloss = catalog.gloss_of(entity)  # Dictionaries say what a thing is without naming it again.
            gloss = " ".join((gloss.partition(" is ")[2] or gloss).split()[: 7 if rivals > 0.5 else 20])
            rows[entity] = (
                (catalog.labels[entity], [], gloss, []) if rng.random() < (0.85 if right else rivals) else None
            )
        # Such a user's aliases are synonyms far more often than Wikipedia's redirects are.
        is_alias = match and match.kind in _SYNONYMS and not match.listed
        if rows[entity] and is_alias and rng.random() < max(0.9 if exact else 0.3, rivals):
            rows[entity][1].append(match.name)
    return asked_of({entity: row for entity, row in rows.items() if row}, questions, whole.weight, whole.family)


_SIZES = ("{} mm", "{} x {}", "M{}x{}", "{}V {}W", "{}/{} in", "size {}", "{} ml", "{}-{}", "type {}", "{}.{} mm")


def catalogues(wordnet, count, weight):
    """Made-up goods that differ in a word or a number, asked for tersely, and sometimes in a size that isn't there."""
    rng, catalog = random.Random(0), wordnet.catalog

    def labels_under(name):
        (row, *_), *_ = wordnet.names.by_key.find([name])
        under = wordnet.hierarchy.under(catalog.iris[catalog.owners([row])[0]])
        return [label for entity in np.flatnonzero(under).tolist() if (label := catalog.labels[entity]).islower()]

    nouns, materials = labels_under("artifact"), labels_under("chromaticcolor") + labels_under("metallicelement")
    for _ in range(count):
        goods, qualities = [], rng.sample(materials, 8)
        for head in rng.sample(nouns, rng.choice([3, 10, 20])):
            kinds = [f"{other.split()[-1]} {head}" for other in rng.sample(nouns, rng.randint(1, 4))]
            pattern, numbers = rng.choice(_SIZES), rng.sample([2, 3, 4, 5, 6, 8, 10, 12, 16, 20, 25, 40, 100], 4)
            sizes = sorted({pattern.format(*rng.choices(numbers, k=2)) for _ in range(8)})
            goods += itertools.product(kinds, sizes, rng.sample(qualities, rng.randint(1, 3)))
        order, joint, stocked = rng.sample(range(3), 3), rng.choice([" ", ", "]), rng.choice([1, 1, 0.9, 0.9, 0.5, 0.1])
        rows = {
            at: (joint.join(parts[i] for i in order).capitalize(), [], "", [])
            for at, parts in enumerate(goods)
            if not at or rng.random() < stocked
        }
        questions, padded = [], rng.choice([0, 0.3, 0.8])
        for at in {*rng.choices(list(rows), k=70), *rng.choices(range(len(goods)), k=25)}:
            kind, size, quality = goods[at]
            size = rng.choice([size, size.replace(" ", ""), size.upper(), size.lstrip("M"), size.removesuffix(" mm")])
            # Sellers add their own codes, brands and quantities.
            extras = nonsense(rng)[:4].upper(), f"{nonsense(rng)[:2].upper()}{rng.randint(2, 999)}", rng.choice(nouns)
            parts = rng.sample([roughened(f"{kind} {quality}", rng), size], 2)
            parts.insert(rng.choice([0, 2, 2]), rng.choice(extras) * (rng.random() < padded))
            questions.append(Question(Term(" ".join(parts).strip()), frozenset([at])))
        yield asked_of(rows, questions, weight, "drawn")


def with_initialisms(questions, rng):
    """Long names are also asked for by their initials, as a text does once it has spelt them out."""
    long = [q for q in questions if 2 < len(q.term.text.split()) < 6 and q.exact and rng.random() < 0.12]
    short = [q._replace(term=replace(q.term, text="".join(w[0] for w in q.term.text.split()).upper())) for q in long]
    return questions + short
