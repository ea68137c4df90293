"""`denota tag`."""

import sys
from argparse import Namespace
from pathlib import Path
from typing import Any

from denota.cli.common import add_command, add_format, add_kb, log, open_kb, print_results
from denota.errors import InputError
from denota.formats import write_rows


def add_commands(commands: Any) -> None:
    parser = add_command(commands, "tag", "find the entity that a text, a picture or both are about", tag)
    parser.add_argument("--text")
    parser.add_argument("--image", metavar="PATH", help="a picture, or a folder of them")
    parser.add_argument("--batch", metavar="TABLE", help="a table with the columns text and image, or a folder")
    parser.add_argument("--text-column", metavar="COLUMN")
    parser.add_argument("--image-column", metavar="COLUMN")
    add_kb(parser)
    add_format(parser)
    parser.add_argument("--top", type=int, default=10, metavar="N", help="how many candidates to give (default: 10)")
    parser.add_argument("--save", action="store_true", help="store the tags, in place of this batch's earlier ones")
    parser.add_argument("--name", help="the batch's name (default: the table's or folder's)")


def tag(options: Namespace) -> None:
    folder = options.image if options.image and Path(options.image).is_dir() else None
    batch = options.batch or folder
    if batch and (options.text or (options.batch and options.image)):
        raise InputError("a table or folder is tagged by itself; leave out the other inputs")
    if not (batch or options.text or options.image):
        raise InputError("give --text, --image or --batch")
    shared = {"top": options.top, "name": options.name, "save": options.save}
    with open_kb(options) as kb:
        if batch:
            tags = kb.tag_file(batch, text_column=options.text_column, image_column=options.image_column, **shared)
        else:
            tags = [kb.tag(options.text, options.image, **shared)]
    if options.format == "table" and not batch:
        write_rows(
            ({"iri": c.iri, "label": c.label, "score": c.score, **c.scores} for c in tags[0].candidates),
            "table",
            sys.stdout,
        )
    else:
        print_results(tags, options.format, ["image", "iri", "label", "confidence", "text"])
    for row, result in enumerate(tags, 1):
        if result.problem and (result.iri or not result.candidates or not batch):
            log.warning("%s%s", f"Row {row}: " if batch else "No entity: ", result.problem)
    if batch:
        log.info("Tagged %s of %s", sum(result.iri is not None for result in tags), len(tags))
