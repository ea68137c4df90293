"""A knowledge base and models small enough to train in seconds."""

import random
from itertools import product

import torch
import transformers
from PIL import Image, ImageDraw

from denota.encoders.hub import model_folder
from denota.kg.settings import ENGLISH_MODEL

COLOURS = ["red", "green", "blue", "yellow", "purple", "orange", "black", "pink"]
SHAPES = {"disc": 40, "triangle": 3, "square": 4, "pentagon": 5, "hexagon": 6}
GLOSSES = [
    "A flat {shape} painted {colour}.",
    "Any {colour} tile cut as a {shape}.",
    "The {shape} among {colour} signs.",
]
_SMALL = {"hidden_size": 32, "intermediate_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2}


def write_tiles(folder):
    """An entity table of forty tiles, each with three glosses and three pictures."""
    rng, rows = random.Random(0), ["id,name,gloss,picture"]
    for number, (colour, shape) in enumerate(product(COLOURS, SHAPES)):
        for at, gloss in enumerate(GLOSSES):
            picture = Image.new("RGB", (48, 48), "white")
            circle = (24 + rng.randint(-3, 3), 24 + rng.randint(-3, 3), 15 + 2 * at)
            ImageDraw.Draw(picture).regular_polygon(circle, SHAPES[shape], fill=colour)
            picture.save(folder / f"{number}-{at}.png")
            rows.append(f"{colour}-{shape},tile {number},{gloss.format(colour=colour, shape=shape)},{number}-{at}.png")
    (folder / "tiles.csv").write_text("\n".join(rows))
    return folder / "tiles.csv"


def write_clip(folder):
    torch.manual_seed(0)
    text, vision = (
        _SMALL | {"max_position_embeddings": 12, "eos_token_id": 102},
        _SMALL | {"image_size": 32, "patch_size": 16},
    )
    model = transformers.CLIPModel(transformers.CLIPConfig(text_config=text, vision_config=vision)).eval()
    processor = transformers.CLIPImageProcessor(size={"shortest_edge": 32}, crop_size=32)
    return _saved(folder, model, processor, _tokenizer())


def write_bert(folder):
    torch.manual_seed(0)
    return _saved(folder, transformers.BertModel(transformers.BertConfig(**_SMALL)), _tokenizer())


def write_resnet(folder):
    torch.manual_seed(0)
    config = transformers.ResNetConfig(embedding_size=8, hidden_sizes=[16], depths=[1], layer_type="basic")
    return _saved(
        folder, transformers.ResNetModel(config), transformers.ConvNextImageProcessor(size={"shortest_edge": 32})
    )


def _tokenizer():
    return transformers.AutoTokenizer.from_pretrained(model_folder(ENGLISH_MODEL))


def _saved(folder, *parts):
    for part in parts:
        part.save_pretrained(folder)
    return str(folder)
