"""How options are declared. A group is a TypedDict, and each key has its type, default and help in one place.

The Python API's signatures, the command line's flags and the JSON API's schemas are all made from these groups.
"""

import inspect
from collections.abc import Callable, Container, Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cache, wraps
from os import PathLike
from typing import Any, cast, get_args

from denota.errors import InputError, UnknownOption

Place = str | PathLike[str]


@dataclass(frozen=True)
class Option:
    default: Any
    help: str
    metavar: str | None = None
    choices: tuple[str, ...] = ()
    within: tuple[float, float] | None = None
    only_for: str | None = None  # The method that has it.
    flag: str | None = None  # Where the command line's name is not the option's own.
    bare: str | None = None  # Its value where the flag is given with none.
    over_http: bool = False  # Only what opens no file, calls no service and runs no SPARQL.

    def is_set(self, value: Any) -> bool:
        return value is not None and value != self.default and bool(value or self.default)


@cache
def declared(group: type) -> dict[str, tuple[Any, Option]]:
    """Each option's type and declaration, by name."""
    return {name: get_args(hint) for name, hint in group.__annotations__.items()}


def completed[Group: Mapping[str, Any]](group: type[Group], given: Mapping[str, Any]) -> Group:
    """All of a group's options, checked. Those that are missing or None get their defaults."""
    options = {}
    for name, (_, option) in declared(group).items():
        value = options[name] = option.default if given.get(name) is None else given[name]
        if option.choices and value not in (None, *option.choices) and (isinstance(value, str) or name != "method"):
            raise InputError(f"{name} must be one of {', '.join(option.choices)}")
        if option.within and value is not None and not option.within[0] <= value <= option.within[1]:
            raise InputError("{} must be from {:,} to {:,}".format(name, *option.within))
        if isinstance(option.default, tuple) and isinstance(value, str | PathLike):
            options[name] = (value,)
    return cast(Group, options)


def set_in(group: type, given: Mapping[str, Any]) -> list[str]:
    """The group's options that are given, and not at their defaults."""
    return [name for name, (_, option) in declared(group).items() if option.is_set(given.get(name))]


def refuse(group: type, given: Mapping[str, Any], what: str, *, but: Container[str] = ()) -> None:
    """An option that can have no effect is an error, so that nobody believes that it had one."""
    for name in set_in(group, given):
        if name not in but:
            only_for = declared(group)[name][1].only_for
            advice = f"; it needs the method {only_for}" if only_for and what.startswith("the method") else ""
            raise InputError(f"the option {name.replace('_', '-')} does not apply to {what}{advice}")


def with_options[Function: Callable[..., Any]](function: Function) -> Function:
    """Spell out `**options: Unpack[Group]` in a function's signature, and name the option that a typo meant."""
    signature = inspect.signature(function)
    *own, rest = signature.parameters.values()
    spelt_out = [
        inspect.Parameter(name, rest.KEYWORD_ONLY, default=option.default, annotation=kind)
        for name, (kind, option) in declared(get_args(rest.annotation)[0]).items()
    ]
    signature = signature.replace(parameters=[*own, *spelt_out])

    @wraps(function)
    def checked(*arguments: Any, **given: Any) -> Any:
        for name in given.keys() - signature.parameters.keys():
            meant = "".join(f"; did you mean {other}?" for other in get_close_matches(name, signature.parameters, 1))
            raise UnknownOption(f"{function.__name__} has no option {name}{meant}")
        return function(*arguments, **given)

    checked.__signature__ = signature  # type: ignore[attr-defined]
    return cast(Function, checked)
