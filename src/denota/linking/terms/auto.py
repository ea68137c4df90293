"""The method `auto`."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from denota.kg.reviews import Review
from denota.kg.snapshot import Snapshot
from denota.linking.terms.baselines import link_by_vcd
from denota.linking.terms.options import LinkOptions
from denota.records import Link, Term


def link_jointly(
    snapshot: Snapshot, terms: Sequence[Term], options: LinkOptions, reviews: Mapping[Term, Review]
) -> list[Link]:
    return [replace(link, method="auto") for link in link_by_vcd(snapshot, terms, "average", 0.0)]
