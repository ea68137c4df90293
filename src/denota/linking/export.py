"""Exporting a list, an ontology or a batch with its links or tags, the saved ones where there are any."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from os import PathLike
from pathlib import Path, PurePath
from typing import Any
from zipfile import is_zipfile

from pyoxigraph import Literal, NamedNode, Triple
from xopen import xopen

from denota.errors import InputError
from denota.io.inputs import IMAGE_COLUMNS, TEXT_COLUMNS, inputs_in, read_batch, read_batch_table
from denota.io.output import Output, check_output, entity_columns, for_excel, table_bytes, writing
from denota.io.pictures import picture_bytes
from denota.io.progress import log
from denota.io.spreadsheets import is_as_written
from denota.io.syntaxes import COMPRESSED, syntax_suffix
from denota.io.tables import Table, is_table
from denota.io.term_tables import TERM_COLUMNS
from denota.kg.dump import write_dump
from denota.kg.iris import DN, RDF, RDFS, mint
from denota.kg.saved.links import has_history, saved_links
from denota.kg.saved.tags import saved_tags, tag_statements
from denota.kg.snapshot import Snapshot
from denota.kg.sources.ingest import picture_key
from denota.kg.store.manifest import FILE_NAME
from denota.kg.store.trained import records
from denota.linking.documents import as_result, current_links
from denota.linking.facts import check_facts, with_facts
from denota.linking.options import BatchOptions, ExportOptions, FactOptions, LinkOptions, for_method
from denota.linking.results import Links, Tags
from denota.ontologies.documents import Document, read_document
from denota.ontologies.export import check_options, links_bytes
from denota.ontologies.ontology import Ontology, as_quads
from denota.ontologies.options import FORMATS, TABLE_FORMATS, OutputOptions, ReadOptions
from denota.ontologies.writing import RDF_FORMATS, write_ontology
from denota.options import completed, declared, refuse, set_in
from denota.records import Tag, TagInput

# Nearly every export has one of the first. An ontology with nothing saved and only SKOS links has just the others.
_OWN_MARK = (b"entity_confidence", b"urn:denota:vocabulary:", b"urn:denota:knowledge-base:", b"mapping_tool_version")
_LINK_MARK = (b"exactMatch", b"closeMatch", b"broadMatch", b"relatedMatch")


def export(snapshot: Snapshot, source: Any, output: Output, given: ExportOptions) -> Links | Tags:
    options, path = completed(ExportOptions, given), Path(source) if isinstance(source, str | PathLike) else None
    format, name = options["format"] or format_of(output, "turtle"), options["name"]
    check_output(
        output,
        snapshot.folder,
        [path, options["objects"], options["scenes"], options["candidates"], *options["background"]],
    )
    called = name or (path.resolve().name if path and path.is_dir() else path.name if path else "")
    results: Links | Tags
    if (
        options["tags"]
        or set_in(BatchOptions, given)
        or (not (options["column"] or given.get("method")) and is_batch(snapshot, path, called))
    ):
        refuse(ExportOptions, given, "tags", but={"name", *declared(BatchOptions), *declared(OutputOptions)})
        tags, content = export_batch(snapshot, path, called, format, options["text_column"], options["image_column"])
        results = Tags(tags)
    else:
        check_options(options, format)
        if format not in TABLE_FORMATS:
            refuse(FactOptions, options, f"the format {format}, which takes --enrich")
        check_facts(snapshot, options["add"])
        document = _document(snapshot, source, name, options, options["base"])
        check_output(output, snapshot.folder, [part.path for part in document.imported])
        afresh = (
            for_method(LinkOptions, given)
            if given.get("method") or options["save"] or set_in(LinkOptions, given)
            else None
        )
        links = with_facts(snapshot, current_links(snapshot, document, afresh, options["save"]), options["add"])
        results = as_result(snapshot, document, list(links), options["check"])
        content = links_bytes(snapshot, document, results, format, options)
    write_export(output, snapshot, content, format, options["force"])
    return results


def write_export(output: Output, snapshot: Snapshot, content: bytes, format: str, force: bool) -> None:
    content = for_excel(content, format) if isinstance(output, str | PathLike) else content
    if not force:
        _check_replaceable(output, snapshot, content)
    with writing(output) as file:
        file.write(content)


def dump(snapshot: Snapshot, output: Output, force: bool) -> int:
    if isinstance(output, str | PathLike) and syntax_suffix(Path(output)) != ".nq":
        raise InputError(f"{output}: a dump is N-Quads, so its name should end in .nq, or .nq.gz to compress it")
    check_output(output, snapshot.folder)
    if not force:
        _check_replaceable(output, snapshot)
    if records(snapshot.folder):
        log.warning("A dump leaves out what `denota train` made; to keep that, copy %s", snapshot.folder / "trained")
    with writing(output) as file:
        return write_dump(snapshot, file)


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
    is_saved = any(snapshot.store.contains_named_graph(mint(kind, path.name)) for kind in ("list", "batch"))
    is_source = any(source.name == path.name for source in snapshot.manifest.sources)
    if is_source or not _has_mark(path, _OWN_MARK if is_saved else _OWN_MARK + _LINK_MARK):
        raise InputError(
            f"{path}: this file exists, and is not just an earlier export; choose another name, or use --force"
        )


def _has_mark(path: Path, marks: tuple[bytes, ...]) -> bool:
    if is_zipfile(path):
        return is_as_written(path)
    with suppress(OSError, EOFError, ValueError), xopen(path, "rb", threads=0) as file:
        return any(mark in block for block in iter(lambda: file.read(2**20) + file.readline(), b"") for mark in marks)
    return False


def _document(snapshot: Snapshot, source: Any, name: str | None, reading: ReadOptions, base: str | None) -> Document:
    if source is None and name and not (reading["objects"] or reading["scenes"]):
        refuse(ReadOptions, reading, "a saved list")
        document = Document(name, [[link.input for link in saved_links(snapshot, name)]])
    else:
        document = read_document(source, snapshot.settings, reading, name, base)
        if not name and not has_history(snapshot, document.name):
            document.name = document.exported_from or document.name
    if not any(term.text.strip() for term in document.terms):
        raise InputError(f"{source}: it has no terms, so there is nothing to export")
    return document


_TOP = 10


def is_batch(snapshot: Snapshot, path: Path | None, name: str) -> bool:
    """Whether this is to be tagged and not linked: it was saved so, or it is a folder or table of pictures."""
    as_list, as_batch = (snapshot.store.contains_named_graph(mint(kind, name)) for kind in ("list", "batch"))
    if as_list or as_batch or path is None:
        return as_batch and not as_list
    if not is_table(path):
        return path.is_dir() and not (path / FILE_NAME).exists()
    table = read_batch_table(path, *TERM_COLUMNS)
    return bool(table.column(IMAGE_COLUMNS)) and not table.column(set(TERM_COLUMNS) - set(TEXT_COLUMNS))


def export_batch(
    snapshot: Snapshot,
    path: Path | None,
    name: str,
    format: str,
    text_column: str | None = None,
    image_column: str | None = None,
) -> tuple[list[Tag], bytes]:
    if format not in (*TABLE_FORMATS, *RDF_FORMATS) or isinstance(RDF_FORMATS.get(format), str):
        raise InputError(f"tags are written as RDF or as a table, not as {format}")
    table: Table | None = None
    if path is None:
        tags, inputs = saved_tags(snapshot, name), None
    else:
        if not path.is_dir():
            table = read_batch_table(path, text_column, image_column)
        inputs = inputs_in(table, text_column, image_column) if table else read_batch(path)
        if not table:  # Within the folder, so that the export does not say where that is.
            inputs = [replace(item, name=item.image.relative_to(path).as_posix()) for item in inputs]
        tags = _current_tags(snapshot, name, inputs)
    if format in TABLE_FORMATS:
        given = [{"text": tag.text, "image": tag.image} | tag.columns for tag in tags]
        return tags, table_bytes(table, given, [entity_columns(tag, "confidence") for tag in tags], format)
    keys = list(map(_key_of_input, inputs) if inputs else map(_key_of_saved, tags))
    return tags, write_ontology(Ontology(), as_quads(_statements(name, tags, keys)), RDF_FORMATS[format])


def _current_tags(snapshot: Snapshot, name: str, inputs: Sequence[TagInput]) -> list[Tag]:
    """The saved tag of each row whose text and picture are still the same, and a new one for the others."""
    earlier, keys = {}, [(item.text, _key_of_input(item)) for item in inputs]
    if snapshot.store.contains_named_graph(mint("batch", name)):
        log.info("Using the saved tags of %s", name)
        # Of two rows that are the same, a reviewed one speaks for both.
        earlier = {(t.text, _key_of_saved(t)): t for t in sorted(saved_tags(snapshot, name), key=lambda t: t.reviewed)}
    if new := {key: item for key, item in zip(keys, inputs, strict=True) if key not in earlier}:
        from denota.linking.tags.tagger import tag_all

        earlier |= zip(new, tag_all(snapshot, list(new.values()), _TOP), strict=True)
    return [
        replace(earlier[key], image=item.name, columns=item.columns) for key, item in zip(keys, inputs, strict=True)
    ]


def _key_of_input(item: TagInput) -> str | None:
    with suppress(InputError):  # The tag says why a picture is unreadable.
        return None if item.image is None else picture_key(picture_bytes(item.image))
    return None


def _key_of_saved(tag: Tag) -> str | None:
    return Path(tag.picture).stem if tag.picture else None


def _statements(name: str, tags: Sequence[Tag], keys: Sequence[str | None]) -> list[Triple]:
    pictures: list[NamedNode | None] = [mint("picture", key) if key else None for key in keys]
    triples = list(tag_statements(name, tags, pictures))
    for tag, picture in zip(tags, pictures, strict=True):
        if picture:
            triples.append(Triple(picture, RDF.type, DN.Picture))
        if picture and tag.image:
            file = PurePath(tag.image)
            triples.append(Triple(picture, RDFS.label, Literal(file.name if file.is_absolute() else tag.image)))
    return triples
