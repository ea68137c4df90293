"""The Python API, which the command line and the server call too."""

import threading
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, Unpack

from denota import functions
from denota.errors import InputError, KnowledgeBaseError
from denota.io.frames import as_tag_input, as_term, frame_table, is_frame, many, row_labels
from denota.io.term_tables import terms_in
from denota.kg import browse
from denota.kg.entities import Card
from denota.kg.iris import RELATIONS
from denota.kg.opening import open_snapshot
from denota.kg.options import BuildOptions
from denota.kg.saved import decisions, saving
from denota.kg.saved.collections import Kind
from denota.kg.saved.outcomes import saved_results
from denota.kg.saved.reviews import Review
from denota.kg.saved.statements import term_iris
from denota.kg.snapshot import Snapshot
from denota.linking.options import (
    AlignFileOptions,
    AlignOptions,
    AuthorOptions,
    CheckOptions,
    DumpOptions,
    EvaluateOptions,
    ExportOptions,
    FactOptions,
    ImportOptions,
    LinkFileOptions,
    LinkOptions,
    PrecedentOptions,
    SplitOptions,
    StreamOptions,
    TagFileOptions,
    TagOptions,
    TagRunOptions,
    TrainOptions,
    for_method,
)
from denota.linking.results import Links, Tags
from denota.ontologies.documents import Document, list_name
from denota.ontologies.ontology import is_graph
from denota.ontologies.options import ReadOptions, TableOptions
from denota.options import Place, completed, declared, refuse, with_options
from denota.records import Link, Tag, TagInput, Term
from denota.remote.options import CutOptions, DownloadOptions, PullOptions

if TYPE_CHECKING:
    import networkx
    import rdflib

    from denota.io.output import Output
    from denota.kg.build import BuildReport
    from denota.kg.checking import Finding
    from denota.kg.sources.ingest import Skipped
    from denota.linking.evaluation import Evaluation
    from denota.linking.training.run import TrainingReport
    from denota.remote.build import SubsetBuild
    from denota.remote.databus import DumpFile


class KnowledgeBase:
    """A knowledge base in a folder, or with no folder, the starter.

    Each call sees the latest state, whichever process wrote it. Threads may share one object.
    """

    def __init__(self, folder: Place | None = None) -> None:
        if folder is None:
            from denota.starter import starter_folder

            folder = starter_folder()
        self.folder = Path(folder).absolute()
        self._lock = threading.Lock()
        self._snapshot: Snapshot | None = open_snapshot(self.folder)
        self.report: BuildReport | None = None  # What the last `build` or `add` did.

    def __repr__(self) -> str:
        return f"KnowledgeBase({str(self.folder)!r})"

    @classmethod
    @with_options
    def build(cls, folder: Place, *sources: Place, **options: Unpack[BuildOptions]) -> Self:
        """Create a knowledge base, or add to one, and open it. Its settings are remembered for later builds."""
        from denota.kg.build import add_sources

        return cls._built(folder, add_sources(Path(folder), list(map(Path, sources)), options))

    @classmethod
    @with_options
    def pull(cls, folder: Place, terms: Any = None, **options: Unpack[PullOptions]) -> Self:
        """Build from what a SPARQL endpoint has for some terms: a path, a graph, or a list of texts or `Term`s."""
        return cls._built(folder, _subset(folder, terms, options).pull())

    @classmethod
    @with_options
    def cut(cls, folder: Place, *sources: Place, terms: Any = None, **options: Unpack[CutOptions]) -> Self:
        """Build from part of some dump files."""
        return cls._built(folder, _subset(folder, terms, options).cut(list(map(Path, sources))))

    @classmethod
    @with_options
    def download(cls, folder: Place, *, terms: Any = None, **options: Unpack[DownloadOptions]) -> Self:
        """Download DBpedia's dumps, and build from all or part."""
        return cls._built(folder, _subset(folder, terms, options).download())

    @staticmethod
    @with_options
    def dump_files(folder: Place, *, terms: Any = None, **options: Unpack[DownloadOptions]) -> list["DumpFile"]:
        """The files that `download` would fetch."""
        return _subset(folder, terms, options).dump_files()[0]

    @classmethod
    def _built(cls, folder: Place, report: "BuildReport") -> Self:
        built = cls(folder)
        built.report = report
        return built

    @with_options
    def add(self, *sources: Place, **options: Unpack[BuildOptions]) -> "BuildReport":
        """Add sources, as `build` does."""
        from denota.kg.build import add_sources

        return self._after(add_sources(self.snapshot().folder, list(map(Path, sources)), options))

    def remove(self, *, sources: Iterable[str] = (), entities: Iterable[str] = ()) -> "BuildReport":
        """Remove sources, by name or id, and entities, by IRI or table id. Saved links and tags stay."""
        from denota.kg.build import remove

        return self._after(remove(self.snapshot().folder, many(sources), many(entities)))

    def _after(self, report: "BuildReport") -> "BuildReport":
        from denota.kg.build import tidy

        self.report = report
        tidy(self.snapshot().folder)  # This has just let go of the earlier build.
        return report

    def backup(self, folder: Place) -> None:
        """Copy the knowledge base to a new folder, as it is at one moment. Others may go on writing."""
        from denota.kg.backup import backup

        backup(self.snapshot().folder, Path(folder))

    @staticmethod
    def check(folder: Place) -> list["Finding"]:
        """Verify a knowledge base, which need not open, and repair what its sources allow."""
        from denota.kg.checking import check

        return check(Path(folder).absolute())

    def info(self) -> dict[str, Any]:
        return browse.summarise(self.snapshot(whole=True))

    def skipped(self) -> list["Skipped"]:
        """The lines and pictures that were left out of the sources."""
        from denota.kg.sources.archive import skipped_in

        return [item for source in self.snapshot().manifest.sources for item in skipped_in(self.folder, source)]

    @with_options
    def link(self, terms: Any, **options: Unpack[LinkFileOptions]) -> Links:
        """Link a list of texts or `Term`s: one `Link` for each, in order.

        `name` says which list this is. Its reviews are applied, and `save` replaces its saved links.
        An rdflib Graph or an owlready2 ontology is linked as `link_file` links an ontology, and a pandas
        DataFrame as it links a table.
        """
        if is_graph(terms):
            return self.link_file(terms, **options)
        if is_frame(terms):
            refuse(ReadOptions, options, "a DataFrame", but=declared(TableOptions))
            listed = terms_in(frame_table(terms), options.get("column"), options.get("description_column"))
        else:
            refuse(ReadOptions, options, "a list of terms")
            listed = list(map(as_term, many(terms)))
        document, linking = Document(list_name(options.get("name"), listed), [listed]), _linking(options)
        links = _linked(self.snapshot(), document, linking, options)
        links.row_labels = row_labels(terms)
        return links

    @with_options
    def link_file(self, path: Place | None, **options: Unpack[LinkFileOptions]) -> Links:
        """Link a text file, a table or an ontology, as the list named after the file. `-` is standard input."""
        from denota.linking.lists import open_document

        snapshot, linking = self.snapshot(), _linking(options)
        return _linked(snapshot, open_document(snapshot, path, options), linking, options)

    @with_options
    def stream_links(self, path: Place | None, **options: Unpack[StreamOptions]) -> Iterator[Link]:
        """The links of `link_file`, one at a time, for a list so long that they should not all be in memory."""
        from denota.linking.documents import stream_document
        from denota.linking.facts import with_facts
        from denota.linking.lists import open_document

        snapshot, linking = self.snapshot(), _linking(options)
        links = stream_document(snapshot, open_document(snapshot, path, options), linking)
        return iter(with_facts(snapshot, links, completed(FactOptions, options)["add"]))

    def links(self, name: str) -> Links:
        """The saved links of a list, as reviewed."""
        return Links(name, *saved_results(self.snapshot(), "list", name))

    @with_options
    def relink(self, name: str, **options: Unpack[LinkOptions]) -> Links:
        """Link a saved list again with its own target and options, so that its decisions inform the rest."""
        from denota.linking.documents import relink

        return relink(self.snapshot(), name, options)

    def saved(self) -> list[dict[str, Any]]:
        """The saved lists and batches, each with its size, source, target and options."""
        return saving.summaries(self.snapshot())

    def rename(self, name: str, new_name: str, *, kind: Kind | None = None) -> None:
        """`kind` is `list` or `batch`, and is needed only where one of each has the name."""
        saving.rename(self.snapshot(), name, new_name, kind)

    def delete(self, name: str, *, kind: Kind | None = None) -> None:
        """Delete a list or batch for good, with its decisions, its upload and its pictures."""
        saving.delete(self.snapshot(), name, kind)

    def history(self, name: str, *, kind: Kind | None = None) -> list[dict[str, Any]]:
        """Every decision on a list or batch, the oldest first, with its author, time and state."""
        return decisions.history_of(self.snapshot(), name, kind)

    @with_options
    def undo(
        self,
        name: str,
        rows: Iterable[decisions.About] = (),
        *,
        kind: Kind | None = None,
        **options: Unpack[AuthorOptions],
    ) -> int:
        """Undo the last decision on some rows, or else those that were last recorded together, and count them."""
        return decisions.undo(
            self.snapshot(),
            name,
            kind,
            [rows] if isinstance(rows, int | str | Term) else list(rows),
            options.get("author"),
        )

    @with_options
    def align(self, other: "KnowledgeBase", **options: Unpack[AlignOptions]) -> Links:
        """Link these entities to another knowledge base's, and save the links here with what it says of each target."""
        from denota.linking.documents import align

        name = options.get("name") or other.folder.resolve().name
        return align(self.snapshot(), other.snapshot(), name, _linking(options), options.get("check", False))

    @with_options
    def export(self, source: Any, output: "Output", **options: Unpack[ExportOptions]) -> Links | Tags:
        """Write a list, table, ontology or batch with its links or tags, the saved ones where there are any.

        With None as `source`, write the saved list or batch called `name`. `output` is a path, whose ending chooses
        the format, or a binary stream. Without `force`, the only file that it replaces is an earlier export.
        """
        from denota.linking.export import export

        _require_reasoner(options)
        return export(self.snapshot(), source, output, options)

    @with_options
    def dump(self, output: "Output", **options: Unpack[DumpOptions]) -> int:
        """Write everything as N-Quads, from which `build` makes it again, and say how many statements that took."""
        from denota.linking.export import dump

        return dump(self.snapshot(), output, options.get("force", False), options.get("private", False))

    @with_options
    def load_reviews(self, name: str, mappings: Place, **options: Unpack[ImportOptions]) -> dict[Term, Review]:
        """Record decisions on a list's terms, from edited results, a table of term and entity, or a mapping file."""
        from denota.linking.importing import load_reviews

        return load_reviews(self.snapshot(), Path(mappings), name, completed(ImportOptions, options))

    @with_options
    def review(
        self, name: str, reviews: Mapping[Any, Review], *, based_on: str | None = None, **options: Unpack[AuthorOptions]
    ) -> None:
        """Record decisions on a list, by `Term`, text or row, counted from 1. They override the linker from now on.

        `based_on` is the `version` of the links that were read. If a row has changed since, `StaleWrite` is raised.
        """
        self._record("list", name, reviews, based_on, options.get("author"))

    def _record(
        self, kind: Kind, name: str, reviews: Mapping[Any, Review], based_on: str | None, author: str | None
    ) -> None:
        if None in reviews.values():
            raise InputError("None is not a Review; Review() takes a decision back")
        changes = [decisions.Change(about, review, based_on, author=author) for about, review in reviews.items()]
        decisions.record(self.snapshot(), kind, name, changes)

    @with_options
    def tag(self, text: str | None = None, image: Any = None, **options: Unpack[TagRunOptions]) -> Tag:
        """Tag a text, a picture (a path, bytes or a Pillow image) or both."""
        from denota.linking.tags.tagger import check_usable

        check_usable(item := TagInput(text, image))
        return self.tag_many([item], **options)[0]

    @with_options
    def tag_many(self, inputs: Iterable[TagInput | str], **options: Unpack[TagRunOptions]) -> Tags:
        """One `Tag` for each input, in order, with `top` candidates. `save` replaces the batch called `name`."""
        from denota.io.inputs import inputs_in
        from denota.linking.tags.batches import tag_batch

        items = inputs_in(frame_table(inputs)) if is_frame(inputs) else list(map(as_tag_input, many(inputs)))
        tags = tag_batch(self.snapshot(), items, for_method(TagRunOptions, options))
        tags.row_labels = row_labels(inputs)
        return tags

    @with_options
    def tag_file(self, path: Place, **options: Unpack[TagFileOptions]) -> Tags:
        """Tag each row of a table, or each picture in a folder, as the batch named after it."""
        from denota.io.inputs import read_batch
        from denota.linking.tags.batches import tag_batch

        inputs = read_batch(Path(path), options.get("text_column"), options.get("image_column"))
        return tag_batch(self.snapshot(), inputs, for_method(TagRunOptions, options), Path(path))

    def tags(self, name: str) -> Tags:
        """The saved tags of a batch."""
        return Tags(name, *saved_results(self.snapshot(), "batch", name))

    @with_options
    def review_tags(
        self, name: str, reviews: Mapping[int, Review], *, based_on: str | None = None, **options: Unpack[AuthorOptions]
    ) -> None:
        """Record decisions on rows of a saved batch, counted from 1, as `review` does."""
        self._record("batch", name, reviews, based_on, options.get("author"))

    @with_options
    def train(self, pairs: Place | None = None, **options: Unpack[TrainOptions]) -> "TrainingReport":
        """Adapt the linker and the tagger to this knowledge base, and keep each result that does better.

        `pairs` is gold for linking, or a table of text, image and entity. Accepted links and tags are used too.
        """
        from denota.linking.training.run import train

        return train(self.snapshot(), for_method(TrainOptions, options), pairs)

    def reset_training(self, method: str = "auto") -> None:
        """Go back to the models and weights that a method had before any training."""
        from denota.linking.training.run import reset

        reset(self.snapshot().folder, str(completed(TagOptions, {"method": method})["method"]))

    @with_options
    def split(self, folder: Place, **options: Unpack[SplitOptions]) -> dict[str, int]:
        """Write a library and train, dev and test queries that share no gloss or picture, and count them."""
        from denota.linking.training.split import write_split

        return write_split(self.snapshot(), Path(folder), **completed(SplitOptions, options))

    @with_options
    def evaluate(self, gold: Place, *, source: Any = None, **options: Unpack[EvaluateOptions]) -> "Evaluation":
        """Score linking against SSSOM, an Alignment or a table with a `term` column, and tagging against other tables.

        `source` is the ontology that the gold's terms come from.
        """
        from denota.linking.gold import evaluate

        return evaluate(self.snapshot(), Path(gold), source, options)

    def search(self, prefix: str, *, limit: int = 10, types: bool = False) -> list[Card]:
        """Entities for what someone has typed so far. With `types`, only those that have others below them."""
        from denota.linking.retrieval import search

        return search(self.snapshot(), prefix, limit, types)

    def describe(self, iri: str) -> browse.Description:
        """An entity's names, glosses, pictures, neighbours and links."""
        return browse.describe(self.snapshot(whole=True), iri)

    def query(self, query: str) -> functions.Answer:
        """Run SPARQL. SELECT gives a list of dicts, ASK a bool, CONSTRUCT and DESCRIBE a list of triples."""
        return functions.answer(functions.run(self.snapshot(whole=True), query))

    def to_rdflib(self) -> "rdflib.Graph":
        """All statements as they are now, read in place. The graph cannot be changed."""
        from denota.kg.graphs import as_rdflib

        return as_rdflib(self.snapshot(whole=True))

    def to_networkx(
        self, entities: Iterable[str | Link | Tag] = (), *, name: str | None = None, distance: int = 1
    ) -> "networkx.MultiDiGraph":
        """Some entities, or those of links, tags or the saved list `name`, and what is up to `distance` steps on.

        A link also gives a node for its term, with an edge to its entity.
        """
        from denota.kg.graphs import neighbourhood

        snapshot, given = self.snapshot(whole=True), [*many(entities), *(self.links(name) if name else ())]
        if not given or distance < 0:
            raise InputError("give entities, links or the name of a saved list, and a distance of at least 0")
        iris = (self.describe(item).iri if isinstance(item, str) else item.iri for item in given)
        graph, name = neighbourhood(snapshot, filter(None, iris), distance), name or getattr(entities, "name", "terms")
        links = [item for item in given if isinstance(item, Link) and item.iri]
        for link, node in zip(links, term_iris(name, links), strict=True):
            term, predicate = link.source or node.value, RELATIONS[str(link.relation)].value
            graph.add_node(term, label=link.term)
            graph.add_edge(term, link.iri, predicate, label=browse.short_name(predicate), confidence=link.confidence)
        return graph

    def snapshot(self, *, whole: bool = False) -> Snapshot:
        """The current state, which stays readable for as long as it is held.

        Its store may lack the latest decisions and embeddings, unless it is to be `whole`, as for a query.
        """
        if (previous := self._snapshot) is None:
            raise KnowledgeBaseError(f"{self.folder} was closed")
        current = open_snapshot(self.folder, previous, whole=whole)
        with self._lock:
            self._snapshot = current if self._snapshot is previous else self._snapshot
        return current

    def close(self) -> None:
        self._snapshot = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


@with_options
def align(source: Any, target: Any, output: "Output | None" = None, **options: Unpack[AlignFileOptions]) -> Links:
    """Match one ontology to another. Each is a file, a graph or a knowledge base, and neither is changed.

    With `output`, the result is also written, as `KnowledgeBase.export` writes it.
    """
    from denota.linking.matching.alignment import align

    _require_reasoner(options)
    sides = (side.folder if isinstance(side, KnowledgeBase) else side for side in (source, target))
    return align(next(sides), next(sides), output, options)


def _linked(snapshot: Snapshot, document: Document, linking: LinkOptions, options: LinkFileOptions) -> Links:
    from denota.linking.documents import as_result, link_document
    from denota.linking.facts import check_facts, with_facts

    if options.get("check") and not document.outline:
        refuse(CheckOptions, options, "a list or table")
    check_facts(snapshot, wanted := completed(FactOptions, options)["add"])
    links = with_facts(snapshot, link_document(snapshot, document, linking, options.get("save", False)), wanted)
    return as_result(snapshot, document, list(links), options.get("check", False))


def _linking(options: Mapping[str, Any]) -> Any:
    _require_reasoner(options)
    return {**for_method(LinkOptions, options), **completed(PrecedentOptions, options)}


def _require_reasoner(options: Mapping[str, Any]) -> None:
    if options.get("check"):
        from denota.ontologies.reasoning import check_reasoner

        check_reasoner()


def _subset(folder: Place, terms: Any, options: CutOptions) -> "SubsetBuild":
    from denota.linking.terms.spellings import pages_for
    from denota.remote.build import SubsetBuild

    return SubsetBuild(Path(folder), terms, options, pages_for)
