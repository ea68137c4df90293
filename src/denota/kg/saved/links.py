"""Saved links. Each list has a named graph, and its terms have IRIs of their own."""

import json
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import fields, replace

from pyoxigraph import Literal, NamedNode, Store, Triple
from xxhash import xxh3_64_hexdigest

from denota.errors import InputError
from denota.io.progress import log
from denota.kg.indexes.catalog import Catalog
from denota.kg.iris import DN, OWL, RDF, RDFS, RELATIONS, SKOS, decimal, mint
from denota.kg.saved.reviews import Review, read_reviews, write_reviews
from denota.kg.snapshot import Snapshot
from denota.kg.store.generations import small_write
from denota.kg.store.graphs import change_graph, put_graph
from denota.queries import select
from denota.records import STATED, Candidate, Link, Term
from denota.text import name_key

_OUTDONE = ", but the identity is held by "


def term_iri(name: str, term: Term) -> NamedNode:
    """Two rows of a list are one term if they have the same source, or else the same text, description and `row`."""
    if term.source:
        own = term.source.startswith(f"{mint('term', name).value}:")  # A class in an export of this very list.
        return NamedNode(term.source) if own else mint("term", name, term.source)
    sense = [xxh3_64_hexdigest(told.encode())[:8] for told in (term.description, term.row) if told]
    return mint("term", name, term.text, *sense)


def of_its_row(term: Term) -> Term:
    """The term as one apart from other rows with its text. The order and names of the columns play no part."""
    cells = {str(cell).strip() for cell in term.columns.values() if cell is not None} - {"", term.text.strip()}
    return replace(term, row=xxh3_64_hexdigest(json.dumps(sorted(cells)).encode()))


def name_by_content(kind: str, texts: Iterable[str]) -> str:
    """A name for a list that was given none, such that only the same list replaces it."""
    return f"{kind}-{xxh3_64_hexdigest(json.dumps(list(texts)).encode())[:10]}"


def list_name(given: str | None, terms: Iterable[Term]) -> str:
    return given or name_by_content("terms", (term.text for term in terms))


def decisions(snapshot: Snapshot, name: str, terms: Iterable[Term]) -> dict[Term, Review]:
    reviews = read_reviews(snapshot.store, name)
    return {term: reviews[iri] for term in (terms if reviews else ()) if (iri := term_iri(name, term)) in reviews}


def with_reviews(
    store: Store, catalog: Catalog, name: str, links: Iterable[Link], known_as: Sequence[Term] = ()
) -> list[Link]:
    """`known_as` has each link's term as the list has it, where that is not its input."""
    reviews, reviewed = read_reviews(store, name), []
    for at, link in enumerate(links):
        term = known_as[at] if known_as else link.input
        # A decision on a text holds for each of its rows that has none of its own.
        if reviews and term.columns and (own := reviews.get(term_iri(name, of_its_row(term)))):
            link = own.applied_to(replace(link, input=of_its_row(link.input)), catalog)
        elif reviews and (review := reviews.get(term_iri(name, replace(term, row="")))):
            link = review.applied_to(link, catalog)
        reviewed.append(link)
    return one_identity_each(reviewed)


def one_identity_each(links: Sequence[Link]) -> list[Link]:
    """Two classes that are the same as one entity would be equated, so all but one become only close to it."""

    def is_claim(link: Link) -> bool:
        return bool(link.source) and (link.relation == "same" or (link.close and link.method != STATED))

    def strength(link: Link) -> tuple[object, ...]:
        standing = not link.reviewed, link.method != STATED, link.close
        return *standing, -link.confidence, name_key(link.term) != name_key(link.label or ""), link.source

    def settled(link: Link) -> Link:
        holder, evidence = holders[link.iri], link.evidence.partition(_OUTDONE)[0]
        if holder.source == link.source or (link.method == STATED and not holder.reviewed):
            return replace(link, relation="same", close=False, evidence=evidence) if link.close else link
        return replace(link, relation="related", close=True, evidence=f"{evidence}{_OUTDONE}{holder.term}")

    holders = {link.iri: link for link in sorted(filter(is_claim, links), key=strength, reverse=True)}
    return [settled(link) if is_claim(link) else link for link in links]


def predicate_of(link: Link, identity: NamedNode = OWL.sameAs) -> NamedNode:
    return SKOS.closeMatch if link.close else identity if link.relation in (None, "same") else RELATIONS[link.relation]


def link_statements(name: str, links: Sequence[Link], only: Container[int] | None = None) -> Iterator[Triple]:
    """`only` has the positions of the rows that are wanted, from 1."""
    collection = mint("list", name)
    yield Triple(collection, RDF.type, DN.TermList)
    yield Triple(collection, DN.name, Literal(name))
    for position, link in enumerate(links, 1):
        if only is not None and position not in only:
            continue
        term, row = term_iri(name, link.input), mint("link", name, str(position))
        yield Triple(term, RDF.type, DN.Term)
        yield Triple(term, RDFS.label, Literal(link.term))
        yield Triple(term, DN.partOf, collection)
        if link.source:
            yield Triple(term, DN.source, NamedNode(link.source))
        if link.iri and link.relation:
            yield Triple(NamedNode(link.source) if link.source else term, predicate_of(link), NamedNode(link.iri))
        yield Triple(row, RDF.type, DN.Link)
        yield Triple(row, DN.partOf, collection)
        yield Triple(row, DN.position, Literal(position))
        yield Triple(row, DN.term, term)
        yield Triple(row, DN.method, Literal(link.method))
        yield Triple(row, DN.evidence, Literal(link.evidence))
        if link.iri and link.relation:
            yield Triple(row, DN.entity, NamedNode(link.iri))
            yield Triple(row, DN.relation, Literal(link.relation))
            yield Triple(row, DN.confidence, decimal(link.confidence))


def save_links(snapshot: Snapshot, name: str, proposed: Sequence[Link], axioms: Iterable[Triple] = ()) -> None:
    """Make the linker's results the whole of the list called `name`, beside the `axioms` of its ontology."""
    records = [Literal(json.dumps(link, default=_fields, ensure_ascii=False)) for link in proposed]
    with small_write(snapshot.folder) as draft:
        replaced = draft.store.contains_named_graph(mint("list", name))
        _put(draft.store, snapshot.catalog, name, records)
        put_graph(draft.store, mint("axioms", name), axioms)
    log.info("Saved as the list %s%s", name, ", in place of its earlier links" if replaced else "")


def is_saved(snapshot: Snapshot, name: str) -> bool:
    return snapshot.store.contains_named_graph(mint("list", name))


def has_history(snapshot: Snapshot, name: str) -> bool:
    return is_saved(snapshot, name) or bool(read_reviews(snapshot.store, name))


def saved_links(snapshot: Snapshot, name: str) -> list[Link]:
    return with_reviews(snapshot.store, snapshot.catalog, name, as_proposed(snapshot, name))


def as_proposed(snapshot: Snapshot, name: str) -> list[Link]:
    if not is_saved(snapshot, name):
        raise InputError(f"no saved list is called {name}")
    return list(map(_link, _records(snapshot.store, name)))


def save_reviews(snapshot: Snapshot, name: str, reviews: Mapping[Term, Review]) -> None:
    """Record decisions, and bring the list's saved links into line with them."""
    with small_write(snapshot.folder) as draft:
        proposed = list(map(_link, _records(draft.store, name)))
        before = with_reviews(draft.store, snapshot.catalog, name, proposed)
        write_reviews(draft.store, name, {term_iri(name, term): review for term, review in reviews.items()})
        after = with_reviews(draft.store, snapshot.catalog, name, proposed)
        pairs = list(enumerate(zip(before, after, strict=True), 1))
        # Other rows with the same entity may gain or lose the identity, so they are written again too.
        entities = {link.iri for _, pair in pairs if pair[0] != pair[1] for link in pair} - {None}
        rows = {at for at, (old, new) in pairs if old != new or old.iri in entities}
        old, new = (set(link_statements(name, links, rows)) for links in (before, after))
        graph = mint("list", name)
        stored = (
            q for at in rows for q in draft.store.quads_for_pattern(mint("link", name, str(at)), None, None, graph)
        )
        as_stored = {quad.triple for quad in stored if quad.predicate != DN.record}
        # A row's own statements are read, since the version that saved it may have worded them otherwise.
        nodes = {triple.subject for triple in as_stored}
        change_graph(draft.store, graph, as_stored | {triple for triple in old if triple.subject not in nodes}, new)


def _put(store: Store, catalog: Catalog, name: str, records: Sequence[Literal]) -> None:
    """The triples state the links as reviewed. The linker's own result is kept too, so a review can be taken back."""
    kept = (Triple(mint("link", name, str(at)), DN.record, record) for at, record in enumerate(records, 1))
    reviewed = with_reviews(store, catalog, name, map(_link, records))
    put_graph(store, mint("list", name), [*link_statements(name, reviewed), *kept])


def _records(store: Store, name: str) -> list[Literal]:
    return [record for (record,) in select(store, "saved/saved_rows", graph=mint("list", name))]


def _fields(record: Link | Term | Candidate) -> dict[str, object]:
    return {field.name: getattr(record, field.name) for field in fields(record) if field.repr}


def _link(record: Literal) -> Link:
    link = json.loads(record.value)
    given = link.pop("input")
    term = Term(**given | {key: tuple(given[key]) for key in ("synonyms", "neighbours")})
    candidates = [Candidate(**candidate) for candidate in link.pop("candidates")]
    return Link(term, candidates=candidates, **link)
