"""The commands that tag texts and pictures, and that train."""

import sys
from argparse import Namespace
from pathlib import Path
from typing import Any

from denota.cli.common import Command, log, open_kb, print_results
from denota.errors import InputError
from denota.io.rows import write_rows
from denota.linking.options import BatchOptions, SplitOptions, TagRunOptions, TrainOptions


def add_commands(commands: Any) -> None:
    command = Command(commands, tag).add("--text").add("--image", metavar="PATH", help="a picture, or a folder of them")
    command.add("--batch", metavar="TABLE", help="a table with the columns text and image, or a folder")
    command.kb().format().ray().options(TagRunOptions, BatchOptions)

    command = Command(commands, train).kb(required=True).format().options(TrainOptions)
    command.add(
        "--pairs", metavar="TABLE", help="right answers, as columns term, exact and broader; or text, image and entity"
    )
    command.add("--reset", action="store_true", help="forget this method's training instead")

    command = Command(commands, split).kb(required=True).options(SplitOptions)
    command.add("-o", "--output", metavar="DIR", required=True, help="a new folder")


def tag(arguments: Namespace, options: Any) -> None:
    """find the entity that a text, a picture or both are about"""
    text, image = arguments.text, arguments.image
    batch = arguments.batch or (image if image and Path(image).is_dir() else None)
    if batch and (text or (arguments.batch and image)):
        raise InputError("a table or folder is tagged by itself; leave out the other inputs")
    if not (batch or text or image):
        raise InputError("give --text, --image or --batch")
    with open_kb(arguments) as kb:
        tags = kb.tag_file(batch, **options) if batch else [kb.tag(text, image, **options)]
    if arguments.format == "table" and not batch:
        rows = ({"iri": c.iri, "label": c.label, "score": c.score, **c.scores} for c in tags[0].candidates)
        write_rows(rows, "table", sys.stdout)
    else:
        print_results(tags, arguments.format, ["image", "iri", "label", "confidence", "status", "text"])
    for row, result in enumerate(tags, 1):
        if result.problem and (result.iri or not result.candidates or not batch):
            log.warning("%s%s", f"Row {row}: " if batch else "No entity: ", result.problem)
    if batch:
        log.info("Tagged %s of %s", sum(result.iri is not None for result in tags), len(tags))


def train(arguments: Namespace, options: Any) -> None:
    """adapt linking and tagging to a knowledge base, from its own content and your answers"""
    with open_kb(arguments) as kb:
        if arguments.reset:
            kb.reset_training(method := arguments.method or "auto")
            log.info("The method %s is as it was before any training", method)
            return
        report = kb.train(arguments.pairs, **options)
    reports = [*filter(None, [report.linking]), report]
    write_rows([each.to_dict() for each in reports], arguments.format, sys.stdout)
    for each in reports:
        log.info(
            "%s %s",
            each.task.capitalize(),
            "now uses the result" if each.kept else "did no better, so it stays as it was",
        )


def split(arguments: Namespace, options: Any) -> None:
    """split a knowledge base into a library and queries for tagging"""
    with open_kb(arguments) as kb:
        counts = kb.split(arguments.output, **options)
    log.info("%(entities)s entities; %(train)s train, %(dev)s dev and %(test)s test queries", counts)
    log.info("Next: denota build NEW_KB %s/library.ttl", arguments.output)
