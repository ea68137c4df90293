"""`denota export` and `dump`."""

import sys
from argparse import Namespace
from typing import Any

from denota.cli.common import add_command, add_kb, log, open_kb
from denota.cli.link import add_link_options, add_read_options, given_options, link_options, log_links, read_options
from denota.linking.terms.options import METHODS
from denota.workflows.options import FORMATS, PREDICATES, ExportOptions


def add_commands(commands: Any) -> None:
    parser = add_command(commands, "export", "write a list, ontology or batch with its links or tags", export)
    parser.add_argument("file", metavar="FILE", nargs="?", help="leave it out to export what was saved as --name")
    add_kb(parser)
    parser.add_argument("-o", "--output", metavar="OUT", default="-", help="the file to write (default: stdout)")
    _add_force(parser)
    parser.add_argument("--format", choices=FORMATS, help="default: by the ending of OUT, else turtle")
    parser.add_argument("--name", help="the saved list or batch to use (default: the file's name)")
    parser.add_argument("--method", choices=METHODS, help="link afresh by this method; reviews still hold")
    parser.add_argument("--predicate", choices=PREDICATES, help="for identity (default: owl:sameAs)")
    parser.add_argument("--links-only", action="store_true", help="write a module that imports the ontology")
    parser.add_argument("--provenance", action="store_true", help="annotate each link with confidence and method")
    parser.add_argument("--enrich", action="store_true", help="add each target's gloss, picture, types, categories")
    parser.add_argument("--base", metavar="IRI", help="the namespace of the classes that are made for a list")
    parser.add_argument("--license", metavar="IRI", help="the licence of an SSSOM file")
    batch = parser.add_argument_group("for texts and pictures")
    batch.add_argument("--tags", action="store_true", help="FILE is a batch to tag, even if it looks like a list")
    batch.add_argument("--text-column", metavar="COLUMN")
    batch.add_argument("--image-column", metavar="COLUMN")
    add_read_options(parser)
    add_link_options(parser)

    parser = add_command(commands, "dump", "write a whole knowledge base as N-Quads, for `denota build`", dump)
    add_kb(parser)
    parser.add_argument("-o", "--output", metavar="OUT", default="-", help="such as kb.nq.gz (default: stdout)")
    _add_force(parser)


def _add_force(parser: Any) -> None:
    parser.add_argument("--force", action="store_true", help="replace OUT even if it is not an earlier export")


def export(options: Namespace) -> None:
    from denota.records import Link

    given = given_options(ExportOptions, options) | read_options(options) | link_options(options)
    given |= {
        name: getattr(options, name) for name in ("format", "name", "tags", "force", "text_column", "image_column")
    }
    with open_kb(options) as kb:
        results = kb.export(options.file, _output(options), **given)
    if results and isinstance(results[0], Link):
        log_links(results)
    else:
        log.info("Tagged %s of %s", sum(tag.iri is not None for tag in results), len(results))


def dump(options: Namespace) -> None:
    with open_kb(options) as kb:
        log.info("Wrote %s statements", f"{kb.dump(_output(options), force=options.force):,}")


def _output(options: Namespace) -> Any:
    return sys.stdout.buffer if options.output == "-" else options.output
