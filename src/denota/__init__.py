"""denota links terms, ontologies and captioned pictures to a knowledge graph.

Importing it loads nothing else: each name below is imported when it is first used.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from denota.errors import DenotaError, InputError, KnowledgeBaseError, ModelError, ServiceError, StaleWrite

if TYPE_CHECKING:
    from denota.api import KnowledgeBase, align
    from denota.encoders.ray import on_ray
    from denota.kg.saved.reviews import Review
    from denota.linking.protocols import Linker, Reranker, Retriever
    from denota.records import Candidate, Link, Tag, TagInput, Term

__version__ = "0.2.0"
__all__ = [
    "Candidate",
    "DenotaError",
    "InputError",
    "KnowledgeBase",
    "KnowledgeBaseError",
    "Link",
    "Linker",
    "ModelError",
    "Reranker",
    "Retriever",
    "Review",
    "ServiceError",
    "StaleWrite",
    "Tag",
    "TagInput",
    "Term",
    "align",
    "on_ray",
]
_MODULES = {"KnowledgeBase": "api", "align": "api", "on_ray": "encoders.ray", "Review": "kg.saved.reviews"}
_MODULES |= dict.fromkeys(("Linker", "Reranker", "Retriever"), "linking.protocols")


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'denota' has no attribute {name!r}")
    return getattr(import_module("denota." + _MODULES.get(name, "records")), name)
