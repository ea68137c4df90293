"""Scoring links and tags against gold answers."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from denota.errors import InputError
from denota.io.tables import Table, read_table
from denota.kg.iris import as_iri, dbpedia_iri, mint, require_iri
from denota.kg.snapshot import Snapshot
from denota.kg.sources.visualsem import is_mmet, mmet_pairs
from denota.records import Link, Tag

EXACT_COLUMNS = ["exact", "entity", "iri", "gold", "answer"]
BROADER_COLUMNS = ["broader"]
HITS_AT = (1, 3, 10, 100)


@dataclass(frozen=True)
class Gold:
    """The right answers for one input. With none, the right answer is no link."""

    exact: frozenset[str] = frozenset()
    broader: frozenset[str] = frozenset()

    @property
    def any(self) -> frozenset[str]:
        return self.exact | self.broader


@dataclass
class Evaluation:
    figures: dict[str, Any]
    misses: list[dict[str, Any]] = field(default_factory=list, repr=False)
    tables: list[dict[str, Any]] = field(default_factory=list, repr=False)  # Of tagging, when they are asked for.


def read_gold_table(path: Path) -> Table:
    if path.suffix == ".json" and is_mmet(path.parent):
        return mmet_pairs(path)
    return read_table(path, ["term", "text", "image", *EXACT_COLUMNS, *BROADER_COLUMNS])


def gold_in(snapshot: Snapshot, table: Table) -> list[Gold]:
    """Answers are IRIs, Wikipedia URLs, titles or table ids, joined by `|`. Where one redirects, so does its target."""
    columns = table.require(EXACT_COLUMNS, "It holds the right answers."), table.column(BROADER_COLUMNS)
    answers = []
    for row in table.rows:
        try:
            answers.append([{_iri(snapshot, a) for a in row.text(c).split("|") if a.strip()} for c in columns])
        except InputError as error:
            raise InputError(f"{table.path}, line {row.line}: {error}") from error

    def with_targets(iris: set[str]) -> frozenset[str]:
        return frozenset([*iris, *snapshot.catalog.final_iris(list(iris))])

    return [Gold(with_targets(exact), with_targets(broader)) for exact, broader in answers]


def score_links(links: Sequence[Link], gold: Sequence[Gold]) -> Evaluation:
    pairs = list(zip(links, gold, strict=True))
    made, right = sum(link.iri is not None for link in links), sum(link.iri in g.any for link, g in pairs)
    answerable = sum(bool(answers.any) for answers in gold)
    claims = [link.iri in answers.exact for link, answers in pairs if link.relation == "same"]
    figures = {
        "terms": len(links),
        "linked": made,
        "precision": _share(right, made),
        "recall": _share(right, answerable),
        "f": _share(2 * right, made + answerable),
        "identity_precision": _share(sum(claims), len(claims)),
        "identity_recall": _share(sum(claims), sum(bool(answers.exact) for answers in gold)),
    }
    misses = [
        {"term": link.term, "iri": link.iri, "relation": link.relation, "expected": "|".join(sorted(answers.any))}
        for link, answers in pairs
        if (link.iri or answers.any) and link.iri not in answers.any
    ]
    return Evaluation(figures, misses)


def score_tags(tags: Sequence[Tag], gold: Sequence[Gold]) -> Evaluation:
    """Hits@N leave out the rows with no entity; those count under `absent`."""
    ranks, misses, absent = [], [], []
    for tag, answers in zip(tags, gold, strict=True):
        if not answers.any:
            absent.append(tag.iri is None)
            continue
        rank = next((at for at, candidate in enumerate(tag.candidates, 1) if candidate.iri in answers.any), None)
        ranks.append(rank)
        if rank != 1:
            first, expected = tag.candidates[0].iri if tag.candidates else None, "|".join(sorted(answers.any))
            misses.append({"text": tag.text, "image": tag.image, "iri": first, "expected": expected, "rank": rank})
    return Evaluation(hits(ranks) | {"absent": len(absent), "absent_untagged": sum(absent)}, misses)


def hits(ranks: Sequence[int | None]) -> dict[str, Any]:
    within = {n: sum(rank is not None and rank <= n for rank in ranks) for n in HITS_AT}
    return {"queries": len(ranks)} | {f"hits@{n}": _share(100 * count, len(ranks), 1) for n, count in within.items()}


def _iri(snapshot: Snapshot, answer: str) -> str:
    if as_iri(answer):
        return require_iri(answer)
    own = mint("entity", answer.strip().replace(" ", "_")).value
    return own if snapshot.catalog.rows([own])[0] is not None else dbpedia_iri(answer)


def _share(part: int, whole: int, digits: int = 3) -> float:
    return round(part / whole, digits) if whole else 0.0
