"""Exporting: find out what was asked for, get its links or tags, and write them."""

from os import PathLike
from pathlib import Path
from typing import Any

from denota.errors import InputError
from denota.kg.dump import write_dump
from denota.kg.links import saved_links
from denota.kg.snapshot import Snapshot
from denota.kg.sources.syntaxes import syntax_suffix
from denota.kg.trained import records
from denota.linking.terms.options import LinkOptions
from denota.ontologies.documents import Document, ReadOptions, read_document
from denota.progress import log
from denota.records import Link, Tag
from denota.workflows.export_links import check_options, links_bytes
from denota.workflows.export_tags import export_batch, is_batch
from denota.workflows.linking import current_links, has_history
from denota.workflows.options import ExportOptions, take
from denota.workflows.output import Output, check_output, check_replaceable, format_of, writing

_TAG_OPTIONS = ("text_column", "image_column")


def export(
    snapshot: Snapshot,
    source: Any,
    output: Output,
    format: str | None,
    name: str | None,
    tags: bool,
    force: bool,
    options: dict[str, Any],
) -> list[Link] | list[Tag]:
    format, path = format_of(output, format), Path(source) if isinstance(source, str | PathLike) else None
    options = {option: value for option, value in options.items() if value not in (None, False, {}, "")}
    check_output(output, snapshot.folder, [path, options.get("objects"), options.get("scenes")])
    called = name or (path.resolve().name if path and path.is_dir() else path.name if path else "")
    results: list[Link] | list[Tag]
    if tags or options.keys() & _TAG_OPTIONS or ("column" not in options and is_batch(snapshot, path, called)):
        if others := options.keys() - _TAG_OPTIONS:
            raise InputError(f"the option {min(others).replace('_', '-')} does not apply to tags")
        results, content = export_batch(snapshot, path, called, format, **options)
    else:
        writing_options, reading = take(ExportOptions, options), take(ReadOptions, options)
        check_options(writing_options, format)
        document = _document(snapshot, source, name, reading, writing_options.base)
        check_output(output, snapshot.folder, [part.path for part in document.imported])
        results = current_links(snapshot, document, LinkOptions(**options) if options else None)
        content = links_bytes(snapshot, document, results, format, writing_options)
    if not force:
        check_replaceable(output, snapshot, content)
    with writing(output) as file:
        file.write(content)
    return results


def dump(snapshot: Snapshot, output: Output, force: bool) -> int:
    if isinstance(output, str | PathLike) and syntax_suffix(Path(output)) != ".nq":
        raise InputError(f"{output}: a dump is N-Quads, so its name should end in .nq, or .nq.gz to compress it")
    check_output(output, snapshot.folder)
    if not force:
        check_replaceable(output, snapshot)
    if records(snapshot.folder):
        log.warning("A dump leaves out what `denota train` made; to keep that, copy %s", snapshot.folder / "trained")
    with writing(output) as file:
        return write_dump(snapshot, file)


def _document(snapshot: Snapshot, source: Any, name: str | None, reading: ReadOptions, base: str | None) -> Document:
    if source is None and name and not (reading.objects or reading.scenes):
        reading.allow_only("a saved list")
        document = Document(name, [[link.input for link in saved_links(snapshot, name)]])
    else:
        document = read_document(source, snapshot.settings, reading, name, base)
        if not name and not has_history(snapshot, document.name):
            document.name = document.exported_from or document.name
    if not any(term.text.strip() for term in document.terms):
        raise InputError(f"{source}: it has no terms, so there is nothing to export")
    return document
