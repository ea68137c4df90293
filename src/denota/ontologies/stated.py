"""The links that an ontology's own file has to a knowledge base. They stand until a person decides otherwise."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from pyoxigraph import Literal, NamedNode, Triple

from denota.io.progress import counted, log
from denota.kg.entities import label_of
from denota.kg.indexes.catalog import Catalog
from denota.kg.iris import IDENTITIES, SKOS, canonical, name_from_iri
from denota.kg.saved.reviews import Review
from denota.ontologies.mappings import confidence_in
from denota.ontologies.ontology import Ontology, annotations_on
from denota.ontologies.sssom import BUILT_IN
from denota.records import STATED, Link, Relation, Term

# The strongest first.
_RELATIONS: dict[NamedNode, Relation] = dict.fromkeys(IDENTITIES, "same")
_RELATIONS |= {SKOS.closeMatch: "related", SKOS.broadMatch: "broader"}
_RELATIONS |= {SKOS.relatedMatch: "related", SKOS.narrowMatch: "related"}
_CONFIDENCE = NamedNode(BUILT_IN["sssom"] + "confidence")


class StatedLink(NamedTuple):
    triple: Triple
    entity: str  # With any redirect followed.

    @property
    def relation(self) -> Relation:
        return _RELATIONS[self.triple.predicate]

    def is_shown_by(self, link: Link) -> bool:
        is_close = self.triple.predicate == SKOS.closeMatch
        return (self.entity, self.relation, is_close) == (link.iri, link.relation, link.close)


class StatedLinks:
    def __init__(self, ontology: Ontology, catalog: Catalog) -> None:
        self._ontology, self._catalog = ontology, catalog
        self.of: dict[str, list[StatedLink]] = {}  # By source, the strongest first.
        for predicate in _RELATIONS:
            pairs = [(node, other) for node, others in ontology.objects(predicate).items() for other in others]
            named = sorted((pair for pair in pairs if all(isinstance(end, NamedNode) for end in pair)), key=str)
            entities = iter(catalog.entities([canonical(end.value) for pair in named for end in pair]))
            for (subject, value), first, second in zip(named, entities, entities, strict=True):
                # A statement between two entities is no link to the knowledge base. An identity may run either way.
                if first is None and second is not None:
                    self._add(subject.value, Triple(subject, predicate, value), second)
                elif first is not None and second is None and predicate in IDENTITIES:
                    self._add(value.value, Triple(subject, predicate, value), first)

    def identities(self, terms: Iterable[Term]) -> dict[Term, Review]:
        """In the form in which linking takes what is settled."""
        firsts = ((term, self.of[term.source][0]) for term in terms if term.source in self.of and term.source)
        return {term: Review(first.entity) for term, first in firsts if first.relation == "same"}

    def shown(self, links: Sequence[Link]) -> list[Link]:
        """A stated link takes the place of the linker's, unless that is an identity with yet another entity."""
        sources, notes = {link.source for link in links}, annotations_on(self._ontology) if self.of else {}
        holders = {
            s.entity: source
            for source, some in self.of.items()
            if source not in sources
            for s in some
            if s.relation == "same"
        }
        shown = []
        for link in links:
            stated = self.of.get(link.source or "", [])
            is_news = link.relation == "same" and all(s.entity != link.iri and s.relation != "same" for s in stated)
            if stated and not is_news:
                link = self._as_link(link, stated[0], notes.get(stated[0].triple, ()))
            elif link.iri in holders and link.relation == "same":
                holder = name_from_iri(holders[str(link.iri)])
                link = replace(link, relation="related", evidence=f"{link.evidence}, but the file gives it to {holder}")
            shown.append(link)
        return shown

    def overruled(self, links: Iterable[Link]) -> set[Triple]:
        """The statements that must go for the file to say what the links say."""
        gone = set()
        for link in links:
            for at, stated in enumerate(self.of.get(link.source or "", [])):
                is_replaced = (link.reviewed and (at == 0 or stated.relation == "same")) or stated.entity == link.iri
                is_kept = stated.is_shown_by(link) or (link.method == STATED and not link.reviewed and not link.close)
                if link.unlinkable or stated.entity in link.rejected or (is_replaced and not is_kept):
                    gone.add(stated.triple)
        return gone

    def _add(self, source: str, triple: Triple, entity: int) -> None:
        self.of.setdefault(source, []).append(StatedLink(triple, self._catalog.iris[entity]))

    def _as_link(self, link: Link, stated: StatedLink, axioms: Iterable[object]) -> Link:
        confidence, values = 1.0, self._ontology.objects(_CONFIDENCE)
        for value in (value for axiom in axioms for value in values.get(axiom, ()) if isinstance(value, Literal)):
            with suppress(ValueError):
                confidence = min(max(confidence_in(value.value), 0.0), 1.0)
        label, is_close = label_of(self._catalog, stated.entity), stated.triple.predicate == SKOS.closeMatch
        found = stated.entity, label, stated.relation, confidence, "the file states it", link.candidates
        return Link(link.input, STATED, *found, close=is_close)


def without(ontology: Ontology, gone: set[Triple]) -> Ontology:
    """Less some statements and the annotations on them."""
    if not gone:
        return ontology
    notes = annotations_on(ontology)
    axioms = {axiom for triple in gone for axiom in notes.get(triple, ())}
    kept = [quad for quad in ontology.quads if quad.triple not in gone and quad.subject not in axioms]
    if elsewhere := gone - {quad.triple for quad in ontology.quads}:
        log.warning("An imported ontology still states %s that a decision overrules", counted(len(elsewhere), "link"))
    return replace(ontology, quads=kept, text=None if len(kept) < len(ontology.quads) else ontology.text)
