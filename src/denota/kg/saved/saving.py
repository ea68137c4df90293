"""Saving, naming, renaming and deleting collections."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import Any

from denota.errors import InputError, KnowledgeBaseError
from denota.io.files import if_unshared
from denota.io.progress import log
from denota.kg.saved import collections
from denota.kg.saved.collections import Collection, Kind, Row
from denota.kg.saved.database import Database, reading, writing
from denota.kg.saved.items import Item, is_mostly_the_same
from denota.kg.saved.outcomes import report_lapses
from denota.kg.saved.projection import publish
from denota.kg.saved.reviews import NO_REVIEW, Decision
from denota.kg.snapshot import Snapshot
from denota.kg.sources.ingest import sweep_pictures

MAX_NAME_CHARACTERS = 1000


def name_for(snapshot: Snapshot, kind: Kind, path: Path, items: Sequence[Item] | None = None) -> str:
    """The name under which a file was saved. Else its own, with its folder's in front if another file has that.

    A file that is not where a collection came from is known by its `items`, or without those, by its name.
    """
    with reading(snapshot.state_folder) as database:
        return _name_for(database, snapshot.folder, kind, path, items)


def _name_for(database: Database, folder: Path, kind: Kind, path: Path, items: Sequence[Item] | None) -> str:
    path, known = path.absolute(), {c.name: c for c in collections.all_collections(database) if c.kind == kind}
    sources = {name: folder.resolve() / c.source for name, c in known.items() if c.source}
    for name, source in sources.items():
        if known[name].is_named_after_source and source.exists() and path.exists() and source.samefile(path):
            return name

    def is_for_it(name: str) -> bool:
        if name not in known or not known[name].is_saved:
            return True
        if name in sources and sources[name].exists():
            return path.exists() and sources[name].samefile(path)
        return items is None or is_mostly_the_same(collections.items(database, known[name]), items)

    return next(filter(is_for_it, _names(path.resolve() if path.is_dir() else Path(os.path.normpath(path)))))


def _names(path: Path) -> Iterator[str]:
    yield path.name
    yield (longer := f"{path.parent.name}/{path.name}")
    yield from (f"{longer} ({number})" for number in count(2))


def save(
    snapshot: Snapshot,
    collection: Collection,
    rows: Sequence[Row],
    attachments: Mapping[str, bytes],
    carried: Sequence[Decision] = (),
) -> None:
    """Make `rows` the whole of a collection. Its decisions stay, and follow the rows that were edited."""
    _check_name(collection.name)
    stored, items, folder = list(map(collections.encoded, rows)), [row.item for row in rows], snapshot.folder
    with writing(folder) as database:
        old = collections.find(database, collection.kind, collection.name)
        if collection.is_named_after_source and old and old.source not in (None, collection.source):
            path = folder.resolve() / str(collection.source)
            if _name_for(database, folder, collection.kind, path, items) != collection.name:
                raise InputError(f"another file has just been saved as {collection.name}; try again")
        time = collections.next_time(database, old or collection)
        collection = collections.put(database, replace(collection, is_saved=True, time=time))
        left = put_rows(database, collection, stored, items)
        collections.put_attachments(database, collection, attachments)
        history = collections.history(database, collection)
        collections.put_decisions(database, collection, [d for d in carried if not history.on(d.item)])
    replaced = f", in place of its earlier {'links' if collection.kind == 'list' else 'tags'}"
    log.info("Saved as the %s %s%s", collection.kind, collection.name, replaced * bool(old and old.is_saved))
    report_lapses(collection.name, ((decision.item, "its row is gone") for decision in left))
    _settle(snapshot)


def put_rows(
    database: Database, collection: Collection, stored: Sequence[collections.StoredRow], items: Sequence[Item]
) -> list[Decision]:
    """Replace the rows, and give the decisions that have lost theirs."""
    earlier, before = collections.addresses(database, collection), collections.history(database, collection)
    after = before.following(items, earlier)
    collections.put_rows(database, collection, stored)
    collections.put_decisions(database, collection, set(after.decisions) - set(before.decisions))
    had, has = ({*some, *((key, "") for key, _ in some)} for some in (earlier, {item.address for item in items}))
    return [
        d for address, d in after.standing.items() if address in had and address not in has and d.review != NO_REVIEW
    ]


def rename(snapshot: Snapshot, name: str, new_name: str, kind: Kind | None) -> None:
    _check_name(new_name)
    with writing(snapshot.folder) as database:
        collection = collections.called(database, name, kind)
        if collections.find(database, collection.kind, new_name):
            raise InputError(f"a {collection.kind} is already called {new_name}")
        database.execute("UPDATE collections SET name = ? WHERE id = ?", (new_name, collection.id))
        collections.put(database, replace(collection, name=new_name))
    _settle(snapshot)


def delete(snapshot: Snapshot, name: str, kind: Kind | None) -> None:
    with writing(snapshot.folder) as database:
        collection = collections.called(database, name, kind)
        collections.withdraw_precedents(database, collections.history(database, collection).decisions)
        database.execute("DELETE FROM collections WHERE id = ?", [collection.id])
    _settle(snapshot)


def summaries(snapshot: Snapshot) -> list[dict[str, Any]]:
    def place(path: str | None) -> str | None:
        return path and os.path.normpath(snapshot.folder.resolve() / path)

    with reading(snapshot.state_folder) as database:
        return [
            {
                "name": c.name,
                "kind": c.kind,
                "rows": collections.row_count(database, c),
                "decisions": sum(d.review != NO_REVIEW for d in collections.history(database, c).standing.values()),
                "saved": c.time or None,
                "source": place(c.source) or c.upload,
                "target": place(c.target),
                "options": c.options,
            }
            for c in collections.all_collections(database)
        ]


def tagged_pictures(folder: Path) -> list[str]:
    with reading(folder) as database:
        return [file for (file,) in database.execute("SELECT DISTINCT picture FROM rows WHERE picture NOT NULL")]


def tagged_pictures_lock(folder: Path) -> Path:
    """Whoever shares this lock keeps the pictures of batches from being deleted."""
    return folder / "locks" / "tagged"


def sweep_tagged_pictures(folder: Path) -> None:
    """Delete those that no batch has. If some are being saved or copied, that is left to whoever does so."""
    with if_unshared(tagged_pictures_lock(folder)) as is_free:
        if is_free and (folder / "tagged").exists():
            sweep_pictures(folder / "tagged", {folder / file for file in tagged_pictures(folder)})


def _settle(snapshot: Snapshot) -> None:
    """The work is safe by now. Should this fail, the next query does it again, and says why it can't."""
    with suppress(OSError, KnowledgeBaseError):
        sweep_tagged_pictures(snapshot.folder)
        publish(snapshot.folder, snapshot)


def _check_name(name: str) -> None:
    if not 0 < len(name.strip()) <= len(name) <= MAX_NAME_CHARACTERS:
        raise InputError(f"a name must have from 1 to {MAX_NAME_CHARACTERS:,} characters")
