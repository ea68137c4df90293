"""Terms that give an entity outright: by its IRI, a prefixed name, a Wikipedia URL or its id."""

import re
from collections.abc import Iterator

from pyoxigraph import Literal, NamedNode

from denota.kg.browse import find_entity
from denota.kg.iris import mint
from denota.kg.snapshot import Snapshot
from denota.linking.identity import lexicon
from denota.queries import PREFIXES, select
from denota.text import name_key

_CURIE = re.compile(r"([A-Za-z][\w.-]*):([^\s/]\S*)")
_CODE = re.compile(r"\S*\d\S*")


class References:
    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot, self._own = snapshot, mint("entity", "").value
        stated = snapshot.settings.predicates("identifier")
        self._predicates = [p for p in stated if next(snapshot.store.quads_for_pattern(None, p, None), None)]
        self._has_table_ids = self._own in snapshot.catalog.namespaces

    def entity(self, text: str) -> int | None:
        """An id counts only if no entity has it as a name, and only one has it as an id."""
        snapshot, text = self._snapshot, text.strip()
        if ":" in text and (entity := find_entity(snapshot, text)) is not None:
            return entity
        if not text or not (self._has_table_ids or _CODE.fullmatch(text) or _CURIE.fullmatch(text)):
            return None
        found = set(snapshot.catalog.entities(list(self._iris(text)))) - {None}
        if len(found) != 1 or snapshot.names.by_key.find([name_key(text)])[0]:
            return None
        # The id `milk` may be short for chocolate milk, and a list of small numbers is seldom one of ids.
        is_plain = (text.isdigit() and len(text) < 3) or all(
            word.isalpha() and lexicon.has_entry(word, snapshot.settings.language) for word in re.split("[ _-]", text)
        )
        return None if is_plain else found.pop()

    def _iris(self, text: str) -> Iterator[str]:
        namespaces = self._snapshot.catalog.namespaces
        if self._has_table_ids and text.isprintable():
            yield mint("entity", text.replace(" ", "_")).value
        if curie := _CURIE.fullmatch(text):
            yield f"{PREFIXES['obo']}{curie[1]}_{curie[2]}"
            # The sources' own prefixes are not kept, but a prefix is nearly always part of what it stands for.
            yield from (start + curie[2] for start in namespaces if curie[1].lower() in start.lower())
        if _CODE.fullmatch(text) and text.isprintable():
            yield from (start + text for start in namespaces if not text.isdigit())
            for predicate in self._predicates:
                holders = select(
                    self._snapshot.store, "linking/holders_of", predicate=predicate, values=[Literal(text)]
                )
                yield from (holder.value for _, holder in holders if isinstance(holder, NamedNode))
