"""Encoding on a Ray cluster. Workers are sent the network and the items, so they need denota but none of our files."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from denota.encoders.backend import NETWORK_FILE, AsInput, Model, Output, chosen_backend, require_extra
from denota.encoders.onnx import open_session, run_alone
from denota.errors import DenotaError, InputError
from denota.io.progress import batches

_RETRIES = 5
_GPU_WORTH = 32  # Cores.
_sessions: dict[Any, Any] = {}  # In a worker, by the network's reference.


class RayBackend:
    def __init__(self, ray: Any) -> None:
        resources = ray.cluster_resources()
        gpus = int(resources.get("GPU", 0))
        self._ray, self._tasks = ray, gpus or max(int(resources.get("CPU", 0)), 1)
        self.width = self._tasks * (_GPU_WORTH if gpus else 1)
        self._remote = ray.remote(num_gpus=min(gpus, 1), max_retries=_RETRIES, max_calls=0)(_run)
        self._sent: dict[Model, Any] = {}

    def run(self, model: Model, items: Sequence[Any], as_input: AsInput) -> list[Output]:
        if model not in self._sent:
            self._sent[model] = self._ray.put((model.folder / NETWORK_FILE).read_bytes())
        sent = (model, self._sent[model])  # Nested, a reference is fetched only when asked for.
        parts = batches(items, len(items) // (2 * self._tasks) + 1)
        try:
            done = self._ray.get([self._remote.remote(sent, part, as_input) for part in parts])
        except self._ray.exceptions.RayError as error:
            raise DenotaError(f"the Ray cluster failed: {error}") from error
        return [output for part in done for output in part]


@contextmanager
def on_ray(address: str) -> Iterator[None]:
    """Within this block, building and tagging encode on the Ray cluster at `address`."""
    if address in ("", "local"):  # Ray would start a cluster of its own, which is slower than none.
        raise InputError("give the address of a running Ray cluster; this machine's cores are used without one")
    require_extra("ray", "a cluster")
    import ray

    connected = ray.is_initialized()
    try:
        ray.init(address, ignore_reinit_error=True, logging_level=logging.ERROR, log_to_driver=False)
    except (ConnectionError, ValueError, RuntimeError) as error:
        raise DenotaError(f"no Ray cluster answers at {address}: {error}") from error
    token = chosen_backend.set(RayBackend(ray))
    try:
        yield
    finally:
        chosen_backend.reset(token)
        if not connected:
            ray.shutdown()


def _run(sent: tuple[Model, Any], items: Sequence[Any], as_input: AsInput) -> list[Output]:
    import ray

    model, reference = sent
    if ray.get_gpu_ids():
        from denota.encoders.torch.backend import TorchBackend

        return TorchBackend().run(model, items, as_input)
    if reference not in _sessions:
        _sessions[reference] = open_session(ray.get(reference))
    return [run_alone(_sessions[reference], as_input, item) for item in items]
