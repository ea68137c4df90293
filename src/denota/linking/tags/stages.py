"""The MMET paper's tables, for either tagger: each stage, each part left out, assembling, and sparse entities."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from denota.errors import InputError
from denota.kg.snapshot import Snapshot
from denota.linking.baselines.matchers import MATCHERS, MatcherEnsemble, best_weights, hits_on_grid, ranked
from denota.linking.evaluation import hits
from denota.linking.options import TagOptions
from denota.linking.retrieval import HybridRetriever
from denota.linking.tags.cascade import Cascade
from denota.linking.tags.tagger import in_batches, opened
from denota.records import TagInput

_FOLDS = 5
_WHOLE = ("stage", "whole system")
Orders = Iterator[dict[tuple[str, str], np.ndarray]]  # For each query, the entities in order, by table and row.


def stage_tables(
    snapshot: Snapshot, pairs: Sequence[tuple[TagInput, frozenset[int]]], options: TagOptions
) -> list[dict[str, Any]]:
    inputs, answers = [item for item, _ in pairs], [sorted(right) for _, right in pairs]
    if not isinstance(options["method"], str):
        raise InputError("the option tables is for denota's own methods")
    with opened(snapshot, options) as (system, retriever):
        orders = list(
            _cascade_orders(system, retriever, inputs)
            if isinstance(system, Cascade)
            else _matcher_orders(system, retriever, inputs, answers)
        )
    ranks, catalog = defaultdict(list), snapshot.catalog
    for right, of_query in zip(answers, orders, strict=True):
        for row, entities in of_query.items():
            found = np.isin(entities, right)
            ranks[row].append(int(found.argmax()) + 1 if found.any() else None)
        if right and len(catalog.glosses_of(right[0])) <= 1:
            ranks["sparse entities", "at most one gloss"].append(ranks[_WHOLE][-1])
        if right and len(catalog.pictures) and len(catalog.pictures_of(right[0])) <= 3:
            ranks["sparse entities", "at most three pictures"].append(ranks[_WHOLE][-1])
    return [{"table": table, "row": row, **hits(found)} for (table, row), found in ranks.items()]


def _cascade_orders(cascade: Cascade, retriever: HybridRetriever, inputs: Sequence[TagInput]) -> Orders:
    for queries in in_batches(inputs):
        rankings = {_WHOLE: cascade.rank(retriever, queries)}
        if any(item.text and item.image is not None for item in inputs):
            blind = [replace(query, picture=None, picture_vector=None) for query in queries]
            rankings["left out", "picture"] = cascade.rank(retriever, blind)
            rankings["left out", "text"] = cascade.rank(
                retriever, [replace(q, text=None, text_vector=None) for q in queries]
            )
        for at, whole in enumerate(rankings[_WHOLE]):
            stages = {("stage", name): entities for name, entities in whole.stages.items()}
            yield stages | {row: of_all[at].ordered for row, of_all in rankings.items()}


def _matcher_orders(
    ensemble: MatcherEnsemble, retriever: HybridRetriever, inputs: Sequence[TagInput], answers: list[list[int]]
) -> Orders:
    """Each row's weights are searched for on the other folds of the queries."""
    count = ensemble.assembled
    matched = [
        (pairs, ensemble.match(retriever, pairs, (1, count)))
        for queries in in_batches(inputs)
        for pairs in ensemble.retrieve(retriever, queries)
    ]
    on_grid = np.array(
        [
            [hits_on_grid(scores, np.isin(pairs.entities, right)) for scores in both]
            for (pairs, both), right in zip(matched, answers, strict=True)
        ]
    )
    rows: dict[tuple[str, str], tuple[int, int | None]] = {_WHOLE: (0, None), ("assembled", f"K = {count}"): (1, None)}
    rows |= {("left out", name.upper()): (0, at) for at, name in enumerate(MATCHERS)}
    folds = np.arange(len(matched)) % _FOLDS
    weights = {
        (row, fold): best_weights(on_grid[folds != fold, kind], without)
        for row, (kind, without) in rows.items()
        for fold in np.unique(folds)
    }
    for (pairs, both), fold in zip(matched, folds, strict=True):
        orders = {("stage", "text retrieval"): _distinct(pairs.entities[: pairs.by_text])}
        orders["stage", "picture retrieval"] = _distinct(pairs.entities[pairs.by_text :])
        for name, alone in zip(MATCHERS, np.eye(len(MATCHERS)), strict=True):
            # A matcher with nothing to compare ranks nothing.
            orders["stage", name.upper()] = ranked(pairs, both[0], alone).ordered[
                : None if (both[0] @ alone).any() else 0
            ]
        yield orders | {row: ranked(pairs, both[kind], weights[row, fold]).ordered for row, (kind, _) in rows.items()}


def _distinct(entities: np.ndarray) -> np.ndarray:
    return np.array(list(dict.fromkeys(entities.tolist())), int)
