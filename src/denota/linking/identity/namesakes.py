"""The entities that have a term's name, and how closely each has it."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from denota.kg.indexes.catalog import NameKind
from denota.kg.indexes.names import stem_key
from denota.kg.snapshot import Snapshot
from denota.linking.identity.names import Comparison, Fit, compare
from denota.linking.identity.negation import polarity
from denota.linking.identity.senses import Senses
from denota.linking.terms.mentions import read_phrase
from denota.records import Term
from denota.text import name_key, plain_notation, split_names, split_place, split_qualifier, words

MAX_NAMESAKES = 20_000
_MAX_SYNONYMS = 8
_FEW_WORDS = 12
_STATUS = {NameKind.TAUGHT: -1, NameKind.LABEL: 0, NameKind.FORMER: 2, NameKind.IN_GLOSS: 3}


class Form(NamedTuple):
    """One way to read a term or a name."""

    name: str
    qualifier: str = ""
    is_synonym: bool = False


class Naming(NamedTuple):
    """One of an entity's names beside one form of a term."""

    comparison: Comparison
    asked: Form
    named: Form
    kind: NameKind
    text: str  # The whole name.

    @property
    def distance(self) -> tuple[object, ...]:
        """Namings at one distance have the term's name equally."""
        is_loose = self.kind in (NameKind.LOOSE_ALIAS, NameKind.NARROW_ALIAS, NameKind.TAUGHT_NARROW)
        is_partial = bool(self.asked.qualifier or self.named.qualifier)
        status = _STATUS.get(self.kind, 1)
        return not self.comparison.agrees, is_loose, self.asked.is_synonym, is_partial, self.comparison.fit, status


def forms_of(term: Term, language: str) -> list[Form]:
    """The term as written comes first."""
    phrase, written = read_phrase(term.text), " ".join(term.text.replace("_", " ").split())
    forms = [Form(written)]
    if phrase == (written, "", (), "") and not term.synonyms and "," not in written:
        return forms
    if phrase.synonyms and any(_is_negation(name, language) for name in phrase.synonyms):
        return forms  # As in `anemia; none`.
    if phrase.qualifier:
        name, qualifier = phrase.name, phrase.qualifier
        forms += [Form(f"{name} {qualifier}"), Form(f"{qualifier} {name}"), Form(name, qualifier)]
    elif phrase.synonyms or phrase.name.replace(" ", "") != written.replace(" ", "") or len(written) > 4:
        forms.append(Form(split_names(written, ";")[0] if len(phrase.name) <= 5 and phrase.synonyms else phrase.name))
    if (placed := split_place(forms[-1].name))[1]:
        forms.append(Form(*placed))
    for synonym in (*phrase.synonyms, *term.synonyms)[:_MAX_SYNONYMS]:
        forms += [Form(synonym, is_synonym=True), Form(*split_qualifier(synonym), is_synonym=True)]
    return list(dict.fromkeys(forms))


def _is_negation(name: str, language: str) -> bool:
    return len(words(name)) == 1 and len(polarity(f"thing, {name}", language).affirmed) < 2 and name.lower() != "thing"


class Namesakes:
    def __init__(self, snapshot: Snapshot, senses: Senses) -> None:
        self._snapshot, self._senses, self._language = snapshot, senses, snapshot.settings.language
        catalog = snapshot.catalog
        sample = " ".join(catalog.labels[e] for e in range(0, catalog.entity_count, catalog.entity_count // 20 + 1))
        self._in_capitals = sample.isupper() and any(len(word) > 4 and word.isalpha() for word in sample.split())

    def rows(self, forms_of_terms: Sequence[Sequence[Form]], *, loosely: bool) -> list[list[int]]:
        """For each term, the names with its letters. `loosely` adds inflections, other orders and other notations."""
        index, found = self._snapshot.names, [dict[int, None]() for _ in forms_of_terms]
        asked = [(rows, form.name) for rows, forms in zip(found, forms_of_terms, strict=True) for form in forms]
        keys = [name_key(name) for _, name in asked]
        hits = [index.by_key.find(keys)]
        if loosely:
            plain = [words(plain_notation(name)) for _, name in asked]
            stemmed = [stem_key(tokens, self._language) for tokens in plain]
            hits += [index.by_key.find(map("".join, plain)), index.by_placeless.find(keys)]
            hits += [index.by_stems.find(stemmed), index.by_notation.find(stemmed)]
        for (rows, _), *of_form in zip(asked, *hits, strict=True):
            rows.update((row, None) for some in of_form for row in some)
        return [list(rows)[:MAX_NAMESAKES] for rows in found]

    def by_entity(self, forms: Sequence[Form], rows: list[int]) -> dict[int, list[Naming]]:
        """Each entity's namings, the closest first."""
        catalog, found = self._snapshot.catalog, dict[int, list[Naming]]()
        for row, entity in zip(rows, catalog.owners(rows), strict=True):
            if catalog.is_entity(entity):
                naming = self.closest(forms, catalog.names[row], NameKind(catalog.name_kinds[row]), entity)
                found.setdefault(entity, []).append(naming)
        return {entity: sorted(namings, key=lambda naming: naming.distance) for entity, namings in found.items()}

    def closest(self, forms: Sequence[Form], text: str, kind: NameKind, entity: int | None) -> Naming:
        if self._in_capitals and text.isupper() and forms[0].name[1:].islower() and len(text) > 2:
            forms = [form._replace(name=form.name.upper()) for form in forms]  # There, `PEN` is no acronym.
        if (as_written := compare(forms[0].name, text, self._language)).fit <= Fit.RECASED:
            return Naming(as_written, forms[0], Form(text), kind, text)
        namings = (
            Naming(compare(asked.name, named.name, self._language), asked, named, kind, text)
            for named in self._forms(text, entity)
            for asked in forms
            # Without its qualifier, `Mill Lane (Northam)` may be the name of a term, but nothing less than that.
            if not (asked.qualifier or named.qualifier) or compare(asked.name, named.name, self._language).agrees
        )
        return min(namings, key=lambda naming: (naming.comparison.fit == Fit.OTHER, naming.distance))

    def _forms(self, text: str, entity: int | None) -> Iterator[Form]:
        yield Form(text)
        if (qualified := split_qualifier(text))[1]:
            yield from (Form(*qualified), Form(f"{qualified[1]} {qualified[0]}"))
        elif (placed := split_place(text))[1]:
            yield Form(placed[0], f", {placed[1]}")
            if entity is not None and self._senses.is_place_of(placed[1], entity):
                yield Form(" ".join(placed))


def longer_names(snapshot: Snapshot, term: Term) -> list[int]:
    """The entities whose proper name is the term and a word of its description, as `Jaguar Cars` is."""
    if not term.description or not term.text[:1].isupper() or len(said := words(term.description)) > _FEW_WORDS:
        return []
    catalog, name = snapshot.catalog, words(term.text)
    found = snapshot.names.by_stems.find(stem_key([*name, word], snapshot.settings.language) for word in said)
    rows = [row for rows in found for row in rows if catalog.names[row].partition(f"{term.text} ")[2][:1].isupper()]
    return [entity for entity in dict.fromkeys(catalog.owners(rows)) if catalog.is_entity(entity)]
