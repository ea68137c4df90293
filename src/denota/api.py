"""The Python API, which the command line and the server call too."""

import threading
from collections.abc import Iterable, Mapping, Sequence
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
from denota.linking.terms.methods import link_terms
from denota.linking.terms.options import LinkOptions
from denota.ontologies.term_lists import read_terms, terms_in
from denota.records import Link, Tag, TagInput, Term

if TYPE_CHECKING:
    from denota.kg.build import BuildReport
    from denota.kg.sources.intake import Skipped
    from denota.linking.evaluation import Evaluation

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

    def link(
        self, terms: Iterable[str | Term], *, name: str | None = None, save: bool = False, **options: Any
    ) -> list[Link]:
        """Link a list of terms: one `Link` for each, in order. `options` are those of `LinkOptions`.

        `name` says which list this is. Its reviews are applied, and `save` replaces its saved links.
        """
        snapshot = self.snapshot()
        listed = [term if isinstance(term, Term) else Term(_text(term)) for term in _many(terms)]
        if save and not listed:
            raise InputError("the list has no terms, so there is nothing to save")
        name = saved.list_name(name, listed)
        links = link_terms(snapshot, listed, LinkOptions(**options), name)
        if save:
            saved.save_links(snapshot, name, links)
        return saved.with_reviews(snapshot.store, snapshot.catalog, name, links)

    def link_file(
        self, path: Place, *, column: str | None = None, description_column: str | None = None, **options: Any
    ) -> list[Link]:
        """Link the terms in a text file or a table, as the list named after the file. `-` is standard input."""
        options["name"] = options.get("name") or (None if str(path) == "-" else Path(path).name)
        return self.link(read_terms(Path(path), column, description_column), **options)

    def links(self, name: str) -> list[Link]:
        """The saved links of a list, as reviewed."""
        return saved.saved_links(self.snapshot(), name)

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
        self, inputs: Iterable[TagInput], *, top: int = 10, name: str | None = None, save: bool = False
    ) -> list[Tag]:
        """One `Tag` for each input, in order, with `top` candidates. `save` replaces the batch called `name`."""
        from denota.kg.tags import save_tags
        from denota.linking.tagging.tagger import tag_all

        snapshot, items = self.snapshot(), list(inputs)
        tags = list(tag_all(snapshot, items, top))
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

    def query(self, query: str) -> sparql.Answer:
        """Run SPARQL. SELECT gives a list of dicts, ASK a bool, CONSTRUCT and DESCRIBE a list of triples."""
        snapshot = self.snapshot()
        return sparql.answer(sparql.run(snapshot, query))

    def evaluate(self, gold: Place, **options: Any) -> "Evaluation":
        """Score against a gold table: linking if it has a `term` column, and otherwise tagging."""
        from denota.linking import evaluation
        from denota.linking.tagging.inputs import inputs_in

        table = evaluation.read_gold_table(Path(gold))
        snapshot = self.snapshot()
        answers = evaluation.gold_in(snapshot, table)
        if table.column(["term"]):
            return evaluation.score_links(link_terms(snapshot, terms_in(table), LinkOptions(**options), None), answers)
        if LinkOptions(**options) != LinkOptions():
            raise InputError(f"{gold} has no `term` column, so it is gold for tagging, which takes no linking options")
        return evaluation.score_tags(self.tag_many(inputs_in(table), top=max(evaluation.HITS_AT)), answers)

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
