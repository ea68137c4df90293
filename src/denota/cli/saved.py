"""The commands for saved lists and batches, and for the decisions on them."""

import sys
from argparse import Namespace
from typing import Any

from denota.cli.common import Command, log, open_kb
from denota.errors import InputError
from denota.io.progress import counted
from denota.io.rows import write_rows
from denota.linking.options import AuthorOptions, ImportOptions, LinkOptions

_DECISIONS = "edited results, a table of term and entity, SSSOM or an Alignment"


def add_commands(commands: Any) -> None:
    def on_one(run: Any) -> Command:
        command = Command(commands, run).add("name", metavar="NAME", help="a saved list or batch").kb()
        return command.add("--kind", choices=["list", "batch"], help="which is meant, if one of each has the name")

    command = Command(commands, review).add("mappings", metavar="MAPPINGS", help=_DECISIONS).kb()
    command.add("--name", required=True, help="the list that they are for, such as knowrob.owl").options(ImportOptions)
    Command(commands, saved).kb().format()
    on_one(history).format()
    on_one(undo).add("--row", type=int, action="append", default=[], help="only this row, from 1").options(
        AuthorOptions
    )
    Command(commands, relink).add("name", metavar="NAME", help="a saved list").kb().options(
        LinkOptions, but=["explain"]
    )
    on_one(rename).add("new_name", metavar="NEW_NAME")
    on_one(delete).add("--force", action="store_true", help="even if it has decisions")


def review(arguments: Namespace, options: Any) -> None:
    """record corrections or curated mappings as decisions"""
    with open_kb(arguments) as kb:
        reviews = kb.load_reviews(arguments.name, arguments.mappings, **options)
    log.info("Recorded decisions on %s of %s", counted(len(reviews), "term"), arguments.name)


def saved(arguments: Namespace, _: Any) -> None:
    """list the saved lists and batches"""
    with open_kb(arguments) as kb:
        _write(kb.saved(), arguments.format, "Nothing is saved")


def history(arguments: Namespace, _: Any) -> None:
    """show who decided what on a list or batch, and whether it still applies"""
    with open_kb(arguments) as kb:
        _write(kb.history(arguments.name, kind=arguments.kind), arguments.format, "It has no decisions")


def undo(arguments: Namespace, options: Any) -> None:
    """take back the last decision or import"""
    with open_kb(arguments) as kb:
        count = kb.undo(arguments.name, arguments.row, kind=arguments.kind, **options)
    log.info("Undid %s", counted(count, "decision"))


def relink(arguments: Namespace, options: Any) -> None:
    """link a saved list again, so that its decisions inform the other terms"""
    with open_kb(arguments) as kb:
        kb.relink(arguments.name, **options)


def rename(arguments: Namespace, _: Any) -> None:
    """give a saved list or batch another name"""
    with open_kb(arguments) as kb:
        kb.rename(arguments.name, arguments.new_name, kind=arguments.kind)


def delete(arguments: Namespace, _: Any) -> None:
    """delete a saved list or batch for good, with its pictures"""
    with open_kb(arguments) as kb:
        states = [decision["state"] for decision in kb.history(arguments.name, kind=arguments.kind)]
        if "stands" in states and not arguments.force:
            raise InputError(
                f"{arguments.name} has {counted(states.count('stands'), 'decision')}; add --force to delete those too"
            )
        kb.delete(arguments.name, kind=arguments.kind)
    log.info("Deleted %s", arguments.name)


def _write(rows: list[dict[str, Any]], format: str, if_none: str) -> None:
    def cell(value: Any) -> Any:
        if isinstance(value, dict):
            return " ".join(f"{name}={setting}" for name, setting in value.items())
        return " ".join(value) if isinstance(value, list) else value

    if not rows:
        log.info(if_none)
    write_rows(
        rows if format == "jsonl" else ({name: cell(value) for name, value in row.items()} for row in rows),
        format,
        sys.stdout,
    )
