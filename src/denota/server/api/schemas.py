"""What the JSON API takes, with its limits, and what it gives."""

from typing import Annotated, Any, Literal

from fastapi import Path
from pydantic import Base64Bytes, BaseModel, ConfigDict, Field, create_model

from denota.linking.options import AlignOptions, TagRunOptions
from denota.options import declared
from denota.records import MAX_TERM_CHARACTERS, Relation, TagInput, Term

MAX_TERMS = 2000  # In one request that waits for its answer.
MAX_TEXT_CHARACTERS = 10_000

Name = Annotated[str, Field(max_length=MAX_TERM_CHARACTERS)]
Text = Annotated[str, Field(max_length=MAX_TEXT_CHARACTERS)]
SavedName = Annotated[str, Path(min_length=1, max_length=200)]


class Strict(BaseModel):
    model_config = ConfigDict(extra="forbid")


class DescribedTerm(Strict):
    text: Name
    description: Text = ""
    synonyms: tuple[Name, ...] = Field((), max_length=50)
    neighbours: tuple[Name, ...] = Field((), max_length=50, description="Names of things seen with it.")
    language: Name = Field("", description="Its language tag, if that may not be the knowledge base's.")


def _over_http(group: type) -> Any:
    """A model of those of a group's options that a request may give."""
    fields: dict[str, Any] = {}
    for name, (kind, option) in declared(group).items():
        if option.over_http:
            choices = [choice for choice in option.choices if choice != "babelfy"]  # It would call a service.
            kind = Literal[*choices] if choices else Text if kind in (str, str | None) else kind
            limits: Any = dict(zip(("ge", "le"), option.within or (), strict=False))
            fields[name] = (
                kind | None if option.default is None else kind,
                Field(option.default, description=option.help, **limits),
            )
    return create_model(group.__name__, __base__=Strict, **fields)


class LinkRequest(_over_http(AlignOptions)):  # type: ignore[misc]
    model_config = ConfigDict(json_schema_extra={"examples": [{"terms": ["keyboard", "mouse", "settee"]}]})

    terms: list[Name | DescribedTerm] = Field(max_length=MAX_TERMS, description="Linked together, as one list.")

    def listed(self) -> list[Term]:
        return [Term(term) if isinstance(term, str) else Term(**term.model_dump()) for term in self.terms]


class TagItem(Strict):
    text: Text | None = None
    image: Base64Bytes | None = Field(None, description="A picture file's bytes, in Base64. Never a path or a URL.")
    name: Name | None = Field(None, description="What to call the picture.")

    def input(self) -> TagInput:
        return TagInput(self.text, self.image, self.name)


class TagRequest(TagItem, _over_http(TagRunOptions)):  # type: ignore[misc]
    model_config = ConfigDict(json_schema_extra={"examples": [{"text": "it keeps me dry", "top": 3}]})


class Decision(Strict):
    """With no entity accepted or rejected, it takes an earlier decision back."""

    row: int = Field(ge=1)
    key: str | None = Field(None, description="The row's `key`. If the list has changed since, the answer is 409.")
    accepted: Name | None = None
    relation: Relation = "same"
    rejected: list[Name] = Field([], max_length=100)
    unlinkable: bool = Field(False, description="Nothing in the knowledge base fits.")
    undo: bool = Field(False, description="In place of a new decision, bring back what stood before the last one.")
    based_on: Name | None = Field(None, description="The row's `version`. If it was decided since, the answer is 409.")
    author: str = Field("someone on the web", min_length=1, max_length=200)


class Renaming(Strict):
    name: str = Field(min_length=1, max_length=200)


class CandidateResult(BaseModel):
    iri: str
    label: str
    score: float
    scores: dict[str, float] = Field({}, description="The parts of the score.")
    gloss: str = ""
    picture: str | None = Field(None, description="Found under /api/pictures/.")


class Result(BaseModel):
    iri: str | None
    label: str | None
    confidence: float
    reviewed: bool
    candidates: list[CandidateResult]


class LinkResult(Result):
    term: str
    source: str | None
    relation: Relation | None
    method: str
    evidence: str


class TagResult(Result):
    text: str | None
    image: str | None
    problem: str | None
