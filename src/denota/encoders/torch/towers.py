"""Models as torch modules, each with one batched input and one output. Only preparing, training and a GPU need them.

A model is loaded for a role: `text` and `pairs` (a cross-encoder) take token ids padded with -1, `captions` takes its
own tokenizer's ids, and `pictures` and `stored pictures` take pixels.
"""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
import transformers
from safetensors.torch import load_file

from denota.encoders.hub import model_folder, pools_first_token
from denota.encoders.torch.caption_tokens import caption_tokenizer, is_open_clip
from denota.encoders.torch.merging import with_merged_patches
from denota.io.progress import quiet

BASE_FILE, TUNED_FILE = "base.txt", "tuned.safetensors"
_EXACT = {"attn_implementation": "eager", "dtype": torch.float32}


class Tower(torch.nn.Module):
    """`files` are what must be kept beside the exported network to make its input."""

    def __init__(self, model: Any, encode: Callable[[Any], Any], example: Any, files: dict[str, bytes]) -> None:
        super().__init__()
        self.model, self.encode, self.example, self.files = model, encode, example, files

    def forward(self, values: Any) -> Any:
        return self.encode(values)


def load_tower(name: str, role: str) -> Tower:
    """`name` is on the hub, or a model's folder, or a folder that training wrote."""
    if (Path(name) / BASE_FILE).exists():
        tower = load_tower((Path(name) / BASE_FILE).read_text(encoding="utf-8"), role)
        tower.load_state_dict(load_file(Path(name) / TUNED_FILE), strict=False)
        return tower
    source = model_folder(name)
    transformers.logging.disable_progress_bar()
    with quiet():
        load = {"text": _text, "pairs": _pairs, "captions": _captions}.get(role)
        return (load(source) if load else _pictures(source, role)).eval()


def _text(source: Path) -> Tower:
    first_token = pools_first_token(source)
    model = transformers.AutoModel.from_pretrained(source, **_EXACT)

    def encode(tokens: Any) -> Any:
        states, present = model(**_unpadded(tokens)).last_hidden_state, (tokens >= 0)[..., None]
        return states[:, 0] if first_token else (states * present).sum(1) / present.sum(1)

    return Tower(model, encode, torch.full((1, 7), 5), _tokenizer_file(source))


def _pairs(source: Path) -> Tower:
    torch.manual_seed(0)  # A plain encoder such as BERT gets a new head, which should be the same one each time.
    model = transformers.AutoModelForSequenceClassification.from_pretrained(source, num_labels=1, **_EXACT)
    has_segments = getattr(model.config, "type_vocab_size", 0) > 1

    def encode(pairs: Any) -> Any:
        segments = {"token_type_ids": pairs[:, 1].clamp(min=0)} if has_segments else {}
        return model(**_unpadded(pairs[:, 0]), **segments).logits

    return Tower(model, encode, torch.ones(1, 2, 7, dtype=torch.int64), _tokenizer_file(source))


def _unpadded(tokens: Any) -> dict[str, Any]:
    """A lone text has no padding, and so the exported network is spared a mask."""
    return (
        {"input_ids": tokens} if len(tokens) == 1 else {"input_ids": tokens.clamp(min=0), "attention_mask": tokens >= 0}
    )


def _tokenizer_file(source: Path) -> dict[str, bytes]:
    return {"tokenizer.json": transformers.AutoTokenizer.from_pretrained(source).backend_tokenizer.to_str().encode()}


def _pictures(source: Path, role: str) -> Tower:
    """The picture side of a CLIP-like model, or a model of pictures alone, such as a ResNet."""
    if is_open_clip(source):
        import open_clip

        whole = open_clip.create_model(f"local-dir:{source}", require_pretrained=True)
        model, config = whole.visual, open_clip.get_model_preprocess_cfg(whole)
        encode, size = with_merged_patches(model) if role == "stored pictures" else model, config["size"]
        mean, std, crop = config["mean"], config["std"], config["resize_mode"] == "shortest"
    else:
        model = transformers.AutoModel.from_pretrained(source, **_EXACT)
        processor = transformers.AutoImageProcessor.from_pretrained(source)
        features = getattr(model, "get_image_features", model)
        sizes = dict(getattr(processor, "crop_size", None) or processor.size)
        size, crop = sizes.get("height") or sizes["shortest_edge"], "shortest_edge" in dict(processor.size)
        mean, std = processor.image_mean, processor.image_std

        def encode(pixels: Any) -> Any:
            return features(pixel_values=pixels).pooler_output.flatten(1)

    size = (size, size) if isinstance(size, int) else size
    preprocessing = json.dumps({"size": size, "mean": mean, "std": std, "crop": crop}).encode()
    return Tower(model, encode, torch.zeros(1, 3, *size), {"preprocessing.json": preprocessing})


def _captions(source: Path) -> Tower:
    if is_open_clip(source):
        import open_clip

        model = open_clip.create_model(f"local-dir:{source}", require_pretrained=True)
        encode = model.encode_text
    else:
        model = transformers.AutoModel.from_pretrained(source, **_EXACT)
        if not hasattr(model, "get_text_features"):
            raise TypeError("it does not encode both pictures and text, as CLIP and SigLIP do")

        def encode(tokens: Any) -> Any:
            return model.get_text_features(input_ids=tokens).pooler_output

    tokenizer = caption_tokenizer(source)
    return Tower(
        model, encode, torch.tensor([tokenizer.encode("a").ids]), {"tokenizer.json": tokenizer.to_str().encode()}
    )
