"""Flags made from the declared options, and the output that several commands share."""

import logging
import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from denota.io.rows import ROW_FORMATS, Record, write_rows
from denota.options import declared

if TYPE_CHECKING:
    from denota.api import KnowledgeBase

log = logging.getLogger("denota")


class Command:
    """A subcommand. Its function is given the other arguments, and the options that the user set."""

    def __init__(self, commands: Any, run: Callable[[Namespace, Any], None]) -> None:
        summary = (run.__doc__ or "").strip()
        self._parser: ArgumentParser = commands.add_parser(run.__name__, help=summary, description=summary)
        self._options: list[str] = []
        self._sections: dict[str | None, Any] = {None: self._parser}
        self._parser.set_defaults(run=lambda arguments: run(arguments, self._given(arguments)))
        self.add("-q", "--quiet", action="store_true", help="print no notes, only warnings")

    def add(self, *flags: str, **settings: Any) -> Command:
        self._parser.add_argument(*flags, **settings)
        return self

    def kb(self, *, required: bool = False) -> Command:
        default = "" if required else " (default: the small starter)"
        return self.add("--kb", required=required, help=f"the knowledge base's folder{default}")

    def ray(self) -> Command:
        return self.add("--ray", metavar="ADDRESS", help="encode on the Ray cluster at this address")

    def format(self, *more: str) -> Command:
        default, help = usual_format(), "default: table on a terminal, else tsv"
        return self.add("--format", choices=[*ROW_FORMATS, *more], default=default, help=help)

    def options(self, *groups: type, but: Container[str] = ()) -> Command:
        """A flag for each option. A group's docstring, or the method that has the option, names its section."""
        for group in groups:
            for name, (kind, option) in declared(group).items():
                if name in but or name in self._options:
                    continue
                title = f"for the method {option.only_for}" if option.only_for else group.__doc__
                if title not in self._sections:
                    self._sections[title] = self._parser.add_argument_group(title)
                flag = option.flag or "--" + "no-" * (option.default is True) + name.replace("_", "-")
                self._sections[title].add_argument(flag, dest=name, default=None, **_settings(kind, option))
                self._options.append(name)
        return self

    def _given(self, arguments: Namespace) -> dict[str, Any]:
        given = {name: value for name in self._options if (value := getattr(arguments, name)) is not None}
        return given | {name: dict(given[name]) for name in given.keys() & {"imports", "match"}}


def _settings(kind: Any, option: Any) -> dict[str, Any]:
    if kind is bool:
        return {"action": "store_false" if option.default else "store_true", "help": option.help}
    help = option.help + f" (default: {option.default})" * bool(option.default or option.default == 0)
    settings = {"help": help, "metavar": option.metavar, "choices": option.choices or None}
    if isinstance(option.default, tuple | Mapping):
        return settings | {
            "action": "append",
            "type": partial(_pair, option.metavar) if isinstance(option.default, Mapping) else str,
        }
    bare = {"nargs": "?", "const": option.bare} if option.bare else {}
    return settings | bare | {"type": next((number for number in (int, float) if kind in (number, number | None)), str)}


def _pair(form: str, argument: str) -> tuple[str, str | Path]:
    key, _, value = argument.rpartition("=")
    if not (key and value):
        raise ArgumentTypeError(f"expected {form}")
    return key, Path(value).expanduser() if form.endswith("PATH") else value


def usual_format() -> str:
    return "table" if sys.stdout.isatty() else "tsv"


def open_kb(arguments: Namespace) -> KnowledgeBase:
    from denota.api import KnowledgeBase

    return KnowledgeBase(arguments.kb)


def print_results(results: Iterable[Any], format: str, table_columns: Sequence[str]) -> None:
    """Links or tags: whole as JSON Lines, without candidates as CSV or TSV, and in brief as a table."""

    def row_of(result: Any) -> Record:
        row = result.to_dict()
        if format != "jsonl":
            del row["candidates"]
        # A table has none of the user's columns, so ours need not give way to them.
        return row | {"status": result.status} | getattr(result, "facts", {}) if format == "table" else row

    write_rows(map(row_of, results), format, sys.stdout, table_columns if format == "table" else ())


def print_turtle(triples: Iterable[Any]) -> None:
    from denota.functions import turtle

    sys.stdout.write(turtle(triples))
