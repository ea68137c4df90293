"""Results as others may see them: with no local paths, and no columns but the term and its description."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from denota.kg.saved.collections import Collection, Result, Row
from denota.kg.saved.items import file_name, folded
from denota.records import Link, Tag


def has_other_columns(collection: Collection, rows: Iterable[Row]) -> bool:
    results = (row.result for row in rows)
    if collection.kind == "batch":
        return any(tag.columns for tag in results)
    return any(_own_columns(link) != link.input.columns for link in results)


def _own_columns(link: Link) -> dict[str, Any]:
    own = {folded(text) for text in ("", link.term, link.input.description)}
    return {name: cell for name, cell in link.input.columns.items() if cell is None or folded(str(cell)) in own}


def public(result: Result) -> Result:
    if isinstance(result, Link):
        return replace(result, input=replace(result.input, columns=_own_columns(result)))
    return replace(without_path(result), columns={})


def without_path(tag: Tag) -> Tag:
    if not tag.image or file_name(tag.image) == tag.image:
        return tag
    return replace(
        tag, image=file_name(tag.image), problem=tag.problem and tag.problem.replace(tag.image, file_name(tag.image))
    )
