"""The term linker's candidates for an ontology's terms, and what is known of each pair before it is weighed."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from denota.encoders.models import text_encoder
from denota.kg.iris import is_dbpedia_resource
from denota.kg.outline import Kind, Outline, Standing
from denota.kg.saved.reviews import Review
from denota.kg.snapshot import Snapshot
from denota.linking.identity.rule import LEAST_FOR_SAME
from denota.linking.matching.bridges import NO_BRIDGE, bridges
from denota.linking.matching.kinds import Kinds
from denota.linking.matching.names import NameComparison, without_auxiliary
from denota.linking.matching.scoring import ACROSS_LANGUAGES, LINKER_FEATURES, Pairs, log_odds
from denota.linking.matching.structure import Structure
from denota.linking.options import LinkOptions
from denota.linking.terms.guide import Guide
from denota.linking.terms.methods import Decided, link_terms
from denota.records import Link, Term
from denota.text import name_key

_WORTH_READING = 0.1
_BY_AN_ALIAS = 0.99  # Of two terms for one topic, that which has its label should win.


class Proposals:
    """`source` outlines the terms' resources, in the same order. There is a row for each candidate of each term."""

    def __init__(
        self,
        snapshot: Snapshot,
        terms: Sequence[Term],
        source: Outline,
        options: LinkOptions,
        decided: Decided,
        backgrounds: Sequence[Outline] = (),
    ) -> None:
        self._snapshot, self._source, self._kinds = snapshot, source, Kinds(snapshot, source.store, source.iris)
        self._reviews = [decided.get(term, Review()) for term in terms]
        joined = list(bridges(snapshot, source, backgrounds).values())
        self.links = self._linked(terms, options, list(map(list, joined)))
        # Under `injective`, each term's entity is already its own.
        self.rows = [
            (at, candidate)
            for at, link in enumerate(self.links)
            for candidate in link.candidates
            if "identity" in candidate.scores and (candidate.iri == link.iri or not options["injective"])
        ]
        self.sources = np.array([at for at, _ in self.rows], int)
        self.entities = np.array(snapshot.catalog.rows([candidate.iri for _, candidate in self.rows]), int)
        self.bridges = [joined[at].get(e, NO_BRIDGE) for at, e in zip(self.sources, self.entities, strict=True)]
        self.is_same = np.array(
            [(self.links[at].iri, self.links[at].relation) == (c.iri, "same") for at, c in self.rows], bool
        )
        self.taken = {review.accepted for review in self._reviews if review.accepted and review.relation == "same"}

    def bounds(self) -> tuple[np.ndarray, np.ndarray]:
        """What each row's probability of being an identity is at least, and at most."""
        least, most = np.zeros((2, len(self.rows)))
        is_vocabulary, may_be_same = (
            self._snapshot.name_search.is_whole,
            self._kinds.may_be_same(self.sources, self.entities),
        )
        for row in np.flatnonzero(may_be_same).tolist():
            (at, candidate), trust = self.rows[row], self.bridges[row].trust
            review, is_same = self._reviews[at], self.is_same[row]
            if review.accepted or review.unlinkable or candidate.iri in self.taken:
                least[row] = most[row] = review.accepted == candidate.iri and review.relation == "same"
            elif is_vocabulary and not is_dbpedia_resource(candidate.iri):
                # A class that the identity rule accepts loses only to a rival, and may then go by another of its names.
                # A property's ends can overrule its name.
                is_named = is_same or (self.links[at].relation == "same" and self.bridges[row].is_sole)
                is_accepted = is_named and self._kinds.of_sources[at] < Kind.PROPERTY
                least[row], most[row] = max(trust, (LEAST_FOR_SAME + 0.01 * is_same) * is_accepted), 1
            else:
                # The weights are fitted on vocabularies. Among an encyclopedia's topics, the term linker knows best.
                discount = 1 if name_key(candidate.label) == name_key(self.links[at].term) else _BY_AN_ALIAS
                least[row] = most[row] = max(trust, is_same * max(candidate.score * discount, LEAST_FOR_SAME))
        return least, most

    def pairs(self) -> Pairs:
        candidates = [candidate for _, candidate in self.rows]
        iris, targets = np.unique([candidate.iri for candidate in candidates], return_inverse=True)
        source, target = self._source, Outline(self._snapshot.store, self._snapshot.settings, iris.tolist())
        columns, differences = NameComparison(source, target).columns((source.iris[at], c.iri) for at, c in self.rows)
        columns |= {name: np.array([c.scores[name] for c in candidates]) for name in ("identity", *LINKER_FEATURES)}
        columns |= {"right": np.array([candidate.score for candidate in candidates]), "is_same": self.is_same * 1.0}
        columns |= {f"{name}_odds": log_odds(columns[name]) for name in ("right", "identity")}
        columns |= {f"foreign_{name}": columns[name] * columns["foreign"] for name in ACROSS_LANGUAGES}
        structure = Structure(source, target, self.sources, targets)
        are_properties = self._kinds.of_sources[self.sources] >= Kind.PROPERTY
        return Pairs(
            self.sources, targets, columns, differences, structure, are_properties, self._definitions(), *self.bounds()
        )

    def _definitions(self) -> np.ndarray:
        """The cosine of each likely pair's two definitions, or NaN. A few words are seldom a definition."""
        found, catalog, texts = np.full(len(self.rows), np.nan), self._snapshot.catalog, {}
        for row, (at, candidate) in enumerate(self.rows):
            if candidate.score > _WORTH_READING and not (term := self.links[at].input).language:
                both = term.description, catalog.gloss_of(self.entities[row])
                if min(len(text.split()) for text in both) > 3:
                    texts[row] = both
        if distinct := list({text: None for both in texts.values() for text in both}):
            vectors = dict(
                zip(distinct, text_encoder(self._snapshot.settings.text_model).encode(distinct), strict=True)
            )
            found[list(texts)] = [vectors[ours] @ vectors[theirs] for ours, theirs in texts.values()]
        return found

    def _linked(self, terms: Sequence[Term], options: LinkOptions, suggested: list[list[int]]) -> list[Link]:
        links: dict[int, Link] = {}
        for positions, among in self._kinds.groups():
            asked = {self._with_all_names(at, terms[at]): at for at in positions}
            offered = {term: suggested[at] for term, at in asked.items()}
            guide = Guide(None if among.all() or options["kind"] else among, offered, LINKER_FEATURES)
            decided = {term: self._reviews[at] for term, at in asked.items()}
            links |= zip(positions, link_terms(self._snapshot, list(asked), options, decided, guide), strict=True)
        return [links[at] for at in range(len(links))]

    def _with_all_names(self, at: int, term: Term) -> Term:
        """A term keeps loose synonyms among its neighbours, but the outline knows whether they are meant as loose."""
        source, more = self._source, []
        if not source.has_scopes:
            names = source.names[source.iris[at]]
            more = [name.text for name in names if name.standing == Standing.EXACT and name.text in term.neighbours]
        if self._kinds.of_sources[at] >= Kind.PROPERTY and (bare := without_auxiliary(term.text)) != term.text:
            more.append(bare)
        return replace(term, synonyms=(*term.synonyms, *more))
