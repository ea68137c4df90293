"""An ontology's classes as terms, each with what the ontology knows about it."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import chain, islice

from pyoxigraph import Literal, NamedNode

from denota.io.progress import counted, log
from denota.kg.iris import DN, OWL, RDF, RDFS, SKOS, Namespace, local_name, name_from_iri, stands_for_iri
from denota.kg.settings import Settings
from denota.kg.texts import not_entities
from denota.ontologies.ontology import Ontology
from denota.queries import PREFIXES
from denota.records import Term
from denota.text import in_language

CLASS_TYPES = (OWL.Class, RDFS.Class)
PROPERTY_TYPES = (OWL.ObjectProperty, OWL.DatatypeProperty, RDF.Property)
MAX_NAME = 500
_PARENTS, _CHILDREN, _SIBLINGS = 4, 6, 6
_BUILT_IN = tuple(PREFIXES[prefix] for prefix in ("owl", "rdf", "rdfs", "xsd", "skos", "skosxl", "oboInOwl", "dn"))


def linkable(
    ontology: Ontology, settings: Settings, *, individuals: bool = False, properties: bool = False
) -> list[NamedNode]:
    """Its classes and SKOS concepts, without the deprecated ones, in the order of their IRIs."""
    unwanted = _unwanted(ontology)
    chosen = ontology.instances(*CLASS_TYPES, SKOS.Concept) | ontology.objects(RDFS.subClassOf).keys()
    if individuals:
        typed = ontology.objects(RDF.type).items()
        chosen |= {node for node, types in typed if any(map(_is_own, types))}
        chosen |= ontology.instances(OWL.NamedIndividual, OWL.Thing)
        unwanted |= set(map(NamedNode, not_entities(ontology.store, settings)))
    if properties:
        chosen |= ontology.instances(*PROPERTY_TYPES)
    return sorted(filter(_is_own, chosen - unwanted), key=lambda node: node.value)


def ontology_terms(ontology: Ontology, settings: Settings, nodes: Iterable[NamedNode]) -> list[Term]:
    terms = list(map(_Knowledge(ontology, settings, _unwanted(ontology)).term, nodes))
    if foreign := sum(bool(term.language) for term in terms):
        log.warning(
            "No label is in the knowledge base's language, %r, for %s. Words spelt alike will not be called the same",
            *(settings.language, counted(foreign, "term")),
        )
    return terms


class _Knowledge:
    def __init__(self, ontology: Ontology, settings: Settings, unwanted: set[NamedNode]) -> None:
        self._ontology, self._language = ontology, settings.language
        self._labels = self._texts(settings.predicates("name"))
        self._foreign_labels = self._literals(settings.predicates("name"), any_language=True)
        self._aliases = self._texts(settings.predicates("alias"))
        self._loose_aliases = self._texts(settings.predicates("loose_alias", "narrow_alias"))
        self._glosses = self._texts(settings.predicates("gloss"))
        self._parents: dict[NamedNode, list[NamedNode]] = defaultdict(list)
        self._children: dict[NamedNode, list[NamedNode]] = defaultdict(list)
        upward = {*self._edges(settings.predicates("broader"))}
        upward |= {(child, parent) for parent, child in self._edges(settings.predicates("narrower"))}
        for child, parent in sorted(upward, key=lambda edge: (edge[0].value, edge[1].value)):
            if child not in unwanted and parent not in unwanted:
                self._parents[child].append(parent)
                self._children[parent].append(child)

    def term(self, node: NamedNode) -> Term:
        text, parents = self._label(node) or local_name(node.value), self._parents[node][:_PARENTS]
        foreign = self._foreign_label(node)
        siblings = (other for parent in parents for other in self._children[parent] if other != node)
        near = chain(parents, self._children[node][:_CHILDREN], islice(siblings, _SIBLINGS))
        # A broader, narrower or related synonym is no name of the same thing, so it serves only as context.
        neighbours = [*(self._label(n) or name_from_iri(n.value) for n in near), *self._loose_aliases.get(node, ())]
        names = dict.fromkeys([text, *self._labels.get(node, ()), *self._aliases.get(node, ())])
        return Term(
            text[:MAX_NAME],
            source=node.value,
            description=self._glosses.get(node, [""])[0],
            synonyms=tuple(name[:MAX_NAME] for name in names)[1:],
            neighbours=tuple(dict.fromkeys(neighbours)),
            language=(foreign.language or "") if foreign else "",
        )

    def _label(self, node: NamedNode) -> str | None:
        foreign = self._foreign_label(node)
        return foreign.value if foreign else self._labels.get(node, [None])[0]

    def _foreign_label(self, node: NamedNode) -> Literal | None:
        labels = [] if node in self._labels else self._foreign_labels.get(node, [])
        return next((label for label in labels if stands_for_iri(node.value, label.value)), None)

    def _texts(self, predicates: Iterable[NamedNode]) -> dict[NamedNode, list[str]]:
        return {node: [text.value for text in texts] for node, texts in self._literals(predicates).items()}

    def _literals(
        self, predicates: Iterable[NamedNode], *, any_language: bool = False
    ) -> dict[NamedNode, list[Literal]]:
        """Each resource's texts: by predicate, best first, then those tagged with our language before the others."""
        texts: dict[NamedNode, list[Literal]] = {}
        for source in map(self._ontology.objects, predicates):
            for node, values in source.items():
                usable = [
                    Literal(" ".join(v.value.split()), language=v.language)
                    for v in chain.from_iterable(map(self._ontology.carried, values))
                    if isinstance(v, Literal)
                    and v.value.strip()
                    and (any_language or in_language(v.language, self._language))
                ]
                usable.sort(key=lambda text: (text.language != self._language, not text.language, text.value))
                if usable:
                    texts.setdefault(node, []).extend(usable)
        return texts

    def _edges(self, predicates: Iterable[NamedNode]) -> Iterator[tuple[NamedNode, NamedNode]]:
        for predicate in predicates:
            for node, others in self._ontology.objects(predicate).items():
                yield from ((node, other) for other in others if _is_own(node) and _is_own(other) and node != other)


def _is_own(node: object) -> bool:
    return isinstance(node, NamedNode) and not node.value.startswith(_BUILT_IN)


def _unwanted(ontology: Ontology) -> set[NamedNode]:
    """What is deprecated, or declared only so that a link can point at it."""
    # SKOS has no such property, so vocabularies define one of their own with OWL's name.
    flags = [
        ontology.objects(predicate)
        for predicate in ontology.predicates()
        if local_name(predicate.value) == "deprecated"
    ]
    flagged = {
        node
        for values_of in flags
        for node, values in values_of.items()
        if any(isinstance(value, Literal) and value.value.strip().lower() in ("true", "1") for value in values)
    }
    obsolete = Namespace("oboInOwl").ObsoleteClass
    flagged |= {node for node, parents in ontology.objects(RDFS.subClassOf).items() if obsolete in parents}
    return (
        flagged | ontology.instances(OWL.DeprecatedClass, OWL.DeprecatedProperty) | ontology.objects(DN.external).keys()
    )
