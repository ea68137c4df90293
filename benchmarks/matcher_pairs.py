"""Pairs of ontologies whose alignment is known, made by cutting two different views from one vocabulary.

Each view keeps some of a branch's entities. It names them in a house style of its own, and its hierarchy is bent or
lost in places, as two teams' would differ.
"""

import random
from collections import Counter, defaultdict
from itertools import combinations

from linker_own_names import roughened
from pyoxigraph import Literal, NamedNode, Quad

from denota.kg.indexes.catalog import NameKind
from denota.kg.iris import OWL, RDF, RDFS, SKOS
from denota.linking.terms.neighbourhood import GraphContext
from denota.ontologies.ontology import Ontology
from denota.text import name_key, words

SIZES = (40, 80, 80, 150, 300, 600)


class Vocabulary:
    """`translation` is a knowledge base of the same entities in another language."""

    def __init__(self, swaps, snapshot, translation=None):
        self.swaps = swaps
        self.catalog, self.translation = snapshot.catalog, translation
        self.language = snapshot.settings.language
        self.parents, self.children = (
            GraphContext(snapshot).parents(range(self.catalog.entity_count)),
            defaultdict(list),
        )
        for child, above in self.parents.items():
            for parent in above:
                self.children[parent].append(child)

    def pair(self, rng):
        """A source, a target, and the IRIs of each identity."""
        branch = self.branch(rng.choice(SIZES), rng)
        shared = rng.choice([0.08, 0.15, 0.3, 0.5, 0.7])
        sides = {entity: (0, 1) if rng.random() < shared else (rng.randrange(2),) for entity in branch}
        # Most ontologies also cover ground that the other does not touch.
        for side in (side for side in (0, 1) if rng.random() < 0.5):
            sides = dict.fromkeys(self.branch(len(branch) // 2, rng), (side,)) | sides
        reworded, views = rng.uniform(0.3, 0.8), [View(self, side, rng) for side in (0, 1)]
        styles = [HouseStyle(self, sides, rng) for _ in views]
        languages = rng.choice([("both", "both"), ("both", "both"), ("other", "own")]) if self.translation else None
        for entity, among in sides.items():
            names = {self.language: self.names(self.catalog, entity)}
            if languages:
                other = self.translation.catalog
                (row,) = other.entities([self.catalog.iris[entity]])
                names |= {} if row is None else {self.translation.settings.language: self.names(other, row)}
            for language, (label, *aliases) in names.items():
                rng.shuffle(aliases)
                labels = [label, aliases.pop() if aliases and rng.random() < reworded else label]
                rng.shuffle(labels)
                for side in among:
                    if not languages or languages[side] in ("both", "own" if language == self.language else "other"):
                        styled = (
                            styles[side].applied(entity, labels[side]) if language == self.language else labels[side]
                        )
                        views[side].name(entity, language, styled, aliases[side::2], labels[1 - side])
        both = views[0].entities.keys() & views[1].entities.keys()
        return *(view.ontology() for view in views), {frozenset(view.iri(e) for view in views) for e in both}

    def branch(self, size, rng):
        """What is nearest in the hierarchy to some entity."""
        found = {rng.choice(sorted(self.children)): None}
        frontier = list(found)
        while frontier and len(found) < size:
            entity = frontier.pop(rng.randrange(min(len(frontier), 5)))
            below = self.children.get(entity, [])
            near = [e for e in (*rng.sample(below, min(len(below), 25)), *self.parents[entity][:1]) if e not in found]
            found |= dict.fromkeys(near)
            frontier += near
        return list(found)

    @staticmethod
    def names(catalog, entity):
        rows = range(*catalog.name_offsets[entity : entity + 2].tolist())
        exact = (catalog.names[row] for row in rows if catalog.name_kinds[row] <= NameKind.ALIAS)
        return list({name_key(name): name for name in exact}.values()) or [catalog.labels[entity]]


def word_swaps(snapshots):
    """For each word, those that stand in its place in another name of one entity, in at least two entities."""
    counts = Counter()
    for catalog in (snapshot.catalog for snapshot in snapshots):
        for entity in range(catalog.entity_count):
            names = {frozenset(words(name)) for name in Vocabulary.names(catalog, entity)[:8]}
            counts.update({a ^ b for a, b in combinations(names, 2) if len(a - b) == len(b - a) == 1 and a & b})
    swaps = defaultdict(list)
    for first, second in sorted(sorted(pair) for pair, count in counts.items() if count > 1):
        if (first + second).isalpha() and min(len(first), len(second)) > 2:
            swaps[first].append(second)
            swaps[second].append(first)
    return dict(swaps)


class HouseStyle:
    """One team's habits: words that it prefers, a kind that it spells out, and context that it leaves unsaid."""

    def __init__(self, vocabulary, entities, rng):
        self.vocabulary, self.rng, self.habits = vocabulary, rng, {}
        self.rates = {habit: rng.choice([0, 0.15, 0.35]) for habit in ("swaps", "adds", "drops", "slips")}
        self.is_plural = rng.random() < 0.1
        labels = [words(vocabulary.catalog.labels[entity]) for entity in entities]
        self.taken = set(map("".join, labels))
        self.topics = [word for word, _ in Counter(word for label in labels for word in label).most_common(3)]

    def has(self, habit, word):
        """A habit goes by the word, and is mostly kept to."""
        if (habit, word) not in self.habits:
            self.habits[habit, word] = self.rng.random() < self.rates[habit], self.rng.random()
        return self.habits[habit, word][0] and self.rng.random() < 0.8

    def applied(self, entity, label):
        vocabulary, own = self.vocabulary, words(label)
        above = [word for parent in vocabulary.parents[entity][:1] for word in words(vocabulary.catalog.labels[parent])]
        styled = [self.swapped(word) for word in own]
        if implied := [w for w in styled if w in (*self.topics, *above) and w.isalpha() and self.has("drops", w)]:
            styled.remove(implied[0])
        elif above and above[-1] not in own and len(own) < 3 and self.has("adds", above[-1]):
            styled.append(above[-1])
        if styled == own or not styled or "".join(styled) in self.taken:
            styled = label.split()
        self.taken.add(name_key(name := " ".join(styled)))
        name += "s" * (self.is_plural and name[-1].islower() and name[-1] not in "sy")
        return roughened(name, self.rng).lower() if self.rng.random() < self.rates["slips"] / 4 else name

    def swapped(self, word):
        others = self.vocabulary.swaps.get(word)
        return others[int(self.habits["swaps", word][1] * len(others))] if others and self.has("swaps", word) else word


class View:
    def __init__(self, vocabulary, side, rng):
        self.vocabulary, self.side, self.rng, self.entities = vocabulary, side, rng, defaultdict(list)
        self.synonyms, self.bent = rng.choice([0, 0, 0.3, 0.9]), rng.choice([0.15, 0.3, 0.5, 0.7, None])
        self.is_glossed = side == 0 and rng.random() < 0.3

    def iri(self, entity):
        return f"urn:view{self.side}:e{entity}"

    def name(self, entity, language, label, aliases, others_label):
        kept = [alias for alias in aliases[:4] if self.rng.random() < self.synonyms]
        kept += [others_label] * (others_label != label and self.rng.random() < self.synonyms / 3)
        texts = [(RDFS.label, label), *((SKOS.altLabel, alias) for alias in kept)]
        self.entities[entity] += [(predicate, Literal(text, language=language)) for predicate, text in texts]

    def ontology(self):
        quads, catalog = [], self.vocabulary.catalog
        for entity, texts in self.entities.items():
            parents = [(RDFS.subClassOf, NamedNode(self.iri(parent))) for parent in self.parents_of(entity)]
            glosses = [(RDFS.comment, Literal(text)) for text in catalog.glosses_of(entity)[: self.is_glossed]]
            quads += [
                Quad(NamedNode(self.iri(entity)), *pair) for pair in [(RDF.type, OWL.Class), *texts, *parents, *glosses]
            ]
        return Ontology(quads)

    def parents_of(self, entity):
        """Its nearest ancestor in the view. If the view is bent here: none, a higher one, or one of another family."""
        above, climbed = self.vocabulary.parents, [entity]
        while above[climbed[-1]] and len(climbed) < 20:
            climbed.append(self.rng.choice(above[climbed[-1]]))
        kept = [ancestor for ancestor in climbed[1:] if ancestor in self.entities]
        if self.bent is None:
            return []
        if self.rng.random() >= self.bent:
            return kept[:1]
        children = self.vocabulary.children
        uncles = [
            e
            for top in climbed[2:4]
            for e in children[top]
            if e in self.entities and e in children and e not in climbed
        ]
        return self.rng.choice([[], kept[1:2], self.rng.sample(uncles, min(len(uncles), 1))])


def drawn_pairs(vocabulary, count, seed):
    rng = random.Random(seed)
    return (vocabulary.pair(rng) for _ in range(count))
