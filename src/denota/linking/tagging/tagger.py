"""Tagging: encode the inputs, gather evidence, and fuse it."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from denota.errors import InputError
from denota.kg.indexes.arrays import best
from denota.kg.snapshot import Snapshot
from denota.linking.tagging.evidence import Evidence, Query, gather
from denota.linking.tagging.fusion import is_unlikely, probabilities
from denota.models.encoders import picture_encoder, text_encoder
from denota.pictures import decode, picture_bytes
from denota.progress import batches, progress
from denota.records import Candidate, Tag, TagInput

MAX_TEXT_CHARACTERS = 100_000
_BATCH = 32


def check_usable(item: TagInput) -> None:
    """What a batch would only note is an error for an input that comes alone."""
    if item.image is None and not (item.text or "").strip():
        raise InputError("give a text, a picture or both")
    if item.image is not None:
        try:
            decode(picture_bytes(item.image), at_least=32)
        except InputError as error:
            raise InputError(f"{_image_name(item) or 'the picture'}: {error}") from error


def tag_all(snapshot: Snapshot, inputs: Sequence[TagInput], top: int) -> Iterator[Tag]:
    """One tag for each input, in order. An unreadable picture is noted in its tag, and stops nothing."""
    if top < 1:
        raise InputError("top must be at least 1")
    for position, item in enumerate(inputs, 1):
        if len(item.text or "") > MAX_TEXT_CHARACTERS:
            raise InputError(f"text {position} is longer than the limit of {MAX_TEXT_CHARACTERS:,} characters")
    with progress("Tagging", "inputs", len(inputs)) as bar:
        for batch in batches(inputs, _BATCH):
            queries, problems = encode_inputs(snapshot, batch)
            for item, evidence, problem in zip(batch, gather(snapshot, queries), problems, strict=True):
                yield _decide(snapshot, item, evidence, problem, top)
            bar.update(len(batch))


def encode_inputs(snapshot: Snapshot, inputs: Sequence[TagInput]) -> tuple[list[Query], list[str | None]]:
    queries = [Query((item.text or "").strip() or None) for item in inputs]
    problems: list[str | None] = [None] * len(inputs)
    if texts := [query for query in queries if query.text]:
        vectors = text_encoder(snapshot.settings.text_model).encode([str(query.text) for query in texts])
        for query, vector in zip(texts, vectors, strict=True):
            query.text_vector = vector
    pictures = {}
    for at, item in enumerate(inputs):
        if item.image is not None:
            try:
                pictures[at] = picture_encoder(snapshot.settings.picture_model).resized(
                    decode(picture_bytes(item.image))
                )
            except InputError as error:
                problems[at] = f"{_image_name(item) or 'the picture'}: {error}"
        elif not queries[at].text:
            problems[at] = "neither a text nor a picture"
    if pictures:
        vectors = picture_encoder(snapshot.settings.picture_model).encode_pictures(list(pictures), pictures.__getitem__)
        for at, vector in zip(pictures, vectors, strict=True):
            queries[at].picture_vector = vector
    return queries, problems


def _decide(snapshot: Snapshot, item: TagInput, evidence: Evidence, problem: str | None, top: int) -> Tag:
    tag = Tag(item.text, _image_name(item), problem=problem, columns=item.columns)
    if not len(evidence.entities):
        unsearchable = item.image is not None and not snapshot.views["captions"].searchable
        advice = "; to search so large a knowledge base by picture alone, build it with --embed all"
        tag.problem = problem or "nothing in the knowledge base matches" + advice * unsearchable
        return tag
    chances = probabilities(evidence.scores)
    tag.candidates = [_candidate(snapshot, evidence, at, chances[at]) for at in best(chances[:-1], top)]
    if is_unlikely(chances):
        tag.problem = problem or "no candidate is likely"
    else:
        tag.iri, tag.label, tag.confidence = tag.candidates[0].iri, tag.candidates[0].label, tag.candidates[0].score
    return tag


def _candidate(snapshot: Snapshot, evidence: Evidence, at: int, chance: float) -> Candidate:
    catalog, entity = snapshot.catalog, int(evidence.entities[at])
    scores = {name: round(float(values[at]), 4) for name, values in evidence.scores.items() if not np.isnan(values[at])}
    gloss, picture = (int(evidence.matched[name][at]) if name in scores else None for name in ("gloss", "picture"))
    return Candidate(
        catalog.iris[entity],
        catalog.labels[entity],
        round(float(chance), 4),
        scores,
        catalog.gloss_of(entity) if gloss is None else catalog.glosses[gloss],
        None if picture is None else catalog.pictures[picture],
    )


def _image_name(item: TagInput) -> str | None:
    return item.name or (str(item.image) if isinstance(item.image, str | Path) else None)
