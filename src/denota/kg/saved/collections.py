"""A saved list or batch in the database: what it was made from, its rows and its decisions."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Any, Literal, NamedTuple

from denota.errors import InputError, NotSaved
from denota.kg.saved.database import Database, revision, timestamp
from denota.kg.saved.items import Address, Item
from denota.kg.saved.reviews import Decision, History, as_item
from denota.records import Candidate, Link, Tag, Term

Kind = Literal["list", "batch"]
KINDS: tuple[Kind, ...] = ("list", "batch")
Result = Link | Tag
UNKNOWN = ""  # The target of a list that links to a knowledge base whose place is not known.


@dataclass(frozen=True)
class Collection:
    """Its paths are relative to the knowledge base's folder. One that only has decisions is not `is_saved`."""

    kind: Kind
    name: str
    is_saved: bool = False
    time: str = ""
    source: str | None = None  # The file or folder that it was read from.
    is_named_after_source: bool = False
    upload: str | None = None  # The name of the file that is attached as `upload`.
    target: str | None = None  # Where its entities are, if not here.
    options: dict[str, Any] = field(default_factory=dict)
    id: int = 0
    revision: int = 0

    def details(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name not in ("kind", "name", "id", "revision")}


class Row(NamedTuple):
    """What the machine found, before any review."""

    position: int
    item: Item
    result: Any  # A `Link` or a `Tag`.
    entity: str | None = None  # The result's, if the knowledge base had it.
    precedent: str | None = None  # The decision on a similar row that this result follows.
    unaided: Any = None  # The result without that.


def all_collections(database: Database) -> list[Collection]:
    return list(map(_collection, database.execute("SELECT * FROM collections ORDER BY kind, name")))


def find(database: Database, kind: Kind, name: str) -> Collection | None:
    found = database.execute("SELECT * FROM collections WHERE kind = ? AND name = ?", (kind, name)).fetchone()
    return found and _collection(found)


def require(database: Database, kind: Kind, name: str) -> Collection:
    if not ((collection := find(database, kind, name)) and collection.is_saved):
        raise NotSaved(f"no saved {kind} is called {name}")
    return collection


def called(database: Database, name: str, kind: Kind | None) -> Collection:
    """`kind` is needed only where a list and a batch have one name."""
    if kind not in (None, *KINDS):
        raise InputError("kind must be list or batch")
    found = [c for each in KINDS if kind in (None, each) and (c := find(database, each, name))]
    if not found:
        raise NotSaved(f"no saved {kind or 'list or batch'} is called {name}")
    if len(found) > 1:
        raise InputError(f"a list and a batch are called {name}; say which kind is meant")
    return found[0]


def _collection(columns: Sequence[Any]) -> Collection:
    id, kind, name, details, stamp = columns
    return Collection(kind, name, id=id, revision=stamp, **json.loads(details))


def put(database: Database, collection: Collection) -> Collection:
    """Add it, or replace the one of its name. All of it is then projected again."""
    (id,) = database.execute(
        "INSERT INTO collections VALUES (NULL, ?, ?, ?, ?) "
        "ON CONFLICT DO UPDATE SET details = excluded.details, revision = excluded.revision RETURNING id",
        (collection.kind, collection.name, json.dumps(collection.details()), revision(database)),
    ).fetchall()[0]
    return replace(collection, id=id)


def attachments(database: Database, collection: Collection) -> dict[str, bytes]:
    """`upload`, and as N-Triples, `axioms` of its ontology and `facts` about another knowledge base's entities."""
    return dict(database.execute("SELECT role, content FROM attachments WHERE collection = ?", [collection.id]))


def put_attachments(database: Database, collection: Collection, contents: Mapping[str, bytes]) -> None:
    database.execute("DELETE FROM attachments WHERE collection = ?", [collection.id])
    given = ((collection.id, role, content) for role, content in contents.items() if content)
    database.executemany("INSERT INTO attachments VALUES (?, ?, ?)", given)


type StoredRow = Sequence[Any]  # Decoding takes far longer than fetching, so it is done outside the transaction.
_COLUMNS = "position, key, variant, entity, picture, precedent, item, result, unaided"


def encoded(row: Row) -> StoredRow:
    item, result, unaided = (part and as_json(part) for part in (row.item, row.result, row.unaided))
    picture = getattr(row.result, "picture", None)
    return row.position, *row.item.address, row.entity, picture, row.precedent, item, result, unaided


def decoded(stored: StoredRow) -> Row:
    position, _, _, entity, _, precedent, item, result, unaided = stored
    return Row(
        position, as_item(json.loads(item)), as_result(result), entity, precedent, unaided and as_result(unaided)
    )


def as_json(value: Item | Result) -> str:
    return json.dumps(value, default=_plain, ensure_ascii=False)


def _plain(value: Any) -> Any:
    if isinstance(value, Link | Tag | Term | Candidate):
        return {each.name: getattr(value, each.name) for each in fields(value) if each.repr}
    return str(value)  # A cell may be anything, such as a date.


def as_result(text: str) -> Result:
    result = json.loads(text)
    result["candidates"] = [Candidate(**candidate) for candidate in result["candidates"]]
    if not (term := result.pop("input", None)):
        return Tag(**result)
    return Link(Term(**term | {hints: tuple(term[hints]) for hints in ("synonyms", "neighbours")}), **result)


def put_rows(database: Database, collection: Collection, rows: Iterable[StoredRow]) -> None:
    database.execute("DELETE FROM rows WHERE collection = ?", [collection.id])
    database.executemany(
        f"INSERT INTO rows (collection, {_COLUMNS}) VALUES ({', '.join('?' * 10)})",
        ((collection.id, *row) for row in rows),
    )


def fetch_rows(
    database: Database, collection: Collection, addresses: Iterable[Address] | None = None
) -> list[StoredRow]:
    query = f"SELECT {_COLUMNS} FROM rows WHERE collection = ?"
    if addresses is None:
        return database.execute(f"{query} ORDER BY position", [collection.id]).fetchall()
    found = (
        database.execute(f"{query} AND key = ? AND variant = ?", (collection.id, key, variant))
        if variant
        else database.execute(f"{query} AND key = ?", (collection.id, key))
        for key, variant in addresses
    )
    return sorted({row for rows in found for row in rows})


def row_at(database: Database, collection: Collection, position: int) -> Row | None:
    query = f"SELECT {_COLUMNS} FROM rows WHERE collection = ? AND position = ?"
    found = database.execute(query, (collection.id, position)).fetchone() if 0 < position < 2**63 else None
    return found and decoded(found)


def row_for(database: Database, collection: Collection, item: Item) -> Row | None:
    """The row with this item's cells, or else the first with its key."""
    query = f"SELECT {_COLUMNS} FROM rows WHERE collection = ? AND key = ?"
    found = database.execute(f"{query} AND variant = ?", (collection.id, *item.address)).fetchone()
    found = found or database.execute(query, (collection.id, item.key)).fetchone()
    return found and decoded(found)


def row_count(database: Database, collection: Collection) -> int:
    return database.execute("SELECT max(position) FROM rows WHERE collection = ?", [collection.id]).fetchone()[0] or 0


def addresses(database: Database, collection: Collection) -> set[Address]:
    return set(database.execute("SELECT key, variant FROM rows WHERE collection = ?", [collection.id]))


def items(database: Database, collection: Collection) -> list[Item]:
    found = database.execute("SELECT item FROM rows WHERE collection = ? ORDER BY position", [collection.id])
    return [as_item(json.loads(item)) for (item,) in found]


def history(database: Database, collection: Collection, addresses: Iterable[Address] | None = None) -> History:
    query = "SELECT rowid, decision FROM decisions WHERE collection = ?"
    if addresses is None:
        found = set(database.execute(query, [collection.id]))
    else:
        cursors = (
            database.execute(f"{query} AND key = ? AND variant IN ('', ?)", (collection.id, key, variant))
            if variant
            else database.execute(f"{query} AND key = ?", (collection.id, key))
            for key, variant in addresses
        )
        found = {decision for cursor in cursors for decision in cursor}
    return History(Decision.from_json(text) for _, text in sorted(found))


def next_time(database: Database, collection: Collection) -> str:
    """For a change to it: now, and in any case later than its last."""
    (last,) = database.execute("SELECT max(time) FROM decisions WHERE collection = ?", [collection.id]).fetchone()
    return timestamp(max(last or "", collection.time))


def put_decisions(database: Database, collection: Collection, decisions: Iterable[Decision]) -> None:
    """Add them. One that is already there is only moved, or completed."""
    stamp = revision(database)
    database.executemany(
        "INSERT INTO decisions VALUES (?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE "
        "SET key = excluded.key, variant = excluded.variant, decision = excluded.decision",
        ((collection.id, d.id, *d.item.address, d.review.accepted, d.time, stamp, d.to_json()) for d in decisions),
    )


def withdraw_precedents(database: Database, decisions: Iterable[Decision]) -> None:
    """The results that followed these decisions become what they were without them."""
    stamp = revision(database)
    database.executemany(
        "UPDATE rows SET result = unaided, entity = json_extract(unaided, '$.iri'), precedent = NULL, unaided = NULL, "
        "revision = ? WHERE precedent = ?",
        ((stamp, decision.id) for decision in decisions),
    )
