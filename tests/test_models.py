import json

import numpy as np
import pytest
import torch
import transformers
from PIL import Image
from small_world import write_bert, write_clip

from denota import InputError, ModelError
from denota.cli.demo import draw_umbrella
from denota.encoders.backend import Model, unit
from denota.encoders.hub import model_folder
from denota.encoders.models import (
    CaptionEncoder,
    PictureEncoder,
    TextEncoder,
    cross_encoder,
    picture_encoder,
    text_encoder,
)
from denota.encoders.static import static_encoder
from denota.encoders.torch.backend import TorchBackend
from denota.encoders.torch.caption_tokens import caption_tokenizer
from denota.encoders.torch.towers import load_tower
from denota.io.pictures import picture_bytes
from denota.kg.indexes import vectors
from denota.kg.settings import CROSS_ENCODER, ENGLISH_MODEL, PICTURE_MODEL


def run_batched(name, role, items, as_input):
    return TorchBackend().run(Model(name, role, None), items, as_input)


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


def test_padded_batches_as_on_a_gpu_agree_with_items_run_alone():
    texts = ["a long soft seat on which a whole family can sit", "cup", "a tower of iron"]
    encoder, cross = text_encoder(ENGLISH_MODEL), cross_encoder(CROSS_ENCODER)
    batched = unit(np.stack(run_batched(ENGLISH_MODEL, "text", encoder.inputs(texts), np.asarray)))
    assert (batched * encoder.encode(texts)).sum(1).min() > 0.97
    pairs = [("what is a sofa", f"a sofa is {text}") for text in texts] + [("what is a sofa", "rain")]
    scores = np.ravel(run_batched(CROSS_ENCODER, "pairs", cross.inputs(pairs), np.asarray))
    assert np.abs(scores - cross.score(pairs)).max() < 1 < 10 < scores[0] - scores[-1]


def test_merged_patches_stay_near_the_original_and_a_bad_picture_spoils_no_other(tmp_path):
    draw_umbrella(tmp_path / "drawing.png")
    contents = [picture_bytes(tmp_path / "drawing.png"), b"no picture", picture_bytes(Image.radial_gradient("L"))]
    encoder = picture_encoder(PICTURE_MODEL, "stored pictures")
    with torch.no_grad():
        whole = load_tower(PICTURE_MODEL, "pictures")(torch.tensor(np.stack(encoder.inputs(contents[::2]))))
    first, bad, last = run_batched(PICTURE_MODEL, "stored pictures", contents, encoder.pixels)
    assert isinstance(bad, InputError)
    for ours in (unit(np.stack([first, last])), encoder.encode(contents[::2])):
        assert (ours * unit(whole.numpy())).sum(1).min() > 0.9


def test_static_embeddings_know_synonyms_and_give_nothing_for_nothing():
    sofa, couch, river, empty = static_encoder(ENGLISH_MODEL).encode(["sofa", "couch", "river", "?"])
    assert sofa @ couch > 0.6 > 0.3 > sofa @ river
    assert not empty.any()


def test_a_clip_in_the_layout_of_transformers_can_be_given_as_a_folder(tmp_path, monkeypatch):
    name = write_clip(tmp_path / "clip")
    loaders = (transformers.CLIPModel, transformers.AutoImageProcessor, transformers.AutoTokenizer)
    model, processor, tokenizer = (loader.from_pretrained(name) for loader in loaders)
    monkeypatch.setenv("DENOTA_CACHE", str(tmp_path / "cache"))
    picture = Image.radial_gradient("L").resize((90, 50)).convert("RGB")
    with torch.no_grad():
        theirs = model(tokenizer("a red cup", return_tensors="pt").input_ids, **processor(picture, return_tensors="pt"))
    assert PictureEncoder(name).encode([picture_bytes(picture)])[0] @ theirs.image_embeds[0].numpy() > 0.98
    assert CaptionEncoder(name).encode(["a red cup"])[0] @ theirs.text_embeds[0].numpy() > 0.98


def test_a_cached_model_needs_no_network(monkeypatch):
    fetched = model_folder(ENGLISH_MODEL)
    monkeypatch.setattr("socket.socket.connect", lambda *_: pytest.fail("a connection was made"))
    monkeypatch.setattr("denota.encoders.hub._fetched", None)
    assert model_folder(ENGLISH_MODEL) == fetched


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


@pytest.mark.parametrize("role", ["text", "first token", "pairs"])
def test_a_ready_onnx_file_is_used_as_torch_would_be(role, tmp_path, monkeypatch):
    monkeypatch.setenv("DENOTA_CACHE", str(tmp_path / "cache"))
    name = write_bert(tmp_path / "bert")
    loader = transformers.AutoModelForSequenceClassification if role == "pairs" else transformers.AutoModel
    model = loader.from_pretrained(name, num_labels=1, attn_implementation="eager").eval()
    inputs = dict(
        transformers.AutoTokenizer.from_pretrained(name)(
            "a red cup", *["it holds tea"] * (role == "pairs"), return_tensors="pt"
        )
    )
    for folder in ("onnx", "1_Pooling"):
        (tmp_path / "bert" / folder).mkdir()
    (tmp_path / "bert/1_Pooling/config.json").write_text(json.dumps({"pooling_mode_cls_token": role == "first token"}))
    torch.onnx.export(model, (), tmp_path / "bert/onnx/model.onnx", kwargs=inputs, external_data=False, verbose=False)
    (tmp_path / "bert" / "model.safetensors").unlink()
    theirs = model(**inputs)[0][0].detach().numpy()
    if role == "pairs":
        assert cross_encoder(name).score([("a red cup", "it holds tea")]) == pytest.approx(theirs, abs=0.002)
    else:
        assert TextEncoder(name).encode(["a red cup"])[0] @ unit(theirs.mean(0) if role == "text" else theirs[0]) > 0.99


def test_captions_are_cut_as_open_clip_cuts_them(tmp_path):
    import open_clip

    texts = ["A photo of a Sofa_bed!", "it's 3.5 m (wide), naïve", "s pad unk"]
    config = {"model_cfg": {"embed_dim": 8, "vision_cfg": {}, "text_cfg": {"context_length": 20}}}
    (tmp_path / "open_clip_config.json").write_text(json.dumps(config))
    for folder in (model_folder(PICTURE_MODEL), tmp_path):
        ours = [encoding.ids for encoding in caption_tokenizer(folder).encode_batch(texts)]
        assert ours == open_clip.get_tokenizer(f"local-dir:{folder}")(texts).tolist()
