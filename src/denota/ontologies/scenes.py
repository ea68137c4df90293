"""Objects, scenes and how often each object was seen in each scene, as the SUN database has them."""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from urllib.parse import quote

from pyoxigraph import Literal, NamedNode, Triple

from denota.errors import InputError
from denota.io.tables import Table, whole_number
from denota.kg.iris import DN, OWL, RDF, RDFS
from denota.ontologies.ontology import Ontology, annotated, declared, external
from denota.records import Term
from denota.text import name_key

OBJECT_COLUMNS = ["object", "objects", "object name"]
SCENE_COLUMNS = ["scene", "scenes", "scene name", "room"]
COUNT_COLUMNS = ["count", "counts", "frequency", "occurrences"]
COLUMNS = (OBJECT_COLUMNS, SCENE_COLUMNS, COUNT_COLUMNS)
_NEIGHBOURS = 8


@dataclass
class Sightings:
    objects: list[str] = field(default_factory=list)
    scenes: list[str] = field(default_factory=list)
    counts: Counter[tuple[str, str]] = field(default_factory=Counter)
    _spellings: dict[str, str] = field(default_factory=dict)

    def spelling(self, name: str) -> str:
        """The first way in which a name was written, so that `Living room` and `living_room` are one class."""
        return self._spellings.setdefault(name_key(name), unicodedata.normalize("NFC", name.strip()))


def is_count_table(table: Table) -> bool:
    """With a value in any further column, it is somebody's inventory."""
    own = [table.column(names) for names in COLUMNS]
    further = [column for column in table.header if column not in own]
    return all(own) and not any(row.text(column).strip() for column in further for row in table.rows)


def sightings_in(table: Table) -> Sightings:
    """Rows for the same object and scene add up."""
    columns, found = [table.require(names) for names in COLUMNS], Sightings()
    for row in table.rows:
        thing, scene, count = (row.text(column).strip() for column in columns)
        if not (thing and scene):
            raise InputError(f"{table.path}, line {row.line}: a row needs both an object and a scene")
        if (number := whole_number(count)) is None:
            raise InputError(f"{table.path}, line {row.line}: the count {count!r} is not a whole number of 0 or more")
        thing, scene = found.spelling(thing), found.spelling(scene)
        found.objects.append(thing)
        found.scenes.append(scene)
        found.counts[thing, scene] += number
    if not found.counts:
        raise InputError(f"{table.path}: the table has no rows")
    return found


def scene_statements(sightings: Sightings, namespace: str) -> Iterator[Triple]:
    """`dn:locatedIn` is an annotation: as a restriction it would claim that every chair is in a kitchen."""

    def node(kind: str, name: str) -> NamedNode:
        return NamedNode(f"{namespace}{kind}-{quote(name, safe='')}")

    yield from declared(OWL.AnnotationProperty, DN.locatedIn, DN.count)
    for kind, root, names in (("object", DN.Object, sightings.objects), ("scene", DN.Scene, sightings.scenes)):
        yield from external(OWL.Class, root)
        for name in dict.fromkeys(names):
            yield Triple(node(kind, name), RDF.type, OWL.Class)
            yield Triple(node(kind, name), RDFS.subClassOf, root)
            yield Triple(node(kind, name), RDFS.label, Literal(name))
    for (thing, scene), count in sightings.counts.items():
        if count:
            seen = Triple(node("object", thing), DN.locatedIn, node("scene", scene))
            yield seen
            yield from annotated(seen, {DN.count: Literal(count)})


def with_company(ontology: Ontology, terms: Iterable[Term]) -> list[list[Term]]:
    """Scenes as a list apart from the rest, and each term with what it was seen with most as its neighbours."""
    by_node = {NamedNode(str(term.source)): term for term in terms}
    company: dict[NamedNode, list[NamedNode]] = defaultdict(list)
    for _, thing, scene in sorted(_counted(ontology), key=lambda seen: (-seen[0], str(seen[1]), str(seen[2]))):
        if thing in by_node and scene in by_node:
            company[thing].append(scene)
            company[scene].append(thing)
    groups: tuple[list[Term], list[Term]] = [], []
    for node, term in by_node.items():
        is_scene, near = ontology.has(node, RDFS.subClassOf, DN.Scene), company[node][:_NEIGHBOURS]
        if not is_scene:
            near += [other for scene in near[:2] for other in company[scene][: _NEIGHBOURS // 2 + 1] if other != node]
        names = dict.fromkeys([*(by_node[other].text for other in near), *term.neighbours])
        groups[is_scene].append(replace(term, neighbours=tuple(names)))
    return [group for group in groups if group]


def _counted(ontology: Ontology) -> Iterator[tuple[int, NamedNode, NamedNode]]:
    sources, targets = ontology.objects(OWL.annotatedSource), ontology.objects(OWL.annotatedTarget)
    for axiom, (count, *_) in ontology.objects(DN.count).items():
        if axiom in sources and axiom in targets and isinstance(count, Literal) and count.value.isdecimal():
            yield int(count.value), sources[axiom][0], targets[axiom][0]
