"""People's decisions on links and tags. They have a graph of their own, so linking again leaves them alone."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

from pyoxigraph import Literal, NamedNode, Store, Triple

from denota.kg.entities import label_of
from denota.kg.indexes.catalog import Catalog
from denota.kg.iris import DN, OURS, RDF, mint
from denota.kg.store.graphs import put_graph
from denota.queries import select
from denota.records import Link, Relation, Tag


@dataclass(frozen=True)
class Review:
    """A decision on one term, or on one text and picture. An empty one takes an earlier decision back."""

    accepted: str | None = None
    relation: Relation = "same"
    rejected: frozenset[str] = frozenset()
    unlinkable: bool = False  # Nothing in the knowledge base fits.

    def applied_to(self, link: Link, catalog: Catalog) -> Link:
        if self.accepted:
            label = label_of(catalog, self.accepted)
            decided = replace(link, iri=self.accepted, label=label, relation=self.relation, confidence=1.0)
            return replace(decided, evidence="accepted in review", reviewed=True, close=False)
        if self.unlinkable or link.iri in self.rejected:
            undone = replace(link, iri=None, label=None, relation=None, confidence=0.0, close=False)
            return replace(undone, evidence="rejected in review", reviewed=True)
        return link

    def applied_to_tag(self, tag: Tag, catalog: Catalog) -> Tag:
        if self.accepted:
            label = label_of(catalog, self.accepted)
            return replace(tag, iri=self.accepted, label=label, confidence=1.0, problem=None, reviewed=True)
        if self.unlinkable or tag.iri in self.rejected:
            return replace(tag, iri=None, label=None, confidence=0.0, problem="rejected in review", reviewed=True)
        return tag


def read_reviews(store: Store, name: str, kind: str = "reviews") -> dict[NamedNode, Review]:
    """The decisions on a list, by the IRI of the term. `kind` keeps those on a batch of the same name apart."""
    reviews: dict[NamedNode, Review] = {}
    for term, entity, relation, rejected, unlinkable in select(store, "saved/reviews", graph=mint(kind, name)):
        review = reviews.get(term) or Review(unlinkable=unlinkable is not None)
        if entity:
            review = replace(review, accepted=entity.value, relation=relation.value)
        reviews[term] = replace(review, rejected=review.rejected | {rejected.value}) if rejected else review
    return reviews


def write_reviews(store: Store, name: str, reviews: Mapping[NamedNode, Review], kind: str = "reviews") -> None:
    """Record decisions, each in place of any earlier one on its term."""
    merged = read_reviews(store, name, kind) | dict(reviews)
    triples = (t for term, review in merged.items() if review != Review() for t in _statements(term, review))
    put_graph(store, mint(kind, name), triples)


def _statements(term: NamedNode, review: Review) -> Iterator[Triple]:
    node = NamedNode(term.value.replace(OURS, f"{OURS}review:", 1))
    yield Triple(node, RDF.type, DN.Review)
    yield Triple(node, DN.about, term)
    if review.accepted:
        yield Triple(node, DN.accepted, NamedNode(review.accepted))
        yield Triple(node, DN.relation, Literal(review.relation))
    if review.unlinkable:
        yield Triple(node, DN.unlinkable, Literal(True))
    yield from (Triple(node, DN.rejected, NamedNode(iri)) for iri in review.rejected)
