"""How terms are to be linked, pictures tagged, and both trained."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Annotated, Any, TypedDict

from denota.linking.baselines.options import TERM_BASELINES, MatcherOptions, TermBaselineOptions
from denota.linking.protocols import Method, host_of
from denota.ontologies.options import (
    AxiomOptions,
    FormatOptions,
    OntologyOptions,
    OutputOptions,
    ReadOptions,
    ReplaceOptions,
)
from denota.options import Option, Place, completed, declared, refuse

LINK_METHODS = ("auto", *TERM_BASELINES)
TAG_METHODS = ("auto", "paper")
TASKS = ("linking", "tagging")
LINK_FROM = 0.35  # The least probability of being right at which `auto` makes a link.
_MOST = 2**31

_auto = partial(Option, only_for="auto")
_KINDS = ("class", "instance", "property")
_TYPE = "only entities of this type, or under this concept"
_LEAST = f"make no link that is less likely (default for auto: {LINK_FROM})"
_LANGUAGE = "the terms' language, if it is not the knowledge base's"
_WHERE = "only where this SPARQL pattern holds for ?entity"


class LinkOptions(TermBaselineOptions, total=False):
    method: Annotated[Method, Option("auto", "all but auto are baselines", choices=LINK_METHODS, over_http=True)]
    min_confidence: Annotated[float | None, Option(None, _LEAST, "P", within=(0, 1), over_http=True)]
    language: Annotated[str | None, Option(None, _LANGUAGE, "TAG", over_http=True)]
    context: Annotated[str, _auto("", 'what the list is about, such as "things in a kitchen"', "TEXT", over_http=True)]
    total: Annotated[bool, _auto(False, "link every term, however weak its best candidate", over_http=True)]
    injective: Annotated[bool, _auto(False, "give no two terms the same entity", over_http=True)]
    kind: Annotated[str | None, _auto(None, "only this kind of entity", choices=_KINDS, over_http=True)]
    type: Annotated[str | None, _auto(None, _TYPE, "IRI", over_http=True)]
    where: Annotated[str | None, _auto(None, _WHERE, "PATTERN")]
    candidates: Annotated[Place | None, _auto(None, "a SPARQL query that gives each ?term more ?entity", "FILE.rq")]
    candidates_only: Annotated[bool, _auto(False, "take no candidates but that query's")]
    match: Annotated[
        Mapping[str, str], _auto({}, "the property that a column states, as country=dbo:country", "COLUMN=PROPERTY")
    ]
    ignore: Annotated[Sequence[str], _auto((), "a column that is to be no evidence", "COLUMN")]
    background: Annotated[
        Sequence[Place], _auto((), "a third ontology, whose names and cross-references join the two", "ONTOLOGY")
    ]
    explain: Annotated[bool, _auto(False, "give the parts of each candidate's score")]


class TaggerOptions(MatcherOptions, total=False):
    method: Annotated[Method, Option("auto", "paper is the published baseline", choices=TAG_METHODS)]
    cross_encoder: Annotated[str | None, Option(None, "a model for close calls, by hub name or folder", "NAME")]


class TagOptions(TaggerOptions, total=False):
    type: Annotated[str | None, Option(None, _TYPE, "IRI", over_http=True)]
    where: Annotated[str | None, Option(None, _WHERE, "PATTERN")]


class NameOptions(TypedDict, total=False):
    name: Annotated[str | None, Option(None, "the list's or batch's name (default: its file's)", over_http=True)]


class PrecedentOptions(TypedDict, total=False):
    like: Annotated[Sequence[Place], Option((), "carry over the decisions on this earlier list or batch", "NAME")]
    precedents: Annotated[bool, Option(True, "take no evidence from what was accepted for similar rows")]


class AuthorOptions(TypedDict, total=False):
    author: Annotated[str | None, Option(None, "who decides (default: DENOTA_AUTHOR, or your user name)", "NAME")]


class ImportOptions(AuthorOptions, total=False):
    column: Annotated[str | None, Option(None, "in a table, the column that has the terms", "COLUMN")]
    trust: Annotated[bool, Option(False, "take a machine's mappings as your decisions too")]
    force: Annotated[bool, Option(False, "also replace decisions that are newer than the file")]


class DumpOptions(ReplaceOptions, total=False):
    private: Annotated[bool, Option(False, "keep pictures' metadata, local paths and tables' other columns")]


class SaveOptions(NameOptions, total=False):
    save: Annotated[bool, Option(False, "store the results, in place of earlier ones of that name")]


class BatchOptions(TypedDict, total=False):
    """for a table of texts and pictures"""

    text_column: Annotated[str | None, Option(None, "the column that has the texts", "COLUMN")]
    image_column: Annotated[str | None, Option(None, "the column that has the pictures' paths", "COLUMN")]


class TagRunOptions(TagOptions, SaveOptions, PrecedentOptions, total=False):
    top: Annotated[int, Option(10, "how many candidates to give", "N", within=(1, _MOST), over_http=True)]


class SeedOptions(TypedDict, total=False):
    seed: Annotated[int, Option(0, "for the random choices", within=(0, _MOST))]


class TrainOptions(TaggerOptions, SeedOptions, total=False):
    task: Annotated[str | None, Option(None, "train only this (default: what there are examples for)", choices=TASKS)]
    minutes: Annotated[float, Option(20.0, "the time budget", within=(0.001, 7 * 24 * 60))]


class SplitOptions(SeedOptions, total=False):
    queries: Annotated[int, Option(2000, "for dev, and for test", "N", within=(1, _MOST))]
    least: Annotated[int, Option(3, "how many glosses and pictures an entity needs", "N", within=(2, _MOST))]


class CheckOptions(TypedDict, total=False):
    check: Annotated[bool, Option(False, "ask a reasoner which classes the identities make unsatisfiable")]


class FactOptions(TypedDict, total=False):
    add: Annotated[
        Sequence[str], Option((), "append a column with this property, such as dbo:country or description", "PROPERTY")
    ]


class AlignOptions(LinkOptions, NameOptions, CheckOptions, total=False):
    pass


class AlignFileOptions(AlignOptions, OntologyOptions, ReplaceOptions, FormatOptions, AxiomOptions, total=False):
    classes_only: Annotated[bool, Option(False, "leave properties out, even if both sides have some")]


class StreamOptions(LinkOptions, NameOptions, PrecedentOptions, FactOptions, ReadOptions, total=False):
    pass


class LinkFileOptions(StreamOptions, SaveOptions, CheckOptions, total=False):
    pass


class TagFileOptions(TagRunOptions, BatchOptions, total=False):
    pass


class ExportOptions(StreamOptions, SaveOptions, OutputOptions, AxiomOptions, BatchOptions, CheckOptions, total=False):
    pass


class EvaluateOptions(TagOptions, LinkOptions, ReadOptions, total=False):
    tables: Annotated[bool, Option(False, "for tagging: score each stage, and each part left out")]


def for_method[Group: Mapping[str, Any]](group: type[Group], given: Mapping[str, Any]) -> Group:
    """As `completed`, but an option of another method than the chosen one is an error."""
    options = completed(group, given)
    method = host_of(options["method"])
    own = [name for name, (_, option) in declared(group).items() if option.only_for in (None, method)]
    refuse(group, options, f"the method {method}", but=own)
    return options


def compared(methods: Sequence[str], given: Mapping[str, Any]) -> list[dict[str, Any]]:
    """The options of each run in a comparison. `all` is every method but `babelfy`, which has no local form."""
    everything = [method for method in (*TERM_BASELINES, "auto") if method != "babelfy" or method in methods]
    chosen = everything if "all" in methods else list(dict.fromkeys(methods))
    owners = {name: option.only_for for name, (_, option) in declared(EvaluateOptions).items()}

    def goes_to(name: str, method: str) -> bool:
        return owners.get(name) not in set(chosen) - {method} or (method == "paper" and name in declared(TagOptions))

    return [{name: given[name] for name in given if goes_to(name, method)} | {"method": method} for method in chosen]
