"""Training the ranker's networks with torch. `denota.linking.ranker.predict` is the same network in NumPy."""

from dataclasses import dataclass

import numpy as np
import torch
from torch.nn import functional

from denota.linking.ranker import Groups, predict
from denota.linking.terms.list_features import FEATURES, feature_matrix

HIDDEN = 48
TERMS_IN_A_STEP = 256


@dataclass
class Examples:
    matrix: np.ndarray
    exact: np.ndarray
    right: np.ndarray
    sizes: np.ndarray  # From here on, for each term.
    weights: np.ndarray
    folds: np.ndarray
    sources: np.ndarray


def examples(lists, first_pass=None):
    """Terms alone; and once there are `first_pass` weights to give probabilities, terms among their lists too."""
    parts = []
    for item in lists:
        if not len(item.right):
            continue
        alone, starts = feature_matrix(item.table, None), Groups(item.table.terms).starts
        matrices = [(alone, item.weight * (0.25 if first_pass else 1))] if item.kind in ("whole", "drawn") else []
        if first_pass:
            probabilities = predict(first_pass, alone, item.table.terms).sum(1)
            matrices.append((feature_matrix(item.table, probabilities), item.weight))
        for matrix, weight in matrices:
            sizes, folds = np.diff(starts, append=len(matrix)), item.folds[item.table.terms[starts]]
            parts.append(
                (matrix, item.exact, item.right, sizes, np.full(len(sizes), weight), folds, [item.source] * len(sizes))
            )
    return Examples(*map(np.concatenate, zip(*parts, strict=True)))


class Network(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.own = torch.nn.Linear(len(FEATURES), HIDDEN)
        self.mixed = torch.nn.Linear(2 * HIDDEN, HIDDEN)
        self.out = torch.nn.Linear(HIDDEN + len(FEATURES), 3)

    def losses(self, inputs, terms, exact, right):
        """One loss for each term: to put a right candidate first, and to give each candidate its true probabilities."""
        count = int(terms[-1]) + 1

        def total(values):
            return torch.zeros(count).index_add(0, terms, values)

        alone = self.own(inputs).relu()
        alone = alone * (torch.rand(count, HIDDEN) > 0.15)[terms] / 0.85
        pooled = torch.segment_reduce(alone, "max", lengths=terms.bincount())
        together = self.mixed(torch.cat([alone, pooled[terms]], 1)).relu()
        score, exactness, slack = self.out(torch.cat([together, inputs], 1)).T
        odds = score.clamp(-30, 30).exp()
        probability = odds / (1 + odds + (total(odds)[terms] - odds).clamp(min=0) * slack.sigmoid())
        ranking = (1 + total(odds)).log() - (total(odds * right) + (total(right) == 0)).log()
        calibration = functional.binary_cross_entropy(probability.clamp(1e-6, 1 - 1e-6), right, reduction="none")
        relation = functional.binary_cross_entropy_with_logits(exactness, exact, reduction="none") * right
        return ranking + 0.5 * total(calibration + relation)


def fit(data: Examples, usable: np.ndarray, members: int, steps: int, without=()):
    """Weights from the `usable` terms. Features named in `without` are held at zero, for ablations."""
    rows = np.repeat(usable, data.sizes)
    sample = data.matrix[np.flatnonzero(rows)[::3]]
    low, high = sample.min(0), sample.max(0)
    for name in without:
        low[FEATURES.index(name)] = high[FEATURES.index(name)] = 0
    sample = np.clip(sample, low, high)
    # A rare flag would be blown up by its own small deviation.
    mean, scale = sample.mean(0), np.maximum(sample.std(0), (high - low) / 5).clip(1e-3)
    inputs = torch.from_numpy((np.clip(data.matrix, low, high) - mean) / scale)
    exact, right = torch.from_numpy(data.exact).float(), torch.from_numpy(data.right).float()
    starts, shares = np.cumsum(data.sizes) - data.sizes, data.weights * usable / (data.weights * usable).sum()

    networks = []
    for seed in range(members):
        torch.manual_seed(seed)
        network = Network()
        optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.15, fused=True)
        schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 0.012, total_steps=steps, pct_start=0.1)
        for drawn in np.random.default_rng(seed).choice(len(starts), (steps, TERMS_IN_A_STEP), p=shares):
            sizes = data.sizes[drawn]
            batch = torch.from_numpy(
                np.repeat(starts[drawn] - np.cumsum(sizes) + sizes, sizes) + np.arange(sizes.sum())
            )
            terms = torch.from_numpy(np.repeat(np.arange(len(drawn)), sizes))
            optimiser.zero_grad()
            network.losses(inputs[batch], terms, exact[batch], right[batch]).mean().backward()
            optimiser.step()
            schedule.step()
        networks.append([parameter.detach().numpy().T for parameter in network.parameters()])
    layers = {f"layer{at}": np.stack(layer) for at, layer in enumerate(zip(*networks, strict=True))}
    return {"features": np.array(FEATURES), "low": low, "high": high, "mean": mean, "scale": scale, **layers}
