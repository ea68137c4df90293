import json

import numpy as np
import pytest
import torch
import transformers
from PIL import Image

from denota import ModelError
from denota.kg.indexes import vectors
from denota.kg.settings import ENGLISH_MODEL
from denota.models.encoders import PictureEncoder, TextEncoder, text_encoder
from denota.models.hub import model_folder
from denota.models.runtime import unit
from denota.models.static import static_encoder


def test_the_exported_text_model_agrees_with_the_original_at_any_length():
    source = model_folder(ENGLISH_MODEL)
    model, tokenizer = (
        transformers.AutoModel.from_pretrained(source),
        transformers.AutoTokenizer.from_pretrained(source),
    )
    texts = ["cup", "a long soft seat on which a whole family can sit and watch television " * 4]
    for text, ours in zip(texts, text_encoder(ENGLISH_MODEL).encode(texts), strict=True):
        with torch.no_grad():
            theirs = model(**tokenizer(text, return_tensors="pt")).last_hidden_state[0].mean(0).numpy()
        assert ours @ unit(theirs) > 0.97


def test_static_embeddings_know_synonyms_and_give_nothing_for_nothing():
    sofa, couch, river, empty = static_encoder(ENGLISH_MODEL).encode(["sofa", "couch", "river", "?"])
    assert sofa @ couch > 0.6 > 0.3 > sofa @ river
    assert not empty.any()


def test_a_clip_in_the_layout_of_transformers_can_be_given_as_a_folder(tmp_path, monkeypatch):
    torch.manual_seed(0)
    small = {"hidden_size": 32, "intermediate_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2}
    text, vision = (
        small | {"max_position_embeddings": 12, "eos_token_id": 102},
        small | {"image_size": 32, "patch_size": 16},
    )
    model = transformers.CLIPModel(transformers.CLIPConfig(text_config=text, vision_config=vision)).eval()
    processor = transformers.CLIPImageProcessor(size={"shortest_edge": 32}, crop_size=32)
    tokenizer = transformers.AutoTokenizer.from_pretrained(model_folder(ENGLISH_MODEL))
    for part in (model, processor, tokenizer):
        part.save_pretrained(tmp_path / "clip")
    monkeypatch.setenv("DENOTA_CACHE", str(tmp_path / "cache"))
    picture = Image.radial_gradient("L").resize((90, 50)).convert("RGB")
    with torch.no_grad():
        theirs = model(tokenizer("a red cup", return_tensors="pt").input_ids, **processor(picture, return_tensors="pt"))
    encoder = PictureEncoder(str(tmp_path / "clip"))
    assert encoder.encode_pictures([picture], lambda same: same)[0] @ theirs.image_embeds[0].numpy() > 0.98
    assert encoder.encode_captions(["a red cup"])[0] @ theirs.text_embeds[0].numpy() > 0.98


def test_a_folder_that_is_no_model_is_named(tmp_path, monkeypatch):
    monkeypatch.setenv("DENOTA_CACHE", str(tmp_path / "cache"))
    (tmp_path / "model").mkdir()
    (tmp_path / "model" / "config.json").write_text(json.dumps({}))
    with pytest.raises(ModelError, match="model cannot be used as a text model"):
        TextEncoder(str(tmp_path / "model"))


def test_faiss_finds_what_exact_search_finds(monkeypatch):
    rng = np.random.default_rng(0)
    points = unit(rng.normal(size=(40, 32))[rng.integers(40, size=5000)] + rng.normal(size=(5000, 32)) / 2).astype("f4")

    def nearest():
        arrays = dict(vectors.index_vectors(len(points), lambda rows: points[list(rows)]))
        return set(arrays), vectors.VectorIndex(arrays).nearest(points[:50], 20, probes=8)

    _, exact = nearest()
    monkeypatch.setattr(vectors, "EXACT_UP_TO", 100)
    kind, approximate = nearest()
    assert kind == {"faiss"}
    assert np.mean([len(set(a) & set(b)) for a, b in zip(exact, approximate, strict=True)]) >= 19
