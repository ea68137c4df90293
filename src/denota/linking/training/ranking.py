"""Fitting the linker's ranker on lists of terms whose answers are known."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import torch
from torch.nn import functional

from denota.kg.indexes.arrays import spans
from denota.linking import ranker
from denota.linking.ranker import LAYERS, Groups, Weights
from denota.linking.terms.features import TERM_FEATURES
from denota.linking.terms.list_features import FEATURES, feature_matrix, first_pass, shortlist
from denota.linking.terms.name_features import COMPARED_FEATURES
from denota.linking.terms.rivals import RIVAL_FEATURES
from denota.linking.training.fitting import Descent, descend
from denota.linking.training.term_lists import Labelled

HIDDEN = 48
_ALONE = 0.25  # The weight of a term by itself, beside the same in its list.
_DROPOUT = 0.15
_OF_NAMES = (*COMPARED_FEATURES, *RIVAL_FEATURES, *TERM_FEATURES, "taught_matches", "foreign")


@dataclass(frozen=True)
class Examples:
    matrix: np.ndarray  # These three have a row for each candidate.
    exact: np.ndarray
    right: np.ndarray
    sizes: np.ndarray  # From here on, one for each term.
    weights: np.ndarray
    graded: np.ndarray
    families: np.ndarray


def examples_of(lists: Iterable[Labelled], first: Weights | None) -> Examples:
    """Terms alone; and if there are `first` weights to give probabilities, terms among their lists too."""

    def parts() -> Iterator[tuple[np.ndarray, ...]]:
        for item in (item for item in lists if len(item.right)):
            if first is None:
                yield _part(item, None, FEATURES)
                continue
            names = first["features"].tolist()
            # These have far more candidates, so only some are taken, and weigh as all would.
            if len((some := item.rows(item.table.terms % 3 == 0)).right):
                yield _part(replace(some, weight=item.weight * 3 * _ALONE), None, names)
            right = first_pass(first, item.table)
            keep = shortlist(item.table, right)
            yield _part(item.rows(keep), right[keep], names)

    return Examples(*map(np.concatenate, zip(*parts(), strict=True)))


def _part(item: Labelled, probabilities: np.ndarray | None, names: Sequence[str]) -> tuple[np.ndarray, ...]:
    matrix, starts = (
        feature_matrix(item.table, probabilities, names).astype(np.float16, "C"),
        Groups(item.table.terms).starts,
    )
    sizes, graded = np.diff(starts, append=len(matrix)), item.graded[item.table.terms[starts]]
    return (
        matrix,
        item.exact,
        item.right,
        sizes,
        np.full(len(sizes), item.weight),
        graded,
        np.full(len(sizes), item.family),
    )


def untrained(examples: Examples, members: int) -> Weights:
    sample = examples.matrix[np.flatnonzero((examples.weights > 0).repeat(examples.sizes))[::7]].astype(np.float32)
    low, high, rng = sample.min(0), sample.max(0), np.random.default_rng(0)
    # A rare flag would be blown up by its own small deviation.
    scale = np.maximum(sample.std(0), (high - low) / 5).clip(1e-3)
    wide, square = (len(FEATURES), HIDDEN), (HIDDEN, HIDDEN)
    shapes = wide, (HIDDEN,), square, square, (HIDDEN,), (HIDDEN, 3), (len(FEATURES), 3), (3,)
    layers = {
        name: (rng.uniform(-1, 1, (members, *shape)) * (len(shape) - 1) / shape[0] ** 0.5).astype(np.float32)
        for name, shape in zip(LAYERS, shapes, strict=True)
    }
    layers["sees"] = np.array(
        [np.isin(FEATURES, _OF_NAMES if at % 2 else FEATURES) for at in range(members)], np.float32
    )
    return {"features": np.array(FEATURES), "low": low, "high": high, "mean": sample.mean(0), "scale": scale, **layers}


def fit_ranker(weights: Weights, examples: Examples, plan: Descent) -> Weights:
    starts = np.cumsum(examples.sizes) - examples.sizes

    def loss(network: Weights, batch: Any) -> Any:
        terms = batch.numpy()
        rows = spans(starts[terms], starts[terms] + examples.sizes[terms])
        inputs = ranker.standardised(weights, torch.from_numpy(examples.matrix[rows]).float().numpy())
        given = inputs, examples.exact[rows], examples.right[rows], examples.graded[terms]
        return _loss(network, _TorchGroups(examples.sizes[terms]), *(torch.from_numpy(a).float() for a in given))

    fitted = []
    for seed, network in enumerate(ranker.networks(weights), plan.seed):
        torch.manual_seed(seed)
        fitted.append(descend(network, LAYERS, loss, examples.weights, plan._replace(seed=seed)))
    return weights | {name: np.stack([network[name] for network in fitted]) for name in LAYERS}


class _TorchGroups:
    """What `ranker.outputs` asks of `Groups`."""

    def __init__(self, sizes: np.ndarray) -> None:
        self.sizes = torch.from_numpy(sizes)
        self.of_row = torch.repeat_interleave(self.sizes)

    def totals(self, values: Any) -> Any:
        return torch.zeros(len(self.sizes)).index_add(0, self.of_row, values)

    def sum(self, values: Any) -> Any:
        return self.totals(values)[self.of_row]

    def highest(self, values: Any) -> Any:
        return torch.segment_reduce(values, "max", lengths=self.sizes)


def _loss(network: Weights, groups: _TorchGroups, inputs: Any, exact: Any, right: Any, graded: Any) -> Any:
    """To put a right candidate first, and to give each candidate its true probabilities."""
    kept = torch.rand(len(graded), len(network["own_bias"])) > _DROPOUT
    odds, probability, exactness = ranker.outputs(network, inputs, groups, kept[groups.of_row] / (1 - _DROPOUT))
    ranking = (1 + groups.totals(odds)).log() - (groups.totals(odds * right) + (groups.totals(right) == 0)).log()
    calibration = functional.binary_cross_entropy(probability.clamp(1e-6, 1 - 1e-6), right, reduction="none")
    relation = functional.binary_cross_entropy_with_logits(exactness, exact, reduction="none") * right
    return (ranking + 0.5 * (groups.totals(calibration) + groups.totals(relation) * graded)).mean()
