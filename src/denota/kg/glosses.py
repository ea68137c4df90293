"""Glosses as resources, so that an embedding can say which one it embeds."""

from collections.abc import Iterator

from pyoxigraph import Literal, NamedNode, Quad

from denota.kg.embeddings import gloss_iri
from denota.kg.indexes.catalog import Catalog
from denota.kg.vocabulary import DN, RDF


def gloss_statements(catalog: Catalog) -> Iterator[Quad]:
    for entity in range(catalog.entity_count):
        for text in catalog.glosses_of(entity):
            iri = catalog.iris[entity]
            gloss = gloss_iri(iri, text)
            yield Quad(NamedNode(iri), DN.gloss, gloss)
            yield Quad(gloss, RDF.type, DN.Gloss)
            yield Quad(gloss, DN.text, Literal(text))
