"""From a scored row to its link: what may be claimed, and why."""

from collections.abc import Sequence
from dataclasses import replace
from operator import attrgetter

from denota.kg.browse import short_name
from denota.kg.snapshot import Snapshot
from denota.linking.identity.rule import Identity
from denota.linking.rows.scoring import Row
from denota.linking.terms.auto import SAME_FROM
from denota.records import TOO_UNLIKELY, Candidate, Link, Relation

_CANDIDATES = 10
_SURE = 0.8  # The least probability at which the row makes up for another wording.
_TELLING, _IDENTIFYING = 2.5, 8.0  # Ratios of likelihoods.


def revised_link(snapshot: Snapshot, identity: Identity, row: Row, least: float) -> Link:
    if not row.is_telling:
        return row.link
    link, candidates = row.link, _candidates(row)
    best, found = candidates[0], row.evidence[candidates[0].iri]
    if best.score < least:
        conflicts = row.evidence[link.iri].conflicting if link.iri in row.evidence and link.iri else []
        why = f"not {link.label}: {_listed(conflicts, 'conflict')}" if conflicts else TOO_UNLIKELY
        return Link(link.input, link.method, evidence=why if link.iri else link.evidence, candidates=candidates)
    as_linked: Relation = link.relation if link.relation and best.iri == link.iri else "related"
    is_same = not found.is_forbidden and _is_same(snapshot, identity, row, best, as_linked)
    route = link.evidence if best.iri == link.iri else f"its row leads to {best.label!r}"
    notes = [route.partition(", but ")[0] if is_same else route]
    notes += [f"and {_listed(found.agreeing, 'agree')}"] if found.agreeing else []
    notes += [f"but {_listed(found.conflicting, 'conflict')}"] if found.conflicting else []
    notes += ["but nothing else in its row confirms it"] if found.is_unconfirmed and not is_same else []
    relation: Relation = "same" if is_same else "related" if as_linked == "same" else as_linked
    return Link(link.input, link.method, best.iri, best.label, relation, best.score, ", ".join(notes), candidates)


def _candidates(row: Row) -> list[Candidate]:
    known, ranked = {candidate.iri: candidate for candidate in row.link.candidates}, []
    for iri, probability in sorted(row.probabilities.items(), key=lambda item: (-item[1], item[0]))[:_CANDIDATES]:
        candidate = known.get(iri) or Candidate(iri, row.profiles[iri].label, 0)
        scores = candidate.scores | {"fits": len(row.evidence[iri].agreeing)}
        ranked.append(replace(candidate, score=round(probability, 4), scores=scores))
    unweighed = (replace(c, score=min(c.score, ranked[-1].score)) for iri, c in known.items() if iri not in row.priors)
    return [*ranked, *unweighed][:_CANDIDATES]


def _is_same(snapshot: Snapshot, identity: Identity, row: Row, best: Candidate, as_linked: Relation) -> bool:
    found, term = row.evidence[best.iri], row.link.input
    rivals = [row.evidence[iri] for iri in row.namesakes - {best.iri}]
    if best.score < SAME_FROM or (found.is_unconfirmed and not found.is_of_type):
        return False
    if as_linked == "same":
        return True
    if best.iri in row.namesakes and found.ratio >= _TELLING:
        is_singled_out = all(found.ratio >= _TELLING * rival.ratio or rival.is_of_type is False for rival in rivals)
    else:
        is_singled_out = False
    if not (is_singled_out or (found.is_of_type and best.score >= _SURE)):
        return False
    entity = int(snapshot.catalog.rows([best.iri])[0] or 0)
    verdict = identity.judge(term, entity, sorted(identity.nearest_namings(term, entity), key=attrgetter("distance")))
    if verdict.relation is None or (verdict.binding and not verdict.doubtful):
        return False
    # A term that says more than the name, or is spelt otherwise, needs a fact to show that it is no other thing.
    return is_singled_out or not (verdict.relation == "broader" or verdict.doubtful) or found.ratio >= _IDENTIFYING


def _listed(columns: Sequence[str], verb: str) -> str:
    names = [short_name(column) if "://" in column else column for column in columns]
    return f"its {' and '.join(names)} {verb}{'s' * (len(names) == 1)}"
