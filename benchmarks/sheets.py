"""Hard sheets, drawn from a knowledge base: names, mostly shared, beside some facts of one of them."""

import math
import random
import re
from collections import defaultdict

from pyoxigraph import NamedNode

from denota import Term
from denota.kg.entities import facts_about, label_of
from denota.kg.iris import RDF, RDFS, local_name, name_from_iri
from denota.linking.evaluation import Gold
from denota.text import split_place, split_qualifier

SIZES = (1, 3, 3, 8, 20, 60)


def drawn_names(snapshot, rng):
    """Bare names with their entities. Most are shared."""
    bearers = defaultdict(list)
    for entity in range(snapshot.catalog.entity_count):
        iri = snapshot.catalog.iris[entity]
        bearers[split_place(split_qualifier(name_from_iri(iri))[0])[0]].append(iri)
    shared, sole = ([item for item in bearers.items() if (len(item[1]) > 1) == kind] for kind in (True, False))
    return rng.sample(shared, 6000) + rng.sample(sole, 4000)


def with_facts(snapshot, count, seed):
    """Sheets of up to three types, with two of each type's usual properties, some cells wrong, and a price."""
    rng, by_type = random.Random(seed), defaultdict(list)
    drawn = {rng.choice(iris): name for name, iris in drawn_names(snapshot, rng)}
    facts = defaultdict(dict)
    for entity, predicate, value in facts_about(snapshot, drawn):
        if predicate == RDF.type:
            by_type[value.value].append(entity.value)
        elif predicate != RDFS.label:
            text = label_of(snapshot.catalog, value.value) if isinstance(value, NamedNode) else value.value
            facts[entity.value][local_name(predicate.value)] = text
    types = sorted(iri for iri, members in by_type.items() if len(members) >= max(SIZES))
    for _ in range(count):
        rows, size, noise, is_named = [], rng.choice(SIZES), rng.choice([0, 0.1, 0.25]), rng.random() < 0.6
        shares = rng.choice([[1], [0.85, 0.15], [0.7, 0.3], [0.4, 0.3, 0.3]])
        for kind, share in zip(rng.sample(types, len(shares)), shares, strict=True):
            members = rng.sample(by_type[kind], math.ceil(size * share))
            properties = sorted(set(rng.sample(used := [p for iri in members for p in facts[iri]], min(len(used), 2))))
            for iri in members:
                cells = {p: facts[rng.choice(members) if rng.random() < noise else iri].get(p, "") for p in properties}
                cells = cells if is_named else {f"column {at}": text for at, text in enumerate(cells.values())}
                rows.append(
                    (Term(drawn[iri], columns=cells | {"price": str(rng.randrange(500))}), Gold(frozenset([iri])))
                )
        yield rows


def with_mentions(snapshot, count, seed):
    """For a knowledge base with no facts: each name beside a proper name or a year from its entity's gloss."""
    rng, catalog, rows = random.Random(seed), snapshot.catalog, []
    for name, iris in drawn_names(snapshot, rng):
        (entity,) = catalog.rows([iri := rng.choice(iris)])
        said = re.findall(r"(?<=[a-z,] )(?:[A-Z][a-z]+(?: [A-Z][a-z]+)*|\d{4}\b)", catalog.gloss_of(entity))
        if said := [text for text in said[:4] if name not in text]:
            rows.append((name, iri, said))
    for _ in range(count):
        known = rng.choice([0.4, 0.7, 1])
        some = rng.sample(rows, rng.choice(SIZES))
        cells = (rng.choice(said if rng.random() < known else rng.choice(rows)[2]) for _, _, said in some)
        yield [
            (Term(name, columns={"note": cell}), Gold(frozenset([iri])))
            for (name, iri, _), cell in zip(some, cells, strict=True)
        ]
