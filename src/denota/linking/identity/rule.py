"""The one rule for identity. Every method's links pass through `Identity.checked`."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import pairwise
from typing import NamedTuple

from rapidfuzz import fuzz, process, utils

from denota.io.progress import batches
from denota.kg.indexes.catalog import NameKind
from denota.kg.indexes.names import names_in_gloss
from denota.kg.snapshot import Snapshot
from denota.kg.texts import texts_of
from denota.linking.filters import Filters
from denota.linking.identity.names import Fit, compare
from denota.linking.identity.namesakes import Form, Namesakes, Naming, forms_of, longer_names
from denota.linking.identity.negation import contradict, is_only_absence, polarity
from denota.linking.identity.opposites import are_opposed
from denota.linking.identity.redirects import redirect_relation
from denota.linking.identity.rewording import is_made_of
from denota.linking.identity.senses import Senses
from denota.records import Link, Relation, Term
from denota.text import in_language, pieces, primary_language, split_qualifier

LEAST_FOR_SAME = 0.5  # An identity must be more likely than not.
RULED_OUT = 0.01  # The score of a candidate that is known to be something else.
_NEAREST_NAMES = 3
_MAX_NAMES = 500
_YEAR = re.compile(r"\b\d{4}s?\b")


class Verdict(NamedTuple):
    """What may be claimed of a term and an entity."""

    relation: Relation | None  # None where the entity is known to be something else.
    reason: str = ""
    binding: bool = False  # Whether this holds of any link, and not only of a claim to identity.
    doubtful: bool = False  # Whether it is in doubt that the entity has anything to do with the term.


_SAME = Verdict("same")


class Identity:
    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot, self._catalog, self._language = snapshot, snapshot.catalog, snapshot.settings.language
        self.senses = Senses(snapshot)
        self._namesakes = Namesakes(snapshot, self.senses)

    def checked(self, links: Iterable[Link], *, keep_entities: bool) -> Iterator[Link]:
        """The links, claiming no more than the rule allows. Without `keep_entities`, a wrong one is taken back."""
        for batch in batches(links, 1000):
            linked = [link for link in batch if link.iri]
            forms = [forms_of(link.input, self._language) for link in linked]
            pages = self._catalog.rows([str(link.iri) for link in linked])
            found = iter(zip(forms, pages, self._namesakes.rows(forms, loosely=False), strict=True))
            for link in batch:
                yield _within(link, self._verdict(link, *next(found)), keep_entities) if link.iri else link

    def namesakes(self, terms: Sequence[Term]) -> list[dict[int, list[Naming]]]:
        """For each term, the entities with a name that is or resembles it."""
        forms = [forms_of(term, self._language) for term in terms]
        return list(map(self._namesakes.by_entity, forms, self._namesakes.rows(forms, loosely=True), strict=True))

    def judge(self, term: Term, entity: int, namings: Sequence[Naming]) -> Verdict:
        """The most that some of an entity's names allow, whatever other entities there are."""
        verdicts = []
        for naming in (naming for naming in namings if naming.comparison.agrees):
            verdicts.append(self._of_agreeing(term, entity, naming))
            if verdicts[-1].relation == "same":
                break
        if verdicts:
            return min(verdicts, key=lambda verdict: ("same", "broader", "related", None).index(verdict.relation))
        return self._of_differing(term, entity, namings)

    def nearest_namings(self, term: Term, entity: int) -> list[Naming]:
        """By its label, the few names that are spelt most like the term, and those that its gloss gives."""
        catalog, forms = self._catalog, forms_of(term, self._language)
        names, first = catalog.names_of(entity, _MAX_NAMES), int(catalog.name_offsets[entity])
        like = partial(process.extract, forms[0].name, names, processor=utils.default_process)
        near = like(scorer=fuzz.ratio, limit=_NEAREST_NAMES) + like(scorer=fuzz.token_sort_ratio, limit=1)
        found = [(names[at], NameKind(catalog.name_kinds[first + at])) for at in {0, *(at for _, _, at in near)}]
        gloss = catalog.gloss_of(entity)
        for tokens in names_in_gloss(gloss):  # As the gloss spells them.
            if written := re.search(r"\W+".join(map(re.escape, tokens)) + r"[^\s,;:()\"”]*", gloss, re.IGNORECASE):
                found.append((written[0], NameKind.IN_GLOSS))
        return [self._namesakes.closest(forms, text, kind, entity) for text, kind in found]

    def _verdict(self, link: Link, forms: list[Form], page: int | None, rows: list[int]) -> Verdict:
        term = link.input
        if page is None or not self._catalog.is_entity(page):
            return self._of_other_page(link, forms, rows)
        if len(forms) == 1 and not (term.description or term.language) and self._is_sole_label(forms[0], page, rows):
            return _SAME
        namesakes = self._namesakes.by_entity(forms, rows)
        is_plain = page in namesakes and namesakes[page][0].distance <= (False, False, False, False, Fit.RECASED, 1)
        if not is_plain or term.description:
            (namesakes,) = self.namesakes([term])
        namings = namesakes.pop(page, [])
        if not namings or not namings[0].comparison.agrees:
            namings = sorted(namings + self.nearest_namings(term, page), key=lambda naming: naming.distance)
        verdict = self.judge(term, page, namings)
        if link.relation != "same":
            return verdict
        is_unnamed = not (verdict.binding or namings[0].comparison.agrees)
        if is_unnamed and (self._is_listed(page, rows) or page in longer_names(self._snapshot, term)):
            verdict = _SAME
        if verdict.relation != "same":
            return verdict
        rivals = {other: found for other, found in namesakes.items() if found[0].comparison.agrees}
        if term.description:
            name = forms[-1].name if forms[-1].qualifier else forms[0].name
            evidence = self.senses.evidence(term.description, name, [page, *([] if link.singled_out else rivals)])
            if page in self.senses.outdone(evidence):
                return Verdict("related", "its description fits a namesake better", doubtful=True)
            if self.senses.belies(term.description, name, page, evidence[page]):
                return Verdict("related", "its description does not fit the entity", doubtful=True)
            rivals = {other: rivals[other] for other in rivals.keys() - self.senses.outdone(evidence)}
        if not link.singled_out and self.equals(term, namings[0], rivals):
            return Verdict("related", "another entity has this name too")
        return verdict

    def equals(self, term: Term, naming: Naming, namesakes: dict[int, list[Naming]]) -> list[int]:
        """The entities that have the term's name at least as well as `naming` has it."""
        return [
            entity
            for entity, found in namesakes.items()
            if found[0].comparison.agrees
            and found[0].distance <= naming.distance
            and self.judge(term, entity, found).relation == "same"
        ]

    def _of_other_page(self, link: Link, forms: list[Form], rows: list[int]) -> Verdict:
        """A redirect, or a service's entity that the knowledge base lacks, has only its label to go by."""
        naming = self._namesakes.closest(forms, link.label or "", NameKind.LABEL, None)
        if not naming.comparison.agrees:
            return _of_difference(naming)
        if naming.asked.qualifier or not in_language(link.input.language, self._language):
            return Verdict("related", "only its name is known to match")
        if self.equals(link.input, naming, self._namesakes.by_entity(forms, self._elsewhere(rows, link))):
            return Verdict("related", "another entity has this name too")
        return _SAME

    def _is_sole_label(self, form: Form, entity: int, rows: list[int]) -> bool:
        """The usual case, which needs none of the rest: the term is one entity's label, and no other's."""
        catalog, kinds = self._catalog, self._catalog.name_kinds.data
        labels = [row for row in rows if kinds[row] == NameKind.LABEL and not catalog.names[row].endswith(")")]
        if len(labels) != 1 or catalog.name_pages[labels[0]] != entity:
            return False
        return compare(form.name, catalog.labels[entity], self._language).fit == Fit.EXACT

    def _elsewhere(self, rows: list[int], link: Link) -> list[int]:
        return [row for row in rows if self._catalog.iris[self._catalog.name_pages[row]] != link.iri]

    def _of_agreeing(self, term: Term, entity: int, naming: Naming) -> Verdict:
        asked, named, label = naming.asked, naming.named, self._catalog.labels[entity]
        verdict = self._of_qualifiers(term, entity, asked, named) if asked.qualifier or named.qualifier else None
        if verdict:
            return verdict
        if not in_language(term.language, self._language) and not self._has_label(entity, term):
            return Verdict("related", f"the term is in the language {term.language!r}", doubtful=True)
        if asked.is_synonym and compare(term.text, label, self._language).fit == Fit.CONFLICT:
            return Verdict("related", "the term itself conflicts with the entity's name", doubtful=True)
        if naming.kind == NameKind.NARROW_ALIAS:
            return Verdict("broader", "the knowledge base gives this name to a kind of it", binding=True)
        if naming.kind == NameKind.TAUGHT_NARROW:
            return Verdict("broader", "a person linked that only as a kind of it", binding=True)
        if naming.kind == NameKind.LOOSE_ALIAS:
            return Verdict("related", "the knowledge base does not give this as an exact name", binding=True)
        if naming.kind == NameKind.REDIRECT:
            relation = redirect_relation(self._snapshot, naming.text, entity)
            topic = "wider" if relation == "broader" else "neighbouring"
            return Verdict(relation, "" if relation == "same" else f"the redirect leads to a {topic} topic")
        return _SAME

    def _of_qualifiers(self, term: Term, entity: int, asked: Form, named: Form) -> Verdict | None:
        """None where they leave the names' agreement as it is."""
        whole, language = f"{asked.name} ({asked.qualifier})", self._language
        if contradict(whole, f"{named.name} ({named.qualifier})", language):
            return Verdict(None, "they differ in a negation", binding=True)
        if polarity(whole, language).negated - polarity(named.name, language).negated or (
            asked.qualifier and not polarity(asked.qualifier, language).affirmed
        ):
            return Verdict("related" if named.qualifier else "broader", "the term excludes part of it", binding=True)
        if asked.qualifier:
            if self.senses.supports(asked.qualifier, asked.name, entity):
                return None
            if (
                named.qualifier
                and self.senses.proper_names(asked.qualifier)
                and self.senses.proper_names(named.qualifier)
            ):
                return Verdict(None, "their qualifiers conflict", binding=True)
            # A path or a class name, as in `i/inn/outdoor`, says how a label is filed, and not which inn is meant.
            is_filed = not re.search("[(,]", term.text) and not self.senses.proper_names(asked.qualifier)
            if (
                is_filed
                and not asked.is_synonym
                and not (named.qualifier and self.senses.proper_names(named.qualifier))
            ):
                return None
            return Verdict(
                "related", f"nothing shows that {asked.qualifier!r} holds of it", doubtful=bool(named.qualifier)
            )
        narrows = re.search(r"[\d+]", _YEAR.sub("", named.qualifier)) or re.fullmatch("[IVX]+", named.qualifier)
        if narrows or not polarity(named.qualifier, language).affirmed:
            return Verdict("related", f"the entity is only {named.qualifier.lstrip(', ')!r}")
        place = named.qualifier.removeprefix(", ")
        is_described = self.senses.content(place) <= self.senses.content(term.description)
        if place != named.qualifier and not (is_described or self.senses.is_place_of(place, entity)):
            return Verdict("related", "the term is only part of its name")
        return None

    def _of_differing(self, term: Term, entity: int, namings: Sequence[Naming]) -> Verdict:
        if contradict(term.text, split_qualifier(self._catalog.labels[entity])[0], self._language):
            return Verdict(None, "they differ in a negation", binding=True)
        if is_only_absence(term.text, self._language):
            return Verdict("related", "the term only says what is absent", binding=True, doubtful=True)
        label = self._catalog.labels[entity]
        by_label = self._namesakes.closest(forms_of(term, self._language)[:2], label, NameKind.LABEL, entity)
        is_negative = bool(polarity(term.text, self._language).negated)
        own = [by_label] + [
            naming
            for naming in namings
            if not naming.asked.is_synonym and (is_negative or naming.comparison.difference != "a negation")
        ]
        closest = by_label if by_label.comparison.fit == Fit.CONFLICT else min(own, key=lambda n: n.comparison.fit)
        if closest.comparison.fit in (Fit.NARROWER, Fit.OTHER) and not is_negative and self._is_made_of(term, entity):
            return _SAME
        if closest.comparison.fit in (Fit.DOUBTFUL, Fit.OTHER) and (
            contrast := self._contrast(term.text, [label, *(n.text for n in own)])
        ):
            return Verdict(None, f"the term differs from {label!r} in {contrast}", binding=True)
        verdict = _of_difference(closest)
        return verdict._replace(binding=True) if is_negative and verdict.relation == "broader" else verdict

    def _contrast(self, text: str, names: list[str]) -> str:
        """What the term has in place of something in the first name, and no other name has."""
        asked, label, named = (set(pieces(some)) for some in (text, names[0], " ".join(names)))
        own, other = ({word.partition(".")[0] for word in some if word[0].isdigit()} for some in (asked, named))
        if own - other and any(word[0].isdigit() and word.partition(".")[0] not in own for word in label):
            return "a number"
        sizes, named_sizes = (
            {p for p in pairwise(pieces(t)) if (p[0][0] + p[1][0]).isdigit()} for t in (text, names[0])
        )
        if {pair[::-1] for pair in sizes - named_sizes} & named_sizes:
            return "the order of its numbers"
        return "an opposite word" if are_opposed(asked - (named - label), label) else ""

    def _is_made_of(self, term: Term, entity: int) -> bool:
        catalog = self._catalog
        kinds = catalog.name_kinds[slice(*catalog.name_offsets[entity : entity + 2])][:_MAX_NAMES].tolist()
        rows = [catalog.name_offsets[entity] + at for at, kind in enumerate(kinds) if kind <= NameKind.ALIAS]
        is_native = in_language(term.language, self._language)
        return (
            is_native and len(rows) > 1 and is_made_of(term.text, map(catalog.names.__getitem__, rows), self._language)
        )

    def _is_listed(self, entity: int, rows: list[int]) -> bool:
        """Whether a disambiguation page with the term's name has the entity among its senses."""
        pages = (page for page in self._catalog.name_pages[rows].tolist() if not self._catalog.is_entity(page))
        return any((entity, True) in routes for routes in Filters(self._snapshot).routes(pages).values())

    def _has_label(self, entity: int, term: Term) -> bool:
        """Whether the entity has the term as a name in the term's own language."""
        found = texts_of(self._snapshot.store, self._snapshot.settings, [self._catalog.iris[entity]], "name", "alias")
        return any(
            primary_language(text.language or "") in ("mul", primary_language(term.language))
            and compare(term.text, text.value, term.language).agrees
            for _, text in found
        )


def _of_difference(naming: Naming) -> Verdict:
    fit, difference = naming.comparison
    if fit == Fit.NARROWER:
        return Verdict("broader", f"the term says more than {naming.text!r}")
    if fit == Fit.OTHER or naming.comparison.agrees:
        return Verdict("related", "none of its names is the term")
    reason = f"the term differs from {naming.text!r} in {difference}"
    return Verdict(None if fit == Fit.CONFLICT else "related", reason, binding=True, doubtful=True)


def _within(link: Link, verdict: Verdict, keep_entity: bool) -> Link:
    if link.relation == "same" == verdict.relation and link.confidence < LEAST_FOR_SAME:
        verdict = Verdict("related", "it is not likely enough to be the same")
    if not (verdict.binding or link.relation == "same") or verdict.relation == link.relation:
        return link
    most = RULED_OUT if verdict.relation is None else LEAST_FOR_SAME if verdict.doubtful else 1.0
    candidates = [replace(c, score=min(c.score, most)) if c.iri == link.iri else c for c in link.candidates]
    if verdict.relation is None and not keep_entity:
        candidates.sort(key=lambda candidate: -candidate.score)
        return Link(link.input, link.method, evidence=f"not {link.label}: {verdict.reason}", candidates=candidates)
    link = replace(link, relation=verdict.relation or "related", confidence=min(link.confidence, most))
    return replace(link, evidence=f"{link.evidence}, but {verdict.reason}", candidates=candidates)
