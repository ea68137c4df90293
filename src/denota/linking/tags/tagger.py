"""Tagging: choose the system and what it searches, and write its rankings as tags."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import repeat

import numpy as np

from denota.encoders.network import items_at_once
from denota.errors import InputError
from denota.io.pictures import decode, picture_bytes
from denota.io.progress import batches, progress
from denota.kg.indexes.arrays import best
from denota.kg.snapshot import Snapshot
from denota.kg.store.trained import current_training
from denota.linking.baselines.matchers import MatcherEnsemble
from denota.linking.filters import Filters
from denota.linking.options import TaggerOptions, TagOptions
from denota.linking.protocols import Linker, Reranker, Retriever, host_of, one_for_each, reranked
from denota.linking.retrieval import HybridRetriever, retrieved_pages
from denota.linking.tags.cascade import SHORTLIST, Cascade
from denota.linking.tags.evidence import Ranking, TagQuery, image_name, read_query
from denota.options import completed
from denota.records import Candidate, Tag, TagInput

MAX_TEXT_CHARACTERS = 100_000


def check_usable(item: TagInput) -> None:
    """What a batch would only note is an error for an input that comes alone."""
    if item.image is None and not (item.text or "").strip():
        raise InputError("give a text, a picture or both")
    if item.image is not None:
        try:
            decode(picture_bytes(item.image), at_least=32)
        except InputError as error:
            raise InputError(f"{image_name(item) or 'the picture'}: {error}") from error


def tag_all(
    snapshot: Snapshot, inputs: Sequence[TagInput], top: int, options: TagOptions | None = None
) -> Iterator[Tag]:
    """One tag for each input, in order. An unreadable picture is noted in its tag, and stops nothing."""
    return (tag for tag, _ in tags_with_queries(snapshot, inputs, top, options or completed(TagOptions, {})))


def tags_with_queries(
    snapshot: Snapshot, inputs: Sequence[TagInput], top: int, options: TagOptions
) -> Iterator[tuple[Tag, TagQuery | None]]:
    if isinstance(method := options["method"], Linker):
        yield from ((tag, None) for tag in one_for_each(method, inputs, method.link(inputs)))
        return
    with opened(snapshot, options) as (system, retriever):
        given = iter(_given(retriever, method, inputs)) if isinstance(method, Retriever) else repeat(None)
        batched = ([replace(query, given=next(given)) for query in queries] for queries in in_batches(inputs))
        rankings = (ranking for queries in batched for ranking in system.rank(retriever, queries))
        for item, ranking in zip(inputs, rankings, strict=True):
            count = max(top, SHORTLIST) if isinstance(method, Reranker) else top
            offered = [_candidate(snapshot, ranking, at) for at in best(ranking.probabilities, count)]
            candidates = reranked(method, item, offered)[:top] if isinstance(method, Reranker) else offered
            yield _as_tag(snapshot, item, ranking, candidates), ranking.evidence.query


@contextmanager
def opened(snapshot: Snapshot, options: TaggerOptions) -> Iterator[tuple[Cascade | MatcherEnsemble, HybridRetriever]]:
    """A method's tagger and what it searches. Its trained models are not deleted while the block lasts."""
    method, limits = host_of(options["method"]), completed(TagOptions, options)
    trained = current_training(snapshot, method)
    retriever = HybridRetriever(snapshot, Filters(snapshot, None, limits["type"], limits["where"]).all_allowed())
    if method == "paper":
        yield MatcherEnsemble.of(snapshot.settings, trained, options), retriever
    else:
        yield Cascade.of(trained, options["cross_encoder"]), retriever


def _given(retriever: HybridRetriever, own: Retriever, inputs: Sequence[TagInput]) -> list[np.ndarray]:
    pages = retrieved_pages(retriever.snapshot, own, inputs)
    routes = Filters(retriever.snapshot).routes(page for some in pages for page in some)
    found = (np.unique([entity for page in some for entity, _ in routes.get(page, ())]).astype(int) for some in pages)
    return [rows if retriever.allowed is None else rows[np.isin(rows, retriever.allowed)] for rows in found]


def in_batches(inputs: Sequence[TagInput]) -> Iterator[list[TagQuery]]:
    for position, item in enumerate(inputs, 1):
        if len(item.text or "") > MAX_TEXT_CHARACTERS:
            raise InputError(f"text {position} is longer than the limit of {MAX_TEXT_CHARACTERS:,} characters")
    size = items_at_once(16 if any(item.image is not None for item in inputs) else 64)
    with progress("Tagging", "inputs", len(inputs)) as bar:
        for batch in batches(inputs, size):
            yield list(map(read_query, batch))
            bar.update(len(batch))


def _as_tag(snapshot: Snapshot, item: TagInput, ranking: Ranking, candidates: list[Candidate]) -> Tag:
    query, tag = ranking.evidence.query, Tag(item.text, image_name(item), columns=item.columns)
    if query.unreadable:
        tag.problem = f"{tag.image or 'the picture'}: {query.unreadable}"
    elif not query.text and query.picture is None:
        tag.problem = "neither a text nor a picture"
    tag.candidates = candidates
    if not tag.candidates:
        unsearchable = item.image is not None and not snapshot.fields["captions"].searchable
        advice = "; to search so large a knowledge base by picture alone, build it with --embed all"
        tag.problem = tag.problem or "nothing in the knowledge base matches" + advice * unsearchable
    elif ranking.unlikely:
        tag.problem = tag.problem or "no candidate is likely"
    else:
        tag.iri, tag.label, tag.confidence = tag.candidates[0].iri, tag.candidates[0].label, tag.candidates[0].score
    return tag


def _candidate(snapshot: Snapshot, ranking: Ranking, at: int) -> Candidate:
    evidence, probability = ranking.evidence, ranking.probabilities[at]
    catalog, entity = snapshot.catalog, int(evidence.entities[at])
    scores = {name: round(float(values[at]), 4) for name, values in evidence.scores.items() if not np.isnan(values[at])}
    gloss, picture = (
        int(evidence.matched[name][at]) if name in evidence.matched else -1 for name in ("gloss", "picture")
    )
    return Candidate(
        catalog.iris[entity],
        catalog.labels[entity],
        round(float(probability), 4),
        scores,
        catalog.gloss_of(entity) if gloss < 0 else catalog.glosses[gloss],
        None if picture < 0 else catalog.pictures[picture],
    )
