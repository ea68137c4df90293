"""Recording and undoing decisions. Every interface comes through here, so each is checked in the same way."""

import getpass
import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple, get_args
from uuid import uuid7

from denota.errors import InputError, StaleWrite
from denota.kg.browse import find_entity
from denota.kg.iris import mint, require_iri
from denota.kg.saved import collections
from denota.kg.saved.collections import Collection, Kind, Row
from denota.kg.saved.database import Database, reading, writing
from denota.kg.saved.items import Address, Item, file_name, term_item
from denota.kg.saved.outcomes import fetch
from denota.kg.saved.reviews import NO_REVIEW, Decision, History, Review
from denota.kg.saved.statements import item_iri
from denota.kg.saved.validity import Validity, namesakes, target_of
from denota.kg.snapshot import Snapshot
from denota.records import Relation, Term

type About = int | str | Term  # A row's number from 1, a term's text, or a term.


class Change(NamedTuple):
    about: About
    review: Review | None  # None undoes the row's last decision.
    based_on: str | None = None  # The version that its author saw. A row that has changed since refuses it.
    key: str | None = None  # The IRI of the item that its author saw in the row.
    author: str | None = None


def default_author() -> str:
    with suppress(OSError):
        return os.environ.get("DENOTA_AUTHOR") or getpass.getuser()
    return ""


def record(snapshot: Snapshot, kind: Kind, name: str, changes: Sequence[Change], origin: str = "") -> list[Item]:
    """Make all of the changes or none, and give what each was about."""
    _ = snapshot.names  # Indexing may take a while, and must not hold up other writers.
    with writing(snapshot.folder) as database:
        if kind == "batch" or any(isinstance(change.about, int) for change in changes):
            collection = collections.require(database, kind, name)
        else:  # Decisions may come before their list.
            collection = collections.find(database, kind, name) or collections.put(database, Collection(kind, name))
        found = [_located(database, collection, change) for change in changes]
        history = collections.history(database, collection, {item.address for item, _ in found})
        target, time = target_of(snapshot, collection), collections.next_time(database, collection)
        made, author, validity = dict[Address, Decision | None](), default_author(), Validity(target)
        with_decided_rows = {key for key, variant in history.standing if variant}
        for change, (item, row) in zip(changes, found, strict=True):
            standing = history.standing_on(item)
            new = Decision(uuid7().hex, item, author=change.author or author, time=time, origin=origin)
            if change.review is None:
                _check_version(history, item, change)
                if standing is None:
                    raise InputError(f"{_shown(change)} has no decision to undo")
                made[standing.item.address] = replace(new, item=standing.item, undoes=standing.id)
            else:
                new = _completed(target, replace(new, review=_checked(target, change, row)), row, standing)
                is_news = validity.review(item, standing) != (new.review, None) or (
                    not item.variant and item.key in with_decided_rows
                )
                if is_news:  # A request that is sent twice does no harm.
                    _check_version(history, item, change)
                made[item.address] = new if is_news else None
        _put(database, collection, history, list(filter(None, made.values())))
    return [item for item, _ in found]


def undo(snapshot: Snapshot, name: str, kind: Kind | None, rows: Sequence[About], author: str | None) -> int:
    """Undo the last decision on each row, or with no rows, those that were recorded together last. Gives how many."""
    if rows:
        with reading(snapshot.state_folder) as database:
            kind = collections.called(database, name, kind).kind
        return len(record(snapshot, kind, name, [Change(row, None, author=author) for row in rows]))
    with writing(snapshot.folder) as database:
        history = collections.history(database, collection := collections.called(database, name, kind))
        if not (last := max((decision.time for decision in history.standing.values()), default="")):
            raise InputError(f"{name} has no dated decision to undo")
        undoing: dict[str, Any] = {
            "author": author or default_author(),
            "time": collections.next_time(database, collection),
        }
        undone = [decision for decision in history.standing.values() if decision.time == last]
        _put(database, collection, history, [Decision(uuid7().hex, d.item, undoes=d.id, **undoing) for d in undone])
    return len(undone)


def history_of(snapshot: Snapshot, name: str, kind: Kind | None) -> list[dict[str, Any]]:
    """Every decision, the oldest first, with what has become of it."""
    with reading(snapshot.state_folder) as database:
        collection = collections.called(database, name, kind)
        decisions = collections.history(database, collection).decisions
        fetched = fetch(database, collection, {decision.item.address for decision in decisions})
    history, outcomes = fetched.history, fetched.outcomes(target_of(snapshot, collection))
    rows = {address: o for o in reversed(outcomes) for address in (o.item.address, (o.item.key, ""))}
    applied = {o.decision.id: o for o in reversed(outcomes) if o.decision}

    def state(decision: Decision) -> str:
        if decision.undoes or decision.id in history.undone:
            return "undoes" if decision.undoes else "undone"
        if outcome := applied.get(decision.id):
            return f"lapsed: {outcome.lapse}" if outcome.lapse else "stands"
        if decision.item.address in rows or history.standing[decision.item.address] is not decision:
            return "replaced"
        return "lapsed: its row is gone" if collection.is_saved else "stands"

    return [
        {
            "row": row.position if (row := rows.get(d.item.address)) else None,
            "text": file_name(d.item.text) if collection.kind == "batch" else d.item.text or d.item.source,
            **d.review.to_dict(),
            "relation": d.review.accepted and d.review.relation,
            "author": d.author or None,
            "time": d.time or None,
            "origin": d.origin or None,
            "state": state(d),
        }
        for d in history.decisions
    ]


def _put(database: Database, collection: Collection, history: History, decisions: Sequence[Decision]) -> None:
    collections.put_decisions(database, collection, decisions)
    keys = {decision.item.key for decision in decisions}
    collections.withdraw_precedents(database, (d for d in history.standing.values() if d.item.key in keys))


def _located(database: Database, collection: Collection, change: Change) -> tuple[Item, Row | None]:
    about, name = change.about, collection.name
    if isinstance(about, int):
        row = collections.row_at(database, collection, about)
        if change.key and not (row and item_iri(collection.kind, name, *row.item.address).value == change.key):
            raise StaleWrite(f"{name} has no such row {about}; it may have been replaced, so reload it")
        if change.based_on is not None and not change.key and collection.time > change.based_on:
            raise StaleWrite(f"{name} was saved again after you read it, so its rows may have other numbers")
        if row is None:
            count = collections.row_count(database, collection)
            raise StaleWrite(f"the {collection.kind} {name} has no row {about}; its rows are 1 to {count}")
        return row.item, row
    if collection.kind == "batch" or not isinstance(about, str | Term):
        raise InputError(f"{about!r} is no row number{', text or Term' * (collection.kind == 'list')}")
    item = term_item(name, Term(about) if isinstance(about, str) else about)
    if (row := collections.row_for(database, collection, item)) is None:
        if collection.is_saved and isinstance(about, str):
            raise InputError(
                f"{about!r} is not in the list {name}, or has a description there; give its row or its Term"
            )
        return item, None
    # A bare term stands for all rows of its text. One with other cells than its only row is still that row.
    is_its_row = row.item.address == item.address or (item.variant and not row.item.has_twins)
    return row.item if is_its_row else item, row


def _check_version(history: History, item: Item, change: Change) -> None:
    if change.based_on is not None and history.version(item) > change.based_on:
        last = history.on(item)[-1]
        raise StaleWrite(
            f"{_shown(change)} was changed by {last.author or 'someone'} at {last.time[:19]} UTC, after you read it"
        )


def _checked(target: Snapshot | None, change: Change, row: Row | None) -> Review:
    """With IRIs as the knowledge base spells them. A service's candidates may be accepted though it lacks them."""
    review = change.review
    if not isinstance(review, Review):
        raise InputError(f"{_shown(change)}: {review!r} is not a Review")
    if review.relation not in get_args(Relation):
        raise InputError(f"{_shown(change)}: the relation {review.relation!r} is not same, broader or related")
    foreign = [c.iri for c in row.result.candidates] if row and row.result.iri and not row.entity else []

    def iri(reference: Any, must_exist: bool) -> str:
        if not isinstance(reference, str):
            raise InputError(f"{_shown(change)}: {reference!r} is not an IRI")
        for spelling in (reference, mint("entity", reference.replace(" ", "_")).value) if target else ():
            if target and (entity := find_entity(target, spelling)) is not None:
                return target.catalog.iris[entity]
        if must_exist and target and reference not in foreign:
            raise InputError(f"{_shown(change)}: {reference} is not an entity of this knowledge base")
        return require_iri(reference)

    accepted = iri(review.accepted, True) if review.accepted else None
    given: Iterable[Any] = [review.rejected] if isinstance(review.rejected, str) else review.rejected
    rejected = frozenset(iri(reference, False) for reference in given) - {accepted}
    return Review(accepted, review.relation if accepted else "same", rejected, bool(review.unlinkable) and not accepted)


def _completed(target: Snapshot | None, decision: Decision, row: Row | None, earlier: Decision | None) -> Decision:
    if decision.review == NO_REVIEW:
        return decision
    machine = (row and row.result.iri, earlier and earlier.overruled)
    overruled = next((iri for iri in machine if iri and iri != decision.review.accepted), None)
    decision = replace(decision, overruled=overruled)
    return with_what_it_saw(target, decision) if target else decision


def with_what_it_saw(target: Snapshot, decision: Decision) -> Decision:
    if accepted := decision.review.accepted:
        (entity,) = target.catalog.entities([accepted])
        return replace(decision, label=None if entity is None else target.catalog.labels[entity])
    if decision.review.unlinkable:
        return replace(decision, namesakes=namesakes(target, decision.item.text))
    return decision


def _shown(change: Change) -> str:
    if isinstance(about := change.about, Term):
        return repr(about.text or about.source)
    return f"row {about}" if isinstance(about, int) else repr(about)
