"""The two kinds of encoder. Each model is loaded once in a process, and serves every thread."""

import json
from collections.abc import Callable, Sequence
from functools import cache, cached_property
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from tokenizers import Tokenizer

from denota.models.runtime import Network, prepared

T = TypeVar("T")
MAX_TOKENS = 128


class TextEncoder:
    """A sentence encoder. It reads the first 128 tokens of a text."""

    def __init__(self, name: str) -> None:
        self.folder = prepared(name, "text", _export_text_model)
        self.tokenizer = Tokenizer.from_file(str(self.folder / "tokenizer.json"))
        self.tokenizer.no_padding()
        self.tokenizer.enable_truncation(MAX_TOKENS)
        self.network = Network(self.folder / "text.onnx")

    def encode(self, texts: Sequence[str]) -> np.ndarray:
        encodings = self.tokenizer.encode_batch_fast([text[: MAX_TOKENS * 20] for text in texts])
        return self.network.embed(encodings, lambda encoding: np.array(encoding.ids, np.int64))


class PictureEncoder:
    """A CLIP-like model, which puts pictures and captions in one space."""

    def __init__(self, name: str) -> None:
        self._folder = prepared(name, "picture", _export_picture_model)
        self._preprocessing = json.loads((self._folder / "preprocessing.json").read_bytes())
        self._pictures = Network(self._folder / "pictures.onnx")
        self._captions = Network(self._folder / "captions.onnx")

    def encode_pictures(self, items: Sequence[T], load: Callable[[T], Any]) -> np.ndarray:
        """`load` gives an item's RGB picture. It runs on the workers, so that decoding overlaps with encoding."""
        return self._pictures.embed(items, lambda item: self._pixels(load(item)))

    def encode_captions(self, texts: Sequence[str]) -> np.ndarray:
        return self._captions.embed(self._tokenize(list(texts)).numpy(), np.asarray)

    def resized(self, picture: Any) -> Any:
        """The picture at the size that the model sees."""
        from PIL import Image, ImageOps

        height, width = self._preprocessing["size"]
        resize = ImageOps.fit if self._preprocessing["crop"] else Image.Image.resize
        return resize(picture, (width, height), Image.Resampling.BICUBIC)

    def _pixels(self, picture: Any) -> np.ndarray:
        pixels = np.asarray(self.resized(picture)) / 255
        return ((pixels - self._preprocessing["mean"]) / self._preprocessing["std"]).transpose(2, 0, 1).astype("f4")

    @cached_property
    def _tokenize(self) -> Callable[[list[str]], Any]:
        from denota.models.export import caption_tokenizer

        return caption_tokenizer(self._folder / "tokenizer")


text_encoder = cache(TextEncoder)
picture_encoder = cache(PictureEncoder)


def _export_text_model(name: str, target: Path) -> None:
    from denota.models.export import export_text_model

    export_text_model(name, target)


def _export_picture_model(name: str, target: Path) -> None:
    from denota.models.export import export_picture_model

    export_picture_model(name, target)
