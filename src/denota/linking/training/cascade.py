"""Training the default tagger: its query encoder, the fusion, and its cross-encoder."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import torch

from denota.encoders.models import cross_encoder, text_encoder
from denota.encoders.torch.backend import device, forward
from denota.io.progress import batches
from denota.kg.indexes.arrays import best
from denota.kg.settings import CROSS_ENCODER, Settings
from denota.linking.options import TaggerOptions
from denota.linking.retrieval import HybridRetriever
from denota.linking.tags import fusion
from denota.linking.tags.cascade import Cascade, Shortlist, text_pairs
from denota.linking.tags.features import whole_vectors
from denota.linking.training.examples import Budget, Example, Examples
from denota.linking.training.fitting import Choice, choice_loss, fit, fit_reranking
from denota.linking.training.tuning import tune
from denota.text import primary_language

_PULL = 30
_FEWEST_TO_TUNE = 500  # With fewer texts, an encoder would learn them by heart.
_RIVALS = 3
_SHARPNESS = 25


def train_cascade(
    settings: Settings, examples: Examples, options: TaggerOptions, run: Path, budget: Budget
) -> tuple[Cascade, dict[str, Any]]:
    """The new tagger, and what its record must say."""
    start = Cascade(fusion.shipped_weights())
    cross = options["cross_encoder"] or (CROSS_ENCODER if primary_language(settings.language) == "en" else None)
    worded = [
        example for example in examples.tuning if example.item.text and example.item.image is None and example.right
    ]
    new = replace(start, cross_encoder=cross if any(example.item.text for example in examples.fitting) else None)
    tuned = []
    if len({example.right for example in worded}) >= _FEWEST_TO_TUNE:
        tuned = ["query_encoder", *["cross_encoder"] * bool(cross)]
        if not (run / "query_encoder").exists():
            _tune_query_encoder(settings.text_model, worded, run / "query_encoder", budget)
        if cross and not (run / "cross_encoder").exists():
            _tune_cross_encoder(cross, start, worded, run / "cross_encoder", budget)
        new = replace(new, **{role: str(run / role) for role in tuned})  # type: ignore[arg-type]

    listed = list(shortlisted(new, budget.within(0.1, "Fitting the fusion", examples.fitting)))
    new = replace(new, weights=fit_reranking(new.weights, [as_choice(*pair) for pair in listed], _PULL))
    if new.cross_encoder:
        choices = list(close_choices(new, dict(listed), budget))
        weights = fit(new.weights, ["cross"], lambda w, m: fusion.cross_scores(w, m["cross"]), choices, _PULL)
        new = replace(new, weights=weights)
    np.savez(run / fusion.WEIGHTS_FILE.name, **new.weights)
    return new, {"tuned": tuned, "models": {"cross_encoder": new.cross_encoder and cross}}


def shortlisted(
    cascade: Cascade, work: Iterator[tuple[HybridRetriever, list[Example]]]
) -> Iterator[tuple[Example, Shortlist]]:
    for retriever, batch in work:
        for example, shortlist in zip(
            batch, cascade.shortlists(retriever, [example.query() for example in batch]), strict=True
        ):
            shortlist.evidence.query.picture = None  # Thousands of these are kept, and the file is no longer needed.
            if shortlist.matrices:
                yield example, shortlist


def as_choice(example: Example, shortlist: Shortlist) -> Choice:
    return Choice(shortlist.matrices, example.among(shortlist.evidence.entities[shortlist.rows]), example.weight)


def close_choices(cascade: Cascade, shortlists: dict[Example, Shortlist], budget: Budget) -> Iterator[Choice]:
    for retriever, batch in budget.within(0.04, "Weighing the cross-encoder", list(shortlists)):
        rankings = [cascade.reranked(shortlists[example]) for example in batch]
        example_of = {id(ranking): example for ranking, example in zip(rankings, batch, strict=True)}
        for ranking, rows, matrix in cascade.close_calls(retriever, rankings):
            example = example_of[id(ranking)]
            yield Choice({"cross": matrix}, example.among(ranking.evidence.entities[rows]), example.weight)


def _tune_query_encoder(base: str, examples: Sequence[Example], target: Path, budget: Budget) -> None:
    """Only the query's side moves. So every entity can be a negative at no cost, and nothing must be encoded again."""

    @cache
    def entities_of(retriever: HybridRetriever) -> tuple[np.ndarray, Any]:
        own = [entity for example in examples if example.retriever is retriever for entity in example.right]
        entities = np.unique(own) if retriever.allowed is None else retriever.allowed
        return entities, torch.from_numpy(whole_vectors(retriever, entities)).to(device())

    steps = list(batches([*examples, *examples], 32))

    def loss_at(tower: Any, step: int) -> Any:
        texts = text_encoder(base).inputs([str(example.item.text) for example in steps[step]])
        vectors, losses = torch.nn.functional.normalize(forward(tower, texts, _at_once(8)), dim=1), []
        for retriever in dict.fromkeys(example.retriever for example in steps[step]):
            entities, whole = entities_of(retriever)
            rows = [at for at, example in enumerate(steps[step]) if example.retriever is retriever]
            right = torch.from_numpy(np.stack([steps[step][at].among(entities) for at in rows])).to(device())
            losses.append(choice_loss(_SHARPNESS * vectors[rows] @ whole.T, right) * len(rows))
        return sum(losses) / len(vectors)

    tune(base, "text", target, loss_at, len(steps), 0.18 * budget.seconds, 4e-5)


def _tune_cross_encoder(base: str, start: Cascade, examples: Sequence[Example], target: Path, budget: Budget) -> None:
    """On the answers that the fusion doubts, beside their strongest rivals. It learns only what the fusion misses."""
    groups = []
    for example, shortlist in shortlisted(start, budget.within(0.08, "Mining hard negatives", examples)):
        probabilities = start.reranked(shortlist).probabilities
        top = best(probabilities, 2 * _RIVALS + 2)
        right = example.among(shortlist.evidence.entities[top])
        if right.any() and not right.all() and probabilities[top[right]].sum() < 0.9:
            rows = np.concatenate([top[right][:1], top[~right][:_RIVALS]])
            groups.append((text_pairs(example.retriever, shortlist.evidence, rows), np.log(probabilities[rows])))
    steps, weights = list(batches([*groups, *groups], 8)), {"cross": torch.tensor(start.weights["cross"])}

    def loss_at(tower: Any, step: int) -> Any:
        pairs = cross_encoder(base).inputs([pair for pairs, _ in steps[step] for pair in pairs])
        scores = forward(tower, pairs, _at_once(8))[:, 0].cpu().split([len(pairs) for pairs, _ in steps[step]])
        matrices = (
            torch.stack([torch.tensor(g[1]).float(), own], 1) for g, own in zip(steps[step], scores, strict=True)
        )
        losses = [choice_loss(fusion.cross_scores(weights, m), torch.arange(len(m)) == 0) for m in matrices]
        return sum(losses) / len(losses)

    tune(base, "pairs", target, loss_at, len(steps), 0.4 * budget.seconds, 4e-5)


def _at_once(on_a_cpu: int) -> int:
    return on_a_cpu if device().type == "cpu" else 128
