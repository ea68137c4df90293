"""What it takes to run a model. ONNX Runtime, torch on a GPU and a Ray cluster are the three back ends."""

import os
import shutil
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextvars import ContextVar
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import numpy as np

from denota.errors import InputError, MissingExtra

NETWORK_FILE = "network.onnx"
_CONVERTING = ("torch", "transformers", "onnxscript", "safetensors")
_EXTRAS = {
    "convert": _CONVERTING,
    "train": _CONVERTING,
    "pictures": (*_CONVERTING, "open_clip", "timm"),
    "ray": ("ray",),
}

type Output = np.ndarray | InputError  # An item that can't be read gives its error, and so spoils no other.
AsInput = Callable[[Any], np.ndarray]


class Model(NamedTuple):
    name: str  # On the hub, or a folder.
    role: str
    folder: Path  # Where it lies prepared.


class Backend(Protocol):
    width: int  # How many cores it is worth.

    def run(self, model: Model, items: Sequence[Any], as_input: AsInput) -> list[Output]:
        """`as_input` runs on the workers, so that decoding overlaps with encoding."""


chosen_backend: ContextVar[Backend | None] = ContextVar("backend", default=None)


def has_extra(extra: str) -> bool:
    return all(map(find_spec, _EXTRAS[extra]))


def require_extra(extra: str, purpose: str) -> None:
    if not has_extra(extra):
        raise MissingExtra(purpose, extra)


def input_or_error(as_input: AsInput, item: Any) -> Output:
    try:
        return as_input(item)
    except InputError as error:
        return error


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.sqrt(np.vecdot(vectors, vectors))[..., None], 1e-9)


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@cache
def workers() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(cores(), "denota-encoder")


if hasattr(os, "register_at_fork"):  # A forked process has the pool, but none of its threads.
    os.register_at_fork(after_in_child=workers.cache_clear)


def may_have_gpu() -> bool:
    """Found out without importing torch, which takes seconds."""
    chosen = os.environ.get("DENOTA_DEVICE")
    return (chosen != "cpu" if chosen else bool(shutil.which("nvidia-smi"))) and has_extra("convert")
