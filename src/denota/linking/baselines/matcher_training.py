"""Training the MMET baseline: three matchers are fine-tuned, and the four weights found by grid search."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import torch

from denota.encoders.models import cross_encoder, picture_encoder, text_encoder
from denota.encoders.torch.backend import device, forward
from denota.kg.settings import Settings
from denota.linking.baselines.matchers import MatcherEnsemble, best_weights, hits_on_grid
from denota.linking.options import TaggerOptions
from denota.linking.training.examples import Budget, Example, Examples
from denota.linking.training.fitting import choice_loss
from denota.linking.training.tuning import tune

CANDIDATES = 64
_EPOCHS, _FOCUS, _SHARPNESS = 20, 2, 20
# For each encoder: its role as a model, its learning rate, and its share of the time.
_TUNED = {
    "bi_encoder": ("text", 3e-5, 0.1),
    "cross_encoder": ("pairs", 3e-5, 0.35),
    "picture_encoder": ("pictures", 1e-2, 0.1),
}


def train_matchers(
    settings: Settings, examples: Examples, options: TaggerOptions, run: Path, budget: Budget
) -> tuple[MatcherEnsemble, dict[str, Any]]:
    """The new tagger, and what its record must say."""
    start, tuned = MatcherEnsemble.of(settings, None, options), []
    for encoder, (role, _, _) in _TUNED.items():
        usable = [c for c in examples.tuning if c.right and (c.item.image if role == "pictures" else c.item.text)]
        if usable and len(usable[0].retriever.fields["pictures" if role == "pictures" else "glosses"]):
            if not (run / encoder).exists():
                _tune(start, encoder, usable, run / encoder, budget)
            tuned.append(encoder)
    new = replace(start, models=start.models | {encoder: str(run / encoder) for encoder in tuned})
    counts, hits = (1, new.assembled), []
    for retriever, batch in budget.within(0.15, "Searching for weights", examples.fitting, at_once=4):
        for example, pairs in zip(batch, new.retrieve(retriever, [example.query() for example in batch]), strict=True):
            hits.append(
                [hits_on_grid(scores, example.among(pairs.entities)) for scores in new.match(retriever, pairs, counts)]
            )
    single, assembled = (best_weights(np.array(of_count)).tolist() for of_count in zip(*hits, strict=True))
    new = replace(new, weights={"single": single, "assembled": assembled})
    return new, {"tuned": tuned, "models": start.models, "weights": new.weights}


def _tune(start: MatcherEnsemble, encoder: str, examples: Sequence[Example], target: Path, budget: Budget) -> None:
    (role, rate, share), base = _TUNED[encoder], start.models[encoder]

    def loss_at(tower: Any, step: int) -> Any:
        example = examples[step % len(examples)]
        query, catalog, folder = example.query(), example.retriever.catalog, example.retriever.snapshot.folder
        items, right = _sampled(start, example, role, np.random.default_rng(step))
        if not right.any() or not (query.picture if role == "pictures" else query.text):
            return torch.zeros((), requires_grad=True, device=device())
        if role == "pairs":
            inputs = cross_encoder(base).inputs([(str(query.text), catalog.glosses[item]) for item in items])
        elif role == "text":
            inputs = text_encoder(base).inputs([str(query.text), *(catalog.glosses[item] for item in items)])
        else:
            stored = ((folder / catalog.pictures[item]).read_bytes() for item in items)
            inputs = picture_encoder(base).inputs([query.picture or b"", *stored])
        outputs = forward(tower, inputs, 16)
        vectors = torch.nn.functional.normalize(outputs, dim=1)
        logits = outputs[:, 0] if role == "pairs" else _SHARPNESS * vectors[1:] @ vectors[0]
        return choice_loss(logits, torch.from_numpy(right).to(device()), _FOCUS)

    tune(base, role, target, loss_at, _EPOCHS * len(examples), share * budget.seconds, rate)


def _sampled(
    ensemble: MatcherEnsemble, example: Example, role: str, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Some of the glosses or pictures of a query's candidates, one of the right entity's among them."""
    (pairs,) = ensemble.retrieve(example.retriever, [example.query()], rng)
    field = example.retriever.fields["pictures" if role == "pictures" else "glosses"]
    found = np.setdiff1d(pairs.pictures if role == "pictures" else pairs.glosses, [-1])
    own = rng.permutation(field.items_in(np.array(sorted(example.right))))[:1]
    items = np.concatenate([own, rng.permutation(np.setdiff1d(found, own))])[:CANDIDATES]
    return items, example.among(field.owners(items))
