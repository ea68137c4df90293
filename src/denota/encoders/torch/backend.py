"""What torch does for a model: run it in batches, on a GPU in half precision, and export it as ONNX."""

import os
import tempfile
from collections.abc import Sequence
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch

from denota.encoders.backend import AsInput, Model, Output, input_or_error, may_have_gpu, workers
from denota.encoders.onnx import write_quantised
from denota.encoders.torch.towers import Tower, load_tower
from denota.io.progress import batches, quiet

_BATCH = 128


def device() -> Any:
    return torch.device(
        os.environ.get("DENOTA_DEVICE") or ("cuda" if may_have_gpu() and torch.cuda.is_available() else "cpu")
    )


def forward(tower: Tower, inputs: Sequence[np.ndarray], at_once: int = _BATCH) -> Any:
    """The outputs for inputs of any lengths. Those of like length run together, so that little is padding."""
    order = sorted(range(len(inputs)), key=lambda at: inputs[at].shape[-1])
    outputs = []
    for batch in batches((inputs[at] for at in order), at_once):
        padded = np.full((len(batch), *batch[-1].shape), -1, batch[-1].dtype)
        for row, values in zip(padded, batch, strict=True):
            row[..., : values.shape[-1]] = values
        with torch.autocast(device().type, torch.float16, enabled=device().type != "cpu"):
            outputs.append(tower(torch.from_numpy(padded).to(device())).float())
    return torch.cat(outputs)[torch.tensor(order).argsort()]


class TorchBackend:
    width = 32

    def run(self, model: Model, items: Sequence[Any], as_input: AsInput) -> list[Output]:
        outputs: list[Output] = []
        decoded = workers().map(partial(input_or_error, as_input), items)
        for inputs in batches(decoded, _BATCH * (1 if model.role.endswith("pictures") else 16)):
            usable = [values for values in inputs if isinstance(values, np.ndarray)]
            with torch.inference_mode():
                done = iter(forward(_loaded(model.name, model.role), usable).cpu().numpy() if usable else [])
            outputs += [next(done) if isinstance(values, np.ndarray) else values for values in inputs]
        return outputs


@lru_cache(6)
def _loaded(name: str, role: str) -> Tower:
    with torch.inference_mode(False):
        return load_tower(name, role).to(device())


def export(tower: Tower, role: str, target: Path) -> None:
    for name, content in tower.files.items():
        (target / name).write_bytes(content)
    with tempfile.TemporaryDirectory(dir=target) as scratch, torch.no_grad(), quiet():
        exact = Path(scratch) / "float.onnx"
        shapes = ({tower.example.ndim - 1: "length"},) if role in ("text", "pairs") else None
        options = {"input_names": ["input"], "dynamic_shapes": shapes, "verbose": False}
        torch.onnx.export(tower.cpu().eval(), (tower.example,), exact, **options)
        write_quantised(onnx.load(exact), role, target)
