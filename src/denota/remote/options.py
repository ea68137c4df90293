"""Which part of a large graph is wanted, and from where."""

from collections.abc import Sequence
from typing import Annotated, TypedDict

from denota.kg.options import SettingOptions
from denota.ontologies.options import ReadOptions
from denota.options import Option, Place
from denota.remote import DATABUS, DBPEDIA

MAX_DISTANCE = 3
MAX_DEPTH = 12  # Of a hierarchy, up or down.


class SelectionOptions(TypedDict, total=False):
    """for a subset, which has what any of these and the terms select"""

    distance: Annotated[int, Option(0, "also what is up to N links from the candidates", "N", within=(0, MAX_DISTANCE))]
    types: Annotated[Sequence[str], Option((), "the instances of a class", "IRI", flag="--type")]
    categories: Annotated[Sequence[str], Option((), "the members of a category", "IRI", flag="--category")]
    depth: Annotated[int, Option(2, "how many levels of subcategories count", "N", within=(0, MAX_DEPTH))]


class EndpointOptions(TypedDict, total=False):
    endpoint: Annotated[str, Option(DBPEDIA, "a SPARQL endpoint", "URL")]
    graph: Annotated[str | None, Option(None, "the endpoint's graph to read (default: its default graph)", "IRI")]
    thumbnails: Annotated[bool, Option(False, "also fetch a picture of each entity, for tagging")]


class DatabusOptions(TypedDict, total=False):
    into: Annotated[Place | None, Option(None, "where the dumps are kept (default: KB-dumps)", "DIR")]
    version: Annotated[str | None, Option(None, "take no file newer than this, such as 2021.06.01")]
    page_links: Annotated[bool, Option(True, "leave out the page links, which are the largest file")]
    anchor_texts: Annotated[bool, Option(False, "add the texts of links, for the method lookup")]
    databus: Annotated[str, Option(DATABUS, "another Databus with the same layout", "URL")]


class CutOptions(SelectionOptions, ReadOptions, SettingOptions, total=False):
    pass


class PullOptions(EndpointOptions, CutOptions, total=False):
    pass


class DownloadOptions(DatabusOptions, CutOptions, total=False):
    pass
