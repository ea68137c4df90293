"""Gradient descent for small networks, the linker's too, and fitting the tagger's fusion with it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import torch

from denota.linking.tags import fusion
from denota.linking.tags.fusion import Matrices, Weights

ABSENT_SHARE = 0.1  # How often, we suppose, users ask for a thing that the knowledge base lacks.
_BATCH, _EPOCHS, _FEWEST_STEPS, _RATE = 128, 12, 300, 0.01


@dataclass(frozen=True)
class Choice:
    """Candidates, as rows of each matrix, and which of them are right."""

    matrices: Matrices
    right: np.ndarray
    weight: float = 1.0


def fit_reranking(weights: Weights, choices: Sequence[Choice], pull: float) -> Weights:
    """Each side on the queries that have only it, then how to mix the two, then whether the thing is there at all."""
    by_sides: dict[tuple[str, ...], list[Choice]] = {}
    for choice in choices:
        by_sides.setdefault(tuple(choice.matrices), []).append(choice)
    for sides, group in sorted(by_sides.items(), key=lambda item: len(item[0])):
        free = [f"closer.{sides[0]}.{part}" for part in ("linear", "hidden", "bias", "out")]
        weights = fit(weights, free if len(sides) == 1 else ["mix"], fusion.reranking_scores, group, pull)
    for sides, group in by_sides.items():
        key, asked = fusion.presence_key(sides), [c for choice in group for c in _present_or_not(weights, choice)]
        weights = fit(weights, [key], lambda w, m, key=key: m["signs"] @ w[key], asked, pull / 100)  # type: ignore[misc]
    return weights


def fit(
    weights: Weights,
    free: list[str],
    scores: Callable[[Weights, Matrices], Any],
    choices: Sequence[Choice],
    pull: float,
) -> Weights:
    """`weights` with those in `free` fitted, so that a softmax of `scores` finds the right candidates."""
    if not (choices := [choice for choice in choices if choice.right.any()]):
        return weights
    matrices = {name: _padded([c.matrices[name] for c in choices]).float() for name in choices[0].matrices}
    right, offered = _padded([c.right for c in choices]), _padded([np.ones_like(c.right) for c in choices])
    # A few weights are cheap to move, and may have far to go.
    size, rate = (_BATCH, _RATE) if len(free) > 1 else (4 * _BATCH, 8 * _RATE)

    def loss(moved: Weights, batch: Any) -> Any:
        logits = scores(moved, {name: matrix[batch] for name, matrix in matrices.items()})
        return choice_loss(logits.masked_fill(~offered[batch], -torch.inf), right[batch])

    steps = max(_FEWEST_STEPS, _EPOCHS * len(choices) // _BATCH)
    return descend(
        weights, free, loss, np.array([choice.weight for choice in choices]), Descent(steps, size, rate, pull)
    )


class Descent(NamedTuple):
    steps: int
    size: int  # Of a batch.
    rate: float  # At first. It falls to nothing.
    pull: float = 0  # Towards the weights at the start, against the examples' whole importance.
    decay: float = 0
    seed: int = 0


def descend(
    weights: Weights, free: Sequence[str], loss: Callable[[Weights, Any], Any], importance: np.ndarray, plan: Descent
) -> Weights:
    """`weights` with those in `free` moved to lower the `loss` of batches, which are drawn by their `importance`."""
    start = {name: torch.tensor(values).float() for name, values in weights.items() if values.dtype.kind == "f"}
    moving, shares = {name: start[name].clone().requires_grad_() for name in free}, torch.tensor(importance).float()
    optimiser = torch.optim.AdamW(moving.values(), weight_decay=plan.decay, fused=True)
    batches = torch.multinomial(
        shares, plan.steps * plan.size, True, generator=torch.Generator().manual_seed(plan.seed)
    )
    for step, batch in enumerate(batches.split(plan.size)):
        optimiser.param_groups[0]["lr"] = plan.rate * (1 - step / plan.steps)
        strain = sum(((moving[name] - start[name]) ** 2).sum() for name in free if plan.pull)
        optimiser.zero_grad()
        (loss(start | moving, batch) + plan.pull * strain / shares.sum()).backward()
        optimiser.step()
    return weights | {name: values.detach().numpy() for name, values in moving.items()}


def choice_loss(logits: Any, right: Any, focus: float = 0) -> Any:
    """The cross-entropy of choosing a right one along the last axis. With a `focus`, it is the focal loss."""
    surprise = logits.logsumexp(-1) - logits.masked_fill(~right, -torch.inf).logsumexp(-1)
    return (surprise * (1 - (-surprise).exp()) ** focus if focus else surprise).mean()


def _present_or_not(weights: Weights, choice: Choice) -> list[Choice]:
    """The query as it is, and as it would be if the knowledge base lacked its answer."""
    versions = [(choice.matrices, bool(choice.right.any()), 1 - ABSENT_SHARE)]
    if not choice.right.all():
        versions.append(({side: m[~choice.right] for side, m in choice.matrices.items()}, False, ABSENT_SHARE))
    signs = ((fusion.signs_of_presence(weights, matrices), there, share) for matrices, there, share in versions)
    return [
        Choice({"signs": np.stack([row, 0 * row])}, np.array([there, not there]), choice.weight * share)
        for row, there, share in signs
    ]


def _padded(arrays: list[np.ndarray]) -> Any:
    return torch.nn.utils.rnn.pad_sequence(list(map(torch.from_numpy, arrays)), batch_first=True)
