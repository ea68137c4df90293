"""The kinds of encoder. Each model is loaded once in a process, and serves every thread."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path

import numpy as np
from tokenizers import Tokenizer

from denota.encoders.network import Network

MAX_TOKENS = 128
_LOADED = 8  # Each training makes new models, and a server must not keep them all.


class TextEncoder:
    """A sentence encoder. It reads the first 128 tokens of a text."""

    def __init__(self, name: str) -> None:
        self.network = Network(name, "text")
        self.tokenizer = _tokenizer(self.network.folder)

    def inputs(self, texts: Sequence[str]) -> list[np.ndarray]:
        return [np.array(e.ids, np.int64) for e in self.tokenizer.encode_batch_fast(list(map(_start, texts)))]

    def encode(self, texts: Sequence[str]) -> np.ndarray:
        return self.network.embed(self.inputs(texts), np.asarray)


class CrossEncoder:
    """Reads two texts together, 128 tokens in all, and says how well they match."""

    def __init__(self, name: str) -> None:
        self.network = Network(name, "pairs")
        self._tokenizer = _tokenizer(self.network.folder)

    def inputs(self, pairs: Sequence[tuple[str, str]]) -> list[np.ndarray]:
        encodings = self._tokenizer.encode_batch_fast([(_start(first), _start(second)) for first, second in pairs])
        return [np.array([encoding.ids, encoding.type_ids], np.int64) for encoding in encodings]

    def score(self, pairs: Sequence[tuple[str, str]]) -> np.ndarray:
        return np.array(self.network.run(self.inputs(pairs), np.asarray), np.float64).reshape(-1)


class CaptionEncoder:
    """The text side of a CLIP-like model, which puts captions in the space of pictures."""

    def __init__(self, name: str) -> None:
        self.network = Network(name, "captions")
        self._tokenizer = Tokenizer.from_file(str(self.network.folder / "tokenizer.json"))

    def encode(self, texts: Sequence[str]) -> np.ndarray:
        encodings = self._tokenizer.encode_batch_fast(list(map(_start, texts)))
        return self.network.embed([np.array(encoding.ids, np.int64) for encoding in encodings], np.asarray)


@dataclass(frozen=True)
class Pixels:
    """Turns the bytes of a picture's file into what a model sees."""

    size: list[int]
    mean: list[float]
    std: list[float]
    crop: bool

    def __call__(self, content: bytes) -> np.ndarray:
        from PIL import Image, ImageOps

        from denota.io.pictures import decode

        resize = ImageOps.fit if self.crop else Image.Image.resize
        resized = resize(decode(content), (self.size[1], self.size[0]), Image.Resampling.BICUBIC)
        return ((np.asarray(resized) / 255 - self.mean) / self.std).transpose(2, 0, 1).astype(np.float32)


class PictureEncoder:
    def __init__(self, name: str, role: str = "pictures") -> None:
        self.network = Network(name, role)
        self.pixels = Pixels(**json.loads((self.network.folder / "preprocessing.json").read_bytes()))

    def inputs(self, contents: Sequence[bytes]) -> list[np.ndarray]:
        return list(map(self.pixels, contents))

    def encode(self, contents: Sequence[bytes]) -> np.ndarray:
        return self.network.embed(contents, self.pixels)


text_encoder = lru_cache(_LOADED)(TextEncoder)
cross_encoder = lru_cache(_LOADED)(CrossEncoder)
picture_encoder = lru_cache(_LOADED)(PictureEncoder)
caption_encoder = cache(CaptionEncoder)


def _tokenizer(folder: Path) -> Tokenizer:
    tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
    tokenizer.no_padding()
    tokenizer.enable_truncation(MAX_TOKENS)
    return tokenizer


def _start(text: str) -> str:
    return text[: MAX_TOKENS * 20]
