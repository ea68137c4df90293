"""The Python API, which the command line and the server call too."""

import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from denota import sparql
from denota.errors import InputError, KnowledgeBaseError
from denota.kg import links as saved
from denota.kg.manifest import Manifest
from denota.kg.reviews import Review
from denota.kg.snapshot import Snapshot
from denota.kg.summary import summarise
from denota.linking.tagging.options import TagOptions
from denota.linking.terms.options import LinkOptions
from denota.ontologies.documents import Document, ReadOptions, read_document
from denota.ontologies.ontology import is_graph
from denota.ontologies.results import Links
from denota.records import Link, Tag, TagInput, Term
from denota.remote import DBPEDIA
from denota.workflows.linking import align, link_document, stream_document
from denota.workflows.options import take

if TYPE_CHECKING:
    from denota.kg.build import BuildReport
    from denota.kg.sources.intake import Skipped
    from denota.linking.evaluation import Evaluation
    from denota.linking.training.run import TrainingReport
    from denota.remote.databus import DumpFile
    from denota.workflows.output import Output

Place = str | PathLike[str]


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
        self._snapshot: Snapshot | None = Snapshot.open(self.folder)
        self.report: BuildReport | None = None  # What the last `build` or `add` did.

    @classmethod
    def build(cls, folder: Place, *sources: Place, pictures: Sequence[Place] = (), **settings: Any) -> Self:
        """Create a knowledge base, or add to one, and open it.

        `pictures` are further folders that sources may take pictures from. The settings are `language`, `text_model`,
        `picture_model`, `embed` and `profile`; each is remembered for later builds.
        """
        from denota.kg.build import add_sources

        report = add_sources(Path(folder), list(map(Path, sources)), list(map(Path, pictures)), **settings)
        return cls._built(folder, report)

    @classmethod
    def pull(
        cls, folder: Place, terms: Any = None, *, endpoint: str = DBPEDIA, graph: str | None = None, **options: Any
    ) -> Self:
        """Build from what a SPARQL endpoint has for some terms: a path, a graph, or a list of texts or `Term`s.

        `options` are those of `SubsetOptions` and `ReadOptions`, and the settings of `build`.
        """
        from denota.workflows.subsets import pull

        return cls._built(folder, pull(Path(folder), endpoint, graph, options | {"terms": terms}))

    @classmethod
    def cut(cls, folder: Place, *sources: Place, **options: Any) -> Self:
        """Build from part of some dump files, with the options of `pull`."""
        from denota.workflows.subsets import cut

        return cls._built(folder, cut(Path(folder), list(map(Path, sources)), options))

    @classmethod
    def download(cls, folder: Place, **options: Any) -> Self:
        """Download DBpedia's dumps, and build from all or part. `options` are those of `DownloadOptions` and `cut`."""
        from denota.workflows.subsets import download

        return cls._built(folder, download(Path(folder), options))

    @staticmethod
    def dump_files(folder: Place, **options: Any) -> list["DumpFile"]:
        """The files that `download` would fetch."""
        from denota.workflows.subsets import dump_files

        return dump_files(Path(folder), options)

    @classmethod
    def _built(cls, folder: Place, report: "BuildReport") -> Self:
        built = cls(folder)
        built.report = report
        return built

    def add(self, *sources: Place, **options: Any) -> "BuildReport":
        """Add sources, with the options of `build`."""
        with self.build(self.snapshot().folder, *sources, **options) as built:
            assert built.report is not None
            self.report = built.report
        return self.report

    def remove(self, *, sources: Iterable[str] = (), entities: Iterable[str] = ()) -> None:
        """Remove sources, by name or id, and entities, by IRI or table id. Saved links and tags stay."""
        from denota.kg.build import remove

        remove(self.snapshot().folder, _many(sources), _many(entities))

    def info(self) -> dict[str, Any]:
        return summarise(self.snapshot())

    def skipped(self) -> list["Skipped"]:
        """The lines and pictures that were left out of the sources."""
        from denota.kg.sources.copies import skipped_in

        return [item for source in self.snapshot().manifest.sources for item in skipped_in(self.folder, source)]

    def link(self, terms: Any, *, name: str | None = None, save: bool = False, **options: Any) -> Links:
        """Link a list of texts or `Term`s: one `Link` for each, in order. `options` are those of `LinkOptions`.

        `name` says which list this is. Its reviews are applied, and `save` replaces its saved links.
        An rdflib Graph or an owlready2 ontology is linked as `link_file` links an ontology.
        """
        if is_graph(terms):
            return self.link_file(terms, name=name, save=save, **options)
        listed = [term if isinstance(term, Term) else Term(_text(term)) for term in _many(terms)]
        document = Document(saved.list_name(name, listed), [listed])
        return Links(document.name, link_document(self.snapshot(), document, LinkOptions(**options), save))

    def link_file(self, path: Place | None, *, name: str | None = None, save: bool = False, **options: Any) -> Links:
        """Link a text file, a table or an ontology, as the list named after the file. `-` is standard input.

        `options` are those of `ReadOptions` and `LinkOptions`.
        """
        snapshot, reading = self.snapshot(), take(ReadOptions, options)
        linking, document = LinkOptions(**options), read_document(path, snapshot.settings, reading, name)
        return Links(document.name, link_document(snapshot, document, linking, save))

    def stream_links(self, path: Place | None, *, name: str | None = None, **options: Any) -> Iterator[Link]:
        """The links of `link_file`, one at a time, for a list so long that they should not all be in memory."""
        snapshot, reading = self.snapshot(), take(ReadOptions, options)
        linking, document = LinkOptions(**options), read_document(path, snapshot.settings, reading, name)
        return stream_document(snapshot, document, linking)

    def links(self, name: str) -> Links:
        """The saved links of a list, as reviewed."""
        return Links(name, saved.saved_links(self.snapshot(), name))

    def align(self, other: "KnowledgeBase", *, name: str | None = None, **options: Any) -> Links:
        """Link these entities to another knowledge base's, and save the links here with what it says of each target."""
        name = name or other.folder.resolve().name
        return Links(name, align(self.snapshot(), other.snapshot(), name, LinkOptions(**options)))

    def export(
        self,
        source: Any,
        output: "Output",
        *,
        format: str | None = None,
        name: str | None = None,
        tags: bool = False,
        force: bool = False,
        **options: Any,
    ) -> list[Link] | list[Tag]:
        """Write a list, table, ontology or batch with its links or tags, the saved ones where there are any.

        With None as `source`, write the saved list or batch called `name`; `tags` says that a batch is meant.
        `output` is a path, whose ending chooses the format, or a binary stream. Without `force`, the only file that
        it replaces is an earlier export.
        `options` are those of `ExportOptions`, `ReadOptions` and `LinkOptions`, or `text_column` and `image_column`.
        """
        from denota.workflows.export import export

        return export(self.snapshot(), source, output, format, name, tags, force, options)

    def dump(self, output: "Output", *, force: bool = False) -> int:
        """Write everything as N-Quads, from which `build` makes it again, and say how many statements that took."""
        from denota.workflows.export import dump

        return dump(self.snapshot(), output, force)

    def load_reviews(self, name: str, mappings: Place) -> dict[Term, Review]:
        """Record the mappings of an SSSOM or Alignment file as decisions on terms of a list."""
        from denota.workflows.curation import load_reviews

        return load_reviews(self.snapshot(), Path(mappings), name)

    def review(self, name: str, reviews: Mapping[Term, Review]) -> None:
        """Record decisions on terms of a list. They override the linker from now on."""
        saved.save_reviews(self.snapshot(), name, reviews)

    def tag(self, text: str | None = None, image: Any = None, **options: Any) -> Tag:
        """Tag a text, a picture (a path, bytes or a Pillow image) or both, with the options of `tag_many`."""
        from denota.linking.tagging.tagger import check_usable

        item = TagInput(text, image)
        check_usable(item)
        return self.tag_many([item], **options)[0]

    def tag_many(
        self, inputs: Iterable[TagInput], *, top: int = 10, name: str | None = None, save: bool = False, **options: Any
    ) -> list[Tag]:
        """One `Tag` for each input, in order, with `top` candidates. `save` replaces the batch called `name`.

        `options` are those of `TagOptions`.
        """
        from denota.kg.tags import save_tags
        from denota.linking.tagging.tagger import tag_all

        snapshot, items = self.snapshot(), list(inputs)
        tags = list(tag_all(snapshot, items, top, TagOptions(**options)))
        if save and items:
            save_tags(snapshot, name, items, tags)
        return tags

    def tag_file(
        self, path: Place, *, text_column: str | None = None, image_column: str | None = None, **options: Any
    ) -> list[Tag]:
        """Tag each row of a table, or each picture in a folder, as the batch named after it."""
        from denota.linking.tagging.inputs import read_batch

        options["name"] = options.get("name") or Path(path).resolve().name
        return self.tag_many(read_batch(Path(path), text_column, image_column), **options)

    def tags(self, name: str) -> list[Tag]:
        """The saved tags of a batch."""
        from denota.kg.tags import saved_tags

        return saved_tags(self.snapshot(), name)

    def review_tags(self, name: str, reviews: Mapping[int, Review]) -> None:
        """Record decisions on rows of a saved batch, counted from 1."""
        from denota.kg.tags import save_tag_reviews

        save_tag_reviews(self.snapshot(), name, reviews)

    def train(
        self, pairs: Place | None = None, *, minutes: float = 20, seed: int = 0, **options: Any
    ) -> "TrainingReport":
        """Adapt the tagger to this knowledge base, and keep the result if it does better.

        `pairs` is a table of text, image and entity; tags that people have accepted are used too.
        `options` are those of `TagOptions`.
        """
        from denota.linking.training.run import train
        from denota.workflows.tagging import labelled_pairs

        snapshot = self.snapshot()
        return train(snapshot, TagOptions(**options), labelled_pairs(snapshot, pairs), minutes, seed)

    def reset_training(self, method: str = "auto") -> None:
        """Go back to the models and weights that a method had before any training."""
        from denota.linking.training.run import reset

        reset(self.snapshot().folder, TagOptions(method=method).method)

    def split(self, folder: Place, **options: Any) -> dict[str, int]:
        """Write a library and train, dev and test queries that share no gloss or picture, and count them."""
        from denota.workflows.split import write_split

        return write_split(self.snapshot(), Path(folder), **options)

    def search(self, prefix: str, **options: Any) -> list[Any]:
        """Entities for what someone has typed so far."""
        from denota.kg.browse import search

        return search(self.snapshot(), prefix, **options)

    def describe(self, iri: str) -> Any:
        """An entity's names, glosses, pictures, neighbours and links."""
        from denota.kg.browse import describe

        return describe(self.snapshot(), iri)

    def query(self, query: str) -> sparql.Answer:
        """Run SPARQL. SELECT gives a list of dicts, ASK a bool, CONSTRUCT and DESCRIBE a list of triples."""
        snapshot = self.snapshot()
        return sparql.answer(sparql.run(snapshot, query))

    def evaluate(self, gold: Place, *, source: Any = None, tables: bool = False, **options: Any) -> "Evaluation":
        """Score linking against SSSOM, an Alignment or a table with a `term` column, and tagging against other tables.

        `source` is the ontology that the gold's terms come from. `tables` scores each stage and part of a tagger.
        """
        from denota.workflows.evaluate import evaluate

        return evaluate(self.snapshot(), Path(gold), source, tables, options)

    def snapshot(self) -> Snapshot:
        """The current state, which stays whole and readable for as long as it is held."""
        with self._lock:
            if self._snapshot is None:
                raise KnowledgeBaseError(f"{self.folder} was closed")
            if Manifest.read(self.folder).generation != self._snapshot.manifest.generation:
                self._snapshot = Snapshot.open(self.folder, self._snapshot)
            return self._snapshot

    def close(self) -> None:
        self._snapshot = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _many(items: Iterable[Any]) -> list[Any]:
    """A lone string is one item, not a list of letters."""
    return [items] if isinstance(items, str | Term) else list(items)


def _text(term: object) -> str:
    if not isinstance(term, str):
        raise InputError(f"a term must be text or a Term, not {term!r}; to link a file, use link_file")
    return term
