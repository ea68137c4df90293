"""The way in to linking terms that may have the rest of a row with them."""

from collections.abc import Iterable, Sequence
from heapq import nsmallest
from typing import TYPE_CHECKING

from xxhash import xxh3_64_intdigest

from denota.kg.snapshot import Snapshot
from denota.linking.options import LinkOptions, for_method
from denota.linking.terms.methods import UNDECIDED, Decided, each_link, link_terms
from denota.records import Link, Term

if TYPE_CHECKING:
    from denota.linking.rows.linker import RowLinker

SAMPLE = 300  # The rows from which a table's meaning is worked out.


def link_rows(
    snapshot: Snapshot, terms: Sequence[Term], options: LinkOptions, decided: Decided = UNDECIDED
) -> Iterable[Link]:
    """As `each_link`. Under `auto`, the other columns are evidence."""
    linker, links = prepared(snapshot, terms, for_method(LinkOptions, options), decided)
    return linker.revised(links) if linker else links


def prepared(
    snapshot: Snapshot, terms: Sequence[Term], options: LinkOptions, decided: Decided
) -> tuple[RowLinker | None, Iterable[Link]]:
    """The term linker's links, and if there are other columns, a linker that has learnt what they mean."""
    if options["method"] != "auto" or not (
        options["match"] or options["ignore"] or any(term.columns for term in terms)
    ):
        return None, each_link(snapshot, terms, options, decided)
    from denota.linking.rows.cells import CellReader  # Late, as these load SciPy.
    from denota.linking.rows.linker import RowLinker

    reader = CellReader(snapshot, terms, options["match"], options["ignore"])
    links = each_link(snapshot, terms, options, decided)
    if not reader.columns:
        return None, links
    linker = RowLinker(snapshot, reader, options, decided)
    # By hash, so that the order of the rows can't matter.
    sample = nsmallest(
        SAMPLE, range(len(terms)), lambda at: xxh3_64_intdigest(ascii((terms[at].text, terms[at].columns)).encode())
    )
    if len(terms) <= 10 * SAMPLE:
        links = list(links)
        linker.learn([links[at] for at in sample])
    else:
        linker.learn(link_terms(snapshot, [terms[at] for at in sample], options, decided))
    return linker, links
