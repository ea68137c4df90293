"""A folder of pictures as a source: each subfolder is an entity, with the subfolder's name as its id."""

from collections.abc import Iterator

from pyoxigraph import Quad

from denota.kg.sources.intake import Intake
from denota.kg.sources.table import entity_iri
from denota.kg.vocabulary import RDF, SKOS
from denota.pictures import files_below, is_picture


def read_picture_folder(intake: Intake) -> Iterator[Quad]:
    for file in filter(is_picture, files_below(intake.path)):
        relative = file.relative_to(intake.path)
        if len(relative.parts) == 1:
            intake.skip(f"picture {relative}", "not in a subfolder, so it belongs to no entity")
            continue
        # No label is stated: the id serves as one, unless a table with the same id gives a better one.
        entity = entity_iri(file.parent.name)
        yield Quad(entity, RDF.type, SKOS.Concept)
        yield from intake.picture(entity, relative)
