"""Running prepared models."""

import os
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import platformdirs
from xxhash import xxh3_64_hexdigest

from denota.errors import DenotaError, ModelError
from denota.files import exclusive, staged
from denota.progress import log

T = TypeVar("T")
PREPARATION = 1  # Raised whenever what a prepared folder holds changes.


def import_onnxruntime() -> Any:
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # Official builds report to Microsoft unless told not to.
    import onnxruntime

    return onnxruntime


def prepared(name: str, kind: str, prepare: Callable[[str, Path], None]) -> Path:
    """The cache folder with a model made ready for one use. `prepare` fills it the first time."""
    changed = max((file.stat().st_mtime for file in Path(name).glob("*")), default=0) if Path(name).is_dir() else 0
    key = xxh3_64_hexdigest(f"{name} {changed} {PREPARATION}".encode())
    cache_folder = Path(os.environ.get("DENOTA_CACHE") or platformdirs.user_cache_dir("denota"))
    folder = cache_folder / "models" / f"{Path(name).name}-{kind}-{key}"
    if not folder.is_dir():
        with exclusive(folder.with_name(folder.name + ".lock"), f"preparing {name}"):
            if not folder.is_dir():
                log.info("Preparing %s as a %s model; this happens once", name, kind)
                with staged(folder) as scratch:
                    try:
                        prepare(name, scratch)
                    except DenotaError:
                        raise
                    except Exception as error:
                        raise ModelError(f"{name} cannot be used as a {kind} model: {error}") from error
    return folder


class Network:
    """One exported network, loaded on first use.

    Each item runs alone, one to a core. That wastes nothing on padding, and since 8-bit activations are scaled over a
    whole input, it is also what makes an item's vector independent of the items beside it.
    """

    def __init__(self, file: Path) -> None:
        self._file, self._lock = file, threading.Lock()
        self._session: Any = None

    def embed(self, items: Sequence[T], as_input: Callable[[T], np.ndarray]) -> np.ndarray:
        """Unit vectors for `items`, of which there is at least one."""
        session = self._loaded()
        outputs = _workers().map(lambda item: session.run(None, {"input": as_input(item)[None]})[0][0], items)
        return unit(np.stack(list(outputs)))

    def _loaded(self) -> Any:
        with self._lock:
            if self._session is None:
                onnxruntime = import_onnxruntime()
                options = onnxruntime.SessionOptions()
                options.intra_op_num_threads = 1
                options.log_severity_level = 3
                self._session = onnxruntime.InferenceSession(self._file, options, ["CPUExecutionProvider"])
            return self._session


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-9)


@cache
def _workers() -> ThreadPoolExecutor:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return ThreadPoolExecutor(cores, "denota-encoder")
