"""Links, tags and decisions as RDF. A tag says what a picture depicts or a text is about, never what it is."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from pyoxigraph import Literal, NamedNode, Triple

from denota.kg.embeddings import text_key
from denota.kg.iris import DN, FOAF, OURS, OWL, RDF, RDFS, RELATIONS, SKOS, XSD, decimal, mint
from denota.kg.saved.collections import Kind
from denota.kg.saved.items import Item, term_key
from denota.kg.saved.reviews import Decision, Review
from denota.records import Link, Tag


def item_iri(kind: Kind, name: str, *parts: str) -> NamedNode:
    return NamedNode(":".join([mint("term" if kind == "list" else "item", name).value, *filter(None, parts)]))


def term_iris(name: str, links: Sequence[Link]) -> list[NamedNode]:
    """Rows with one text and description are one term, as long as they have one answer."""
    keys, answers = [term_key(name, link.input) for link in links], defaultdict(set)
    for key, link in zip(keys, links, strict=True):
        answers[key].add((link.iri, link.relation))
    return [
        item_iri("list", name, key, link.input.row if len(answers[key]) > 1 and not link.source else "")
        for key, link in zip(keys, links, strict=True)
    ]


def predicate_of(link: Link, identity: NamedNode = OWL.sameAs) -> NamedNode:
    return SKOS.closeMatch if link.close else identity if link.relation in (None, "same") else RELATIONS[link.relation]


def link_statements(name: str, links: Sequence[Link], positions: Iterable[int] | None = None) -> Iterator[Triple]:
    collection = mint("list", name)
    yield Triple(collection, RDF.type, DN.TermList)
    yield Triple(collection, DN.name, Literal(name))
    for position, link, term in zip(positions or range(1, len(links) + 1), links, term_iris(name, links), strict=True):
        row = mint("link", name, str(position))
        yield Triple(term, RDF.type, DN.Term)
        yield Triple(term, RDFS.label, Literal(link.term))
        yield Triple(term, DN.partOf, collection)
        if link.source:
            yield Triple(term, DN.source, NamedNode(link.source))
        yield Triple(row, RDF.type, DN.Link)
        yield Triple(row, DN.partOf, collection)
        yield Triple(row, DN.position, Literal(position))
        yield Triple(row, DN.term, term)
        yield Triple(row, DN.method, Literal(link.method))
        yield Triple(row, DN.evidence, Literal(link.evidence))
        if link.iri and link.relation:
            yield Triple(NamedNode(link.source) if link.source else term, predicate_of(link), NamedNode(link.iri))
            yield Triple(row, DN.entity, NamedNode(link.iri))
            yield Triple(row, DN.relation, Literal(link.relation))
            yield Triple(row, DN.confidence, decimal(link.confidence))


def tag_statements(
    name: str, tags: Sequence[Tag], pictures: Sequence[NamedNode | None], positions: Iterable[int] | None = None
) -> Iterator[Triple]:
    collection = mint("batch", name)
    yield Triple(collection, RDF.type, DN.TagBatch)
    yield Triple(collection, DN.name, Literal(name))
    for position, tag, picture in zip(positions or range(1, len(tags) + 1), tags, pictures, strict=True):
        row, text = mint("tag", name, str(position)), mint("text", text_key(tag.text)) if tag.text else None
        yield Triple(row, RDF.type, DN.Tag)
        yield Triple(row, DN.partOf, collection)
        yield Triple(row, DN.position, Literal(position))
        if text and tag.text:
            yield Triple(text, DN.text, Literal(tag.text))
        if picture:
            yield Triple(picture, RDF.type, DN.Picture)
        if tag.evidence:
            yield Triple(row, DN.evidence, Literal(tag.evidence))
        if tag.iri:
            yield Triple(row, DN.entity, NamedNode(tag.iri))
            yield Triple(row, DN.confidence, decimal(tag.confidence))
        for subject in filter(None, (text, picture)):
            yield Triple(row, DN.about, subject)
            if tag.iri:
                yield tagging(subject, NamedNode(tag.iri))


def tagging(subject: NamedNode, entity: NamedNode) -> Triple:
    return Triple(subject, FOAF.topic if subject.value.startswith(f"{OURS}text:") else FOAF.depicts, entity)


def review_iri(kind: Kind, name: str, item: Item) -> NamedNode:
    return NamedNode(item_iri(kind, name, *item.address).value.replace(OURS, f"{OURS}review:", 1))


def review_statements(kind: Kind, name: str, about: NamedNode, decision: Decision, review: Review) -> Iterator[Triple]:
    node = review_iri(kind, name, decision.item)
    yield Triple(node, RDF.type, DN.Review)
    yield Triple(node, DN.about, about)
    if review.accepted:
        yield Triple(node, DN.accepted, NamedNode(review.accepted))
        yield Triple(node, DN.relation, Literal(review.relation))
    if review.unlinkable:
        yield Triple(node, DN.unlinkable, Literal(True))
    yield from (Triple(node, DN.rejected, NamedNode(iri)) for iri in review.rejected)
    if decision.author:
        yield Triple(node, DN.author, Literal(decision.author))
    if decision.time:
        yield Triple(node, DN.time, Literal(decision.time, datatype=XSD.dateTime))
