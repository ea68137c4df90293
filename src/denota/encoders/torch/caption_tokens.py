"""A CLIP-like model's way of cleaning, cutting and padding a caption, as one tokenizer that needs no torch."""

import json
import re
import string
from pathlib import Path
from typing import Any

import transformers
from tokenizers import Regex, Tokenizer, models, normalizers, pre_tokenizers, processors

_SAMPLES = ["a photo of a Hay_bale.", "Café, AC/DC:  it's 1.5 m (tall)", "a long caption " * 60]


def is_open_clip(folder: Path) -> bool:
    return (folder / "open_clip_config.json").exists()


def caption_tokenizer(folder: Path) -> Tokenizer:
    if is_open_clip(folder):
        import open_clip

        # By hub name, open_clip asks for a config.json that such repositories don't have.
        theirs = open_clip.get_tokenizer(f"local-dir:{folder}")
        length, expected, inner = theirs.context_length, theirs(_SAMPLES), getattr(theirs, "tokenizer", None)
        cleaned = theirs.clean_fn("A_b.")
    else:
        theirs = inner = transformers.AutoTokenizer.from_pretrained(folder)
        length, cleaned = transformers.AutoConfig.from_pretrained(folder).text_config.max_position_embeddings, "A_b."
        expected = inner(
            _SAMPLES, padding="max_length", truncation=True, max_length=length, return_tensors="pt"
        ).input_ids
    if inner is None:
        tokenizer = _of_simple_tokenizer(theirs)
    elif hasattr(inner, "backend_tokenizer"):
        tokenizer = _from_json(inner.backend_tokenizer.to_str())
    else:
        tokenizer = _from_json((folder / "tokenizer.json").read_text(encoding="utf-8"))
    tokenizer.normalizer = normalizers.Sequence([*_cleaning(cleaned), *filter(None, [tokenizer.normalizer])])
    tokenizer.enable_truncation(length)
    tokenizer.enable_padding(length=length, pad_id=inner.pad_token_id if inner is not None else 0)
    if [encoding.ids for encoding in tokenizer.encode_batch(_SAMPLES)] != expected.tolist():
        raise TypeError("its tokenizer cannot be written as a tokenizer.json")
    return tokenizer


def _from_json(text: str) -> Tokenizer:
    """Special tokens must not be cleaned, or `</s>` would become `s`, and match every word that has one."""
    parts = json.loads(text)
    parts["added_tokens"] = [token | {"normalized": False} for token in parts["added_tokens"]]
    return Tokenizer.from_str(json.dumps(parts))


def _cleaning(cleaned: str) -> list[Any]:
    """The steps that turn `A_b.` into `cleaned`, as open_clip's cleaning functions do."""
    steps = [
        ("_" not in cleaned, normalizers.Replace("_", " ")),
        ("." not in cleaned, normalizers.Replace(Regex(f"[{re.escape(string.punctuation)}‘’“”]"), "")),
        (cleaned.islower(), normalizers.Lowercase()),
    ]
    return [*(step for wanted, step in steps if wanted), normalizers.Replace(Regex(r"\s+"), " "), normalizers.Strip()]


def _of_simple_tokenizer(simple: Any) -> Tokenizer:
    """OpenAI's byte-pair encoding, which open_clip has in Python."""
    merges = sorted(simple.bpe_ranks, key=simple.bpe_ranks.get)
    tokenizer = Tokenizer(models.BPE(simple.encoder, merges, continuing_subword_prefix="", end_of_word_suffix="</w>"))
    words = pre_tokenizers.Split(Regex(simple.pat.pattern), "removed", invert=True)
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence([words, pre_tokenizers.ByteLevel(False, use_regex=False)])
    ends = [("start", simple.sot_token_id), ("end", simple.eot_token_id)]
    tokenizer.post_processor = processors.TemplateProcessing("start $A end", special_tokens=ends)
    return tokenizer
