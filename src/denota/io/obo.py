"""The OBO flat file format, translated to OWL as its 1.4 specification does. A bad line costs only itself."""

import re
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from pyoxigraph import BlankNode, Literal, NamedNode, RdfFormat, parse

from denota.io.axioms import OBO, Axioms, Node, Notes
from denota.io.owl import to_rdf_xml

_QUOTED = r'"((?:[^"\\]++|\\.)*+)"'
_TAG = re.compile(r"([\w-]+)\s*:\s*(.*)")
_UP_TO_COMMENT = re.compile(rf"(?:{_QUOTED}|\\.|[^!]|(?<=\S)!)*+")
_QUALIFIER = re.compile(rf'\s*+([^\s=,{{}}"]++)\s*+=\s*+(?:{_QUOTED}|([^\s,"{{}}]++))\s*+,?')
_QUALIFIERS = re.compile(rf"(?<=\s)\{{(?:{_QUALIFIER.pattern})++\}}$")
_WORD = re.compile(rf"{_QUOTED}|((?:\\.|[^\s\\])++)")
_TEXT_WITH_XREFS = re.compile(rf"{_QUOTED}([^[]*+)(?:\[(.*)])?")
_XREF = re.compile(rf'((?:\\.|[^,"{{\\])++)(?:{_QUOTED})?\s*+(?:\{{(?:{_QUOTED}|[^}}"])*+\}})?')
_UNDECODED = re.compile("[\udc80-\udcff]")
_ESCAPES = {"n": "\n", "t": "\t", "W": " "}

_FRAMES = {"Term": "owl:Class", "Typedef": "owl:ObjectProperty", "Instance": "owl:NamedIndividual"}
_SCOPES = ("EXACT", "BROAD", "NARROW", "RELATED")
# Any other tag becomes a property of its own name, in oboInOwl.
_TEXTS = {
    "name": "rdfs:label",
    "comment": "rdfs:comment",
    "remark": "rdfs:comment",
    "namespace": "oboInOwl:hasOBONamespace",
    "alt_id": "oboInOwl:hasAlternativeId",
    "format-version": "oboInOwl:hasOBOFormatVersion",
}
_QUOTATIONS = {"def": "IAO:0000115", "expand_expression_to": "IAO:0000424", "expand_assertion_to": "IAO:0000425"}
_REFERENCES = {"subset": "oboInOwl:inSubset", "replaced_by": "IAO:0100001", "consider": "oboInOwl:consider"}
_FLAGS = {"is_obsolete": "owl:deprecated", "is_anti_symmetric": "IAO:0000427"}
_CHARACTERISTICS = ("transitive", "symmetric", "asymmetric", "reflexive", "functional", "inverse_functional")
_PROPERTY_TYPES = {f"is_{name}": f"owl:{name.title().replace('_', '')}Property" for name in _CHARACTERISTICS}
# For each kind of frame, the tags that relate it to one other thing: the predicate, and that thing's kind of frame.
_AXIOMS = {
    ("Term", "is_a"): ("rdfs:subClassOf", "Term"),
    ("Term", "equivalent_to"): ("owl:equivalentClass", "Term"),
    ("Term", "disjoint_from"): ("owl:disjointWith", "Term"),
    ("Typedef", "is_a"): ("rdfs:subPropertyOf", "Typedef"),
    ("Typedef", "equivalent_to"): ("owl:equivalentProperty", "Typedef"),
    ("Typedef", "disjoint_from"): ("owl:propertyDisjointWith", "Typedef"),
    ("Typedef", "inverse_of"): ("owl:inverseOf", "Typedef"),
    ("Typedef", "domain"): ("rdfs:domain", "Term"),
    ("Typedef", "range"): ("rdfs:range", "Term"),
    ("Instance", "instance_of"): ("rdf:type", "Term"),
}
_CARDINALITIES = {
    "cardinality": "owl:qualifiedCardinality",
    "minCardinality": "owl:minQualifiedCardinality",
    "maxCardinality": "owl:maxQualifiedCardinality",
}
_LOGICAL_QUALIFIERS = {*_CARDINALITIES, "all_only", "all_some", "gci_relation", "gci_filler"}


class Clause(NamedTuple):
    line: int
    tag: str
    value: str  # Still with its escapes.
    qualifiers: list[tuple[str, str]]

    def words(self, *counts: int) -> list[str]:
        found = [_unescaped(quoted or bare) for quoted, bare in _WORD.findall(self.value)]
        if len(found) not in counts:
            raise ValueError(f"{self.tag} has {len(found)} values, and takes {' or '.join(map(str, counts))}")
        return found


class Frame(NamedTuple):
    line: int
    kind: str  # Empty for the header.
    clauses: list[Clause]

    def values(self, tag: str) -> list[str]:
        return [_unescaped(clause.value) for clause in self.clauses if clause.tag == tag and clause.value]


def read_obo(content: bytes, skip: Callable[[str, str], None]) -> Axioms:
    header, *frames = _frames(content.decode(errors="surrogateescape"), skip)
    translator = _Translator(header)

    def attempt(line: int, step: Callable[[], object]) -> bool:
        before = len(translator.axioms.triples)
        try:
            step()
        except ValueError as error:
            del translator.axioms.triples[before:]
            skip(f"line {line}", str(error))
            return False
        return True

    # A relation may be used above the frame that says what it is.
    declared = [frame for frame in frames if attempt(frame.line, partial(translator.declare, frame))]
    for frame in (header, *declared):
        translator.begin(frame)
        for clause in frame.clauses:
            attempt(clause.line, partial(translator.translate, clause))
        attempt(frame.line, translator.end)
    return translator.axioms


def _frames(text: str, skip: Callable[[str, str], None]) -> Iterator[Frame]:
    frame = Frame(1, "", [])
    for number, line in enumerate(map(str.strip, re.split(r"\r\n?|\n", text)), 1):
        if "!" in line and (kept := _UP_TO_COMMENT.match(line)):
            line = kept[0].rstrip()
        if _UNDECODED.search(line):
            skip(f"line {number}", "it is not UTF-8")
        elif line.startswith("[") and line.endswith("]"):
            yield frame
            frame = Frame(number, line[1:-1].strip().title() or "?", [])
        elif tagged := _TAG.fullmatch(line):
            value, listed = tagged[2], _QUALIFIERS.search(tagged[2]) if line.endswith("}") else None
            found = _QUALIFIER.findall(listed[0]) if listed else []
            qualifiers = [(key, _unescaped(quoted or bare)) for key, quoted, bare in found]
            value = value[: listed.start()].rstrip() if listed else value
            frame.clauses.append(Clause(number, tagged[1], value, qualifiers))
        elif line:
            skip(f"line {number}", "it is not a tag, a colon and a value")
    yield frame


def _unescaped(text: str) -> str:
    return re.sub(r"\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[1]), text) if "\\" in text else text


class _Translator:
    def __init__(self, header: Frame) -> None:
        self.axioms, self._name = Axioms(), re.sub(r"[^\w:/.-]", "_", "".join(header.values("ontology")[:1]))
        self._is_named = bool(self._name) and ":" not in self._name  # Or else it has an IRI, or nothing.
        self.axioms.unprefixed += f"{self._name}#" * self._is_named
        spaces = (value.split() for value in header.values("idspace"))
        self.axioms.prefixes |= {prefix: rest[0] for prefix, *rest in filter(None, spaces) if rest}
        self._scopes: dict[str, str] = {}  # That of each type of synonym which has one.
        self._class_level: set[str] = set()
        self._namespace = header.values("default-namespace")[:1]

    def declare(self, frame: Frame) -> None:
        if frame.kind not in _FRAMES or not frame.values("id"):
            raise ValueError("a stanza needs an id" if frame.kind in _FRAMES else f"[{frame.kind}] is not a stanza")
        identifier, kind = frame.values("id")[0], _FRAMES[frame.kind]
        if frame.kind == "Typedef":
            xrefs = [xref for value in frame.values("xref") for xref in value.split()[:1] if ":" in xref]
            if xrefs and ":" not in identifier:
                self.axioms.abbreviate(identifier, min(xrefs, key=lambda xref: not xref.startswith(("BFO:", "RO:"))))
            kind = "owl:AnnotationProperty" if frame.values("is_metadata_tag") == ["true"] else kind
            self._class_level |= {identifier} if frame.values("is_class_level") == ["true"] else set()
        self.axioms.used_as(kind, identifier)

    def begin(self, frame: Frame) -> None:
        self._frame, identifier = frame, frame.values("id")[0] if frame.kind else self._name and _located(self._name)
        self._subject: Any = self.axioms.named(identifier) if identifier else BlankNode()
        self._operands: dict[str, list[tuple[Node, Notes]]] = {"intersection_of": [], "union_of": []}
        if not frame.kind:
            self.axioms.state(self._subject, "rdf:type", "owl:Ontology")

    def end(self) -> None:
        axioms = self.axioms
        for operator, operands in zip(("owl:intersectionOf", "owl:unionOf"), self._operands.values(), strict=True):
            if operands:
                whole = axioms.combined(operator, [node for node, _ in operands])
                axioms.state(self._subject, "owl:equivalentClass", whole, [n for _, notes in operands for n in notes])
        if self._frame.kind and self._namespace and not self._frame.values("namespace"):
            axioms.annotate(self._subject, _TEXTS["namespace"], Literal(self._namespace[0]))

    def translate(self, clause: Clause) -> None:
        qualifiers = (pair for pair in clause.qualifiers if pair[0] not in _LOGICAL_QUALIFIERS)
        notes = [(_annotation(key), Literal(value)) for key, value in qualifiers]
        if not (self._axiom(clause, notes) if self._frame.kind else self._of_header(clause)):
            predicate, value, more = self._annotation(clause)
            self.axioms.annotate(self._subject, predicate, value, [*more, *notes])

    def _of_header(self, clause: Clause) -> bool:
        axioms, value = self.axioms, _unescaped(clause.value)
        if clause.tag == "import":
            axioms.state(
                self._subject, "owl:imports", _located(value.removesuffix(".obo") if ":" not in value else value)
            )
        elif clause.tag == "data-version" and self._is_named:
            axioms.state(self._subject, "owl:versionIRI", f"{OBO}{self._name}/{value}/{self._name}.owl")
        elif clause.tag == "subsetdef":
            identifier, description = clause.words(2)
            axioms.annotate(self._subproperty(identifier, "SubsetProperty"), "rdfs:comment", Literal(description))
        elif clause.tag == "synonymtypedef":
            identifier, label, *scope = clause.words(2, 3)
            axioms.annotate(kind := self._subproperty(identifier, "SynonymTypeProperty"), "rdfs:label", Literal(label))
            if scope:
                self._scopes[identifier] = scope[0]
                axioms.annotate(kind, "oboInOwl:hasScope", axioms.named(f"oboInOwl:has{scope[0].title()}Synonym"))
        elif clause.tag == "owl-axioms":  # What OBO cannot say, in OWL's functional syntax.
            rdf = to_rdf_xml(value.encode(), "ofn", Path("owl-axioms"), OBO)[0]
            quads = parse(rdf, RdfFormat.RDF_XML, rename_blank_nodes=True)
            axioms.triples += [quad.triple for quad in quads if quad.object != axioms.named("owl:Ontology")]
        return clause.tag in ("ontology", "idspace", "import", "subsetdef", "synonymtypedef", "owl-axioms")

    def _subproperty(self, identifier: str, parent: str) -> NamedNode:
        node = self.axioms.used_as("owl:AnnotationProperty", identifier)
        self.axioms.state(
            node, "rdfs:subPropertyOf", self.axioms.used_as("owl:AnnotationProperty", f"oboInOwl:{parent}")
        )
        return node

    def _axiom(self, clause: Clause, notes: Notes) -> bool:
        """Whether the clause says something logical, which is then stated."""
        axioms, kind, tag = self.axioms, self._frame.kind, clause.tag
        if (kind, tag) in _AXIOMS:
            predicate, other = _AXIOMS[kind, tag]
            axioms.state(self._subclass(clause), predicate, axioms.used_as(_FRAMES[other], *clause.words(1)), notes)
        elif kind == "Term" and tag in self._operands:
            found = clause.words(1, 2)
            node = self._restricted(clause) if len(found) == 2 else axioms.used_as("owl:Class", found[0])
            self._operands[tag].append((node, notes))
        elif tag == "relationship":
            relation, other = clause.words(2)
            if kind == "Typedef" or axioms.kind_of(relation) == "owl:AnnotationProperty":
                axioms.annotate(self._subject, relation, axioms.named(other), notes)
            elif kind == "Instance":
                axioms.used_as(_FRAMES["Typedef"], relation)
                axioms.state(self._subject, relation, axioms.used_as(_FRAMES[kind], other), notes)
            else:
                axioms.state(self._subclass(clause), "rdfs:subClassOf", self._restricted(clause), notes)
        elif kind == "Typedef" and tag in ("holds_over_chain", "equivalent_to_chain"):
            axioms.chain(self._subject, clause.words(2, 3, 4), notes)
        elif kind == "Typedef" and tag == "transitive_over":
            axioms.chain(self._subject, [self._subject.value, *clause.words(1)], notes)
        elif kind == "Typedef" and tag in _PROPERTY_TYPES and clause.value == "true":
            axioms.state(self._subject, "rdf:type", _PROPERTY_TYPES[tag], notes)
        else:
            return False
        return True

    def _subclass(self, clause: Clause) -> Node:
        """A clause may hold only of those of the class that stand in some relation, such as being in one species."""
        given = dict(clause.qualifiers)
        if "gci_relation" not in given:
            return self._subject
        condition = self.axioms.restriction(given["gci_relation"], given.get("gci_filler", ""))
        return self.axioms.combined("owl:intersectionOf", [self._subject, condition])

    def _restricted(self, clause: Clause) -> Node:
        axioms, given, (relation, filler) = self.axioms, dict(clause.qualifiers), clause.words(2)
        if relation in self._class_level:
            return axioms.on(relation, ("owl:hasValue", axioms.named(filler)))
        parts: list[Node] = []
        for name in (name for name in _CARDINALITIES if name in given):
            count = Literal(str(int(given[name])), datatype=axioms.named("xsd:nonNegativeInteger"))
            of_class = "owl:onClass", axioms.used_as("owl:Class", filler)
            parts.append(axioms.on(relation, (_CARDINALITIES[name], count), of_class))
        if given.get("all_only") == "true":
            parts.append(axioms.restriction(relation, filler, "owl:allValuesFrom"))
        if not parts or given.get("all_some") == "true":
            parts.append(axioms.restriction(relation, filler))
        return axioms.combined("owl:intersectionOf", parts)

    def _annotation(self, clause: Clause) -> tuple[str, NamedNode | Literal, Notes]:
        axioms, tag, value = self.axioms, clause.tag, _unescaped(clause.value)
        if tag in _QUOTATIONS or tag.endswith("synonym"):
            return self._quotation(clause)
        if tag in ("xref", "xref_analog", "xref_unknown"):
            xref, _, description = value.partition(' "')
            return "oboInOwl:hasDbXref", Literal(xref), [("rdfs:label", Literal(description[:-1]))] * bool(description)
        if tag in _REFERENCES:
            return _REFERENCES[tag], axioms.named(value), ()
        if tag == "property_value":
            predicate, text, *datatype = clause.words(2, 3)
            if datatype or clause.value.endswith('"'):
                return predicate, Literal(text, datatype=axioms.named(next(iter(datatype), "xsd:string"))), ()
            return predicate, axioms.named(text), ()
        if tag.startswith("is_") and value in ("true", "false"):
            return _FLAGS.get(tag) or _annotation(tag), Literal(value == "true"), ()
        if tag == "id" and ":" not in value and self._subject.value != axioms.unprefixed + value:
            axioms.annotate(self._subject, "oboInOwl:shorthand", Literal(value))
        if tag == "alt_id":  # The id of a term that was merged into this one.
            merged = axioms.used_as(_FRAMES.get(self._frame.kind, "owl:Class"), value)
            axioms.annotate(merged, "owl:deprecated", Literal(True))
            axioms.annotate(merged, _REFERENCES["replaced_by"], self._subject)
            axioms.annotate(merged, "IAO:0000231", axioms.named("IAO:0000227"))
        return _annotation(tag), Literal(value), ()

    def _quotation(self, clause: Clause) -> tuple[str, Literal, Notes]:
        if not (parts := _TEXT_WITH_XREFS.fullmatch(clause.value)):
            raise ValueError(f"{clause.tag} takes a text in quotation marks, then its sources in square brackets")
        notes: list[tuple[str, NamedNode | Literal]] = []
        for xref, description, _ in _XREF.findall(parts[3] or ""):
            notes += [("oboInOwl:hasDbXref", Literal(_unescaped(xref.strip())))] * bool(xref.strip())
            notes += [("rdfs:comment", Literal(_unescaped(description)))] * bool(description)
        text, given = Literal(_unescaped(parts[1])), parts[2].split()
        if clause.tag in _QUOTATIONS and given:
            raise ValueError(f"text follows the closing quotation mark of {clause.tag}")
        kinds = [word for word in given if word.upper() not in _SCOPES]
        notes += [("oboInOwl:hasSynonymType", self.axioms.named(kind)) for kind in kinds]
        scopes = [*given, clause.tag.partition("_")[0], *(self._scopes.get(kind, "") for kind in kinds), "related"]
        scope = next(scope for scope in scopes if scope.upper() in _SCOPES)
        return _QUOTATIONS.get(clause.tag, f"oboInOwl:has{scope.title()}Synonym"), text, notes


def _annotation(tag: str) -> str:
    return _TEXTS.get(tag, tag if ":" in tag else f"oboInOwl:{tag}")


def _located(ontology: str) -> str:
    return ontology if "://" in ontology else f"{OBO}{ontology}.owl"
