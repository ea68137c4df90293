"""Tagging a batch under a name: with the decisions that apply to it, from what was saved, and saving it."""

from collections.abc import Sequence
from contextlib import nullcontext, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from denota.errors import InputError
from denota.io.files import relative_to, shared
from denota.io.pictures import picture_bytes
from denota.io.progress import counted, log
from denota.kg.saved import collections
from denota.kg.saved.collections import Collection, Row
from denota.kg.saved.items import name_by_content, tag_items
from denota.kg.saved.outcomes import Standing, has_any, is_saved, read
from denota.kg.saved.saving import name_for, save, sweep_tagged_pictures, tagged_pictures_lock
from denota.kg.snapshot import Snapshot
from denota.kg.sources.ingest import keep_picture, picture_file
from denota.linking.lists import models, remembered
from denota.linking.options import TagOptions, TagRunOptions
from denota.linking.precedents import Precedents
from denota.linking.results import Tags
from denota.linking.tags.evidence import image_name
from denota.linking.tags.tagger import tags_with_queries
from denota.options import completed, set_in
from denota.records import Tag, TagInput


def tag_batch(
    snapshot: Snapshot,
    inputs: Sequence[TagInput],
    options: TagRunOptions,
    path: Path | None = None,
    *,
    reuse: bool = False,
) -> Tags:
    """`path` is where the inputs came from. With `reuse`, a row that is as it was saved keeps its saved tag."""
    is_saving = options["save"] and bool(inputs)
    with shared(tagged_pictures_lock(snapshot.folder)) if is_saving else nullcontext():
        tags = _tagged(snapshot, inputs, options, path, reuse)
    if is_saving:
        sweep_tagged_pictures(snapshot.folder)
    return tags


def _tagged(
    snapshot: Snapshot, inputs: Sequence[TagInput], options: TagRunOptions, path: Path | None, reuse: bool
) -> Tags:
    name, is_saving = options["name"], options["save"] and bool(inputs)
    may_have_decisions = (path or name or options["like"]) and has_any(snapshot, "batch")
    files = [_file(snapshot, item, is_saving) if is_saving or reuse or may_have_decisions else None for item in inputs]
    blanks = [Tag(item.text, image_name(item), picture=file) for item, file in zip(inputs, files, strict=True)]
    items = tag_items(blanks)
    if path and not name:
        name = name_for(snapshot, "batch", path, items)
    name = name or name_by_content("tags", [f"{tag.text} {tag.picture}" for tag in blanks])
    standing = Standing(snapshot, "batch", name, items, models(snapshot, "batch", options["like"]), snapshot)
    standing.report_lapses()
    known: dict[str, Row] = {}
    if reuse and is_saved(snapshot, "batch", name):
        log.info("Using the saved tags of %s", name)
        known = {row.item.key: row for row in map(collections.decoded, read(snapshot, "batch", name).rows)}
    new = {at: inputs[at] for at, item in enumerate(items) if item.key not in known}
    found, rows = _new_rows(snapshot, new, standing, options), []
    for at, (given, item, blank) in enumerate(zip(inputs, items, blanks, strict=True)):
        row = found.get(at) or known[item.key]
        own: dict[str, Any] = {
            "image": blank.image,
            "columns": given.columns,
            "picture": blank.picture if is_saving or reuse else None,
        }
        rows.append(
            row._replace(result=replace(row.result, **own), unaided=row.unaided and replace(row.unaided, **own))
        )
    if is_saving:
        collection = Collection("batch", name, options=remembered(TagOptions, options))
        if path:
            collection = replace(
                collection, source=relative_to(path, snapshot.folder), is_named_after_source=not options["name"]
            )
        save(snapshot, collection, rows, {}, standing.carried)
        standing = Standing(snapshot, "batch", name, items, (), snapshot)
    return Tags(name, (standing.outcome(row).result for row in rows), standing.version)


def _new_rows(
    snapshot: Snapshot, inputs: dict[int, TagInput], standing: Standing, options: TagRunOptions
) -> dict[int, Row]:
    """By their places in the batch."""
    is_free = options["precedents"] and not {"method", "type", "where"} & {*set_in(TagOptions, options)}
    precedents, rows = Precedents(snapshot, "batch") if is_free else None, {}
    tagged = tags_with_queries(snapshot, list(inputs.values()), options["top"], options)
    for at, (tag, query) in zip(inputs, tagged, strict=True):
        (page,), item = snapshot.catalog.rows([tag.iri or ""]), standing.items[at]
        rows[at] = Row(at + 1, item, tag, tag.iri if snapshot.catalog.is_entity(page) else None)
        if precedents and query and not query.unreadable and not standing.history.standing_on(item):
            rows[at] = precedents.for_tag(rows[at], query.picture_vector)
    if following := sum(bool(row.result.evidence) for row in rows.values()):
        log.info("%s what was accepted for something similar", counted(following, "tag follows", "tags follow"))
    return rows


def current_tags(snapshot: Snapshot, inputs: Sequence[TagInput], name: str | None, path: Path) -> Tags:
    return tag_batch(snapshot, inputs, completed(TagRunOptions, {"name": name}), path, reuse=True)


def _file(snapshot: Snapshot, item: TagInput, keep: bool) -> str | None:
    """Where the item's picture is kept, or would be."""
    with suppress(InputError):  # Its tag will say why a picture is unreadable.
        if item.image is not None:
            file = picture_file("tagged", content := picture_bytes(item.image))
            if keep:
                keep_picture(snapshot.folder, file, content)
            return file
    return None
