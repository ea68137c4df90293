"""How alike two entities, texts, stored pictures or embeddings are, and which entities are nearest to one."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from pyoxigraph import Literal, NamedNode

from denota.encoders.backend import unit
from denota.encoders.models import caption_encoder, text_encoder
from denota.errors import InputError
from denota.kg.browse import find_entity, stored_picture
from denota.kg.indexes.arrays import best
from denota.kg.iris import DN, OURS
from denota.kg.snapshot import Snapshot
from denota.kg.store.vectors import VectorStore
from denota.linking.retrieval import HybridRetriever
from denota.queries import select

MAX_NEAREST = 100
_FIELDS = {False: ("names", "glosses"), True: ("captions", "pictures")}  # By whether the space is visual.


@dataclass(frozen=True)
class Thing:
    """An entity, a text, a picture or an embedding. An entity has a text too, for finding others by its words."""

    text: str = ""
    entity: int | None = None
    picture: str | None = None  # A path within the knowledge base's folder.
    embedding: str | None = None
    vectors: dict[bool, np.ndarray] = field(default_factory=dict, compare=False)  # By whether the space is visual.
    visual: bool | None = None  # The only space that it is in, for a picture or an embedding.


def thing_for(snapshot: Snapshot, term: object) -> Thing:
    """A literal is a text. An IRI is an entity, a stored picture, or else stands for its text or name."""
    if isinstance(term, Literal):
        return Thing(term.value)
    if isinstance(term, NamedNode):
        catalog, entity = snapshot.catalog, find_entity(snapshot, term.value)
        if entity is not None:
            return Thing(f"{catalog.labels[entity]} {catalog.gloss_of(entity)}", entity)
        if term.value.startswith(f"{OURS}embedding:"):
            model, vector = stored_embedding(snapshot, term)
            if model not in (snapshot.settings.text_model, snapshot.settings.picture_model):
                raise InputError(f"{term} is of {model}, and not of one of the knowledge base's own two models")
            visual = model != snapshot.settings.text_model
            return Thing(embedding=term.value, vectors={visual: vector}, visual=visual)
        found = list(select(snapshot.store, "linking/content_of", resource=term, name=snapshot.settings.path("name")))
        for file, text in found[:1]:
            return Thing(picture=stored_picture(file.value), visual=True) if file else Thing(text.value)
    raise InputError(f"{term} is not an entity, a stored picture or a resource with a text")


def stored_embedding(snapshot: Snapshot, embedding: object) -> tuple[str, np.ndarray]:
    """Its model and its numbers."""
    if isinstance(embedding, NamedNode):
        for _, _, model, _ in snapshot.store.quads_for_pattern(embedding, DN.model, None):
            for vector in VectorStore(snapshot.folder).get(model.value, [embedding.value.rpartition(":")[2]]).values():
                return model.value, vector.astype(np.float32)
    raise InputError(f"{embedding} is not a stored embedding")


def cosine(snapshot: Snapshot, first: Thing, second: Thing) -> float:
    """In the picture model's space if either is a picture, and otherwise in the text model's."""
    if {first.visual, second.visual} == {True, False}:
        raise InputError("an embedding of the text model cannot be compared with a picture, or with one of its model")
    visual = bool(first.visual or second.visual)
    return float(_vector(snapshot, first, visual) @ _vector(snapshot, second, visual))


def nearest(snapshot: Snapshot, thing: Thing) -> list[str]:
    """The IRIs of other entities, by falling `cosine`. Those that share words or are close in an index are compared."""
    visual = bool(thing.visual)
    vector = _vector(snapshot, thing, visual)
    asked = dict.fromkeys(_FIELDS[visual], (vector,))
    (found,) = HybridRetriever(snapshot).find([thing.text], snapshot.entity_words, asked, MAX_NEAREST + 1)
    entities = [entity for entity in found.entities.tolist() if entity != thing.entity]
    if not entities:
        return []
    cosines = _entity_vectors(snapshot, entities, visual) @ vector
    return [snapshot.catalog.iris[entities[at]] for at in best(cosines, MAX_NEAREST)]


def _vector(snapshot: Snapshot, thing: Thing, visual: bool) -> np.ndarray:
    if visual not in thing.vectors:
        if thing.entity is not None:
            vectors = _entity_vectors(snapshot, [thing.entity], visual)
        elif thing.picture:
            vectors = snapshot.fields["pictures"].encode([thing.picture])
        elif visual:
            vectors = caption_encoder(snapshot.settings.picture_model).encode([thing.text])
        else:
            vectors = text_encoder(snapshot.settings.text_model).encode([thing.text])
        thing.vectors[visual] = vectors[0]
    return thing.vectors[visual]


def _entity_vectors(snapshot: Snapshot, entities: Sequence[int], visual: bool) -> np.ndarray:
    """The centre of each entity's names and glosses, or of its caption and pictures. `entities` ascend."""
    one_each, several = (snapshot.fields[name] for name in _FIELDS[visual])
    sums = one_each.vectors(entities)
    if items := [item for entity in entities for item in several.items_of(entity)]:
        np.add.at(sums, np.searchsorted(entities, several.owners(items)), several.vectors(items))
    return unit(sums)
