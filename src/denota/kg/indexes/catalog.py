"""The catalog: every page of a knowledge base with a row number, its names, glosses and pictures.

A page is an entity, a redirect or a disambiguation page. Entities come first, in the order of their IRIs.
"""

from enum import IntEnum
from functools import cached_property

from denota.kg.indexes.arrays import Postings, Strings
from denota.kg.indexes.cache import Arrays

MAX_REDIRECTS = 32


class PageKind(IntEnum):
    ENTITY = 0
    REDIRECT = 1
    DISAMBIGUATION = 2


class NameKind(IntEnum):
    LABEL = 0
    ALIAS = 1
    REDIRECT = 2  # The title of a page that redirects.
    LOOSE_ALIAS = 3
    IN_GLOSS = 4  # Found only by the name index: the catalog's names never have this kind.
    NARROW_ALIAS = 5
    FORMER = 6  # The name of a deprecated resource, which the entity replaces.
    TAUGHT = 7  # A term that a person linked to it as the same, and that training has kept.
    TAUGHT_NARROW = 8  # Likewise, but not as the same.


class Catalog:
    def __init__(self, arrays: Arrays) -> None:
        self.iris = Strings(arrays, "iris")
        self.labels = Strings(arrays, "labels")
        self.page_kinds = arrays["page_kinds"]
        self._by_iri = Postings(arrays, "by_iri")

        # Names, glosses and pictures are grouped by entity; `*_offsets[entity]` is where its run starts.
        self.names = Strings(arrays, "names")
        self.name_pages = arrays["name_pages"]
        self.name_kinds = arrays["name_kinds"]
        self.name_offsets = arrays["name_offsets"]
        self.glosses = Strings(arrays, "glosses")
        self.gloss_offsets = arrays["gloss_offsets"]
        self.pictures = Strings(arrays, "pictures")
        self.picture_offsets = arrays["picture_offsets"]

        self.inward_links = arrays["inward_links"]
        self.children = arrays["children"]
        self.topical_predicates = set(Strings(arrays, "topical_predicates"))  # Those that lead to any topic.
        self.namespaces = list(Strings(arrays, "namespaces"))  # How the entities' IRIs most often begin.
        self._next_pages = arrays["next_pages"].data  # Where each page redirects, which for most is to itself.
        self._successions = arrays["successions"]  # Pairs of a deprecated resource and what replaces it.
        self.entity_count = len(self.name_offsets) - 1

    def rows(self, iris: list[str]) -> list[int | None]:
        return [found[0] if found else None for found in self._by_iri.find(iris)]

    def entities(self, iris: list[str]) -> list[int | None]:
        """The entity that each IRI is, or redirects to."""
        ends = (row if row is None or row < self.entity_count else self.chain(row)[-1] for row in self.rows(iris))
        return [end if self.is_entity(end) else None for end in ends]

    def final_iris(self, iris: list[str]) -> list[str]:
        """As `entities`, but an IRI that leads to none stays as it is."""
        return [iri if row is None else self.iris[row] for iri, row in zip(iris, self.entities(iris), strict=True)]

    def chain(self, page: int) -> list[int]:
        """A page and those that it redirects to in turn, up to the last before they would go round in a circle."""
        pages = [page]
        while (page := self._next_pages[page]) not in pages and page < len(self.iris) and len(pages) <= MAX_REDIRECTS:
            pages.append(page)
        return pages

    @cached_property
    def successors(self) -> dict[int, list[int]]:
        """For each deprecated resource, the pages that replace it in the end."""
        found: dict[int, list[int]] = {}
        for page, successor in self._successions[self._successions.max(1, initial=0) < len(self.iris)].tolist():
            found.setdefault(page, []).append(self.chain(successor)[-1])
        return found

    def is_entity(self, page: int | None) -> bool:
        return page is not None and page < self.entity_count

    def owners(self, names: list[int]) -> list[int]:
        """The entity that each name leads to. A number that is no entity's means that it leads to none."""
        return (self.name_offsets.searchsorted(names, "right") - 1).tolist()

    def names_of(self, entity: int, most: int | None = None) -> list[str]:
        """The label first, then aliases, then the titles of redirects, the shorter first."""
        return [self.names[row] for row in range(*self.name_offsets[entity : entity + 2].tolist())[:most]]

    def glosses_of(self, entity: int) -> list[str]:
        return [self.glosses[row] for row in range(*self.gloss_offsets[entity : entity + 2].tolist())]

    def gloss_of(self, page: int) -> str:
        """The first gloss, which is the one under the most telling predicate, or an empty string."""
        offsets = self.gloss_offsets.data
        return self.glosses[offsets[page]] if self.is_entity(page) and offsets[page] < offsets[page + 1] else ""

    def pictures_of(self, entity: int) -> list[str]:
        """Paths within the knowledge base's folder."""
        return [self.pictures[row] for row in range(*self.picture_offsets[entity : entity + 2].tolist())]
