"""What goes into linking and tagging, and what comes out."""

import reprlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from denota.errors import InputError

MAX_TERM_CHARACTERS = 1000
TOO_UNLIKELY = "no candidate is likely enough"
STATED = "stated"  # The method of a link that an ontology has in its own file.
Relation = Literal["same", "broader", "related"]
_SHORT = reprlib.Repr()
_SHORT.maxstring = 80


@dataclass(frozen=True, slots=True)
class Term:
    """Something to link. Only `text` is needed; the rest helps to find its sense."""

    text: str
    source: str | None = None  # The IRI of the class or concept that the term names.
    description: str = ""
    synonyms: tuple[str, ...] = ()
    neighbours: tuple[str, ...] = ()  # Names of its parents, children and siblings, or of things seen with it.
    columns: dict[str, Any] = field(
        default_factory=dict, compare=False
    )  # The rest of its row: evidence, and passed through.
    language: str = ""  # Its language tag, where that may not be the knowledge base's.
    row: str = ""  # Set by linking: a hash of its cells, where other rows have the same text.

    def __repr__(self) -> str:
        return _brief("Term", self.text, source=self.source, description=self.description)


@dataclass(slots=True)
class Candidate:
    iri: str
    label: str
    score: float
    scores: dict[str, float] = field(default_factory=dict)  # The parts of the score.
    gloss: str = ""
    picture: str | None = None  # A path within the knowledge base's folder.

    def __repr__(self) -> str:
        return _brief("Candidate", self.label, iri=self.iri, score=self.score)

    def to_dict(self) -> dict[str, Any]:
        details = {"scores": self.scores, "gloss": self.gloss, "picture": self.picture}
        return {"iri": self.iri, "label": self.label, "score": self.score} | {k: v for k, v in details.items() if v}


@dataclass(slots=True)
class Link:
    input: Term
    method: str
    iri: str | None = None
    label: str | None = None
    relation: Relation | None = None
    confidence: float = 0.0  # The probability that the link is right.
    evidence: str = ""  # How the entity was reached, or why there is no link.
    candidates: list[Candidate] = field(default_factory=list)
    reviewed: bool = False
    close: bool = False  # It is `related` only because another class has the identity with this entity.
    rejected: frozenset[str] = field(default=frozenset(), repr=False, compare=False)  # What a review has ruled out.
    unlinkable: bool = field(default=False, repr=False, compare=False)  # Whether a review found that nothing fits.
    facts: dict[str, str | None] = field(default_factory=dict, repr=False)  # About the entity, as asked for by `add`.
    # Whether constraints or context, and not mere popularity, chose the entity among any that share its name.
    singled_out: bool = field(default=False, repr=False, compare=False)

    def __repr__(self) -> str:
        return _brief("Link", self.term, iri=self.iri, relation=self.relation, confidence=round(self.confidence, 2))

    @property
    def term(self) -> str:
        return self.input.text

    @property
    def source(self) -> str | None:
        return self.input.source

    @property
    def status(self) -> str:
        return _status(self, is_unreadable=not self.term.strip())

    def to_dict(self) -> dict[str, Any]:
        names = ("term", "source", "iri", "label", "relation", "confidence", "method", "evidence", "reviewed")
        return _as_dict(self, names, self.input.columns, self.facts)


@dataclass(frozen=True, slots=True)
class TagInput:
    """A text, a picture or both."""

    text: str | None = None
    image: Any = None  # A path, the bytes of a file, or a Pillow image.
    name: str | None = None  # What to call the picture in results; by default, its path.
    columns: dict[str, Any] = field(default_factory=dict, compare=False)


@dataclass(slots=True)
class Tag:
    text: str | None
    image: str | None
    iri: str | None = None
    label: str | None = None
    confidence: float = 0.0
    problem: str | None = None  # Why there is no entity, or why the picture was not used.
    candidates: list[Candidate] = field(default_factory=list)
    columns: dict[str, Any] = field(default_factory=dict)
    picture: str | None = None  # Once saved, the copy of its picture: a path within the knowledge base's folder.
    reviewed: bool = False
    evidence: str = ""  # Set where a decision on a similar row has changed it, or one on this row has lapsed.

    def __repr__(self) -> str:
        return _brief("Tag", self.text or self.image, iri=self.iri, confidence=round(self.confidence, 2))

    @property
    def status(self) -> str:
        return _status(self, is_unreadable=bool(self.problem) and not self.candidates)

    def to_dict(self) -> dict[str, Any]:
        names = ("text", "image", "iri", "label", "confidence", "problem", "reviewed")
        return _as_dict(self, names, self.columns, {})


def check_lengths(terms: Sequence[Term]) -> None:
    for position, term in enumerate(terms, 1):
        if len(term.text) > MAX_TERM_CHARACTERS:
            raise InputError(f"term {position} is longer than the limit of {MAX_TERM_CHARACTERS:,} characters")


def _brief(kind: str, text: str | None, **values: Any) -> str:
    given = "".join(f", {name}={_SHORT.repr(value)}" for name, value in values.items() if value)
    return f"{kind}({_SHORT.repr(text)}{given})"


def _status(result: Link | Tag, is_unreadable: bool) -> str:
    if result.reviewed:
        return "reviewed" if result.iri else "rejected"
    return "linked" if result.iri else "unreadable" if is_unreadable else "unlinked"


def _as_dict(
    result: Link | Tag, names: Sequence[str], columns: dict[str, Any], facts: dict[str, Any]
) -> dict[str, Any]:
    """A user's column keeps its name, with `input_` in front where that is taken."""
    fields = {name: getattr(result, name) for name in names}
    fields["candidates"] = [candidate.to_dict() for candidate in result.candidates]
    for prefix, more in (("input", columns), ("entity", {"status": result.status} | facts)):
        for name, value in more.items():
            while name in fields:
                name = f"{prefix}_{name}"
            fields[name] = value
    return fields
