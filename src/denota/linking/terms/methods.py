"""The way in to every linking method."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from denota.errors import InputError, ServiceError
from denota.kg.saved.reviews import Review
from denota.kg.settings import language_tag
from denota.kg.snapshot import Snapshot
from denota.linking.baselines.linker import Baseline
from denota.linking.filters import Filters
from denota.linking.identity.references import References
from denota.linking.identity.rule import Identity
from denota.linking.options import LinkOptions, for_method
from denota.linking.protocols import Linker, host_of, name_of, one_for_each
from denota.linking.ranker import Weights
from denota.linking.terms.guide import NO_GUIDE, Guide
from denota.linking.terms.synonyms import regrouped
from denota.linking.terms.taught import as_trained
from denota.records import TOO_UNLIKELY, Candidate, Link, Term, check_lengths

Decided = Mapping[Term, Review]
UNDECIDED: Decided = {}


def link_terms(
    snapshot: Snapshot,
    terms: Sequence[Term],
    options: LinkOptions,
    decided: Decided = UNDECIDED,
    guide: Guide = NO_GUIDE,
) -> list[Link]:
    """One link for each term, in order. What is `decided` of some terms informs `auto` on the others."""
    return list(each_link(snapshot, terms, options, decided, guide))


def each_link(
    snapshot: Snapshot,
    terms: Sequence[Term],
    options: LinkOptions,
    decided: Decided = UNDECIDED,
    guide: Guide = NO_GUIDE,
) -> Iterable[Link]:
    """As `link_terms`, but `auto` makes each link only when it is asked for."""
    check_lengths(terms)
    options = for_method(LinkOptions, options)
    if options["total"] and options["min_confidence"]:
        raise InputError("the option total links every term, so it does not go with min-confidence")
    snapshot, weights = as_trained(snapshot) if host_of(options["method"]) == "auto" else (snapshot, None)
    if options["language"]:
        language = language_tag(options["language"])
        tagged = {term: replace(term, language=term.language or language) for term in terms}
        decided = {tagged.get(term, term): review for term, review in decided.items()}
        guide = guide._replace(suggested={tagged[term]: found for term, found in guide.suggested.items()})
        terms = [replace(term, language=tagged[term].language) for term in terms]
    asked, read_as = terms, regrouped(snapshot, terms) if weights and not guide.features else {}
    if read_as:
        terms = [read_as.get(term, term) for term in terms]
        decided = {read_as.get(term, term): review for term, review in decided.items()}
    filters = Filters(snapshot, options["kind"], options["type"], options["where"], guide.among)
    method, given = options["method"], _given_outright(snapshot, terms, options, filters)
    rest = [term for term in terms if term not in given]
    decided = {term: Review(link.iri) for term, link in given.items() if link.iri} | dict(decided)

    def checked(links: Iterable[Link]) -> Iterator[Link]:
        # The baselines keep their choice of entity, so that their figures are the published methods'.
        judged = Identity(snapshot).checked(links, keep_entities=host_of(method) != "auto" or options["total"])
        return (_if_likely(link, options["min_confidence"] or 0) for link in judged)

    try:
        links = _linker(snapshot, options, filters, decided, weights, guide).link(rest)
        found = checked(one_for_each(method, rest, links) if isinstance(method, Linker) else links)
    except ServiceError as error:
        error.finished = list(checked(error.finished))
        raise
    links = (given[term] if term in given else next(found) for term in terms)
    return (link if link.input is term else replace(link, input=term) for link, term in zip(links, asked, strict=True))


def _if_likely(link: Link, least: float) -> Link:
    if link.iri is None or link.confidence >= least:
        return link
    return Link(link.input, link.method, evidence=TOO_UNLIKELY, candidates=link.candidates)


def _given_outright(
    snapshot: Snapshot, terms: Sequence[Term], options: LinkOptions, filters: Filters
) -> dict[Term, Link]:
    """The links of the terms that are an entity's IRI or id."""
    catalog, references = snapshot.catalog, References(snapshot)
    entities = {term: entity for term in terms if (entity := references.entity(term.text)) is not None}
    permitted, links = filters.allowed(set(entities.values())), {}
    for term, entity in entities.items():
        iri, label = catalog.iris[entity], catalog.labels[entity]
        if entity in permitted:
            evidence, candidates = "the term is its identifier", [Candidate(iri, label, 1.0)]
            links[term] = Link(term, name_of(options["method"]), iri, label, "same", 1.0, evidence, candidates)
            permitted -= {entity} if options["injective"] else set()
        else:
            links[term] = Link(
                term, name_of(options["method"]), evidence=f"it identifies {label}, which the options rule out"
            )
    return links


def _linker(
    snapshot: Snapshot, options: LinkOptions, filters: Filters, decided: Decided, weights: Weights | None, guide: Guide
) -> Linker:
    method = options["method"]
    if weights:
        from denota.linking.terms.auto import JointLinker  # Late, as it loads SciPy.

        return JointLinker(snapshot, weights, options, filters, decided, guide)
    return method if isinstance(method, Linker) else Baseline(snapshot, str(method), options)
