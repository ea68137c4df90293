"""Recording a file's decisions. Those that are newer than the file stay, and any other that it replaces is named."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

from denota.errors import InputError
from denota.io.progress import counted, log
from denota.io.syntaxes import is_rdf_file
from denota.kg.saved.database import as_timestamp
from denota.kg.saved.decisions import Change, record
from denota.kg.saved.items import term_item
from denota.kg.saved.merging import described
from denota.kg.saved.outcomes import Standing, look_up
from denota.kg.saved.reviews import NO_REVIEW, Decision, Review
from denota.kg.saved.validity import required_target
from denota.kg.snapshot import Snapshot
from denota.linking.corrections import table_corrections
from denota.linking.curated import mapping_corrections
from denota.linking.gold import read_mappings
from denota.linking.options import ImportOptions
from denota.records import Term

_SHOWN = 20
_CLOCK_SECONDS = 0.01  # A file's time comes from a coarser clock.


def load_reviews(snapshot: Snapshot, path: Path, name: str, options: ImportOptions) -> dict[Term, Review]:
    collection = look_up(snapshot, "list", name)
    target = required_target(snapshot, collection) if collection else snapshot
    if (mappings := read_mappings(path)) is not None:
        corrections = mapping_corrections(snapshot, target, path, name, mappings, options["trust"])
    elif is_rdf_file(path):
        raise InputError(f"{path}: this is neither a table, SSSOM nor an Alignment")
    else:
        corrections = table_corrections(snapshot, target, path, name, options["column"])
    items = [term_item(name, correction.term) for correction in corrections]
    standing = Standing(snapshot, "list", name, items, (), target, follows=False)
    written = as_timestamp(datetime.fromtimestamp(path.stat().st_mtime + _CLOCK_SECONDS, UTC))
    changes, newer, replaced = list[Change](), list[str](), list[str]()
    for (term, given, based_on), item in zip(corrections, items, strict=True):
        decision, earlier, past = standing.history.standing_on(item), standing.review(item), standing.history.on(item)
        review = _merged(given, earlier)
        # A file may correct what it said itself.
        if past and review != earlier and next(d for d in reversed(past) if not d.undoes).origin != path.name:
            line = f"{term.text or term.source}: {described(decision or past[-1])}"
            if not options["force"] and _is_outdated(review, earlier, past, based_on, written):
                newer.append(line)
                continue
            replaced += [line] * (earlier != NO_REVIEW)
        changes.append(Change(term, review, standing.history.version(item), author=options["author"]))
    if newer:
        count = counted(len(newer), "decision that is", "decisions that are")
        log.warning("Kept %s newer than %s; --force replaces them:%s", count, path.name, _listed(newer))
    if changes:
        record(snapshot, "list", name, changes, origin=path.name)
    if replaced:
        count = counted(len(replaced), "earlier decision")
        log.warning("Replaced %s; `denota undo` brings them back:%s", count, _listed(replaced))
    return {change.about: change.review for change in changes}  # type: ignore[misc]


def _merged(given: Review, earlier: Review) -> Review:
    """What was ruled out stays so, and ruling out one entity leaves the acceptance of another."""
    only_rejects = not (given.accepted or given.unlinkable) and earlier.accepted not in given.rejected
    return replace(earlier if only_rejects else given, rejected=(given.rejected | earlier.rejected) - {given.accepted})


def _is_outdated(review: Review, earlier: Review, past: Sequence[Decision], based_on: str | None, written: str) -> bool:
    """A file that does not say how old it is goes by when it was `written`, and by whether it repeats the past."""
    if based_on is not None:
        return past[-1].time > based_on
    repeats = any(_answer(d.review) == _answer(review) != _answer(earlier) for d in past if not d.undoes)
    return past[-1].time > written or repeats


def _answer(review: Review) -> tuple[object, ...]:
    return review.accepted, review.relation, review.unlinkable


def _listed(lines: Sequence[str]) -> str:
    return "".join(f"\n  {line}" for line in lines[:_SHOWN])
