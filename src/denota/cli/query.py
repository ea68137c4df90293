"""`denota query`."""

import os
import sys
from argparse import Namespace
from pathlib import Path
from typing import Any

from denota.cli.common import add_command, add_format, add_kb, open_kb, print_turtle
from denota.errors import InputError
from denota.formats import write_rows


def add_commands(commands: Any) -> None:
    parser = add_command(commands, "query", "run a SPARQL query, with the common prefixes predefined", query)
    parser.add_argument("query", metavar="SPARQL_OR_FILE", help="the query, its file, or - for standard input")
    add_kb(parser)
    add_format(parser, "json", "xml", "turtle")


def query(options: Namespace) -> None:
    from pyoxigraph import QueryBoolean, QueryResultsFormat, QueryTriples

    from denota import sparql
    from denota.tables import read_text

    text, format = options.query, options.format
    # Path.is_file would fail on a query that is longer than a file name may be.
    if text == "-" or os.path.isfile(text) or not any(sign in text for sign in " {\n"):  # noqa: PTH113
        text = read_text(Path(text))
    with open_kb(options) as kb, sparql.run(kb.snapshot(), text) as results:
        if isinstance(results, QueryTriples):
            if format in ("json", "xml", "jsonl", "csv"):
                raise InputError("CONSTRUCT and DESCRIBE give triples, which are written as turtle")
            print_turtle(results)
        elif format == "turtle":
            raise InputError("only CONSTRUCT and DESCRIBE can be written as turtle")
        elif format in ("json", "xml"):
            results.serialize(
                sys.stdout.buffer, QueryResultsFormat.JSON if format == "json" else QueryResultsFormat.XML
            )
            print()
        elif isinstance(results, QueryBoolean):
            print("true" if results else "false")
        else:
            write_rows(sparql.rows(results), format, sys.stdout, [variable.value for variable in results.variables])
