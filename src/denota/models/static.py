"""Static embeddings: a vector for each token, summed. Hundreds of times cheaper than the encoder that they imitate."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np
from scipy.sparse import csr_array
from tokenizers import Tokenizer

from denota.models.encoders import text_encoder
from denota.models.runtime import prepared, unit
from denota.progress import batches, progress
from denota.text import words

DIMENSION = 192
_HALF_WEIGHT_AT = 12  # A gloss says first what kind of thing it describes, so later words count for less.
_FITTED = {"sentence-transformers/all-MiniLM-L6-v2": Path(__file__).with_name("all-MiniLM-L6-v2.static.npz")}


class StaticEncoder:
    def __init__(self, name: str) -> None:
        self._tokenizer = text_encoder(name).tokenizer
        self._table = np.load(prepared(name, "static", _prepare) / "table.npy", mmap_mode="r")

    def encode(self, texts: Sequence[str]) -> np.ndarray:
        return unit(token_weights(self._tokenizer, texts) @ self._table)


static_encoder = cache(StaticEncoder)


def token_weights(tokenizer: Tokenizer, texts: Sequence[str]) -> csr_array:
    """How much of each token each text has. Each distinct word is tokenised once, which is most of the speed."""
    numbers: dict[str, int] = {}
    by_word = [[numbers.setdefault(word, len(numbers)) for word in words(text)] for text in texts]
    by_token = [encoding.ids for encoding in tokenizer.encode_batch_fast(list(numbers), add_special_tokens=False)]
    documents, pieces = _rows(by_word, len(numbers)), _rows(by_token, tokenizer.get_vocab_size())
    positions = np.arange(documents.nnz) - np.repeat(documents.indptr[:-1], np.diff(documents.indptr))
    documents.data /= 1 + positions / _HALF_WEIGHT_AT
    pieces.data /= np.sqrt(np.repeat(np.diff(pieces.indptr), np.diff(pieces.indptr)))
    return documents @ pieces


def distilled_table(name: str) -> np.ndarray:
    """What the encoder makes of each token alone, weighted down for common tokens."""
    encoder = text_encoder(name)
    start, end = encoder.tokenizer.encode("").ids
    tokens = progress("Distilling static embeddings", "tokens", items=range(encoder.tokenizer.get_vocab_size()))
    table = np.concatenate(
        [encoder.network.embed(batch, lambda token: np.array([start, token, end])) for batch in batches(tokens, 1024)]
    )
    # Vocabularies list common tokens first, after any placeholders and single characters.
    listed = np.cumsum(
        [
            len((encoder.tokenizer.id_to_token(t) or "").strip("▁")) > 1
            and "[" not in (encoder.tokenizer.id_to_token(t) or "")
            for t in range(len(table))
        ]
    )
    frequency = 1 / (listed + 6) / np.log(len(table))
    return ((table - table.mean(0)) * np.sqrt(1e-4 / (1e-4 + frequency))[:, None]).astype(np.float32)


def reduced(table: np.ndarray, sample: np.ndarray) -> np.ndarray:
    """The table in the directions along which `sample` varies most."""
    return table @ np.linalg.eigh(sample.T @ sample)[1][:, ::-1][:, :DIMENSION]


def _prepare(name: str, target: Path) -> None:
    if name in _FITTED:
        with np.load(_FITTED[name]) as fitted:
            table = fitted["steps"] * fitted["scales"][:, None]
    else:
        table = distilled_table(name)
        table = reduced(table, table)
    np.save(target / "table.npy", np.ascontiguousarray(table, np.float32))


def _rows(rows: list[list[int]], width: int) -> csr_array:
    offsets = np.cumsum([0, *map(len, rows)])
    columns = np.fromiter((column for row in rows for column in row), np.int32, offsets[-1])
    return csr_array((np.ones(len(columns), np.float32), columns, offsets), (len(rows), width))
