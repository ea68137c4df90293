"""Linking a whole document, afresh or from what was saved, and linking one knowledge base to another."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from denota.errors import InputError, ServiceError
from denota.io.progress import batches, counted, log
from denota.kg.entities import facts_about
from denota.kg.iris import mint
from denota.kg.outline import Outline
from denota.kg.saved import links as saved
from denota.kg.snapshot import Snapshot
from denota.kg.store.generations import small_write
from denota.kg.store.graphs import put_graph
from denota.linking.options import LinkOptions, for_method
from denota.linking.results import Links
from denota.linking.rows.methods import link_rows
from denota.linking.terms.methods import UNDECIDED, Decided
from denota.ontologies.documents import Document, knowledge_base_document, read_background
from denota.ontologies.link_axioms import own_axioms
from denota.ontologies.stated import StatedLinks
from denota.records import STATED, Link, Term


def proposed_links(
    snapshot: Snapshot, document: Document, options: LinkOptions, decided: Decided = UNDECIDED
) -> list[Link]:
    """What a method finds, or the file states, before any review."""
    options, outline, links = for_method(LinkOptions, options), document.outline, list[Link]()
    if options["background"] and not outline:
        raise InputError("the option background applies only to an ontology or a knowledge base")
    if outline and (options["match"] or options["ignore"]):
        raise InputError("the options match and ignore apply only to a table")
    stated = StatedLinks(document.whole, snapshot.catalog)
    if outline and options["method"] == "auto":
        from denota.linking.matching.matcher import match  # Late, as it loads SciPy and NetworkX.

        backgrounds = [read_background(path, snapshot.settings) for path in options["background"]]
        settled = stated.identities(document.terms) | dict(decided)
        links = match(snapshot, document.terms, outline, options, settled, backgrounds)
    else:
        try:
            for group in document.groups:
                links += link_rows(snapshot, group, options, decided)
        except ServiceError as error:
            error.finished = links + error.finished
            raise
    return stated.shown(uncontradicted(snapshot, document, links))


def link_document(snapshot: Snapshot, document: Document, options: LinkOptions, save: bool = False) -> list[Link]:
    if save and not document.terms:
        raise InputError("the list has no terms, so there is nothing to save")
    try:
        links = proposed_links(snapshot, document, options, saved.decisions(snapshot, document.name, document.terms))
    except ServiceError as error:
        error.finished = saved.with_reviews(snapshot.store, snapshot.catalog, document.name, error.finished)
        raise
    if save:
        saved.save_links(snapshot, document.name, links, own_axioms(document, snapshot.catalog))
    return saved.with_reviews(snapshot.store, snapshot.catalog, document.name, links)


def stream_document(snapshot: Snapshot, document: Document, options: LinkOptions) -> Iterator[Link]:
    """The links that `link_document` gives. Those of a list are not all held at once."""
    if document.ontology or document.outline or options["background"]:
        yield from link_document(snapshot, document, options)
        return
    decided = saved.decisions(snapshot, document.name, document.terms)
    for links in batches(link_rows(snapshot, document.terms, options, decided), 5000):
        yield from saved.with_reviews(snapshot.store, snapshot.catalog, document.name, links)


def current_links(snapshot: Snapshot, document: Document, options: LinkOptions | None, save: bool) -> list[Link]:
    """The saved link of each term that has one, and a new link for the others. Options ask for all anew."""
    name = document.name
    if options is not None or not saved.is_saved(snapshot, name):
        return uncontradicted(snapshot, document, link_document(snapshot, document, options or {}, save))

    def keys(term: Term) -> tuple[object, ...]:
        return term.source, saved.of_its_row(term), (term.text.strip(), term.description)

    # A term of a list has no source, but has one once the list is exported as an ontology.
    # One that its row told from others of the same text goes by that row.
    as_saved = saved.as_proposed(snapshot, name)
    earlier = {keys(link.input)[0 if link.source else 1 if link.input.row else 2]: link for link in as_saved}
    found = [next((earlier[key] for key in keys(term) if key in earlier), None) for term in document.terms]
    missing = sum(link is None for link in found)
    log.info("Using the saved links of %s%s", name, f", and linking {counted(missing, 'new term')}" if missing else "")
    fresh = proposed_links(snapshot, document, {}, saved.decisions(snapshot, name, document.terms)) if missing else []
    terms = document.terms
    links = [
        replace(link, input=replace(terms[at], row=link.input.row)) if link else fresh[at]
        for at, link in enumerate(found)
    ]
    # A review goes by the term as it was saved.
    known_as = [link.input if link else term for term, link in zip(terms, found, strict=True)]
    shown = StatedLinks(document.whole, snapshot.catalog).shown(links)
    return uncontradicted(
        snapshot, document, saved.with_reviews(snapshot.store, snapshot.catalog, name, shown, known_as)
    )


def uncontradicted(snapshot: Snapshot, document: Document, links: Sequence[Link]) -> list[Link]:
    """Without the links to what the ontology says is different from a class, or disjoint with it."""
    outline = document.outline
    if not outline or (document.ontology and not document.whole.has_distinctions):
        return list(links)
    mentioned = snapshot.catalog.entities([iri for distinction in outline.distinctions for iri in distinction.members])
    if all(entity is None for entity in mentioned):
        return list(links)
    from denota.linking.matching.coherence import MergedHierarchy

    targets = Outline(snapshot.store, snapshot.settings, sorted({link.iri for link in links if link.iri}))
    hierarchy = MergedHierarchy(outline, targets)

    def checked(link: Link) -> Link:
        if not (link.source and link.iri) or (link.method == STATED and not link.reviewed):
            return link
        if not (reason := hierarchy.contradiction(link.source, link.iri, same=link.relation != "broader")):
            return link
        if link.reviewed:
            log.warning("The accepted link of %s to %s is left out: %s", link.term, link.label, reason)
        return Link(link.input, link.method, evidence=f"not {link.label}: {reason}", candidates=link.candidates)

    return list(map(checked, links))


def as_result(snapshot: Snapshot, document: Document, links: Sequence[Link], check: bool) -> Links:
    result = Links(document.name, links)
    if check:
        from denota.ontologies.reasoning import unsatisfiable

        if not document.outline:
            raise InputError("the option check applies only to an ontology or a knowledge base")
        result.unsatisfiable = unsatisfiable(document.outline.store, snapshot.store, links)
    return result


def align(own: Snapshot, other: Snapshot, name: str, options: LinkOptions, check: bool) -> Links:
    """Link every entity to the other knowledge base, and keep the links here, with the facts about their targets."""
    if own.folder.samefile(other.folder):
        raise InputError("a knowledge base is linked to another one, not to itself")
    document = knowledge_base_document(own, name, other.settings.language)
    proposed = proposed_links(other, document, options, saved.decisions(own, name, document.terms))
    saved.save_links(own, name, proposed)
    links = saved.with_reviews(own.store, other.catalog, name, proposed)
    facts = list(facts_about(other, sorted({link.iri for link in links if link.iri})))
    with small_write(own.folder) as draft:
        put_graph(draft.store, mint("facts", name), facts)
    return as_result(other, document, links, check)
