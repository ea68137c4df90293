"""Exporting a list, an ontology or a batch with its links or tags, the saved ones where there are any."""

from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any
from zipfile import is_zipfile

from pyoxigraph import Literal, Triple
from xopen import xopen

from denota.errors import InputError
from denota.io.inputs import IMAGE_COLUMNS, TEXT_COLUMNS, inputs_in, read_batch, read_batch_table
from denota.io.output import Output, check_output, entity_columns, for_excel, table_bytes, writing
from denota.io.spreadsheets import is_as_written
from denota.io.syntaxes import COMPRESSED, syntax_suffix
from denota.io.tables import Table, is_table
from denota.io.term_tables import TERM_COLUMNS
from denota.kg.dump import write_dump
from denota.kg.iris import RDFS, mint
from denota.kg.saved.collections import KINDS
from denota.kg.saved.items import file_name
from denota.kg.saved.outcomes import is_saved, look_up, saved_results
from denota.kg.saved.privacy import public, without_path
from denota.kg.saved.saving import name_for
from denota.kg.saved.statements import tag_statements
from denota.kg.snapshot import Snapshot
from denota.kg.store.manifest import FILE_NAME
from denota.linking.documents import as_result, current_links
from denota.linking.facts import check_facts, with_facts
from denota.linking.lists import open_document, saved_document
from denota.linking.options import BatchOptions, ExportOptions, FactOptions, LinkOptions
from denota.linking.results import Links, Tags
from denota.ontologies.documents import Document
from denota.ontologies.export import check_options, links_bytes
from denota.ontologies.ontology import Ontology, as_quads
from denota.ontologies.options import FORMATS, TABLE_FORMATS, OutputOptions, ReadOptions
from denota.ontologies.writing import RDF_FORMATS, write_ontology
from denota.options import completed, declared, refuse, set_in

# Nearly every export has one of the first. An ontology with nothing saved and only SKOS links has just the others.
_OWN_MARK = (b"entity_confidence", b"urn:denota:vocabulary:", b"urn:denota:knowledge-base:", b"mapping_tool_version")
_LINK_MARK = (b"exactMatch", b"closeMatch", b"broadMatch", b"relatedMatch")


def export(
    snapshot: Snapshot, source: Any, output: Output, given: ExportOptions, *, private: bool = True
) -> Links | Tags:
    """Unless it is `private`, a saved list or batch is written without its other columns."""
    options, path = completed(ExportOptions, given), Path(source) if isinstance(source, str | PathLike) else None
    format, name = options["format"] or format_of(output, "turtle"), options["name"]
    check_output(
        output,
        snapshot.folder,
        [path, options["objects"], options["scenes"], options["candidates"], *options["background"]],
    )
    results: Links | Tags
    if (
        options["tags"]
        or set_in(BatchOptions, given)
        or (not (options["column"] or given.get("method")) and is_batch(snapshot, path, name))
    ):
        refuse(ExportOptions, given, "tags", but={"name", *declared(BatchOptions), *declared(OutputOptions)})
        results, content = export_batch(snapshot, path, format, options, private)
    else:
        check_options(options, format)
        if format not in TABLE_FORMATS:
            refuse(FactOptions, options, f"the format {format}, which takes --enrich")
        check_facts(snapshot, options["add"])
        with _document(snapshot, source, options, private) as document:
            if not any(term.text.strip() for term in document.terms):
                raise InputError(f"{source}: it has no terms, so there is nothing to export")
            check_output(output, snapshot.folder, [part.path for part in document.imported])
            afresh = bool(given.get("method") or options["save"] or set_in(LinkOptions, given))
            links = current_links(snapshot, document, options, options["save"], afresh=afresh)
            results = as_result(snapshot, document, list(with_facts(snapshot, links, options["add"])), options["check"])
            content = links_bytes(snapshot, document, results, format, options)
    write_export(output, snapshot, content, format, options["force"])
    return results


def write_export(output: Output, snapshot: Snapshot, content: bytes, format: str, force: bool) -> None:
    content = for_excel(content, format) if isinstance(output, str | PathLike) else content
    if not force:
        _check_replaceable(output, snapshot, content)
    with writing(output) as file:
        file.write(content)


def dump(snapshot: Snapshot, output: Output, force: bool, private: bool) -> int:
    if isinstance(output, str | PathLike) and syntax_suffix(Path(output)) != ".nq":
        raise InputError(f"{output}: a dump is N-Quads, so its name should end in .nq, or .nq.gz to compress it")
    check_output(output, snapshot.folder)
    if not force:
        _check_replaceable(output, snapshot)
    with writing(output) as file:
        return write_dump(snapshot, file, private)


def format_of(output: Output, for_a_stream: str) -> str:
    if not isinstance(output, str | PathLike):
        return for_a_stream
    path = Path(output)
    name = (path.stem if path.suffix.lower() in COMPRESSED else path.name).lower()
    endings = {ending: format for format, endings in FORMATS.items() for ending in endings}
    if not (fitting := list(filter(name.endswith, endings))):
        raise InputError(f"{path}: its name should end in one of {', '.join(endings)}; or choose with --format")
    return endings[max(fitting, key=len)]


def _check_replaceable(output: Output, snapshot: Snapshot, content: bytes = b"") -> None:
    """An earlier export may be replaced, but no file that somebody else wrote, or that was read as input."""
    path = Path(output) if isinstance(output, str | PathLike) else None
    if path is None or not path.is_file() or not path.stat().st_size or path.resolve().is_relative_to("/dev"):
        return
    if path.stat().st_size == len(content) and path.read_bytes() == content:
        return
    is_input = any(is_saved(snapshot, kind, name_for(snapshot, kind, path)) for kind in KINDS)
    is_source = any(source.name == path.name for source in snapshot.manifest.sources)
    if is_source or not _has_mark(path, _OWN_MARK if is_input else _OWN_MARK + _LINK_MARK):
        raise InputError(
            f"{path}: this file exists, and is not just an earlier export; choose another name, or use --force"
        )


def _has_mark(path: Path, marks: tuple[bytes, ...]) -> bool:
    if is_zipfile(path):
        return is_as_written(path)
    with suppress(OSError, EOFError, ValueError), xopen(path, "rb", threads=0) as file:
        return any(mark in block for block in iter(lambda: file.read(2**20) + file.readline(), b"") for mark in marks)
    return False


def _document(
    snapshot: Snapshot, source: Any, options: ExportOptions, private: bool
) -> AbstractContextManager[Document]:
    if source is None and (name := options["name"]) and not (options["objects"] or options["scenes"]):
        refuse(ReadOptions, options, "a saved list")
        return saved_document(snapshot, name, private=private)
    document = open_document(snapshot, source, options, options["base"])
    if not options["name"] and document.exported_from and not look_up(snapshot, "list", document.name):
        document.name, document.saved_as = document.exported_from, None
    return nullcontext(document)


def is_batch(snapshot: Snapshot, path: Path | None, name: str | None) -> bool:
    """Whether this is to be tagged and not linked: it was saved so, or it is a folder or table of pictures."""
    as_list, as_batch = (
        is_saved(snapshot, kind, name or (name_for(snapshot, kind, path) if path else "")) for kind in KINDS
    )
    if as_list or as_batch or path is None:
        return as_batch and not as_list
    if not is_table(path):
        return path.is_dir() and not (path / FILE_NAME).exists()
    table = read_batch_table(path, *TERM_COLUMNS)
    return bool(table.column(IMAGE_COLUMNS)) and not table.column(set(TERM_COLUMNS) - set(TEXT_COLUMNS))


def export_batch(
    snapshot: Snapshot, path: Path | None, format: str, options: ExportOptions, private: bool
) -> tuple[Tags, bytes]:
    if format not in (*TABLE_FORMATS, *RDF_FORMATS) or isinstance(RDF_FORMATS.get(format), str):
        raise InputError(f"tags are written as RDF or as a table, not as {format}")
    table: Table | None = None
    columns, name = (options["text_column"], options["image_column"]), options["name"] or ""
    if path is None:
        saved, _ = saved_results(snapshot, "batch", name)
        tags = Tags(name, (without_path(tag) if private else public(tag) for tag in saved))  # type: ignore[misc]
    else:
        from denota.linking.tags.batches import current_tags

        table = None if path.is_dir() else read_batch_table(path, *columns)
        inputs = inputs_in(table, *columns) if table else read_batch(path)
        if not table:  # Within the folder, so that the export does not say where that is.
            inputs = [replace(item, name=item.image.relative_to(path).as_posix()) for item in inputs]
        tags = current_tags(snapshot, inputs, name, path)
    if format in TABLE_FORMATS:
        given = [{"text": tag.text, "image": tag.image} | tag.columns for tag in tags]
        return tags, table_bytes(table, given, [entity_columns(tag, "confidence") for tag in tags], format)
    return tags, write_ontology(Ontology(), as_quads(_statements(tags)), RDF_FORMATS[format])


def _statements(tags: Tags) -> list[Triple]:
    pictures = [mint("picture", Path(tag.picture).stem) if tag.picture else None for tag in tags]
    named = ((picture, tag.image) for tag, picture in zip(tags, pictures, strict=True))
    labels = (Triple(picture, RDFS.label, Literal(file_name(image))) for picture, image in named if picture and image)
    return [*tag_statements(tags.name, tags, pictures), *labels]
