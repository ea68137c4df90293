"""Aligning two files in one step. The second is made into a knowledge base for the occasion."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from pyoxigraph import Literal, RdfFormat, serialize

from denota.io.output import Output, check_output
from denota.kg.build import add_sources
from denota.kg.iris import OWL
from denota.kg.opening import open_snapshot
from denota.kg.outline import Kind, kinds_in
from denota.kg.settings import Settings
from denota.kg.snapshot import Snapshot
from denota.kg.store.manifest import FILE_NAME
from denota.linking.documents import as_result, link_document, uncontradicted
from denota.linking.export import format_of, write_export
from denota.linking.options import AlignFileOptions, LinkOptions, for_method
from denota.linking.results import Links
from denota.ontologies.documents import as_read, read_document
from denota.ontologies.export import check_options, links_bytes
from denota.ontologies.imports import read_imports
from denota.ontologies.ontology import Ontology
from denota.ontologies.options import AxiomOptions, FormatOptions, OntologyOptions, ReplaceOptions
from denota.options import completed, refuse
from denota.text import primary_language

_NEARLY_ALL = 0.8


def align(source: Any, target: Any, output: Output | None, given: AlignFileOptions) -> Links:
    options, linking = completed(AlignFileOptions, given), for_method(LinkOptions, given)
    if output is None:
        for group in (AxiomOptions, FormatOptions, ReplaceOptions):
            refuse(group, options, "an alignment that is not written to a file")
    else:
        check_options(options, format := options["format"] or format_of(output, "sssom"))
        for side in (side for side in (source, target) if isinstance(side, str | PathLike)):
            check_output(output, Path(side), [source, target, *options["background"]])
    source, target = as_read(source), as_read(target)
    with as_knowledge_base(target if isinstance(target, Ontology) else Path(target), source, options) as snapshot:
        reading: Any = completed(OntologyOptions, options)
        if isinstance(source, Ontology):
            has_properties = max(kinds_in(snapshot.store).values(), default=Kind.OTHER) >= Kind.PROPERTY
            reading["properties"] = reading["properties"] or (has_properties and not options["classes_only"])
        if not (isinstance(source, Ontology) and source.objects(OWL.imports)) and isinstance(target, Ontology):
            reading |= {"imports": {}, "fetch_imports": False}  # They were meant for the target.
        document = read_document(source, snapshot.settings, reading, options["name"], options["base"])
        links = uncontradicted(snapshot, document, link_document(snapshot, document, linking))
        if output is not None:
            check_output(output, snapshot.folder, [part.path for part in document.imported])
            write_export(
                output, snapshot, links_bytes(snapshot, document, links, format, options), format, options["force"]
            )
        return as_result(snapshot, document, links, options["check"])


@contextmanager
def as_knowledge_base(target: Path | Ontology, source: Any, options: OntologyOptions) -> Iterator[Snapshot]:
    if isinstance(target, Path) and (target / FILE_NAME).exists():
        yield open_snapshot(target)
        return
    with TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        language, file = None, target if isinstance(target, Path) else target.path or Path("graph")
        folder = Path(scratch) / "built" / file.resolve().name  # Exports call a knowledge base by its folder's name.
        if isinstance(target, Ontology):
            places = options["imports"] if target.objects(OWL.imports) else {}
            whole = target.with_imports(read_imports(target, places, options["fetch_imports"]))
            language, file = _common_language(source, whole), Path(scratch) / f"{file.name}.nt"
            serialize((quad.triple for quad in whole.quads), file, RdfFormat.N_TRIPLES)
        add_sources(folder, [file], {"embed": "lazy", "language": language})
        yield open_snapshot(folder)


def _common_language(source: Any, target: Ontology) -> str:
    """The target's language in which both have most labels. English has the better model, so it wins a draw."""
    theirs = _languages(target)
    ours = _languages(source) if isinstance(source, Ontology) else Counter({"en": 1})
    covering = [tag for tag in sorted(theirs) if theirs[tag] >= theirs.most_common(1)[0][1] / 2]
    return max(
        covering, key=lambda tag: (ours[tag] + 1) * theirs[tag] / (_NEARLY_ALL if tag == "en" else 1), default="en"
    )


def _languages(ontology: Ontology) -> Counter[str]:
    """How many resources have a label in each. One with no tag is taken for English."""
    labelled = {
        (node, primary_language(text.language or "mul").replace("mul", "en"))
        for predicate in Settings().predicates("name")
        for node, values in ontology.objects(predicate).items()
        for value in values
        for text in ontology.carried(value)
        if isinstance(text, Literal)
    }
    return Counter(language for _, language in labelled)
