"""The commands that make, change and describe a knowledge base."""

import json
import sys
from argparse import Namespace
from dataclasses import asdict
from typing import Any

import denota
from denota.cli.common import Command, log, open_kb, usual_format
from denota.errors import InputError, KnowledgeBaseError
from denota.io.progress import counted
from denota.io.rows import write_rows
from denota.kg.options import BuildOptions, VocabularyOptions
from denota.linking.options import DumpOptions
from denota.ontologies.options import OntologyOptions, TableOptions
from denota.remote.options import DatabusOptions, EndpointOptions, SelectionOptions

_SKIPPED_SHOWN, _TOUCHED_SHOWN = 10, 50
_SUBSET = (VocabularyOptions, SelectionOptions, TableOptions, OntologyOptions)
_TERMS = {"metavar": "FILE", "help": "a list, table or ontology, whose candidates are taken"}


def add_commands(commands: Any) -> None:
    def building(run: Any) -> Command:
        return Command(commands, run).add("kb", metavar="KB", help="the knowledge base's folder")

    sources = "an RDF, OWL or OBO file, an entity table, a folder or a dump"
    building(build).add("sources", metavar="SOURCE", nargs="*", help=sources).options(BuildOptions).ray()
    building(pull).add("terms", nargs="?", **_TERMS).options(EndpointOptions, *_SUBSET)
    command = building(download).add("--terms", **_TERMS).options(DatabusOptions, *_SUBSET)
    command.add("--dry-run", action="store_true", help="only list the files, and the disk that they need")
    command = building(cut).add("sources", metavar="SOURCE", nargs="+", help="an RDF file, or a folder of them")
    command.add("--terms", **_TERMS).options(*_SUBSET)
    command = building(remove).add("--source", action="append", default=[], help="a name or id from `denota info`")
    command.add("--entity", action="append", default=[], help="an IRI, a prefixed name or a table's id")
    command = Command(commands, info).kb().add("--format", choices=["table", "json", "jsonl"], default="table")
    command.add("--skipped", action="store_true", help="list the lines and pictures that builds left out")
    command = Command(commands, dump).kb().options(DumpOptions)
    command.add("-o", "--output", metavar="OUT", default="-", help="such as kb.nq.gz (default: stdout)")
    Command(commands, backup).kb().add("folder", metavar="DIR", help="a new folder")
    Command(commands, check).kb(required=True)


def build(arguments: Namespace, options: Any) -> None:
    """create a knowledge base, or add to one"""
    _log_built(denota.KnowledgeBase.build(arguments.kb, *arguments.sources, **options), arguments.kb)


def pull(arguments: Namespace, options: Any) -> None:
    """build from what a SPARQL endpoint has for a list or ontology"""
    _log_built(denota.KnowledgeBase.pull(arguments.kb, arguments.terms, **options), arguments.kb)


def download(arguments: Namespace, options: Any) -> None:
    """download DBpedia's dumps, and build from all or part"""
    if arguments.dry_run:
        files = denota.KnowledgeBase.dump_files(arguments.kb, terms=arguments.terms, **options)
        write_rows(
            (file._asdict() for file in files), usual_format(), sys.stdout, ["dataset", "version", "bytes", "url"]
        )
    else:
        _log_built(denota.KnowledgeBase.download(arguments.kb, terms=arguments.terms, **options), arguments.kb)


def cut(arguments: Namespace, options: Any) -> None:
    """build from part of some dump files"""
    _log_built(
        denota.KnowledgeBase.cut(arguments.kb, *arguments.sources, terms=arguments.terms, **options), arguments.kb
    )


def _log_built(kb: Any, name: str) -> None:
    for source in kb.report.unchanged:
        log.info("%s is already in the knowledge base", source)
    if skipped := kb.report.skipped:
        for item in skipped[:_SKIPPED_SHOWN]:
            log.warning("Skipped %s", item)
        log.warning("%s skipped in all; `denota info --kb %s --skipped` lists them", len(skipped), name)
    if encoded := ", ".join(f"{count:,} {what}" for what, count in kb.report.encoded.items() if count):
        log.info("Encoded %s", encoded)
    for source in kb.report.replaced:
        log.info("%s has replaced its earlier self", source)
    _log_saved_work(kb.report)
    with kb:
        catalog = kb.snapshot().catalog
    log.info(
        "%s has %s entities, %s glosses, %s pictures",
        name,
        *(f"{n:,}" for n in (catalog.entity_count, len(catalog.glosses), len(catalog.pictures))),
    )


def _log_saved_work(report: Any) -> None:
    if report.touched:
        listed = "".join(f"\n  {effect}" for effect in report.touched[:_TOUCHED_SHOWN])
        log.warning("This touches %s:%s", counted(len(report.touched), "saved row"), listed)
    if report.conflicts:
        listed = "".join(f"\n  {conflict}" for conflict in report.conflicts)
        log.warning(
            "Merged with %s; `denota history` has both sides:%s", counted(len(report.conflicts), "conflict"), listed
        )


def remove(arguments: Namespace, _: Any) -> None:
    """remove sources or entities from a knowledge base"""
    if not arguments.source and not arguments.entity:
        raise InputError("say what to remove, with --source or --entity")
    with open_kb(arguments) as kb:
        _log_saved_work(kb.remove(sources=arguments.source, entities=arguments.entity))
        log.info("%s has %s entities left", arguments.kb, f"{kb.snapshot().catalog.entity_count:,}")


def info(arguments: Namespace, _: Any) -> None:
    """show what a knowledge base holds"""
    with open_kb(arguments) as kb:
        if arguments.skipped:
            write_rows(map(asdict, kb.skipped()), "table" if arguments.format == "table" else "jsonl", sys.stdout)
            return
        summary = kb.info()
    if arguments.format != "table":
        print(json.dumps(summary, indent=2 if arguments.format == "json" else None, ensure_ascii=False))
        return
    summary["embeddings"] = [{"model": model, "count": count} for model, count in summary["embeddings"].items()]
    for key, value in summary.items():
        if isinstance(value, str | int):
            print(f"{key.replace('_', ' '):<22}{value:{',' if isinstance(value, int) else ''}}")
    for key, value in summary.items():
        if isinstance(value, list) and value:
            print(f"\n{key}")
            write_rows(value, "table", sys.stdout)


def dump(arguments: Namespace, options: Any) -> None:
    """write a whole knowledge base as N-Quads, for `denota build`"""
    with open_kb(arguments) as kb:
        count = kb.dump(sys.stdout.buffer if arguments.output == "-" else arguments.output, **options)
    log.info("Wrote %s statements", f"{count:,}")


def backup(arguments: Namespace, _: Any) -> None:
    """copy a knowledge base whole, while others go on writing"""
    with open_kb(arguments) as kb:
        kb.backup(arguments.folder)
    log.info("%s is a whole copy; use it with --kb", arguments.folder)


def check(arguments: Namespace, _: Any) -> None:
    """verify a knowledge base, and repair what its sources allow"""
    findings = denota.KnowledgeBase.check(arguments.kb)
    print("\n".join(map(str, findings)) or f"{arguments.kb} is whole")
    if left := sum(not finding.is_repaired for finding in findings):
        raise KnowledgeBaseError(f"{counted(left, 'problem')} could not be repaired")
