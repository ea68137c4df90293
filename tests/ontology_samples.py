"""A small ontology, and helpers that read denota's output with other people's libraries."""

from importlib.resources import files

import pyshacl
import rdflib
from rdflib.compare import isomorphic

DBR = rdflib.Namespace("http://dbpedia.org/resource/")
HOME = rdflib.Namespace("http://example.org/home#")
PLAIN = {"method": "redirect"}  # For tests in which it does not matter how good the linker is.

HOME_TURTLE = """# A comment that an export keeps.
@prefix : <http://example.org/home#> .
@prefix owl: <http://www.w3.org/2002/07/owl#> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
@prefix skos: <http://www.w3.org/2004/02/skos/core#> .
@prefix xsd: <http://www.w3.org/2001/XMLSchema#> .

<http://example.org/home> a owl:Ontology .
skos:altLabel a owl:AnnotationProperty .
:Furniture a owl:Class .
:C001 a owl:Class ; rdfs:subClassOf :Furniture ; rdfs:label "chair"@en, "Stuhl"@de ; skos:altLabel "seat" ;
    rdfs:comment "For one person to sit on."^^xsd:string ;
    rdfs:subClassOf [ a owl:Restriction ; owl:onProperty :hasLeg ; owl:minCardinality "3"^^xsd:nonNegativeInteger ] .
:Couch a owl:Class ; rdfs:subClassOf :Furniture .
:Settee a owl:Class ; rdfs:subClassOf :Furniture .
:Zzqx a owl:Class .
:Bed a owl:Class ; rdfs:subClassOf :Furniture ; owl:deprecated true .
:hasLeg a owl:ObjectProperty .
:myDesk a owl:NamedIndividual, :Furniture ; rdfs:label "desk" .
"""


def graph(path, format=None):
    return rdflib.Graph().parse(path, format=format or ("xml" if path.suffix == ".owl" else None))


def survives(original, exported):
    """Whether the export, less what has no place in the original, is the original."""
    predicates, kept = set(original.predicates()), rdflib.Graph()
    for triple in exported:
        blank = any(isinstance(term, rdflib.BNode) for term in triple)
        if triple in original or (blank and triple[1] in predicates):
            kept.add(triple)
    return isomorphic(original, kept)


def conforms(data):
    shapes = rdflib.Graph().parse(data=files("denota.ontologies").joinpath("shapes.ttl").read_text())
    return pyshacl.validate(data, shacl_graph=shapes)[0]
