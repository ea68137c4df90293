"""Showing what is saved in the store. A decision only writes to SQLite, and whoever next reads the graph catches up."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from pyoxigraph import BlankNode, Literal, NamedNode, RdfFormat, Store, Triple, parse
from xxhash import xxh3_64_hexdigest

from denota.io.progress import progress
from denota.kg.iris import DN, FOAF, OURS, mint
from denota.kg.saved import collections
from denota.kg.saved.collections import Collection
from denota.kg.saved.database import current_revision, reading, revision
from denota.kg.saved.outcomes import Fetched, fetch
from denota.kg.saved.privacy import public
from denota.kg.saved.reviews import NO_REVIEW
from denota.kg.saved.statements import item_iri, link_statements, review_statements, tag_statements, tagging, term_iris
from denota.kg.saved.validity import Outcome, Validity, target_of
from denota.kg.snapshot import Snapshot
from denota.kg.store.generations import small_write
from denota.kg.store.graphs import change_graph, put_graph, user_graphs
from denota.kg.store.manifest import Manifest

# The named graphs of a collection: its rows, its decisions, and its attachments.
GRAPHS = {"list": ("list", "reviews", "axioms", "facts"), "batch": ("batch", "tag-reviews")}
_ROW = {"list": "link", "batch": "tag"}
_CHANGED = """
SELECT collection, key FROM rows WHERE revision > :since
UNION SELECT collection, key FROM decisions WHERE revision > :since
"""

type Touched = Mapping[int, Iterable[str]]  # Keys of rows, by the id of their collection.


def publish(folder: Path, snapshot: Snapshot) -> None:
    """Bring the store up to date. `folder` is the snapshot's, or that of a copy of its state."""
    if Manifest.read(folder).projected != current_revision(folder):
        with small_write(folder) as draft:
            current = Snapshot.open(snapshot.folder, snapshot, folder)
            draft.manifest = replace(draft.manifest, projected=project(draft.store, current, draft.manifest.projected))


def project(store: Store, snapshot: Snapshot, since: int, touched: Touched | None = None) -> int:
    """Write what has changed after a revision, and the rows that are `touched`. Gives the revision that it reached."""
    changed: dict[int, set[str]] = defaultdict(set, {id: set(some) for id, some in (touched or {}).items()})
    with reading(snapshot.state_folder) as database:
        reached, everything = revision(database), collections.all_collections(database)
        since = since if since <= reached else 0  # The database was put back from a copy.
        for id, key in database.execute(_CHANGED, {"since": since}) if since else ():
            changed[id].add(key)
        whole = [(fetch(database, c), collections.attachments(database, c)) for c in everything if c.revision > since]
        some = (c for c in everything if c.revision <= since and c.id in changed)
        parts = [fetch(database, c, {(key, "") for key in changed[c.id]}) for c in some]
    in_use = {mint(role, c.name) for c in everything for role in GRAPHS[c.kind]}
    kinds = tuple(f"{OURS}{role}:" for roles in GRAPHS.values() for role in roles)
    for graph in user_graphs(store):
        if graph not in in_use and graph.value.startswith(kinds):
            put_graph(store, graph, [])
    for fetched, attachments in whole:
        for graph, triples in graphs_of(snapshot, fetched, attachments).items():
            put_graph(store, graph, progress(f"Storing {fetched.collection.name}", "triples", items=triples))
    for fetched in parts:
        _project_part(store, snapshot, fetched)
    return reached


def graphs_of(
    snapshot: Snapshot, fetched: Fetched, attachments: Mapping[str, bytes]
) -> dict[NamedNode, Iterable[Triple]]:
    collection, target = fetched.collection, target_of(snapshot, fetched.collection)
    outcomes, (rows, reviews, *attached) = fetched.outcomes(target), GRAPHS[collection.kind]
    graphs: dict[str, Iterable[Triple]] = {role: _parsed(collection, attachments.get(role, b"")) for role in attached}
    graphs[rows] = _rows(collection, outcomes) if collection.is_saved else []
    graphs[reviews] = _reviews(target, fetched, outcomes)
    return {mint(role, collection.name): triples for role, triples in graphs.items()}


def _project_part(store: Store, snapshot: Snapshot, fetched: Fetched) -> None:
    collection, target = fetched.collection, target_of(snapshot, fetched.collection)
    outcomes, is_list = fetched.outcomes(target), collection.kind == "list"
    rows, reviews = (mint(role, collection.name) for role in GRAPHS[collection.kind][:2])

    def stated(graph: NamedNode, subjects: Iterable[Any], predicate: NamedNode | None = None) -> set[Triple]:
        return {quad.triple for node in subjects for quad in store.quads_for_pattern(node, predicate, None, graph)}

    def pointing(graph: NamedNode, predicate: NamedNode, nodes: Iterable[Any]) -> set[Any]:
        return {quad.subject for node in nodes for quad in store.quads_for_pattern(None, predicate, node, graph)}

    old = stated(rows, (mint(_ROW[collection.kind], collection.name, str(o.position)) for o in outcomes))
    about = {triple.object for triple in old if triple.predicate in (DN.term, DN.item)}
    new = set(_rows(collection, outcomes)) if outcomes else set()
    if is_list:
        old |= stated(rows, {*about, *(NamedNode(o.item.source) for o in outcomes if o.item.source)})
    change_graph(store, rows, old, new)
    # Other rows may have the same text or picture, and keep it tagged.
    for subject in {triple.object for triple in old if triple.predicate == DN.about}:
        entities = {triple.object for triple in stated(rows, pointing(rows, DN.about, [subject]), DN.entity)}
        tagged = stated(rows, [subject], FOAF.topic) | stated(rows, [subject], FOAF.depicts)
        change_graph(store, rows, tagged, {tagging(subject, entity) for entity in entities})  # type: ignore[arg-type]
    about |= {item_iri(collection.kind, collection.name, key) for key in fetched.keys or ()}
    change_graph(
        store, reviews, stated(reviews, pointing(reviews, DN.about, about)), set(_reviews(target, fetched, outcomes))
    )


def _rows(collection: Collection, outcomes: Sequence[Outcome]) -> Iterator[Triple]:
    name, results, positions = collection.name, [o.result for o in outcomes], [o.position for o in outcomes]
    for outcome in outcomes:
        row = mint(_ROW[collection.kind], name, str(outcome.position))
        yield Triple(row, DN.record, Literal(collections.as_json(public(outcome.proposed))))
    if collection.kind == "list":
        yield from link_statements(name, results, positions)
        return
    pictures = [mint("picture", Path(tag.picture).stem) if tag.picture else None for tag in results]
    yield from tag_statements(name, results, pictures, positions)
    for outcome, picture in zip(outcomes, pictures, strict=True):
        yield Triple(mint("tag", name, str(outcome.position)), DN.item, item_iri("batch", name, outcome.item.key))
        if picture:
            yield Triple(picture, DN.file, Literal(outcome.result.picture))


def _reviews(target: Snapshot | None, fetched: Fetched, outcomes: Sequence[Outcome]) -> Iterator[Triple]:
    """Those that apply, and those that wait for a term which the list does not have."""
    kind, name = fetched.collection.kind, fetched.collection.name
    if kind == "list":
        about = term_iris(name, [outcome.result for outcome in outcomes])
    else:
        about = [item_iri(kind, name, outcome.item.key) for outcome in outcomes]
    for node, outcome in zip(about, outcomes, strict=True):
        if outcome.decision and outcome.review != NO_REVIEW and not outcome.lapse:
            yield from review_statements(kind, name, node, outcome.decision, outcome.review)
    validity, present = Validity(target), {row[1] for row in fetched.rows}
    for (key, _), decision in fetched.history.standing.items():
        if key not in present and (fetched.keys is None or key in fetched.keys):
            review, lapse = validity.review(decision.item, decision)
            if review != NO_REVIEW and not lapse:
                yield from review_statements(kind, name, item_iri(kind, name, key), decision, review)


def _parsed(collection: Collection, content: bytes) -> Iterator[Triple]:
    own = xxh3_64_hexdigest(collection.name.encode())  # Two ontologies' blank nodes must stay apart.
    for quad in parse(content, RdfFormat.N_TRIPLES, lenient=True):
        terms: list[Any] = [BlankNode(f"o{own}{t.value}") if isinstance(t, BlankNode) else t for t in quad.triple]
        yield Triple(*terms)
