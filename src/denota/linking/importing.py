"""Recording a file's decisions. Those that are newer than the file stay, and any other that it replaces is named."""

from collections.abc import Sequence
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
from denota.kg.saved.reviews import NO_REVIEW, Review
from denota.kg.saved.validity import target_of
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
    if (target := target_of(snapshot, collection) if collection else snapshot) is None:
        raise InputError(f"{name} links to another knowledge base, which was not found; align the two again")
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
    for (term, review, based_on), item in zip(corrections, items, strict=True):
        decision, earlier = standing.history.standing_on(item), standing.review(item)
        # What was ruled out before stays so.
        review = Review(
            review.accepted,
            review.relation,
            (review.rejected | earlier.rejected) - {review.accepted},
            review.unlinkable,
        )
        if decision and earlier not in (NO_REVIEW, review) and decision.origin != path.name:
            is_outdated = any(
                _outcome(d.review) == _outcome(review) != _outcome(earlier)
                for d in standing.history.on(item)
                if not d.undoes
            )
            is_newer = decision.time > based_on if based_on is not None else decision.time > written or is_outdated
            (newer if is_newer and not options["force"] else replaced).append(
                f"{term.text or term.source}: {described(decision)}"
            )
            if is_newer and not options["force"]:
                continue
        changes.append(Change(term, review, standing.history.version(item), author=options["author"]))
    _warn(
        f"Kept %s than {path.name}; --force replaces them:", newer, "decision that is newer", "decisions that are newer"
    )
    if changes:
        record(snapshot, "list", name, changes, origin=path.name)
    _warn("Replaced %s; `denota undo` brings them back:", replaced, "earlier decision", None)
    return {change.about: change.review for change in changes}  # type: ignore[misc]


def _outcome(review: Review) -> tuple[object, ...]:
    return review.accepted, review.relation, review.unlinkable


def _warn(heading: str, lines: Sequence[str], noun: str, plural: str | None) -> None:
    if lines:
        log.warning(
            "%s%s",
            heading.replace("%s", counted(len(lines), noun, plural), 1),
            "".join(f"\n  {line}" for line in lines[:_SHOWN]),
        )
