"""How a list is to be linked."""

from dataclasses import dataclass

from denota.errors import InputError

METHODS = ("auto", "string", "redirect", "vcd")
KINDS = ("class", "instance", "property")
AGGREGATES = ("average", "maximum")


@dataclass(frozen=True, kw_only=True)
class LinkOptions:
    method: str = "auto"

    # For `auto`.
    context: str = ""  # What the list is about, such as "things in a kitchen".
    total: bool = False  # Link every term, however weak its best candidate.
    injective: bool = False  # No two terms share an entity.
    kind: str | None = None  # Only classes, instances or properties.
    type: str | None = None  # Only entities of this type or under this class, concept or category.
    where: str | None = None  # Only entities that match this SPARQL pattern, as `?entity`.
    explain: bool = False  # Give the parts of each candidate's score.

    # For `vcd`.
    aggregate: str = "average"
    threshold: float = 0.0

    def __post_init__(self) -> None:
        for name, choices in (("method", METHODS), ("kind", (None, *KINDS)), ("aggregate", AGGREGATES)):
            if getattr(self, name) not in choices:
                raise InputError(f"{name} must be one of {', '.join(filter(None, choices))}")
        owners = {
            "auto": ("context", "total", "injective", "kind", "type", "where", "explain"),
            "vcd": ("aggregate", "threshold"),
        }
        for method, names in owners.items():
            for name in names:
                if self.method != method and getattr(self, name) != getattr(LinkOptions, name):
                    raise InputError(f"the option {name} needs the method {method}, not {self.method}")
