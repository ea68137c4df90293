"""Building from a graph that is elsewhere or too large: from an endpoint, from the Databus, or from part of dumps."""

import re
from collections.abc import Callable, Sequence
from itertools import chain
from os import PathLike
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from pyoxigraph import serialize

from denota.errors import InputError
from denota.io.progress import counted, log
from denota.io.syntaxes import SYNTAXES, syntax_suffix
from denota.kg.build import BuildReport, add_sources, check_buildable
from denota.kg.iris import as_iri, dbpedia_iri, require_iri
from denota.kg.options import BuildOptions
from denota.kg.settings import Settings
from denota.kg.sources.archive import find_sources
from denota.kg.store.manifest import FILE_NAME, Manifest
from denota.ontologies.documents import read_document
from denota.ontologies.ontology import is_graph
from denota.options import completed, set_in
from denota.records import Term, check_lengths
from denota.remote import DBPEDIA, databus
from denota.remote.databus import DATASETS, DumpFile, find_files
from denota.remote.endpoint import Endpoint
from denota.remote.graphs import DumpGraph, EndpointGraph, Graph
from denota.remote.options import CutOptions, DatabusOptions, EndpointOptions
from denota.remote.service import Journal, journal_of
from denota.remote.subset import Subset
from denota.remote.thumbnails import is_private, thumbnails
from denota.text import primary_language

PagesFor = Callable[[Sequence[Term], Subset], set[str]]  # The pages that may be the terms' candidates.


class SubsetBuild:
    """Making one checks all that can be checked before the long work starts."""

    def __init__(self, folder: Path, terms: Any, given: CutOptions, pages_for: PagesFor) -> None:
        self._folder, self._pages_for, self._options = folder, pages_for, completed(CutOptions, given)
        self._endpoint, self._databus = completed(EndpointOptions, given), completed(DatabusOptions, given)
        options, exists = self._options, (folder / FILE_NAME).exists()
        if options["distance"] and terms is None:
            raise InputError("the option distance needs terms to measure from")
        if "depth" in set_in(CutOptions, given) and not options["categories"]:
            raise InputError("the option depth needs a category")
        check_buildable(folder)
        self._selects = terms is not None or bool(options["types"] or options["categories"])
        if self._selects and not (exists or self._endpoint["thumbnails"] or options["embed"]):
            options["embed"] = "lazy"  # The first link encodes what it needs.
        self._settings = (Manifest.read(folder).settings if exists else Settings()).changed(options)
        if isinstance(terms, str | PathLike) or is_graph(terms):
            document = read_document(terms, self._settings, options)
            self._terms, self._name = document.terms, document.name
        else:
            self._terms, self._name = [t if isinstance(t, Term) else Term(str(t)) for t in terms or ()], "subset"
        check_lengths(self._terms)

    def pull(self) -> BuildReport:
        url, graph, language = self._endpoint["endpoint"], self._endpoint["graph"], self._settings.language
        graph = require_iri(graph) if graph else "http://dbpedia.org" if url == DBPEDIA else None
        return self._build(lambda journal: EndpointGraph(Endpoint(url, journal, graph), language), url, graph or "")

    def cut(self, sources: Sequence[Path]) -> BuildReport:
        if not (files := [file for path in sources for file in find_sources(path, self._folder)]):
            raise InputError("name the dump files to cut from")
        if others := [file for file in files if syntax_suffix(file) not in SYNTAXES]:
            raise InputError(f"{others[0]}: a subset can be cut only from RDF files")
        return self._build(lambda _: DumpGraph(files, self._settings.language))

    def download(self) -> BuildReport:
        files = databus.download(*self.dump_files())
        return self.cut(files) if self._selects else self._add(files)

    def dump_files(self) -> tuple[list[DumpFile], Path]:
        """The files to download, and where they go."""
        wanted, language, folder = self._databus, primary_language(self._settings.language), self._folder.resolve()
        into = Path(wanted["into"] or folder.with_name(f"{folder.name}-dumps"))
        if wanted["version"] and not re.fullmatch(r"\d{4}(\.\d\d){0,2}", wanted["version"]):
            raise InputError(f"{wanted['version']!r} is not a version such as 2021.06.01, 2021.06 or 2021")
        if into.resolve().is_relative_to(folder):
            raise InputError(f"{into}: the dumps must be kept outside the knowledge base")
        if self._options["distance"] and not wanted["page_links"]:
            raise InputError("the option distance needs the page links")
        # Only English categories are known by their IRIs, and others would be taken for entities.
        optional = {"page links": wanted["page_links"], "anchor texts": wanted["anchor_texts"]}
        optional["category hierarchy"] = language == "en" or self._selects
        files = find_files(
            wanted["databus"], language, [d for d in DATASETS if optional.get(d, True)], wanted["version"]
        )
        databus.report_space(files, into, not self._selects)
        return files, into

    def _add(self, files: list[Path]) -> BuildReport:
        return add_sources(self._folder, files, completed(BuildOptions, self._options), are_users=False)

    def _build(self, opened: Callable[[Journal], Graph], *endpoint: str) -> BuildReport:
        if not self._selects:
            raise InputError("say what the subset is to have: terms, a type or a category")
        with journal_of(str(self._folder.resolve()), *endpoint) as journal:
            subset = self._selected(graph := opened(journal))
            statements = subset.statements()
            if self._endpoint["thumbnails"]:
                pictures = thumbnails(graph, subset.entities, self._settings, journal, is_private(endpoint[0]))
                statements = chain(statements, pictures)
            origin = urlsplit(endpoint[0]).hostname if endpoint else "dumps"
            file = journal.folder / (re.sub(r"[^\w.-]+", "_", f"{self._name[-40:]}_from_{origin}") + ".nt")
            serialize(statements, file)
            if graph.unusable:
                log.warning(
                    "Left out %s, such as %r", counted(len(graph.unusable), "invalid item"), min(graph.unusable)
                )
            return self._add([file])

    def _selected(self, graph: Graph) -> Subset:
        subset, wanted = Subset(graph, self._settings), self._options
        if self._terms:
            log.info("Looking for the candidates of %s", counted(len(self._terms), "term"))
            subset.widen(subset.add(self._pages_for(self._terms, subset)), wanted["distance"])
        for kind in wanted["types"]:
            subset.add(subset.instances(require_iri(as_iri(kind) or f"dbo:{kind}")))
        for category in wanted["categories"]:
            iri = require_iri(as_iri(category) or dbpedia_iri(f"Category:{category.removeprefix('Category:')}"))
            subset.add(subset.members(iri, wanted["depth"]))
        if not subset.entities:
            raise InputError(f"nothing has the name of any of the terms in the language {self._settings.language!r}")
        return subset
