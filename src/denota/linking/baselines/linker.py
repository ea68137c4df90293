"""The term baselines as a `Linker`."""

from collections.abc import Sequence
from dataclasses import dataclass

from denota.kg.snapshot import Snapshot
from denota.linking.baselines import names
from denota.linking.baselines.options import TermBaselineOptions
from denota.records import Link, Term


@dataclass(frozen=True)
class Baseline:
    snapshot: Snapshot
    method: str
    options: TermBaselineOptions

    def link(self, items: Sequence[Term]) -> list[Link]:
        snapshot, options = self.snapshot, self.options
        if self.method == "string":
            return names.link_by_string(snapshot, items)
        if self.method == "redirect":
            return names.link_by_redirect(snapshot, items)
        if self.method == "vcd":
            return names.link_by_vcd(snapshot, items, options)
        from denota.linking.baselines import lookup  # Late, as it loads an HTTP client.

        if self.method == "babelfy":
            return lookup.link_by_babelfy(snapshot, items, options["babelfy_service"])
        if options["lookup_service"] is None:
            return lookup.link_by_lookup(snapshot, items)
        return lookup.link_by_lookup_service(snapshot, items, options["lookup_service"])
