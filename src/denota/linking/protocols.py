"""The three steps that a user may replace, by giving an object of their own as `method`.

An item is a `Term` when linking, and a `TagInput` when tagging. Both have a `text`.
"""

from collections.abc import Iterable, Sequence
from typing import Any, Protocol, runtime_checkable

from denota.errors import InputError
from denota.records import Candidate


@runtime_checkable
class Retriever(Protocol):
    def retrieve(self, items: Sequence[Any]) -> Iterable[Iterable[str]]:
        """The IRIs of each item's candidates. `auto` follows their redirects, applies constraints and ranks them."""


@runtime_checkable
class Reranker(Protocol):
    def rerank(self, item: Any, candidates: list[Candidate]) -> Iterable[Candidate]:
        """Any of the candidates that `auto` found, each with its probability as `score`."""


@runtime_checkable
class Linker(Protocol):
    def link(self, items: Sequence[Any]) -> Iterable[Any]:
        """A `Link` or a `Tag` for each item, in order. Links then pass through the rule of identity."""


Method = str | Retriever | Reranker | Linker


def name_of(method: Method) -> str:
    return method if isinstance(method, str) else type(method).__name__


def host_of(method: Method) -> str:
    """The method whose options apply. A retriever or a reranker works inside `auto`."""
    if not isinstance(method, Method):
        raise InputError(f"a method is a name, or has `link`, `retrieve` or `rerank`; {name_of(method)} has none")
    return name_of(method) if isinstance(method, str | Linker) else "auto"


def one_for_each(method: Method, items: Sequence[Any], results: Iterable[Any]) -> list[Any]:
    if len(results := list(results)) != len(items):
        raise InputError(f"{name_of(method)} gave {len(results):,} results for {len(items):,} items")
    return results


def reranked(reranker: Reranker, item: Any, candidates: list[Candidate]) -> list[Candidate]:
    offered = {candidate.iri for candidate in candidates}
    chosen = sorted(reranker.rerank(item, candidates), key=lambda candidate: -candidate.score) if candidates else []
    if not all(candidate.iri in offered and 0 <= candidate.score <= 1 for candidate in chosen):
        raise InputError(f"{name_of(reranker)} must give candidates that it was given, with scores from 0 to 1")
    return chosen
