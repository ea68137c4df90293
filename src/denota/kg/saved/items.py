"""What a decision is about, and how that is found again in a file that was edited."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from pathlib import PurePath
from typing import NamedTuple
from urllib.parse import quote

from xxhash import xxh3_64_hexdigest, xxh3_128_hexdigest

from denota.kg.iris import mint
from denota.records import Link, Tag, Term

type Address = tuple[str, str]  # A key and a variant. With no variant, it stands for every row that has the key.
_NUMBERS = re.compile(r"\d+")
_MAX_LETTERS = 3  # In a figure, such as a price, a count, a date or a size.
_TOO_COMMON = 50


class Item(NamedTuple):
    """A term with the rest of its row, or a picture (as `text`) with its caption (as `description`)."""

    key: str  # How its IRI ends.
    variant: str  # A hash of its cells.
    text: str
    description: str = ""
    source: str | None = None
    cells: tuple[str, ...] = ()
    has_twins: bool = False  # Whether its list has other rows with its key and other cells.

    @property
    def address(self) -> Address:
        return self.key, self.variant


def folded(text: str) -> str:
    return " ".join(text.casefold().split())


def file_name(path: str) -> str:
    return PurePath(path).name if PurePath(path).is_absolute() else path


def term_key(name: str, term: Term) -> str:
    if term.source:
        own = f"{mint('term', name).value}:"  # A class in an export of this very list has its term's IRI.
        return term.source.removeprefix(own) if term.source.startswith(own) else quote(term.source, safe="")
    return quote(term.text, safe="") + (f":{_hashed(term.description)[:8]}" if term.description else "")


def term_item(name: str, term: Term, has_twins: bool = False) -> Item:
    """The order and names of the columns play no part."""
    if term.source:
        return Item(term_key(name, term), "", term.text, term.description, term.source)
    told = (*term.columns.values(), *term.synonyms, *term.neighbours, term.language)
    cells = sorted(
        {folded(str(cell)) for cell in told if cell is not None} - {"", *map(folded, (term.text, term.description))}
    )
    variant = term.row or (_hashed(json.dumps(cells)) if cells or has_twins else "")
    return Item(
        term_key(name, term), variant, term.text, term.description, None, tuple(cells), has_twins or bool(term.row)
    )


def term_items(name: str, terms: Sequence[Term]) -> list[Item]:
    items = [term_item(name, term) for term in terms]
    variants = Counter(key for key, _ in {item.address for item in items})
    return [
        term_item(name, term, True) if variants[item.key] > 1 else item for term, item in zip(terms, items, strict=True)
    ]


def with_its_row(link: Link, item: Item) -> Link:
    """The link's term then differs from its twins, so that each can be a key of its own in `review`."""
    return replace(link, input=replace(link.input, row=item.variant)) if item.has_twins else link


def tag_items(tags: Sequence[Tag]) -> list[Item]:
    """A picture is known by its content, and one that can't be read by its name."""
    items, seen = [], Counter[tuple[str | None, str | None]]()
    for tag in tags:
        identity: list[object] = [tag.text, tag.picture]
        if not tag.picture and (tag.image or not tag.text):
            seen[tag.text, tag.image] += 1
            identity += [tag.image, seen[tag.text, tag.image]]
        shown, caption = tag.picture or tag.image, tag.text or ""
        items.append(Item(tag_key(identity), "", shown or caption, caption if shown else ""))
    return items


def tag_key(identity: Sequence[object]) -> str:
    return xxh3_128_hexdigest(json.dumps(identity).encode())


def name_by_content(kind: str, texts: Sequence[str]) -> str:
    """A name for a collection that was given none, such that only the same one replaces it."""
    return f"{kind}-{_hashed(json.dumps(texts))[:10]}"


def is_mostly_the_same(first: Iterable[Item], second: Iterable[Item]) -> bool:
    """Whether one list may be the other after some editing. Most of the shorter must be in the longer."""
    shorter, longer = sorted(
        ({item.source or folded(item.text) for item in items} for items in (first, second)), key=len
    )
    return 2 * len(shorter & longer) > len(shorter)


def follow(lost: Iterable[Item], new: Iterable[Item]) -> dict[Address, Item]:
    """For each item that a list no longer has, the new one that is plainly the same after a small edit."""
    groups: dict[str, tuple[list[Item], list[Item]]] = defaultdict(lambda: ([], []))
    for item in lost:
        groups[folded(item.text)][0].append(item)
    for item in new:
        if (text := folded(item.text)) in groups:
            groups[text][1].append(item)
    found: dict[Address, Item] = {}
    for text, (before, after) in groups.items():
        before, after = ([item for item in items if text and not item.source] for items in (before, after))
        whole = {item.key: item._replace(variant="", cells=(), has_twins=False) for item in after}
        found |= _paired([item for item in before if not item.variant], list(whole.values()))
        found |= _paired(
            [item for item in before if item.variant], list({item.address: item for item in after}.values())
        )
    return found


def _paired(before: Sequence[Item], after: Sequence[Item]) -> dict[Address, Item]:
    """Pairs of which each is the other's one best match."""
    by_cell: dict[str, list[Item]] = defaultdict(list)
    for item in after:
        for cell in (*item.cells, item.description):
            by_cell[cell].append(item)
    claims: dict[Item, dict[Address, float]] = defaultdict(dict)
    for old in before:
        telling = (by_cell[cell] for cell in (*old.cells, old.description) if len(by_cell[cell]) <= _TOO_COMMON)
        near = after if len(after) <= _TOO_COMMON else {item for items in telling for item in items}
        if best := _sole_best({new: _similarity(old, new) for new in near}):
            claims[best][old.address] = _similarity(old, best)
    return {address: new for new, rivals in claims.items() if (address := _sole_best(rivals))}


def _sole_best[T](scores: dict[T, float]) -> T | None:
    top = max(scores.values(), default=0)
    best = [choice for choice, score in scores.items() if score == top > 0]
    return best[0] if len(best) == 1 else None


def _similarity(old: Item, new: Item) -> float:
    """0 where they may be different things. A changed figure alone never makes them so, unless it told twins apart."""
    if not is_small_edit(old.description, new.description):
        return 0
    fewer, more = sorted(([cell for cell in item.cells if not _is_figure(cell)] for item in (old, new)), key=len)
    kept, exact = sum(_has_like(more, cell) for cell in fewer), len({*old.cells} & {*new.cells})
    if (fewer and 2 * kept <= len(fewer)) or (old.has_twins and not (kept or exact)):
        return 0
    return 1 + (old.description == new.description) + 2 * kept + exact / 2


def _is_figure(cell: str) -> bool:
    return bool(_NUMBERS.search(cell)) and sum(map(str.isalpha, cell)) <= _MAX_LETTERS


def _has_like(cells: Collection[str], cell: str) -> bool:
    return cell in cells or any(is_small_edit(cell, other) for other in cells)


def is_small_edit(first: str, second: str) -> bool:
    """About one slip in eight characters, and none in a number."""
    first, second = folded(first), folded(second)
    if first == second:
        return True
    from rapidfuzz.distance import OSA

    slips = (min(len(first), len(second)) + 4) // 8
    return (
        _NUMBERS.findall(first) == _NUMBERS.findall(second) and OSA.distance(first, second, score_cutoff=slips) <= slips
    )


def _hashed(text: str) -> str:
    return xxh3_64_hexdigest(text.encode())
