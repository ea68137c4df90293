"""What the matches around a pair say of it: those of its parents, wholes, children, parts, siblings and members."""

from collections.abc import Mapping, Sequence
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array, eye_array

from denota.kg.iris import RDFS
from denota.kg.outline import Edges, Outline

_CIRCLES = ("parents", "near_ancestors", "ancestors", "near_descendants")
_DEPTH, _MEAN_ANCESTORS = 12, 40
_PARENTS = 3
_WORTH_PASSING_ON = 0.1


class Side:
    """An outline's edges as matrices, with a row and a column for each of its resources."""

    def __init__(self, outline: Outline) -> None:
        self.outline, count = outline, len(outline.iris)
        self._numbers = {iri: at for at, iri in enumerate(dict.fromkeys([*outline.iris, *outline.parents]))}
        step = (self._matrix(outline.parents) + self._matrix(outline.wholes)).sign()
        reached = [step[:count]]
        for _ in range(_DEPTH - 1):
            if len(reached) < 2 or reached[-1].nnz < _MEAN_ANCESTORS * count:
                reached.append((reached[0] + reached[-1] @ step).sign())
        parents, near, ancestors = (reached[depth][:, :count] for depth in (0, 1, -1))
        circles = parents, near, ancestors, near.T.tocsr()
        self.circles = dict(zip(_CIRCLES, circles, strict=True))
        self.step_up = reached[0]

    @cached_property
    def first_parents(self) -> np.ndarray:
        """By resource. Where it has fewer, the rest are a column that is empty."""
        found, starts = np.full((self.step_up.shape[0], _PARENTS), self.step_up.shape[1]), self.step_up.indptr
        for place in range(_PARENTS):
            has = starts[:-1] + place < starts[1:]
            found[has, place] = self.step_up.indices[starts[:-1][has] + place]
        return found

    def ends(self, properties: Sequence[int], end: object) -> csr_array:
        iris, count = self.outline.iris, len(self.outline.iris)
        return self._matrix(self.outline.ends([iris[at] for at in properties], end))[:count, :count]  # type: ignore[arg-type]

    def _matrix(self, edges: Edges) -> csr_array:
        numbers = self._numbers
        pairs = [(numbers[start], numbers[end]) for start, ends in edges.items() for end in ends if end in numbers]
        return csr_array((np.ones(len(pairs), np.float32), np.array(pairs, int).reshape(-1, 2).T), (len(numbers),) * 2)


class Structure:
    """For pairs of a source's and a target's resource, given as two arrays of their positions."""

    def __init__(self, source: Outline, target: Outline, sources: np.ndarray, targets: np.ndarray) -> None:
        self._ours, self._theirs, self._sources, self._targets = Side(source), Side(target), sources, targets

    def columns(self, probabilities: np.ndarray) -> dict[str, np.ndarray]:
        matches, found = self._matches(probabilities), {}
        for name in _CIRCLES:
            ours, theirs = self._ours.circles[name], self._theirs.circles[name]
            agreeing = self._joined(ours @ matches, theirs)
            # Where only one side has matched relatives, the other may just say less.
            matched = np.minimum((ours @ matches.sum(1))[self._sources], (theirs @ matches.sum(0))[self._targets])
            found[f"{name}_agree"], found[f"{name}_share"] = agreeing.clip(0, 1), agreeing / (matched + 0.5)
            found[f"{name}_disagree"] = np.log1p((matched - agreeing).clip(0))
        ours, theirs = self._ours.circles["near_ancestors"], self._theirs.circles["near_ancestors"]
        found["level_differs"] = self._at(ours @ matches + matches @ theirs.T + ours.T @ matches + matches @ theirs)
        return found | self._of_siblings(matches)

    def shared_members(self) -> np.ndarray:
        """Of the class with fewer members, the share that the other has too, by name."""
        ours, theirs = (
            {at: set(outline.members[iri]) for at, iri in enumerate(outline.iris) if iri in outline.members}
            for outline in (self._ours.outline, self._theirs.outline)
        )
        pairs = zip(self._sources.tolist(), self._targets.tolist(), strict=True)
        return np.array([_share(ours, theirs, *pair) for pair in pairs], np.float32)

    def ends_agree(self, probabilities: np.ndarray, are_properties: np.ndarray) -> np.ndarray:
        """For domain and range, each 1 if they match, a half if one is under the other, and -1 if they are apart."""
        matches, found = self._matches(probabilities), []
        for end in (RDFS.domain, RDFS.range):
            ours = self._ours.ends(np.unique(self._sources[are_properties]).tolist(), end)
            theirs = self._theirs.ends(np.unique(self._targets[are_properties]).tolist(), end)
            above = (ours @ self._ours.circles["ancestors"], theirs @ self._theirs.circles["ancestors"])
            level = self._joined(ours @ matches, theirs).clip(0, 1)
            nested = (self._joined(above[0] @ matches, theirs) + self._joined(ours @ matches, above[1])).clip(0, 1)
            is_stated = (ours.sum(1)[self._sources] > 0) & (theirs.sum(1)[self._targets] > 0)
            found.append(is_stated * (np.maximum(2 * level, 1.5 * nested) - 1))
        return np.array(found)

    def _of_siblings(self, matches: csr_array) -> dict[str, np.ndarray]:
        """Counted by pair of parents, so that a large family costs no more than its size."""
        ours, theirs = (
            side.step_up @ eye_array(n := side.step_up.shape[1], n + 1) for side in (self._ours, self._theirs)
        )
        by_parents, own = (ours.T @ matches @ theirs).tocsr(), self._at(matches)
        rivals = matches.sum(1)[self._sources] + matches.sum(0)[self._targets] - own
        agreeing, share = np.zeros((2, len(own)))
        for above in self._ours.first_parents[self._sources].T:
            for other in self._theirs.first_parents[self._targets].T:
                count = (by_parents[above, other] - rivals).clip(0)
                matched = np.maximum((ours.T @ matches.sum(1))[above], (theirs.T @ matches.sum(0))[other])
                agreeing, share = np.maximum(agreeing, count.clip(0, 1)), np.maximum(share, count / (matched + 0.5))
        return {"siblings_agree": agreeing, "siblings_share": share}

    def _matches(self, probabilities: np.ndarray) -> csr_array:
        kept, shape = probabilities > _WORTH_PASSING_ON, (len(self._ours.outline.iris), len(self._theirs.outline.iris))
        return csr_array((probabilities[kept], (self._sources[kept], self._targets[kept])), shape)

    def _joined(self, ours: csr_array, theirs: csr_array) -> np.ndarray:
        return ours[self._sources].multiply(theirs[self._targets]).sum(1)

    def _at(self, matrix: csr_array) -> np.ndarray:
        return matrix.tocsr()[self._sources, self._targets]


def _share(ours: Mapping[int, set[str]], theirs: Mapping[int, set[str]], source: int, target: int) -> float:
    if source not in ours or target not in theirs:
        return 0.0
    return len(ours[source] & theirs[target]) / (min(len(ours[source]), len(theirs[target])) + 2)
