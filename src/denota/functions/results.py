"""A query's results as plain Python values, or as Turtle."""

from collections.abc import Iterable, Iterator
from typing import Any

from pyoxigraph import Literal, NamedNode, QueryBoolean, QuerySolutions, QueryTriples, RdfFormat, Triple, serialize

from denota.functions.execution import Execution
from denota.kg.iris import XSD
from denota.queries import PREFIXES

Answer = list[dict[str, Any]] | bool | list[Triple]

_NUMBERS = {XSD.integer: int, XSD.decimal: float, XSD.double: float, XSD.float: float}


def answer(execution: Execution) -> Answer:
    with execution as results:
        if isinstance(results, QueryBoolean):
            return bool(results)
        return list(results) if isinstance(results, QueryTriples) else list(rows(results))


def rows(solutions: QuerySolutions) -> Iterator[dict[str, Any]]:
    names = [variable.value for variable in solutions.variables]
    return (dict(zip(names, map(plain, solution), strict=True)) for solution in solutions)


def plain(term: object) -> Any:
    """An IRI or a text as `str`, a number or a truth value as itself, and an unbound variable as None."""
    if isinstance(term, Literal):
        if term.datatype == XSD.boolean:
            return term.value == "true"
        try:
            return _NUMBERS.get(term.datatype, str)(term.value)
        except ValueError:
            return term.value
    if isinstance(term, NamedNode):
        return term.value
    return None if term is None else str(term)


def turtle(triples: Iterable[Triple]) -> str:
    """Turtle with each statement once, in a stable order, declaring the prefixes that it uses."""
    ordered = sorted(set(triples), key=str)
    text = "".join(map(str, ordered))
    used = {prefix: iri for prefix, iri in PREFIXES.items() if f"<{iri}" in text and prefix != "dcterms"}
    return (serialize(ordered, format=RdfFormat.TURTLE, prefixes=used) or b"").decode()
