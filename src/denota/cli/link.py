"""The commands that link terms, and that export and score links."""

import sys
from argparse import Namespace
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import denota
from denota.cli.common import Command, log, open_kb, print_results, print_turtle, usual_format
from denota.errors import DenotaError, InputError, ServiceError
from denota.io.rows import ROW_FORMATS, write_rows
from denota.linking.options import (
    LINK_METHODS,
    AlignFileOptions,
    AlignOptions,
    BatchOptions,
    CheckOptions,
    EvaluateOptions,
    FactOptions,
    LinkOptions,
    PrecedentOptions,
    SaveOptions,
    compared,
)
from denota.ontologies.options import (
    FORMATS,
    AxiomOptions,
    OntologyOptions,
    OutputOptions,
    SightingOptions,
    TableOptions,
)
from denota.options import declared, refuse

_TABLE_COLUMNS = ["term", "iri", "relation", "confidence", "status"]
_READING = (TableOptions, OntologyOptions, SightingOptions)
_GOLD = "SSSOM, an Alignment, or a table of term, exact and broader, or of text, image and entity"


def add_commands(commands: Any) -> None:
    command = Command(commands, link).add(
        "file", metavar="FILE", nargs="?", help="a list, table or ontology (default: stdin)"
    )
    command.add(
        "-o", "--output", metavar="OUT", help="write your rows with their links, as export does, such as linked.xlsx"
    )
    command.add("--format", choices=[*ROW_FORMATS, "xlsx", "turtle"], help="default: table on a terminal, else tsv")
    command.kb().options(SaveOptions, PrecedentOptions, LinkOptions, FactOptions, CheckOptions, *_READING)

    sides = "an ontology or a knowledge base"
    command = Command(commands, align).add("source", metavar="SOURCE", nargs="?", help=sides)
    command.add("target", metavar="TARGET", nargs="?", help=sides)
    command.add("-o", "--output", metavar="OUT", help="the file to write, such as mappings.sssom.tsv")
    command.add(
        "--format", choices=list(dict.fromkeys([*ROW_FORMATS, *FORMATS])), help="default: by the output's ending"
    )
    command.add("--kb", help="in place of SOURCE: a knowledge base, in which the links are saved")
    command.add("--to", metavar="KB", help="with --kb: the knowledge base to link to, which names the list")
    command.options(OntologyOptions, AlignFileOptions, but=["explain", "format", "match", "ignore"])

    command = Command(commands, export).add(
        "file", metavar="FILE", nargs="?", help="leave it out for what was saved as --name"
    )
    command.kb().add("-o", "--output", metavar="OUT", default="-", help="the file to write (default: stdout)")
    command.options(
        OutputOptions,
        AxiomOptions,
        AlignOptions,
        PrecedentOptions,
        FactOptions,
        BatchOptions,
        *_READING,
        but=["explain"],
    )

    command = Command(commands, evaluate).add("gold", metavar="GOLD", nargs="+", help=_GOLD).kb().format()
    command.add("--source", metavar="FILE", help="the ontology that the gold's terms come from")
    methods = "repeat it to compare; all is every local linker, and paper is for tagging"
    command.add("--method", dest="methods", choices=[*LINK_METHODS, "all", "paper"], action="append", help=methods)
    command.add("--misses", action="store_true", help="list the misses, and print the figures as notes")
    command.options(
        OntologyOptions, EvaluateOptions, but={"method", "explain", *declared(TableOptions), *declared(SightingOptions)}
    )


def link(arguments: Namespace, options: Any) -> None:
    """link a list of terms, or an ontology's classes, to entities"""
    file, format = arguments.file or (None if arguments.objects or arguments.scenes else "-"), arguments.format
    if file == "-" and sys.stdin.isatty():
        log.warning("Type one term on each line, then Ctrl-D")
    if arguments.output or format == "xlsx":
        _link_to_file(arguments, file, options)
        return
    if format == "turtle" or (arguments.explain and format != "jsonl"):
        refuse(FactOptions, options, "explanations or Turtle")
    format, columns = format or usual_format(), [*_TABLE_COLUMNS, *options.get("add", ())]
    with open_kb(arguments) as kb:
        streams = arguments.method in (None, "auto") and not (arguments.save or arguments.check) and format != "turtle"
        try:
            links: Any = kb.stream_links(file, **options) if streams else kb.link_file(file, **options)
        except ServiceError as error:
            if format != "turtle":
                print_results(error.finished, format, _TABLE_COLUMNS)
            raise
    if format == "turtle":
        from denota.kg.saved.statements import link_statements

        print_turtle(link_statements(links.name, list(_logged(links))))
    elif arguments.explain and format != "jsonl":
        write_rows(_explanations(_logged(links)), format, sys.stdout)
    else:
        print_results(_logged(links), format, columns)
    _report_check(arguments, links)


def _link_to_file(arguments: Namespace, file: str | None, options: Any) -> None:
    if arguments.explain or arguments.format == "table":
        raise InputError("explanations and the format table are printed, so leave out -o")
    if arguments.output in (None, "-") and sys.stdout.isatty():
        raise InputError("name the file to write, with -o")
    output = sys.stdout.buffer if arguments.output in (None, "-") else arguments.output
    with open_kb(arguments) as kb:
        links = kb.export(file, output, format=arguments.format, **{"method": "auto"} | options)
    deque(_logged(links), maxlen=0)
    _report_check(arguments, links)


def align(arguments: Namespace, options: Any) -> None:
    """match one ontology or knowledge base to another"""
    given = [bool(value) for value in (arguments.source, arguments.target, arguments.kb, arguments.to)]
    is_written = arguments.output or arguments.format not in (None, *ROW_FORMATS)
    if given == [False, False, True, True] and not is_written:
        refuse(AlignFileOptions, options, "links that are saved", but=declared(AlignOptions))
        with open_kb(arguments) as kb, denota.KnowledgeBase(arguments.to) as other:
            links = kb.align(other, **options)
    elif given == [True, True, False, False]:
        output = (sys.stdout.buffer if arguments.output in (None, "-") else arguments.output) if is_written else None
        links = denota.align(
            arguments.source, arguments.target, output, format=arguments.format if output else None, **options
        )
    else:
        raise InputError("give SOURCE and TARGET, with -o to write the result; or give --kb and --to, to save it")
    if is_written:
        deque(_logged(links), maxlen=0)
    else:
        print_results(_logged(links), arguments.format or usual_format(), _TABLE_COLUMNS)
    _report_check(arguments, links)


def export(arguments: Namespace, options: Any) -> None:
    """write a list, ontology or batch with its links or tags"""
    with open_kb(arguments) as kb:
        results = kb.export(
            arguments.file, sys.stdout.buffer if arguments.output == "-" else arguments.output, **options
        )
    if results and isinstance(results[0], denota.Link):
        deque(_logged(results), maxlen=0)
        _report_check(arguments, results)
    else:
        log.info("Tagged %s of %s", sum(tag.iri is not None for tag in results), len(results))


def evaluate(arguments: Namespace, options: Any) -> None:
    """score linking or tagging against gold answers"""
    figures, misses = [], []
    with open_kb(arguments) as kb:
        for gold in arguments.gold:
            for chosen in compared(arguments.methods or ["auto"], options):
                result = kb.evaluate(gold, source=arguments.source, **chosen)
                run = {"gold": Path(gold).name, "method": chosen["method"]}
                figures += [run | row for row in result.tables or [result.figures]]
                misses += [run | miss for miss in result.misses]
    write_rows(misses if arguments.misses else figures, arguments.format, sys.stdout)
    if arguments.misses:
        write_rows(figures, "table", sys.stderr)


def _logged(links: Iterable[Any]) -> Iterator[Any]:
    """The links, and after the last, a note of how many there were."""
    relations = Counter[str | None]()
    for link in links:
        relations[link.relation] += 1
        yield link
    kinds = ", ".join(f"{relations[relation]:,} {relation}" for relation in ("same", "broader", "related"))
    log.info("Linked %s of %s terms (%s)", f"{relations.total() - relations[None]:,}", f"{relations.total():,}", kinds)


def _report_check(arguments: Namespace, links: Any) -> None:
    if not arguments.check:
        return
    for iri, causes in links.unsatisfiable.items():
        log.warning("%s is unsatisfiable, because of:%s", iri, "".join(f"\n  {c.source} = {c.iri}" for c in causes))
    if links.unsatisfiable:
        raise DenotaError(f"unsatisfiable classes: {len(links.unsatisfiable):,}; reject one link of each cause")
    log.info("The reasoner finds no class that the links make unsatisfiable")


def _explanations(links: Iterable[Any]) -> Iterator[dict[str, Any]]:
    for link in links:
        for candidate in link.candidates[:3]:
            won = candidate.iri == link.iri
            row = {"term": link.term, "candidate": candidate.label, "relation": link.relation if won else None}
            yield row | {"score": candidate.score, **candidate.scores, "evidence": link.evidence * won}
        if not link.iri:
            yield {"term": link.term, "candidate": "(no link)", "evidence": link.evidence}
