"""Fine-tuning one encoder for a set time, in a way that outlives an interruption."""

import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file, save

from denota.encoders.torch.backend import device, export
from denota.encoders.torch.towers import BASE_FILE, TUNED_FILE, Tower, load_tower
from denota.io.files import staged, write_atomically
from denota.io.progress import log, progress

CHECKPOINT_SECONDS = 30
_WARM_STEPS = 10


def tune(
    base: str, role: str, target: Path, loss_at: Callable[[Tower, int], Any], steps: int, seconds: float, rate: float
) -> None:
    """Train `base` for up to `steps` and `seconds`, and write it to the folder `target`, ready to run."""
    tower = load_tower(base, role).to(device())
    for name, parameter in tower.named_parameters():
        # A table of tokens has half the weights, and only the few rows that come up would move.
        parameter.requires_grad_("word_embeddings" not in name)
    moving = {name: parameter for name, parameter in tower.named_parameters() if parameter.requires_grad}
    checkpoint, first, spent = target.with_suffix(".checkpoint"), 0, 0.0
    if checkpoint.exists():
        saved = load_file(checkpoint)
        first, spent = int(saved.pop("step")), float(saved.pop("spent"))
        tower.load_state_dict(saved, strict=False)
        log.info("Resuming after %s steps", f"{first:,}")
    optimiser = (torch.optim.SGD if role == "pictures" else torch.optim.AdamW)(moving.values(), rate)
    scaler = torch.amp.GradScaler(device().type, enabled=device().type == "cuda")
    started = time.monotonic() - spent
    with progress(f"Tuning the {target.name.replace('_', ' ')}", "%", 100) as bar:
        for step in range(first, steps):
            if (done := max(step / steps, (time.monotonic() - started) / seconds)) >= 1:
                break
            optimiser.param_groups[0]["lr"] = rate * min((step - first + 1) / _WARM_STEPS, 1 - done)
            optimiser.zero_grad()
            scaler.scale(loss_at(tower, step)).backward()
            scaler.unscale_(optimiser)
            torch.nn.utils.clip_grad_norm_(moving.values(), 1)
            scaler.step(optimiser)
            scaler.update()
            bar.update(int(done * 100) - bar.n)
            if time.monotonic() - started > spent + CHECKPOINT_SECONDS:
                spent = time.monotonic() - started
                write_atomically(
                    checkpoint, _saved(moving | {"step": torch.tensor(step + 1), "spent": torch.tensor(spent)})
                )
    with staged(target) as scratch:
        (scratch / BASE_FILE).write_text(base, encoding="utf-8")
        (scratch / TUNED_FILE).write_bytes(_saved({name: values.half() for name, values in moving.items()}))
        export(tower, role, scratch)


def _saved(tensors: dict[str, Any]) -> bytes:
    return save({name: values.detach().cpu().contiguous() for name, values in tensors.items()})
