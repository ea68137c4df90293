"""What a person says of a row, and the history of who said what."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, Self

from denota.kg.saved.items import Address, Item, follow
from denota.records import Relation


@dataclass(frozen=True)
class Review:
    """What is said of one term, or of one text and picture. An empty one takes all that back."""

    accepted: str | None = None
    relation: Relation = "same"
    rejected: frozenset[str] = frozenset()
    unlinkable: bool = False  # Nothing in the knowledge base fits.

    def to_dict(self) -> dict[str, Any]:
        return vars(self) | {"rejected": sorted(self.rejected)}


NO_REVIEW = Review()


@dataclass(frozen=True)
class Decision:
    """A review with its author and time, and with what it takes to tell later whether it still applies."""

    id: str
    item: Item
    review: Review = NO_REVIEW
    author: str = ""
    time: str = ""  # Empty for those of format 1.
    origin: str = ""  # The file or list that it was taken from.
    undoes: str | None = None
    overruled: str | None = None  # The entity that the machine had chosen instead.
    label: str | None = ""  # Of the accepted entity. None where that was never one of the knowledge base.
    namesakes: tuple[str, ...] | None = None  # The entities that had the term as a name when nothing fitted.

    def to_json(self) -> str:
        return json.dumps(vars(self) | {"review": self.review.to_dict()}, ensure_ascii=False)

    @classmethod
    def from_json(cls, text: str) -> Self:
        fields = json.loads(text)
        review, namesakes = fields["review"], fields["namesakes"]
        fields["review"] = Review(**review | {"rejected": frozenset(review["rejected"])})
        return cls(
            **fields | {"item": as_item(fields["item"]), "namesakes": None if namesakes is None else tuple(namesakes)}
        )


def as_item(fields: list[Any]) -> Item:
    return Item._make(tuple(field) if isinstance(field, list) else field for field in fields)


class History:
    """Decisions in the order of their times. On each row, the latest that was not undone stands."""

    def __init__(self, decisions: Iterable[Decision] = ()) -> None:
        # Of two with one time, that on a single row counts, or else the one that was here first.
        self.decisions = sorted(decisions, key=_recency, reverse=True)[::-1]
        self.undone = {decision.undoes for decision in self.decisions}
        self.standing = {d.item.address: d for d in self.decisions if not (d.undoes or d.id in self.undone)}
        self._by_address: dict[Address, list[Decision]] = {}
        for decision in self.decisions:
            self._by_address.setdefault(decision.item.address, []).append(decision)

    def standing_on(self, item: Item) -> Decision | None:
        found = (self.standing[address] for address in _addresses(item) if address in self.standing)
        return max(found, key=_recency, default=None)

    def on(self, item: Item) -> list[Decision]:
        return sorted((d for address in _addresses(item) for d in self._by_address.get(address, ())), key=_recency)

    def version(self, item: Item | None = None) -> str:
        """The time of the last change to a row, or to any."""
        decisions = self.decisions if item is None else self.on(item)
        return decisions[-1].time if decisions else ""

    def following(self, items: Iterable[Item], earlier: Iterable[Address] = ()) -> History:
        """With the decisions on edited rows moved to what those are now. A row that was there `earlier` is no edit."""
        now = {item.address: item for item in items}
        present = {address for item in now.values() for address in _addresses(item)}
        if not (lost := [some[-1].item for address, some in self._by_address.items() if address not in present]):
            return self
        taken = {*earlier, *self._by_address}
        moves = follow(lost, (item for address, item in now.items() if address not in taken))
        moves = {address: item for address, item in moves.items() if item.address not in self._by_address}
        return History(replace(d, item=moves.get(d.item.address, d.item)) for d in reversed(self.decisions))


def _addresses(item: Item) -> set[Address]:
    return {item.address, (item.key, "")}


def _recency(decision: Decision) -> tuple[str, bool]:
    return decision.time, bool(decision.item.variant)
