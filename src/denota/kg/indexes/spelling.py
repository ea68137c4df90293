"""Many short texts as arrays of their words and letter trigrams, and how alike two words are spelt."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from rapidfuzz import process
from rapidfuzz.distance import LCSseq, Postfix, Prefix
from scipy.sparse import csr_array

from denota.text import pieces

TRIGRAMS = 2**17  # They are hashed into this many columns.
MAX_WORDS = 24
_COMPOUND = np.float32(0.82)  # How alike `armchair` and `chair` are taken to be.


class Worded:
    """Texts as runs of numbers in a vocabulary of their own. Each has at least one word, which may be empty."""

    def __init__(self, texts: Iterable[str]) -> None:
        self.numbers: dict[str, int] = {}
        runs = [[self.numbers.setdefault(w, len(self.numbers)) for w in pieces(t)[:MAX_WORDS] or [""]] for t in texts]
        self.words, self.offsets = list(self.numbers), np.cumsum([0, *map(len, runs)])
        self.tokens = np.array([number for run in runs for number in run], np.int32)

    @cached_property
    def counts(self) -> csr_array:
        """How often each text has each word."""
        shape = len(self.offsets) - 1, len(self.words)
        return csr_array((np.ones(len(self.tokens), np.float32), self.tokens, self.offsets), shape, copy=True)

    def trigrams(self) -> csr_array:
        """How often each text has each trigram. A word's ends count as letters."""
        letters = np.frombuffer(f" {' '.join(self.words)} ".encode("utf-32-le"), np.uint32)
        hashes = (letters[:-2] * np.uint32(65_599) + letters[1:-1]) * np.uint32(65_599) + letters[2:]
        columns = (hashes * np.uint32(2_654_435_761))[letters[1:-1] != ord(" ")] // (2**32 // TRIGRAMS)
        offsets = np.cumsum([0, *map(len, self.words)])
        return self.counts @ csr_array(
            (np.ones(len(columns), np.float32), columns, offsets), (len(self.words), TRIGRAMS)
        )


def rarities(counts: csr_array) -> np.ndarray:
    """The inverse document frequency of each column."""
    return (1 + np.log((1 + counts.shape[0]) / (1 + np.bincount(counts.indices, minlength=counts.shape[1])))).astype(
        "f4"
    )


def unit_rows(counts: csr_array, weights: np.ndarray) -> csr_array:
    values, rows = counts.data * weights[counts.indices], np.arange(counts.shape[0]).repeat(np.diff(counts.indptr))
    values /= np.sqrt(np.bincount(rows, values**2)).clip(1e-9)[rows].astype(np.float32)
    return csr_array((values, counts.indices, counts.indptr), counts.shape)


class Spelt(NamedTuple):
    """For pairs of words."""

    alike: np.ndarray  # From 0 to 1, for slips and for forms of one word: `thymus` and `thymic`.
    shortens: np.ndarray  # The first is the second with letters left out: `csk` and `countersunk`.
    lengthens: np.ndarray


def spelt_alike(words: Sequence[str], others: Sequence[str], own: np.ndarray, lengths: np.ndarray) -> Spelt:
    """One word against many, or two lists pair by pair, with their lengths. Numbers are not told from words here."""
    compare = process.cdist if len(words) == 1 else process.cpdist
    common, start, end = (
        compare(words, others, scorer=measure.similarity, dtype=np.float32).ravel()
        for measure in (LCSseq, Prefix, Postfix)
    )
    shorter, mean = np.minimum(own, lengths), (own + lengths + 1e-6) / 2
    alike = np.maximum(common / mean, (start > 3) * (start + 2) / (mean + 1.5) * (start + 3 >= shorter))
    alike = np.maximum(alike, (end == shorter) * _COMPOUND)
    within = (common == shorter) & (start > 0) & (shorter > 1)
    return Spelt(((alike - 0.65) * 3).clip(0, 0.9) * (shorter > 3), within & (own < lengths), within & (own > lengths))
