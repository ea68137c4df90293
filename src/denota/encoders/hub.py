"""Getting a model's files from the Hugging Face hub, or from a folder."""

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from denota.errors import ModelError
from denota.io.progress import log

_SMALL_FILES = ["*.json", "*.txt", "*.model"]
_WEIGHTS = ["*.safetensors", "*model.bin"]  # The second only where there is none of the first.
_OTHER_RUNTIMES = ["*/*.safetensors", "*/*.bin", "onnx/*", "openvino/*"]
_DAY_SECONDS = 86_400
_NETWORK = "onnx/model.onnx"
# The same weights, converted for Transformers.js, for mirrors of the hub that lack a repository's own ONNX file.
_CONVERSIONS = {"sentence-transformers/all-MiniLM-L6-v2": "Xenova/all-MiniLM-L6-v2"}


class ReadyFiles(NamedTuple):
    folder: Path
    network: Path
    tokenizer: Path


def ready_files(name: str, *, required: bool) -> ReadyFiles | None:
    """A model's ONNX and tokenizer files, if it has both. Unless they are `required`, a hub out of reach has none."""
    if Path(name).is_dir():
        return _if_whole(Path(name), Path(name) / _NETWORK)
    with suppress(*[] if required else [ModelError]), _asking_for(name):
        return _ready_on_hub(name)
    return None


def _if_whole(folder: Path, network: Path) -> ReadyFiles | None:
    files = ReadyFiles(folder, network, folder / "tokenizer.json")
    return files if all(map(Path.exists, files)) else None


def pools_first_token(folder: Path) -> bool:
    """Whether a sentence's vector is that of its first token, and not the mean of all."""
    pooling = folder / "1_Pooling" / "config.json"
    return pooling.exists() and bool(json.loads(pooling.read_bytes()).get("pooling_mode_cls_token"))


def model_folder(name: str) -> Path:
    """The hub is asked only for a model that is not in its cache."""
    if Path(name).is_dir():
        return Path(name)
    with _asking_for(name):
        return _cached(name) or _fetched(name)


@contextmanager
def _asking_for(name: str) -> Iterator[None]:
    from huggingface_hub import constants

    # Mirrors have their users set a timeout of decades, which overflows in the hub's HTTP client.
    constants.HF_HUB_ETAG_TIMEOUT = min(constants.HF_HUB_ETAG_TIMEOUT, _DAY_SECONDS)
    try:
        yield
    except Exception as error:  # The hub's errors, and those of whichever HTTP client it uses.
        cause = str(error).strip().partition("\n")[0]
        raise ModelError(f"the model {name} is not a folder, and cannot be fetched from the hub: {cause}") from error


def _ready_on_hub(name: str) -> ReadyFiles | None:
    from huggingface_hub import hf_hub_download, list_repo_files, snapshot_download, try_to_load_from_cache

    sources = [name, *filter(None, [_CONVERSIONS.get(name)])]
    network = next(
        (path for source in sources if isinstance(path := try_to_load_from_cache(source, _NETWORK), str)), None
    )
    if network is None:
        # Weights in a file of their own are those of a model too large to quantise in memory.
        having = (s for s in sources if {_NETWORK, f"{_NETWORK}_data"} & set(list_repo_files(s)) == {_NETWORK})
        if (source := next(having, None)) is None:
            return None
        _announce(source, [_NETWORK])
        network = hf_hub_download(source, _NETWORK)
    folder = Path(snapshot_download(name, allow_patterns=_SMALL_FILES, ignore_patterns=_OTHER_RUNTIMES))
    return _if_whole(folder, Path(network))


def _announce(name: str, files: list[str]) -> None:
    from huggingface_hub import constants, get_hf_file_metadata, hf_hub_url

    urls = (hf_hub_url(name, file) for file in files)
    size = sum(get_hf_file_metadata(url, timeout=constants.HF_HUB_ETAG_TIMEOUT).size or 0 for url in urls)
    log.warning("Fetching %s (%s MB) from huggingface.co", name, f"{size / 1e6:,.0f}")


def _cached(name: str) -> Path | None:
    from huggingface_hub import snapshot_download

    with suppress(FileNotFoundError):
        folder = Path(
            snapshot_download(name, allow_patterns=_SMALL_FILES, ignore_patterns=_OTHER_RUNTIMES, local_files_only=True)
        )
        # Weights are the last to arrive, so they tell a whole download from one that was cut short.
        shards = [json.loads(index.read_bytes())["weight_map"].values() for index in folder.glob("*.index.json")]
        needed = shards or [[pattern] for pattern in _WEIGHTS]
        if any(all(any(folder.glob(file)) for file in files) for files in needed):
            return folder
    return None


def _fetched(name: str) -> Path:
    from huggingface_hub import list_repo_files, snapshot_download

    files = [file for file in list_repo_files(name) if "/" not in file]
    weights = next((found for pattern in _WEIGHTS if (found := [f for f in files if Path(f).match(pattern)])), [])
    _announce(name, weights)
    return Path(snapshot_download(name, allow_patterns=[*_SMALL_FILES, *weights], ignore_patterns=_OTHER_RUNTIMES))
