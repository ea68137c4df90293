"""Names and notes as a store has them: in any language, stated outright or on a node of their own."""

from collections.abc import Iterable, Iterator

from pyoxigraph import Literal, Store

from denota.kg.settings import Settings
from denota.queries import carried, select, select_for


def texts_of(store: Store, settings: Settings, iris: Iterable[str], *roles: str) -> Iterator[tuple[str, Literal]]:
    found = select_for(store, "linking/texts_of", iris, path=settings.path(*roles), carried=carried())
    return ((resource.value, text) for resource, text in found)


def not_entities(store: Store, settings: Settings) -> Iterator[str]:
    texts = settings.path("name", "alias", "loose_alias", "narrow_alias", "gloss")
    return (
        node.value for (node,) in select(store, "build/not_entities", texts=texts, broader=settings.path("broader"))
    )
