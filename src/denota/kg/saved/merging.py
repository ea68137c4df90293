"""Collections on their way between knowledge bases: packed whole, without what is private, and merged on arrival."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import count
from pathlib import Path

from denota.kg.saved import collections
from denota.kg.saved.collections import UNKNOWN, Collection, Row
from denota.kg.saved.database import Database, reading, writing
from denota.kg.saved.items import Item, file_name, is_mostly_the_same
from denota.kg.saved.privacy import has_other_columns, public
from denota.kg.saved.reviews import Decision, History, Review
from denota.kg.saved.saving import put_rows

_PLACES = ("candidates", "background", "imports", "objects", "scenes", "vectors", "cross_encoder", "lookup_service")


@dataclass
class Packed:
    collection: Collection
    rows: list[Row] = field(default_factory=list)
    decisions: list[Decision] = field(default_factory=list)
    attachments: dict[str, bytes] = field(default_factory=dict)


def pack_all(folder: Path) -> Iterator[Packed]:
    """As they all were at one moment."""
    with reading(folder) as database:
        fetched = [
            (
                c,
                collections.fetch_rows(database, c),
                collections.history(database, c),
                collections.attachments(database, c),
            )
            for c in collections.all_collections(database)
        ]
    for collection, rows, history, attachments in fetched:
        yield Packed(collection, list(map(collections.decoded, rows)), history.decisions[::-1], attachments)


def without_private(packed: Packed) -> Packed:
    """With no local paths and no columns but the terms and their descriptions. An uploaded table has those too."""
    collection, rows = packed.collection, [_public_row(row) for row in packed.rows]
    collection = replace(
        collection,
        target=None if collection.target is None else UNKNOWN,
        upload=None if has_other_columns(collection, packed.rows) else collection.upload,
        options={
            name: value for name, value in collection.options.items() if name not in (*_PLACES, "match", "ignore")
        },
    )
    attachments = {
        role: content for role, content in packed.attachments.items() if role != "upload" or collection.upload
    }
    decisions = [replace(decision, item=_public_item(collection, decision.item)) for decision in packed.decisions]
    return Packed(
        collection, [row._replace(item=_public_item(collection, row.item)) for row in rows], decisions, attachments
    )


def _public_row(row: Row) -> Row:
    return row._replace(result=public(row.result), unaided=row.unaided and public(row.unaided))


def _public_item(collection: Collection, item: Item) -> Item:
    return item._replace(cells=(), text=file_name(item.text) if collection.kind == "batch" else item.text)


def merge(folder: Path, arriving: Iterable[Packed]) -> list[str]:
    """Add collections to those that are there, all or none. Gives a line for each conflict."""
    with writing(folder) as database:
        return [conflict for packed in arriving for conflict in _merge(database, packed)]


def _merge(database: Database, packed: Packed) -> Iterator[str]:
    """The rows that were saved later stay, and both sides' decisions."""
    arriving, items = packed.collection, [row.item for row in packed.rows]
    for name in (arriving.name if number == 1 else f"{arriving.name} ({number})" for number in count(1)):
        here = collections.find(database, arriving.kind, name)
        own_items = collections.items(database, here) if here else []
        if not (items and own_items) or is_mostly_the_same(items, own_items):
            break
    if name != arriving.name:
        yield f"another {arriving.kind} is called {arriving.name}, so this one is called {name}"
    is_later = here is None or (arriving.is_saved, arriving.time) > (here.is_saved, here.time)
    if here:  # It is still the list of the file that it came from here.
        arriving = replace(arriving, source=here.source, is_named_after_source=here.is_named_after_source)
    collection = collections.put(database, here if here and not is_later else replace(arriving, name=name))
    theirs = History(packed.decisions)
    if is_later:
        put_rows(database, collection, list(map(collections.encoded, packed.rows)), items)
        collections.put_attachments(database, collection, packed.attachments)
    else:
        theirs = theirs.following(own_items, (item.address for item in items))
    ours = collections.history(database, collection)
    known = {decision.id for decision in ours.decisions}
    collections.put_decisions(database, collection, [d for d in reversed(theirs.decisions) if d.id not in known])
    merged = collections.history(database, collection)
    collections.withdraw_precedents(database, set(merged.decisions) - set(merged.standing.values()))
    yield from _conflicts(name, ours, theirs, merged)


def _conflicts(name: str, ours: History, theirs: History, merged: History) -> Iterator[str]:
    """Rows on which the sides differ, each without having seen the other's decision."""
    seen_here, seen_there = ({decision.id for decision in side.decisions} for side in (ours, theirs))
    items: Sequence[Item] = [decision.item for decision in merged.standing.values()]
    for one, other in dict.fromkeys((ours.standing_on(item), theirs.standing_on(item)) for item in items):
        if one and other and one.review != other.review and one.id not in seen_there and other.id not in seen_here:
            kept, lost = (other, one) if other.time > one.time else (one, other)
            yield f"{name}, {one.item.text or one.item.source}: {described(kept)} stands, and not {described(lost)}"


def described(decision: Decision) -> str:
    review = decision.review
    said = f"{review.relation} {review.accepted}" if review.accepted else "nothing fits" if review.unlinkable else ""
    said = said or ("no decision" if review == Review() else f"not {', '.join(sorted(review.rejected))}")
    return said + f" ({decision.author}, {decision.time[:19]} UTC)" * bool(decision.time)
