"""What the rule of identity settles before `auto` ranks: who is out of the running, and how the term is spelt there."""

from collections.abc import Container
from dataclasses import dataclass, field

from denota.kg.indexes.catalog import NameKind
from denota.kg.snapshot import Snapshot
from denota.linking.identity.names import Fit
from denota.linking.identity.namesakes import Naming, longer_names
from denota.linking.identity.rule import Identity
from denota.linking.terms.mentions import Phrase, read_phrase
from denota.records import Term
from denota.text import name_key, split_qualifier

_CONVINCING = 0.5  # The share of a description that must be true of an entity for that alone to choose it.


@dataclass
class Contest:
    """The entities that one term may be."""

    phrase: Phrase  # What the ranker is to read.
    namesakes: dict[int, list[Naming]]  # Those that have its name.
    ruled_out: dict[int, str] = field(default_factory=dict)  # With the reason.
    doubted: set[int] = field(default_factory=set)  # Still in the running, though a namesake fits better.

    @property
    def sole_bearer(self) -> int | None:
        """The entity whose label or alias is the term, if no other has any such name."""
        if len(self.namesakes) != 1:
            return None
        ((entity, (naming, *_)),) = self.namesakes.items()
        is_stated = naming.kind in (NameKind.LABEL, NameKind.ALIAS, NameKind.FORMER, NameKind.TAUGHT)
        is_whole = not (naming.asked.qualifier or naming.named.qualifier or naming.asked.is_synonym)
        return entity if is_stated and is_whole else None

    @property
    def sole_symbol(self) -> int | None:
        """The sole bearer, if it has the term letter for letter, and others that have it in another case are out."""
        entity = self.sole_bearer
        is_exact = entity is not None and self.namesakes[entity][0].comparison.fit == Fit.EXACT
        return entity if is_exact and any("letter case" in reason for reason in self.ruled_out.values()) else None


def narrowed(
    snapshot: Snapshot, identity: Identity, term: Term, found: dict[int, list[Naming]], permitted: Container[int]
) -> Contest:
    verdicts = {entity: identity.judge(term, entity, found[entity]) for entity in found if entity in permitted}
    agreeing = {e: found[e] for e, verdict in verdicts.items() if verdict.relation and found[e][0].comparison.agrees}
    contest = Contest(read_phrase(term.text), agreeing)
    contest.ruled_out = {entity: verdict.reason for entity, verdict in verdicts.items() if verdict.relation is None}
    exact = [entity for entity in agreeing if verdicts[entity].relation == "same"]
    best = min(exact, key=lambda entity: found[entity][0].distance, default=None)
    if best is not None and found[best][0].comparison.fit <= Fit.VARIANT:
        is_whole = not (found[best][0].asked.qualifier or found[best][0].named.qualifier)
        for entity in verdicts.keys() - exact if is_whole or found[best][0].asked.qualifier else ():
            naming = found[entity][0]
            if naming.comparison.fit == Fit.DOUBTFUL or (naming.asked.qualifier and is_whole):
                contest.ruled_out[entity] = "another entity has exactly this name"
        naming = found[best][0]
        as_written = any(
            n[0].comparison.fit <= Fit.RECASED and _reads_alike(contest.phrase, n[0])
            for n in agreeing.values()
            if not n[0].named.qualifier
        )
        is_tied = any(found[e][0].distance == naming.distance and found[e][0].text != naming.text for e in exact)
        if not (naming.asked.is_synonym or as_written or is_tied or _reads_alike(contest.phrase, naming)):
            contest.phrase = _as_phrase(naming.text)
    if term.description and agreeing:
        _describe(snapshot, identity, term, contest, permitted)
    contest.namesakes = {entity: found[entity] for entity in agreeing if entity not in contest.ruled_out}
    return contest


def _describe(snapshot: Snapshot, identity: Identity, term: Term, contest: Contest, permitted: Container[int]) -> None:
    running = [entity for entity in contest.namesakes if entity not in contest.ruled_out]
    longer = [e for e in longer_names(snapshot, term) if e in permitted and e not in contest.namesakes]
    if not running or (len(running) + len(longer) < 2 and not _is_qualified(contest, running[0])):
        return
    senses, name = identity.senses, contest.namesakes[running[0]][0].asked.name
    evidence = senses.evidence(term.description, name, running + longer)
    if longer and any(evidence[entity].shared for entity in running):
        evidence = {entity: evidence[entity] for entity in running}
    outdone = senses.outdone(evidence)
    # Of an entity with no gloss, too little is known to rule it out, unless its namesakes are as bare.
    glossed = {entity for entity in evidence if snapshot.catalog.gloss_of(entity)}
    contest.doubted = {e for e in outdone - glossed if glossed - outdone and not _is_qualified(contest, e)}
    outdone -= contest.doubted
    contest.ruled_out |= dict.fromkeys(outdone & set(running), "its description fits a namesake better")
    if len(left := evidence.keys() - outdone) == 1:
        (winner,) = left
        text = contest.namesakes[winner][0].text if winner in contest.namesakes else snapshot.catalog.labels[winner]
        is_said = senses.content(text) <= senses.content(f"{term.text} {term.description}")
        if is_said or evidence[winner].shared >= _CONVINCING:
            contest.phrase = _as_phrase(text)


def _is_qualified(contest: Contest, entity: int) -> bool:
    return entity not in contest.namesakes or bool(contest.namesakes[entity][0].named.qualifier)


def _reads_alike(phrase: Phrase, naming: Naming) -> bool:
    """Whether the ranker's own readings of the term reach this name as a whole."""
    if naming.named.qualifier.startswith(","):
        return not naming.asked.qualifier
    own = (phrase.name, phrase.name + phrase.qualifier, phrase.qualifier + phrase.name)
    return name_key(split_qualifier(naming.text)[0]) in map(name_key, own)


def _as_phrase(name: str) -> Phrase:
    return Phrase(*split_qualifier(name))
