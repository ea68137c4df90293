"""A model in one role: prepared the first time that it is wanted, and run by whichever back end suits the work."""

import shutil
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from xxhash import xxh3_64_hexdigest

from denota.encoders import hub, onnx
from denota.encoders.backend import (
    NETWORK_FILE,
    AsInput,
    Backend,
    Model,
    Output,
    chosen_backend,
    cores,
    has_extra,
    may_have_gpu,
    require_extra,
    unit,
)
from denota.errors import DenotaError, InputError, ModelError
from denota.io.files import cache_folder, made_once
from denota.io.progress import log

PREPARATION = 3  # Raised whenever what a prepared folder holds changes.
_WORTH_A_GPU = 64  # For fewer items, importing torch takes longer than the work.
_GPU_WIDTH = 16


class Network:
    def __init__(self, name: str, role: str) -> None:
        tuned = (Path(name) / NETWORK_FILE).exists()
        self.folder = Path(name) if tuned else prepared(name, role, partial(_convert, role))
        self._model, self._local = Model(name, role, self.folder), onnx.OnnxBackend()

    def embed(self, items: Sequence[Any], as_input: AsInput) -> np.ndarray:
        """Unit vectors for `items`, of which there is at least one."""
        outputs = self.run(items, as_input)
        for output in outputs:
            if isinstance(output, InputError):
                raise output
        return unit(np.stack(outputs))

    def run(self, items: Sequence[Any], as_input: AsInput) -> list[Output]:
        return (chosen_backend.get() or _gpu_for(items) or self._local).run(self._model, items, as_input)


def items_at_once(for_each_core: int) -> int:
    """How many items keep every worker busy."""
    backend = chosen_backend.get()
    return for_each_core * (backend.width if backend else max(cores(), _GPU_WIDTH if may_have_gpu() else 2))


def prepared(name: str, kind: str, prepare: Callable[[str, Path], None]) -> Path:
    """The cache folder with a model made ready for one use. `prepare` fills it the first time."""
    changed = max((file.stat().st_mtime for file in Path(name).glob("*")), default=0) if Path(name).is_dir() else 0
    key = xxh3_64_hexdigest(f"{name} {changed} {PREPARATION}".encode())
    folder = cache_folder() / "models" / f"{Path(name).name}-{kind}-{key}".replace(" ", "-")

    def fill(scratch: Path) -> None:
        try:
            prepare(name, scratch)
        except DenotaError, MemoryError:
            raise
        except Exception as error:
            raise ModelError(f"{name} cannot be used as a {kind} model: {error}") from error

    return made_once(folder, f"preparing {name}", fill)


def _gpu_for(items: Sequence[Any]) -> Backend | None:
    if len(items) < _WORTH_A_GPU or not may_have_gpu():
        return None
    from denota.encoders.torch.backend import TorchBackend, device

    return None if device().type == "cpu" else TorchBackend()


def _convert(role: str, name: str, target: Path) -> None:
    reads_text = role in ("text", "pairs")
    ready = hub.ready_files(name, required=not has_extra("convert")) if reads_text else None
    if not ready:
        purpose = f"{name} has no ONNX file, and converting it" if reads_text else "working with pictures"
        require_extra("convert" if reads_text else "pictures", purpose)
    log.info("Preparing %s as a %s model; this happens once", name, role)
    if ready:
        shutil.copyfile(ready.tokenizer, target / "tokenizer.json")
        onnx.write_quantised(onnx.adapted(ready.network, role, hub.pools_first_token(ready.folder)), role, target)
    else:
        from denota.encoders.torch.backend import export
        from denota.encoders.torch.towers import load_tower

        export(load_tower(name, role), role, target)
