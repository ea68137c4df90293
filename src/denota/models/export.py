"""Loading models with torch and writing them as 8-bit ONNX. Only preparation imports this."""

import json
import logging
import tempfile
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import onnx
import torch
import transformers

from denota.models.hub import model_folder
from denota.models.runtime import import_onnxruntime


class _Tower(torch.nn.Module):
    def __init__(self, model: Any, encode: Callable[[Any], Any]) -> None:
        super().__init__()
        self.model, self.encode = model, encode

    def forward(self, values: Any) -> Any:
        return self.encode(values)


def export_text_model(name: str, target: Path) -> None:
    source = model_folder(name)
    pooling = source / "1_Pooling" / "config.json"
    first_token = pooling.exists() and json.loads(pooling.read_bytes()).get("pooling_mode_cls_token")
    with _quiet():
        model = transformers.AutoModel.from_pretrained(source, attn_implementation="eager", dtype=torch.float32)
        transformers.AutoTokenizer.from_pretrained(source).backend_tokenizer.save(str(target / "tokenizer.json"))

        def encode(tokens: Any) -> Any:
            states = model(input_ids=tokens).last_hidden_state
            return states[:, 0] if first_token else states.mean(1)

        _export(_Tower(model, encode), torch.full((1, 7), 5), target / "text.onnx", any_length=True)


def export_picture_model(name: str, target: Path) -> None:
    """Both towers of a CLIP-like model, from open_clip's layout or from transformers'."""
    source = model_folder(name)
    with _quiet():
        load = _from_open_clip if (source / "open_clip_config.json").exists() else _from_transformers
        pictures, texts, preprocessing = load(source)
        _export(pictures, torch.zeros(1, 3, *preprocessing["size"]), target / "pictures.onnx")
        _export(texts, caption_tokenizer(source)(["a"]), target / "captions.onnx", outliers=True)
    (target / "preprocessing.json").write_text(json.dumps(preprocessing))
    (target / "tokenizer").mkdir()
    for file in source.glob("*"):
        if file.suffix in (".json", ".txt", ".model"):
            (target / "tokenizer" / file.name).write_bytes(file.read_bytes())


def caption_tokenizer(folder: Path) -> Callable[[list[str]], Any]:
    with _quiet():
        if (folder / "open_clip_config.json").exists():
            import open_clip

            # By hub name, open_clip asks for a config.json that such repositories don't have.
            return open_clip.get_tokenizer(f"local-dir:{folder}")
        tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
        length = transformers.AutoConfig.from_pretrained(folder).text_config.max_position_embeddings
    options = {"padding": "max_length", "truncation": True, "max_length": length, "return_tensors": "pt"}
    return lambda texts: tokenizer(texts, **options).input_ids


def _from_open_clip(source: Path) -> tuple[_Tower, _Tower, dict[str, Any]]:
    import open_clip

    model = open_clip.create_model(f"local-dir:{source}", require_pretrained=True)
    config = open_clip.get_model_preprocess_cfg(model)
    size = (config["size"],) * 2 if isinstance(config["size"], int) else config["size"]
    preprocessing = {"size": size, "mean": config["mean"], "std": config["std"]}
    preprocessing["crop"] = config["resize_mode"] == "shortest"
    return _Tower(model, model.encode_image), _Tower(model, model.encode_text), preprocessing


def _from_transformers(source: Path) -> tuple[_Tower, _Tower, dict[str, Any]]:
    model = transformers.AutoModel.from_pretrained(source, attn_implementation="eager", dtype=torch.float32)
    if not hasattr(model, "get_image_features"):
        raise TypeError("it does not encode both pictures and text, as CLIP and SigLIP do")
    processor = transformers.AutoImageProcessor.from_pretrained(source)
    size = (model.config.vision_config.image_size,) * 2
    preprocessing = {"size": size, "mean": processor.image_mean, "std": processor.image_std}
    preprocessing["crop"] = bool(getattr(processor, "do_center_crop", False))
    pictures = _Tower(model, lambda pixels: model.get_image_features(pixel_values=pixels).pooler_output)
    texts = _Tower(model, lambda tokens: model.get_text_features(input_ids=tokens).pooler_output)
    return pictures, texts, preprocessing


def _export(tower: _Tower, example: Any, file: Path, *, any_length: bool = False, outliers: bool = False) -> None:
    import_onnxruntime()
    from onnxruntime.quantization import quantize_dynamic

    with tempfile.TemporaryDirectory(dir=file.parent) as scratch, torch.no_grad():
        exact = Path(scratch) / "float.onnx"
        shapes = ({1: "length"},) if any_length else None
        torch.onnx.export(tower.eval(), (example,), exact, input_names=["input"], dynamic_shapes=shapes, verbose=False)
        graph = onnx.load(exact)
        del graph.graph.value_info[:]  # The quantiser infers shapes again, and trips over the exporter's notes.
        # In a caption tower, a few huge activations enter each layer's last projection, and 8 bits flatten the rest.
        narrowing = {w.name for w in graph.graph.initializer if len(w.dims) == 2 and w.dims[0] > 2 * w.dims[1]}
        kept = [node.name for node in graph.graph.node if outliers and narrowing.intersection(node.input)]
        # Without VNNI instructions, products of full 8-bit weights overflow; the reduced range is safe everywhere.
        quantize_dynamic(
            graph, file, per_channel=True, reduce_range=True, op_types_to_quantize=["MatMul"], nodes_to_exclude=kept
        )


@contextmanager
def _quiet() -> Iterator[None]:
    """These libraries print pages of advice that is meant for their own developers."""
    before, root_handlers = logging.root.manager.disable, list(logging.root.handlers)
    transformers.logging.disable_progress_bar()
    logging.disable(logging.WARNING)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        logging.disable(before)
        logging.root.handlers[:] = root_handlers  # Their calls of `logging.warning` set up the root logger.
