"""Static embeddings: a vector for each token, summed. Hundreds of times cheaper than the encoder that they imitate.

The default model has fitted tables, which ship. For any other, a token's vector is what the model makes of that token
alone, worked out when the token first comes up and kept in the cache.
"""

from collections.abc import Sequence
from functools import cache, partial
from pathlib import Path

import numpy as np
from scipy.sparse import csr_array
from tokenizers import Tokenizer

from denota.encoders.backend import unit
from denota.encoders.models import TextEncoder, text_encoder
from denota.encoders.network import prepared
from denota.io.progress import batches, progress
from denota.text import words

DIMENSION = 192
# Tagging is scored on WordNet's glosses, which the linker's table has seen, so it has a table of its own.
FITTED = {
    ("sentence-transformers/all-MiniLM-L6-v2", table): Path(__file__).with_name(f"all-MiniLM-L6-v2.{table}.npz")
    for table in ("static", "tokens")
}
_HALF_WEIGHT_AT = 12  # A gloss says first what kind of thing it describes, so later words count for less.
_SAMPLED_TOKENS = 2000
_REMEMBERED_WORDS = 200_000


class StaticEncoder:
    def __init__(self, name: str, table: str = "static") -> None:
        fitted = FITTED.get((name, table))
        self._encoder = text_encoder(name)
        self._folder = prepared(name, table, partial(_unpack, fitted)) if fitted else prepared(name, "static", _distil)
        self._pieces: dict[str, list[int]] = {}
        self._table = np.load(self._folder / "table.npy", mmap_mode="r" if fitted else "r+")
        self._known = None if fitted else np.load(self._folder / "known.npy", mmap_mode="r+")

    def encode(self, texts: Sequence[str]) -> np.ndarray:
        return unit(self.sums(texts))

    def sums(self, texts: Sequence[str]) -> np.ndarray:
        """Vectors whose lengths say how much each text counts for, so that they can be added."""
        if len(self._pieces) > _REMEMBERED_WORDS:
            self._pieces = {}
        weights = token_weights(self._encoder.tokenizer, texts, self._pieces)
        if self._known is not None and len(new := np.unique(weights.indices[~self._known[weights.indices]])):
            with np.load(self._folder / "distillation.npz") as recipe:
                centred = tokens_alone(self._encoder, new.tolist()) - recipe["mean"]
                self._table[new] = centred @ recipe["axes"] * recipe["importance"][new, None]
            self._table.flush()
            self._known[new] = True
        return weights @ self._table


static_encoder = cache(StaticEncoder)


def token_weights(tokenizer: Tokenizer, texts: Sequence[str], known: dict[str, list[int]]) -> csr_array:
    """How much of each token each text has. A word is tokenised once and kept in `known`, for speed."""
    numbers: dict[str, int] = {}
    by_word = [[numbers.setdefault(word, len(numbers)) for word in words(text)] for text in texts]
    new = [word for word in numbers if word not in known]
    known.update(zip(new, (e.ids for e in tokenizer.encode_batch_fast(new, add_special_tokens=False)), strict=True))
    by_token = [known[word] for word in numbers]
    documents, pieces = _rows(by_word, len(numbers)), _rows(by_token, tokenizer.get_vocab_size())
    positions = np.arange(documents.nnz) - np.repeat(documents.indptr[:-1], np.diff(documents.indptr))
    documents.data /= 1 + positions / _HALF_WEIGHT_AT
    pieces.data /= np.sqrt(np.repeat(np.diff(pieces.indptr), np.diff(pieces.indptr)))
    return documents @ pieces


def tokens_alone(encoder: TextEncoder, tokens: Sequence[int]) -> np.ndarray:
    start, end = encoder.tokenizer.encode("").ids
    parts = batches(progress("Encoding tokens", "tokens", items=tokens), 1024)
    return np.concatenate([encoder.network.embed([[start, t, end] for t in part], np.array) for part in parts])


def importance(tokenizer: Tokenizer) -> np.ndarray:
    """Less for common tokens, which vocabularies list first, after any placeholders and single characters."""
    spellings = (tokenizer.id_to_token(token) or "" for token in range(tokenizer.get_vocab_size()))
    rank = np.cumsum([len(spelling.strip("▁")) > 1 and "[" not in spelling for spelling in spellings])
    frequency = 1 / (rank + 6) / np.log(len(rank))
    return np.sqrt(1e-4 / (1e-4 + frequency)).astype(np.float32)


def main_axes(sample: np.ndarray) -> np.ndarray:
    return np.linalg.eigh(sample.T @ sample)[1][:, ::-1][:, :DIMENSION]


def _unpack(file: Path, _: str, target: Path) -> None:
    with np.load(file) as fitted:
        np.save(target / "table.npy", np.ascontiguousarray(fitted["steps"] * fitted["scales"][:, None], np.float32))


def _distil(name: str, target: Path) -> None:
    encoder = text_encoder(name)
    size = encoder.tokenizer.get_vocab_size()
    sample = tokens_alone(encoder, range(0, size, size // _SAMPLED_TOKENS + 1))
    axes = main_axes(sample - sample.mean(0))
    np.savez(target / "distillation.npz", mean=sample.mean(0), axes=axes, importance=importance(encoder.tokenizer))
    np.lib.format.open_memmap(target / "table.npy", "w+", np.float32, (size, axes.shape[1])).flush()
    np.save(target / "known.npy", np.zeros(size, bool))


def _rows(rows: list[list[int]], width: int) -> csr_array:
    offsets = np.cumsum([0, *map(len, rows)])
    columns = np.fromiter((column for row in rows for column in row), np.int32, offsets[-1])
    return csr_array((np.ones(len(columns), np.float32), columns, offsets), (len(rows), width))
