"""Encoding and tagging beside stock open_clip, sentence-transformers and MMET's configuration.

    python benchmarks/tagging_speed.py --data DIR --work DIR [--float]

It needs `sentence-transformers`. With `--float` it also gives Hits@1 with each query encoded by the original model.
"""

import argparse
import io
import sys
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import open_clip
import torch
from PIL import Image
from sentence_transformers import SentenceTransformer
from tagging import dev_queries, figures
from workspace import add_folders, knowledge_base

from denota import TagInput
from denota.encoders.hub import model_folder
from denota.encoders.models import picture_encoder, text_encoder
from denota.io.progress import batches
from denota.io.rows import write_rows
from denota.kg.store.trained import current_training
from denota.linking.tags.cascade import Cascade

BERT = "google-bert/bert-base-uncased"


class Stock:
    """open_clip as its documentation uses it: float32, in batches."""

    def __init__(self, name):
        local = f"local-dir:{model_folder(name)}"
        self.model, _, self.preprocess = open_clip.create_model_and_transforms(local)
        self.tokenize = open_clip.get_tokenizer(local)
        self.model.eval()

    @torch.no_grad()
    def pictures(self, contents):
        stacks = (
            torch.stack([self.preprocess(Image.open(io.BytesIO(c))) for c in some]) for some in batches(contents, 32)
        )
        return torch.cat([self.model.encode_image(stack, normalize=True) for stack in stacks]).numpy()

    @torch.no_grad()
    def pairs(self, queries):
        self.pictures([query.picture for query in queries])
        for some in batches(queries, 32):
            self.model.encode_text(self.tokenize([query.text for query in some]))


def rate(work, items, warm=2):
    work(items[:warm])
    started = time.perf_counter()
    work(items[warm:])
    return (len(items) - warm) / (time.perf_counter() - started)


def main():
    parser = add_folders(argparse.ArgumentParser(description=__doc__))
    parser.add_argument("--float", action="store_true")
    options = parser.parse_args()
    photos, large = knowledge_base(options, "photos"), knowledge_base(options, "glosses")
    snapshot = photos.snapshot()
    settings, (queries, answers) = snapshot.settings, dev_queries(options, "photos", snapshot)
    stock = Stock(settings.picture_model)
    if options.float:
        vectors = stock.pictures([query.picture for query in queries])
        exact = [replace(query, picture_vector=vector) for query, vector in zip(queries, vectors, strict=True)]
        print("float32 queries:", figures(Cascade.of(current_training(snapshot, "auto")), snapshot, exact, answers))
        return

    def tag(kb, **settings):
        return lambda some: kb.tag_many([TagInput(query.text, query.picture) for query in some], **settings)

    stored = [Path(photos.folder, snapshot.catalog.pictures[at]).read_bytes() for at in range(0, 66 * 80, 80)]
    glosses = [large.snapshot().catalog.glosses[at][:256] for at in range(0, 70_000, 25)]
    tag(photos, method="paper", picture_encoder=settings.picture_model)(queries[:5])  # Encodes the candidates' glosses.
    tagging, bare = rate(tag(photos), queries[:130]), rate(stock.pictures, stored)
    ensemble = tag(photos, method="paper", cross_encoder=BERT, picture_encoder=settings.picture_model)
    rates = {
        "pictures indexed; open_clip": (
            rate(picture_encoder(settings.picture_model, "stored pictures").encode, stored),
            bare,
        ),
        "glosses indexed; sentence-transformers": (
            rate(text_encoder(settings.text_model).encode, glosses),
            rate(SentenceTransformer(str(model_folder(settings.text_model)), device="cpu").encode, glosses),
        ),
        "pairs tagged; open_clip encoding both": (tagging, rate(stock.pairs, queries[:66])),
        "pairs tagged; open_clip encoding the picture": (tagging, bare),
        "pairs tagged; MMET's configuration": (tagging, rate(ensemble, queries[:5], warm=1)),
        "texts tagged in glosses": (
            rate(tag(large), dev_queries(options, "glosses", large.snapshot())[0][:514]),
            np.nan,
        ),
    }
    rows = (
        {"a second": name, "denota": f"{a:.1f}", "peer": f"{b:.2f}", "ratio": f"{a / b:.1f}"}
        for name, (a, b) in rates.items()
    )
    write_rows(rows, "table", sys.stdout)


if __name__ == "__main__":
    main()
