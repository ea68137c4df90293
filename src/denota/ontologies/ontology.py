"""An ontology as its own statements, read from a file, an rdflib Graph or an owlready2 ontology."""

import io
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any
from urllib.parse import quote

from pyoxigraph import BlankNode, Literal, NamedNode, Quad, RdfFormat, Store, Triple, parse
from xxhash import xxh3_64_hexdigest

from denota.errors import InputError
from denota.io.progress import counted, log, progress
from denota.io.syntaxes import SYNTAXES, Syntax, errors_of, is_rdf_file, parse_document, read_whole, syntax_of
from denota.kg.iris import DN, OURS, OWL, RDF, RDFS, XSD, Namespace

# Oxigraph writes "a"^^xsd:string as "a". RDF 1.1 holds them the same, but rdflib does not, so the datatype of
# RDF/XML files, where OWL tools spell it out, travels under this name until it is written.
SPELT_OUT_STRING = f"{OURS}spelt-out-string"
_STRING_DATATYPE = re.compile(rf""":datatype=["'](?:{re.escape(XSD.string.value)}|&xsd;string)["']""".encode())
_CARRYING = (Namespace("skosxl").literalForm, RDF.value, RDFS.label)
_DISTINGUISHING = (
    OWL.disjointWith,
    OWL.propertyDisjointWith,
    OWL.differentFrom,
    OWL.disjointUnionOf,
    OWL.members,
    OWL.distinctMembers,
)
_SKIPPED_SHOWN = 5
_LOCAL = "https://local.invalid/"  # The base of relative IRIs while parsing, in place of the file's own folder.


@dataclass
class Ontology:
    quads: list[Quad] = field(default_factory=list)
    prefixes: dict[str, str] = field(default_factory=dict)
    path: Path | None = None
    text: tuple[bytes, Syntax] | None = None  # The file itself, if it means the same wherever it lies.
    skipped: Sequence[str] = ()  # The place and cause of each line that could not be read.

    def objects(self, predicate: NamedNode) -> dict[Any, list[Any]]:
        """For each subject that has the predicate, its values."""
        return self._by_predicate.get(predicate, {})

    def predicates(self) -> list[NamedNode]:
        return list(self._by_predicate)

    def instances(self, *types: NamedNode) -> set[NamedNode]:
        typed = self.objects(RDF.type).items()
        return {node for node, found in typed if isinstance(node, NamedNode) and any(t in found for t in types)}

    def has(self, subject: Any, predicate: NamedNode, value: Any) -> bool:
        return value in self.objects(predicate).get(subject, ())

    def carried(self, value: object) -> list[object]:
        """A text itself, or those of the node that stands for it."""
        found = (self.objects(predicate).get(value) for predicate in _CARRYING)
        return [value] if isinstance(value, Literal) else next(filter(None, found), [])

    @property
    def has_distinctions(self) -> bool:
        return any(map(self.objects, _DISTINGUISHING))

    def with_imports(self, imported: Sequence[Ontology]) -> Ontology:
        return Ontology([quad for part in (self, *imported) for quad in part.quads]) if imported else self

    @property
    def iri(self) -> NamedNode | None:
        """A file may also declare the ontologies that it imports."""
        imported = {node for nodes in self.objects(OWL.imports).values() for node in nodes}
        return min(self.instances(OWL.Ontology), key=lambda node: (node in imported, node.value), default=None)

    @cached_property
    def store(self) -> Store:
        """For the queries that a knowledge base is asked too."""
        store = Store()
        store.extend(Quad(quad.subject, quad.predicate, quad.object) for quad in self.quads)
        return store

    @cached_property
    def _by_predicate(self) -> dict[NamedNode, dict[Any, list[Any]]]:
        index: dict[NamedNode, dict[Any, list[Any]]] = defaultdict(dict)
        for subject, predicate, value, _ in self.quads:
            index[predicate].setdefault(subject, []).append(value)
        return index


def is_graph(source: object) -> bool:
    """Whether this is an rdflib Graph or an owlready2 ontology, found out without importing either library."""
    kinds = {(kind.__module__.partition(".")[0], kind.__name__) for kind in type(source).__mro__}
    return bool(kinds & {("rdflib", "Graph"), ("owlready2", "Ontology")})


def read_ontology(path: Path, base: str | None = None, *, own: bool = True) -> Ontology:
    """Every statement of the file, or an error. Only in OBO's loose formats are lines skipped.

    The blank nodes of a file that is not the user's `own` but an import are kept apart from every other file's.
    """
    if not is_rdf_file(path):
        raise InputError(f"{path}: an ontology's name should end in one of {', '.join(SYNTAXES)}")
    base, syntax, content = base or _LOCAL + quote(path.name, errors="replace"), syntax_of(path), read_whole(path)
    skipped, prefixes, spelt = list[str](), dict[str, str](), content
    if syntax == RdfFormat.RDF_XML:
        spelt = _STRING_DATATYPE.sub(f':datatype="{SPELT_OUT_STRING}"'.encode(), content)
    parsed = parse_document(spelt, syntax, path, base, lambda *problem: skipped.append(": ".join(problem)), prefixes)
    quads, relative = _tidied(
        progress(f"Reading {path.name}", "triples", items=parsed), "b" if own else f"i{xxh3_64_hexdigest(content)}b"
    )
    if skipped:
        log.warning(
            "Skipped %s of %s:\n  %s", counted(len(skipped), "line"), path, "\n  ".join(skipped[:_SKIPPED_SHOWN])
        )
    if not quads:
        raise InputError(f"{path}: it has no statements")
    prefixes = {prefix: iri for prefix, iri in prefixes.items() if not iri.startswith(_LOCAL)}
    return Ontology(quads, prefixes, path, None if relative else (content, syntax), skipped)


def from_graph(graph: Any) -> Ontology:
    if hasattr(type(graph), "serialize"):  # An owlready2 ontology itself answers to any name.
        content, prefixes = graph.serialize(format="nt", encoding="utf-8"), {p: str(n) for p, n in graph.namespaces()}
    else:
        graph.save(buffer := io.BytesIO(), format="ntriples")
        content, prefixes = buffer.getvalue(), {}
    with errors_of(Path("the graph")):
        return Ontology(_tidied(parse(content, RdfFormat.TURTLE, base_iri=_LOCAL))[0], prefixes)


def _tidied(parsed: Iterable[Quad], prefix: str = "b") -> tuple[list[Quad], bool]:
    """With blank nodes numbered in order, so that a file always gives the same; and whether any IRI was relative."""
    from denota.kg.sources.ingest import local_iri  # It loads Pillow, which linking a list can do without.

    renamed: dict[Any, Any] = {}

    def tidy(term: Any) -> Any:
        if isinstance(term, BlankNode):
            return renamed.setdefault(term, BlankNode(f"{prefix}{len(renamed)}"))
        if isinstance(term, NamedNode) and term.value.startswith(_LOCAL):
            return renamed.setdefault(term, local_iri(term.value.removeprefix(_LOCAL)))
        return term

    quads = [Quad(*map(tidy, quad)) if "_:" in (text := str(quad)) or _LOCAL in text else quad for quad in parsed]
    return quads, any(isinstance(term, NamedNode) for term in renamed)


def declared(kind: NamedNode, *nodes: NamedNode) -> Iterator[Triple]:
    return (Triple(node, RDF.type, kind) for node in nodes)


def external(kind: NamedNode, node: NamedNode) -> Iterator[Triple]:
    """Declares something that is not the ontology's own, so that it is not linked when the export is read again."""
    yield from declared(kind, node)
    yield Triple(node, DN.external, Literal(True))
    yield from declared(OWL.AnnotationProperty, DN.external)


def annotated(statement: Triple, notes: Mapping[NamedNode, NamedNode | Literal]) -> Iterator[Triple]:
    axiom = BlankNode(f"axiom{xxh3_64_hexdigest(str(statement).encode())}")
    yield Triple(axiom, RDF.type, OWL.Axiom)
    yield Triple(axiom, OWL.annotatedSource, statement.subject)
    yield Triple(axiom, OWL.annotatedProperty, statement.predicate)
    yield Triple(axiom, OWL.annotatedTarget, statement.object)
    yield from (Triple(axiom, predicate, value) for predicate, value in notes.items())


def annotations_on(ontology: Ontology) -> dict[Triple, list[object]]:
    """For each statement that has annotations, the nodes that hold them."""
    parts = [ontology.objects(part) for part in (OWL.annotatedSource, OWL.annotatedProperty, OWL.annotatedTarget)]
    found: dict[Triple, list[object]] = {}
    for axiom in parts[0].keys() & parts[1].keys() & parts[2].keys():
        with suppress(TypeError):  # A text as the subject makes no statement.
            found.setdefault(Triple(*(part[axiom][0] for part in parts)), []).append(axiom)
    return found


def as_quads(triples: Iterable[Triple]) -> list[Quad]:
    """Each once, in a stable order."""
    return [Quad(triple.subject, triple.predicate, triple.object) for triple in sorted(set(triples), key=str)]
