"""Linking a whole document, afresh or from what was saved, and linking one knowledge base to another."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from pyoxigraph import RdfFormat, Triple, serialize

from denota.errors import InputError, ServiceError
from denota.io.files import relative_to
from denota.io.progress import batches, counted, log
from denota.kg.entities import facts_about
from denota.kg.outline import Outline
from denota.kg.saved import collections
from denota.kg.saved.collections import Collection, Row
from denota.kg.saved.items import Item, follow, term_items, with_its_row
from denota.kg.saved.outcomes import is_saved, read
from denota.kg.saved.validity import Validity, required_target, target_of
from denota.kg.snapshot import Snapshot
from denota.linking.lists import Reviewer, saved_document
from denota.linking.options import LinkOptions, for_method
from denota.linking.results import Links
from denota.linking.rows.methods import link_rows
from denota.linking.terms.methods import UNDECIDED, Decided
from denota.ontologies.documents import Document, knowledge_base_document, read_background
from denota.ontologies.link_axioms import own_axioms
from denota.ontologies.stated import StatedLinks
from denota.records import STATED, Link

_STREAMED = 5000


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


def link_document(snapshot: Snapshot, document: Document, options: Any, save: bool = False) -> list[Link]:
    """`options` are for linking, and may have `PrecedentOptions` too."""
    if save and not document.terms:
        raise InputError("the list has no terms, so there is nothing to save")
    reviewer = Reviewer(snapshot, document, options, snapshot)
    try:
        links = proposed_links(snapshot, document, options, reviewer.decided)
    except ServiceError as error:
        error.finished = reviewer.reviewed_part(error.finished)
        raise
    if not save:
        return reviewer.reviewed(links)
    rows = reviewer.rows(links)
    reviewer.save(rows, {"axioms": _as_bytes(own_axioms(document, snapshot.catalog))} if document.ontology else {})
    return reviewer.results(rows)


def stream_document(snapshot: Snapshot, document: Document, options: Any) -> Iterator[Link]:
    """The links that `link_document` gives. Those of a list are not all held at once."""
    if document.ontology or document.outline or options["background"]:
        yield from link_document(snapshot, document, options)
        return
    reviewer = Reviewer(snapshot, document, options, snapshot)
    for number, links in enumerate(batches(link_rows(snapshot, document.terms, options, reviewer.decided), _STREAMED)):
        yield from reviewer.reviewed(links, number * _STREAMED)


def relink(snapshot: Snapshot, name: str, given: Mapping[str, Any]) -> Links:
    """Link a saved list again, to the same knowledge base and with the same options, but for those that are given."""
    with saved_document(snapshot, name) as document:
        collection = document.saved_as or Collection("list", name)
        options: Any = collection.options | {option: value for option, value in given.items() if value is not None}
        if collection.target is not None:
            return align(snapshot, required_target(snapshot, collection), name, for_method(LinkOptions, options), False)
        if not document.outline:
            options.pop("background", None)
        return as_result(snapshot, document, link_document(snapshot, document, options, save=True), False)


def current_links(snapshot: Snapshot, document: Document, options: Any, save: bool, *, afresh: bool) -> list[Link]:
    """The saved link of each term that is as it was saved, and a new link for the others."""
    name, terms = document.name, document.terms
    if afresh or not is_saved(snapshot, "list", name):
        return uncontradicted(snapshot, document, link_document(snapshot, document, options, save))
    fetched, items = read(snapshot, "list", name), term_items(name, terms)
    target, options = target_of(snapshot, fetched.collection), options | fetched.collection.options
    found = _saved_rows(items, list(map(collections.decoded, fetched.rows)), Validity(target))
    # A term of a list has no source, but has one once the list is exported as an ontology.
    items = [
        row.item if row and item.source and not row.item.source else item
        for item, row in zip(items, found, strict=True)
    ]
    reviewer, missing = Reviewer(snapshot, document, options, target, items), found.count(None)
    log.info("Using the saved links of %s%s", name, f", and linking {counted(missing, 'new term')}" if missing else "")
    if not document.outline:
        options.pop("background", None)
    fresh = reviewer.rows(proposed_links(target or snapshot, document, options, reviewer.decided)) if missing else []
    rows = [
        row._replace(item=item, result=with_its_row(replace(row.result, input=terms[at]), item)) if row else fresh[at]
        for at, (row, item) in enumerate(zip(found, items, strict=True))
    ]
    shown = StatedLinks(document.whole, snapshot.catalog).shown([row.result for row in rows])
    rows = [
        row if link is row.result else row._replace(result=link, entity=None if link.method == STATED else row.entity)
        for row, link in zip(rows, shown, strict=True)
    ]
    return uncontradicted(snapshot, document, reviewer.results(rows))


def _saved_rows(items: Sequence[Item], rows: Sequence[Row], validity: Validity) -> list[Row | None]:
    known, present = {row.item.address: row for row in rows}, {item.address for item in items}
    lost = [row.item for address, row in known.items() if address not in present]
    edited = {
        new.address: known[old] for old, new in follow(lost, (i for i in items if i.address not in known)).items()
    }
    terms = [row for row in rows if not row.item.source]
    exported = {":".join(filter(None, row.item.address)): row for row in terms}
    by_text = {(row.item.text.strip(), row.item.description): row for row in terms}

    def saved_row(item: Item) -> Row | None:
        row = known.get(item.address) or edited.get(item.address) or edited.get((item.key, ""))
        if item.source:
            row = row or exported.get(item.key) or by_text.get((item.text.strip(), item.description))
        return row if row and (not item.source or validity.is_same_name(row.item.text, item.text)) else None

    return list(map(saved_row, items))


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
        evidence = f"not {link.label}: {reason}"
        return Link(link.input, link.method, evidence=evidence, candidates=link.candidates, rejected=link.rejected)

    return list(map(checked, links))


def as_result(snapshot: Snapshot, document: Document, links: Sequence[Link], check: bool) -> Links:
    result = Links(document.name, links, document.version)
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
    document.saved_as = Collection("list", name, target=relative_to(other.folder, own.folder))
    reviewer = Reviewer(own, document, options, other)
    rows = reviewer.rows(proposed_links(other, document, options, reviewer.decided))
    entities = sorted({link.iri for link in reviewer.results(rows) if link.iri})
    reviewer.save(rows, {"facts": _as_bytes(facts_about(other, entities))})
    return as_result(other, document, reviewer.results(rows), check)


def _as_bytes(triples: Iterable[Triple]) -> bytes:
    return serialize(triples, format=RdfFormat.N_TRIPLES) or b""
