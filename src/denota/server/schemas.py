"""What the JSON API takes, with its limits, and what it gives."""

from typing import Annotated, Literal

from fastapi import Path
from pydantic import Base64Bytes, BaseModel, ConfigDict, Field

from denota.linking.terms.methods import MAX_TERM_CHARACTERS
from denota.records import Relation, TagInput, Term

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


class LinkRequest(Strict):
    """`where` is left out on purpose: it is SPARQL, which only /sparql runs under limits."""

    model_config = ConfigDict(json_schema_extra={"examples": [{"terms": ["keyboard", "mouse", "settee"]}]})

    terms: list[Name | DescribedTerm] = Field(max_length=MAX_TERMS, description="Linked together, as one list.")
    name: Name | None = Field(None, description="The list whose reviews apply.")
    method: Literal["auto", "string", "redirect", "vcd", "lookup"] = "auto"
    context: Text = Field("", description="What the list is about.")
    total: bool = Field(False, description="Link every term, however weak its best candidate.")
    injective: bool = Field(False, description="Give no two terms the same entity.")
    kind: Literal["class", "instance", "property"] | None = None
    type: Name | None = Field(None, description="Link only to entities of this type, or under this concept.")

    def listed(self) -> list[Term]:
        return [Term(term) if isinstance(term, str) else Term(**term.model_dump()) for term in self.terms]


class TagItem(Strict):
    text: Text | None = None
    image: Base64Bytes | None = Field(None, description="A picture file's bytes, in Base64. Never a path or a URL.")
    name: Name | None = Field(None, description="What to call the picture.")

    def input(self) -> TagInput:
        return TagInput(self.text, self.image, self.name)


class TagRequest(TagItem):
    model_config = ConfigDict(json_schema_extra={"examples": [{"text": "it keeps me dry", "top": 3}]})

    top: int = Field(10, ge=1, le=100, description="How many candidates to give.")
    type: Name | None = Field(None, description="Tag only with entities of this type, or under this concept.")


class Decision(Strict):
    """With no entity accepted or rejected, it takes an earlier decision back."""

    row: int = Field(ge=1)
    key: str | None = Field(None, description="The row's `key`. If the list has changed since, the answer is 409.")
    accepted: Name | None = None
    relation: Relation = "same"
    rejected: list[Name] = Field([], max_length=100)
    unlinkable: bool = Field(False, description="Nothing in the knowledge base fits.")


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
