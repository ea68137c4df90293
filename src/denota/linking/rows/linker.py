"""Revising the term linker's links by the rest of their rows."""

from collections.abc import Iterable, Iterator, Sequence

from denota.io.progress import batches, log
from denota.kg.browse import short_name
from denota.kg.entities import label_of
from denota.kg.saved.reviews import Review
from denota.kg.snapshot import Snapshot
from denota.linking.filters import Filters
from denota.linking.identity.rule import RULED_OUT, Identity
from denota.linking.options import LINK_FROM, LinkOptions
from denota.linking.rows.cells import CellReader
from denota.linking.rows.columns import ColumnType, Meaning, Sample, meaning_of, type_of
from denota.linking.rows.evidence import Weigher
from denota.linking.rows.further import FurtherCandidates
from denota.linking.rows.profiles import Profile, fetch_profiles
from denota.linking.rows.revision import revised_link
from denota.linking.rows.scoring import Row
from denota.linking.terms.methods import Decided
from denota.records import Link

_ROWS_TOGETHER, _ROUNDS = 1000, 2
_NAMESAKES, _KEPT_PROFILES = 200, 20_000
_WORTH_WEIGHING, _WORTH_LEARNING_FROM, _SETTLED = 0.01, 0.1, 0.9


class RowLinker:
    def __init__(self, snapshot: Snapshot, reader: CellReader, options: LinkOptions, decided: Decided) -> None:
        self._snapshot, self._reader, self._options, self._decided = snapshot, reader, options, decided
        self._filters = Filters(snapshot, options["kind"], options["type"], options["where"])
        self._identity, self._is_closed = Identity(snapshot), options["candidates_only"] or options["injective"]
        self._meanings = {column: Meaning() for column in reader.columns}
        self._type: ColumnType | None = None
        self._profiles: dict[str, Profile] = {}

    def learn(self, links: Sequence[Link]) -> None:
        """Work out the column's type and the others' meanings. Each round's entities are surer than the last's."""
        rows, stated = self._rows(links), self._reader.stated
        for _ in range(_ROUNDS):
            self._weigh(rows)
            samples = [
                Sample(row.cells, row.profiles[iri], probability)
                for row in rows
                for iri, probability in row.probabilities.items()
                if probability > _WORTH_LEARNING_FROM
            ]
            self._meanings = {column: meaning_of(column, samples, stated.get(column)) for column in self._meanings}
            self._type = type_of(self._snapshot, samples)
        if self._type:
            log.info("The terms are mostly of the type %s", label_of(self._snapshot.catalog, self._type.iri))
        for column, meaning in self._meanings.items():
            if meaning.readings and not meaning.is_stated:
                names = " or ".join(short_name(reading.property) for reading in meaning.readings[:3])
                log.info("The column %r states %s, in about %.0f%% of rows", column, names, 100 * meaning.reliability)

    def scored(self, links: Iterable[Link]) -> Iterator[Row]:
        further = FurtherCandidates(self._snapshot, self._type, self._meanings)
        for batch in batches(links, _ROWS_TOGETHER):
            self._weigh(rows := self._rows(batch))
            unsettled = [row for row in rows if max(row.probabilities.values(), default=0) < _SETTLED]
            self._widen([row for row in unsettled if row.link.term.strip() and not self._is_closed], further)
            yield from rows
            self._profiles = self._profiles if len(self._profiles) < _KEPT_PROFILES else {}

    def revised(self, links: Iterable[Link]) -> Iterator[Link]:
        asked = self._options["min_confidence"]
        least = 0.0 if self._options["total"] else LINK_FROM if asked is None else asked
        return (revised_link(self._snapshot, self._identity, row, least) for row in self.scored(links))

    def _rows(self, links: Sequence[Link]) -> list[Row]:
        iris, terms, rows = self._snapshot.catalog.iris, [link.input for link in links], []
        namesakes = self._identity.namesakes(terms)
        allowed = self._filters.allowed(set().union(*namesakes))
        for link, found, cells in zip(links, namesakes, self._reader.cells(terms), strict=True):
            # Under `injective`, each term's entity is already its own.
            offered = {c.iri: c.score for c in link.candidates if c.iri == link.iri or not self._options["injective"]}
            named = [iris[e] for e, namings in found.items() if e in allowed and namings[0].comparison.agrees]
            named = [iri for iri in named[:_NAMESAKES] if iri in offered or not self._is_closed]
            kept = [*(iri for iri, prior in offered.items() if prior >= _WORTH_WEIGHING), *named]
            barred = self._barred(link)
            priors = {iri: offered.get(iri, 0.0) for iri in kept if iri not in barred}
            rows.append(Row(link, cells, priors, priors.keys() & set(named)))
        return rows

    def _barred(self, link: Link) -> set[str]:
        ruled_out = (candidate.iri for candidate in link.candidates if candidate.score == RULED_OUT)
        return {*self._decided.get(link.input, Review()).rejected, *ruled_out}

    def _weigh(self, rows: Sequence[Row]) -> None:
        new = {iri for row in rows for iri in row.priors} - self._profiles.keys()
        self._profiles |= fetch_profiles(self._snapshot, new, self._reader.stated.values())
        weigher = Weigher(self._meanings, self._type, self._profiles.values())
        for row in rows:
            row.profiles, is_contested = {iri: self._profiles[iri] for iri in row.priors}, len(row.namesakes) > 1
            row.evidence = {
                iri: weigher.weigh(row.cells, profile, is_contested) for iri, profile in row.profiles.items()
            }
            row.score()

    def _widen(self, rows: Sequence[Row], further: FurtherCandidates) -> None:
        found, iris = further.of([row.link.input for row in rows]), self._snapshot.catalog.iris
        allowed = self._filters.allowed(set().union(*found))
        for row, entities in zip(rows, found, strict=True):
            for iri in sorted({iris[entity] for entity in entities & allowed} - self._barred(row.link)):
                row.priors.setdefault(iri, 0.0)
        self._weigh(rows)
