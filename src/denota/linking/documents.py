"""Linking a whole document, afresh or from what was saved, and linking one knowledge base to another."""

from collections.abc import Iterator
from dataclasses import replace

from denota.errors import InputError, ServiceError
from denota.io.progress import batches, counted, log
from denota.kg.entities import entity_terms, facts_about
from denota.kg.iris import mint
from denota.kg.saved import links as saved
from denota.kg.snapshot import Snapshot
from denota.kg.store.generations import small_write
from denota.kg.store.graphs import put_graph
from denota.linking.options import LinkOptions
from denota.linking.terms.methods import each_link, link_terms
from denota.ontologies.documents import Document
from denota.records import Link, Term


def link_document(snapshot: Snapshot, document: Document, options: LinkOptions, save: bool = False) -> list[Link]:
    if save and not document.terms:
        raise InputError("the list has no terms, so there is nothing to save")
    links: list[Link] = []
    try:
        for group in document.groups:
            links += link_terms(snapshot, group, options, document.name)
    except ServiceError as error:
        error.finished = saved.with_reviews(snapshot.store, snapshot.catalog, document.name, links + error.finished)
        raise
    if save:
        saved.save_links(snapshot, document.name, links)
    return saved.with_reviews(snapshot.store, snapshot.catalog, document.name, links)


def stream_document(snapshot: Snapshot, document: Document, options: LinkOptions) -> Iterator[Link]:
    """The links that `link_document` gives, without holding them all."""
    for group in document.groups:
        for links in batches(each_link(snapshot, group, options, document.name), 5000):
            yield from saved.with_reviews(snapshot.store, snapshot.catalog, document.name, links)


def current_links(snapshot: Snapshot, document: Document, options: LinkOptions | None) -> list[Link]:
    """The saved link of each term that has one, and a new link for the others. Options ask for all anew."""
    name = document.name
    if options is not None or not saved.is_saved(snapshot, name):
        return link_document(snapshot, document, options or {})

    def keys(term: Term) -> tuple[object, object]:
        return term.source, (term.text.strip(), term.description)

    # A term of a list has no source, but has one once the list is exported as an ontology.
    earlier = {keys(link.input)[not link.source]: link for link in saved.saved_links(snapshot, name)}
    found = [next((earlier[key] for key in keys(term) if key in earlier), None) for term in document.terms]
    missing = sum(link is None for link in found)
    log.info("Using the saved links of %s%s", name, f", and linking {counted(missing, 'new term')}" if missing else "")
    fresh = link_document(snapshot, document, {}) if missing else []
    return [
        replace(link, input=term) if link else fresh[at]
        for at, (term, link) in enumerate(zip(document.terms, found, strict=True))
    ]


def align(own: Snapshot, other: Snapshot, name: str, options: LinkOptions) -> list[Link]:
    """Link every entity to the other knowledge base, and keep the links here, with the facts about their targets."""
    if own.folder.samefile(other.folder):
        raise InputError("a knowledge base is linked to another one, not to itself")
    proposed = link_terms(other, entity_terms(own, other.settings.language), options, None)
    saved.save_links(own, name, proposed)
    links = saved.with_reviews(own.store, other.catalog, name, proposed)
    facts = list(facts_about(other, sorted({link.iri for link in links if link.iri})))
    with small_write(own.folder) as draft:
        put_graph(draft.store, mint("facts", name), facts)
    return links
