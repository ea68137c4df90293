"""The way in to every linking method."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from denota.errors import InputError, ServiceError
from denota.kg.links import term_iri
from denota.kg.reviews import Review, read_reviews
from denota.kg.snapshot import Snapshot
from denota.linking import filters
from denota.linking.identity.references import References
from denota.linking.identity.rule import Identity
from denota.linking.terms import baselines
from denota.linking.terms.lookup import link_by_lookup
from denota.linking.terms.options import LinkOptions
from denota.records import Candidate, Link, Term

MAX_TERM_CHARACTERS = 1000


def check_lengths(terms: Sequence[Term]) -> None:
    for position, term in enumerate(terms, 1):
        if len(term.text) > MAX_TERM_CHARACTERS:
            raise InputError(f"term {position} is longer than the limit of {MAX_TERM_CHARACTERS:,} characters")


def link_terms(snapshot: Snapshot, terms: Sequence[Term], options: LinkOptions, name: str | None) -> list[Link]:
    """One link for each term, in order. Reviews of the list called `name` inform `auto` on the other terms."""
    return list(each_link(snapshot, terms, options, name))


def each_link(snapshot: Snapshot, terms: Sequence[Term], options: LinkOptions, name: str | None) -> Iterable[Link]:
    """As `link_terms`, but `auto` makes each link only when it is asked for."""
    check_lengths(terms)
    given = _given_outright(snapshot, terms, options)
    reviews = read_reviews(snapshot.store, name) if name else {}
    decided = {term: reviews.get(term_iri(name, term), Review()) for term in terms} if name and reviews else {}
    decided = {term: Review(link.iri) for term, link in given.items() if link.iri} | decided

    def checked(links: Iterable[Link]) -> Iterator[Link]:
        # The baselines keep their choice of entity, so that their figures are the published methods'.
        return Identity(snapshot).checked(links, keep_entities=options.method != "auto" or options.total)

    try:
        found = checked(_proposed(snapshot, [term for term in terms if term not in given], options, decided))
    except ServiceError as error:
        error.finished = list(checked(error.finished))
        raise
    return (replace(given[term], input=term) if term in given else next(found) for term in terms)


def _given_outright(snapshot: Snapshot, terms: Sequence[Term], options: LinkOptions) -> dict[Term, Link]:
    """The links of the terms that are an entity's IRI or id."""
    catalog, references = snapshot.catalog, References(snapshot)
    entities = {term: entity for term in terms if (entity := references.entity(term.text)) is not None}
    patterns = filters.patterns_of(snapshot, options.kind, options.type, options.where)
    permitted, links = filters.allowed(snapshot, patterns, set(entities.values())), {}
    for term, entity in entities.items():
        iri, label = catalog.iris[entity], catalog.labels[entity]
        if entity in permitted:
            evidence, candidates = "the term is its identifier", [Candidate(iri, label, 1.0)]
            links[term] = Link(term, options.method, iri, label, "same", 1.0, evidence, candidates)
            permitted -= {entity} if options.injective else set()
        else:
            links[term] = Link(term, options.method, evidence=f"it identifies {label}, which the options rule out")
    return links


def _proposed(
    snapshot: Snapshot, terms: Sequence[Term], options: LinkOptions, decided: Mapping[Term, Review]
) -> Iterable[Link]:
    if options.method == "string":
        return baselines.link_by_string(snapshot, terms)
    if options.method == "redirect":
        return baselines.link_by_redirect(snapshot, terms)
    if options.method == "vcd":
        return baselines.link_by_vcd(snapshot, terms, options)
    if options.method == "lookup" and options.lookup_service is None:
        return link_by_lookup(snapshot, terms)
    if options.method in ("lookup", "babelfy"):
        from denota.linking.terms import services

        if options.lookup_service is not None:
            return services.link_by_lookup_service(snapshot, terms, options.lookup_service)
        return services.link_by_babelfy(snapshot, terms, options.babelfy_service)
    from denota.linking.terms.auto import link_jointly

    return link_jointly(snapshot, terms, options, decided)
