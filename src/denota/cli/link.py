"""`denota link`."""

import sys
from argparse import ArgumentParser, Namespace
from collections import Counter
from dataclasses import fields
from pathlib import Path
from typing import Any

from denota.cli.common import add_command, add_format, add_kb, log, open_kb, print_results, print_turtle
from denota.formats import write_rows
from denota.linking.terms.options import AGGREGATES, KINDS, METHODS, LinkOptions


def add_commands(commands: Any) -> None:
    parser = add_command(commands, "link", "link a list of terms to entities", link)
    parser.add_argument("file", metavar="FILE", nargs="?", default="-", help="a text list or table (default: stdin)")
    add_kb(parser)
    parser.add_argument("--method", choices=METHODS, default="auto")
    add_format(parser, "turtle")
    parser.add_argument("--column", help="the column that has the terms")
    parser.add_argument("--description-column", metavar="COLUMN", help="the column that describes each term")
    parser.add_argument("--save", action="store_true", help="store the links, in place of this list's earlier ones")
    parser.add_argument("--name", help="the list's name (default: the file's)")
    parser.add_argument("--explain", action="store_true", help="show the candidates, and the parts of their scores")
    add_link_options(parser)


def add_link_options(parser: ArgumentParser) -> None:
    auto = parser.add_argument_group("for the method auto")
    auto.add_argument("--context", metavar="TEXT", help='what the list is about, such as "things in a kitchen"')
    auto.add_argument("--total", action="store_true", help="link every term, however weak its best candidate")
    auto.add_argument("--injective", action="store_true", help="give no two terms the same entity")
    auto.add_argument("--kind", choices=KINDS, help="link only to this kind of entity")
    auto.add_argument("--type", metavar="IRI", help="link only to entities of this type, or under this concept")
    auto.add_argument("--where", metavar="PATTERN", help="link only where this SPARQL pattern holds for ?entity")
    vcd = parser.add_argument_group("for the method vcd")
    vcd.add_argument("--aggregate", choices=AGGREGATES, help="of the cosines to the linked terms (default: average)")
    vcd.add_argument("--threshold", type=float, help="the least cosine that makes a link (default: 0)")


def link_options(options: Namespace) -> dict[str, Any]:
    given = {field.name: getattr(options, field.name, None) for field in fields(LinkOptions)}
    return {name: value for name, value in given.items() if value is not None}


def link(options: Namespace) -> None:
    if options.file == "-" and sys.stdin.isatty():
        log.warning("Type one term on each line, then Ctrl-D")
    with open_kb(options) as kb:
        links = kb.link_file(
            options.file,
            column=options.column,
            description_column=options.description_column,
            name=options.name,
            save=options.save,
            **link_options(options),
        )
    if options.format == "turtle":
        from denota.kg.links import link_statements, list_name

        name = options.name or (Path(options.file).name if options.file != "-" else None)
        print_turtle(link_statements(list_name(name, [link.input for link in links]), links))
    elif options.explain and options.format != "jsonl":
        write_rows(_explanations(links), options.format, sys.stdout)
    else:
        print_results(links, options.format, ["term", "iri", "relation", "confidence"])
    relations = Counter(link.relation for link in links)
    kinds = ", ".join(f"{relations[relation]:,} {relation}" for relation in ("same", "broader", "related"))
    log.info("Linked %s of %s terms (%s)", f"{len(links) - relations[None]:,}", f"{len(links):,}", kinds)


def _explanations(links: list[Any]) -> list[dict[str, Any]]:
    rows = []
    for link in links:
        for candidate in link.candidates[:3]:
            won = candidate.iri == link.iri
            row = {"term": link.term, "candidate": candidate.label, "relation": link.relation if won else None}
            rows.append(row | {"score": candidate.score, **candidate.scores, "evidence": link.evidence * won})
        if not link.iri:
            rows.append({"term": link.term, "candidate": "(no link)", "evidence": link.evidence})
    return rows
