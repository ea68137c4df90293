"""Getting a model's files from the Hugging Face hub, or from a folder."""

from pathlib import Path

from denota.errors import ModelError
from denota.progress import log

_SMALL_FILES = ["*.json", "*.txt", "*.model"]
_OTHER_RUNTIMES = ["onnx/*", "openvino/*"]


def model_folder(name: str) -> Path:
    if Path(name).is_dir():
        return Path(name)
    from huggingface_hub import HfApi, constants, snapshot_download

    try:
        if constants.HF_HUB_OFFLINE:
            return Path(snapshot_download(name, allow_patterns=_SMALL_FILES, ignore_patterns=_OTHER_RUNTIMES))
        files = HfApi().model_info(name, files_metadata=True).siblings or []
        weights = "*.safetensors" if any(file.rfilename.endswith(".safetensors") for file in files) else "*model.bin"
        size = sum(
            file.size or 0 for file in files if Path(file.rfilename).match(weights) and "/" not in file.rfilename
        )
        amount = f"{size / 1e6:.0f} MB" if size else "size not stated"
        log.warning("Fetching %s (%s) from huggingface.co, unless it is cached", name, amount)
        return Path(snapshot_download(name, allow_patterns=[*_SMALL_FILES, weights], ignore_patterns=_OTHER_RUNTIMES))
    except Exception as error:  # The hub's errors, and those of whichever HTTP client it uses.
        cause = str(error).strip().partition("\n")[0]
        raise ModelError(f"the model {name} is not a folder, and cannot be fetched from the hub: {cause}") from error
