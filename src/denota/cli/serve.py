"""The commands that answer SPARQL: one query, or as a server."""

import os
import secrets
import sys
from argparse import Namespace
from contextlib import suppress
from pathlib import Path
from typing import Any

from denota.cli.common import Command, open_kb, print_turtle
from denota.errors import InputError
from denota.io.rows import write_rows
from denota.options import completed
from denota.server.options import ServerOptions, is_exposed


def add_commands(commands: Any) -> None:
    command = Command(commands, query).kb().format("json", "xml", "turtle")
    command.add("query", metavar="SPARQL_OR_FILE", help="the query, its file, or - for standard input")
    Command(commands, serve).kb().options(ServerOptions)


def query(arguments: Namespace, _: Any) -> None:
    """run a SPARQL query, with the common prefixes predefined"""
    from pyoxigraph import QueryBoolean, QueryResultsFormat, QueryTriples

    from denota import functions
    from denota.io.tables import read_text

    text, format = arguments.query, arguments.format
    # Path.is_file would fail on a query that is longer than a file name may be.
    if text == "-" or os.path.isfile(text) or not any(sign in text for sign in " {\n"):  # noqa: PTH113
        text = read_text(Path(text))
    with open_kb(arguments) as kb, functions.run(kb.snapshot(whole=True), text) as results:
        if isinstance(results, QueryTriples):
            if format in ("json", "xml", "jsonl", "csv"):
                raise InputError("CONSTRUCT and DESCRIBE give triples, which are written as turtle")
            print_turtle(results)
        elif format == "turtle":
            raise InputError("only CONSTRUCT and DESCRIBE can be written as turtle")
        elif format in ("json", "xml"):
            results.serialize(sys.stdout.buffer, getattr(QueryResultsFormat, format.upper()))
            print()
        elif isinstance(results, QueryBoolean):
            print("true" if results else "false")
        else:
            write_rows(functions.rows(results), format, sys.stdout, [variable.value for variable in results.variables])


def serve(arguments: Namespace, given: Any) -> None:
    """serve the review page, SPARQL, reconciliation and a JSON API"""
    from denota.server import app

    options, token, fragment = completed(ServerOptions, given), os.environ.get("DENOTA_TOKEN") or None, ""
    options["allow_origins"] = [origin.rstrip("/").lower() for origin in options["allow_origins"]]
    for origin in options["allow_origins"]:
        if origin != "*" and (not origin.startswith(("http://", "https://")) or origin.count("/") != 2):
            raise InputError(f"{origin} is not an origin, such as http://127.0.0.1:3333")
    if is_exposed(options) and not (token or options["read_only"]):
        token = secrets.token_urlsafe(24)
        fragment = f"#token={token}"
    with open_kb(arguments) as kb, app.listen(options) as listener:
        host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(options["host"], options["host"])
        url = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}/"
        print(
            f"Page            {url}{fragment}\nSPARQL          {url}sparql\nReconciliation  {url}reconcile", flush=True
        )
        if is_exposed(options):
            print("Anyone who can reach this server can read the knowledge base.", file=sys.stderr)
        with suppress(KeyboardInterrupt):  # Ctrl-C is the normal way to stop.
            app.serve(kb, options, token, listener)
