"""The identities of `denota align` against OAEI's references, beside equal names and the published scores.

    python benchmarks/matching.py --data DIR --work DIR [--tracks anatomy ...]

For a track that the shipped weights are fitted on, they are fitted again without it. A track's pairs are scored
together, as the campaign scores Conference.
"""

import argparse
import logging
import sys
import time
from collections import defaultdict
from unittest.mock import patch

from fit_matcher import examples, fitted
from oaei import NEVER_FITTED, TRACKS, tasks
from workspace import add_folders

import denota
from denota.io.rows import write_rows
from denota.kg.outline import Outline, Standing
from denota.kg.settings import Settings
from denota.linking.matching.scoring import shipped_rounds
from denota.ontologies.ontology import read_ontology
from denota.ontologies.terms import linkable
from denota.text import name_key


def equal_names(source, target):
    """The plainest baseline: every pair with an equal label or exact synonym, in one language."""
    holders = defaultdict(lambda: (set(), set()))
    for side, ontology in enumerate(map(read_ontology, (source, target))):
        iris = [node.value for node in linkable(ontology, Settings(), properties=True)]
        for iri, names in Outline(ontology.store, Settings(), iris).names.items():
            for name in (name for name in names if name.standing < Standing.LOOSE):
                holders[name.language, name_key(name.text)][side].add(iri)
    return {(ours, theirs) for sources, targets in holders.values() for ours in sources for theirs in targets}


def matched(source, target):
    return {(link.source, link.iri) for link in denota.align(source, target) if link.relation == "same"}


def figures(method, pairs):
    found = [(set(map(frozenset, method(source, target))), reference) for source, target, reference in pairs]
    right, made, wanted = map(sum, zip(*((len(a & b), len(a), len(b)) for a, b in found), strict=True))
    return {"precision": right / (made or 1), "recall": right / wanted, "f": 2 * right / (made + wanted)}


def main():
    parser = add_folders(argparse.ArgumentParser(description=__doc__))
    parser.add_argument("--tracks", nargs="+", choices=list(TRACKS), default=list(TRACKS))
    options, rows = parser.parse_args(), []
    logging.getLogger("denota").setLevel(logging.ERROR)
    everything = [] if set(options.tracks) <= set(NEVER_FITTED) else list(examples(options))
    for track in options.tracks:
        rounds = shipped_rounds() if track in NEVER_FITTED else fitted([e for e in everything if e.track != track])
        pairs, started = list(tasks(options.data, track)), time.perf_counter()
        with patch("denota.linking.matching.matcher.shipped_rounds", return_value=rounds):
            found = figures(matched, pairs) | {"seconds": round(time.perf_counter() - started)}
        found |= {"equal_names_f": figures(equal_names, pairs)["f"]}
        rounded = {name: round(value, 3) for name, value in found.items()}
        rows.append({"track": track, "pairs": len(pairs), **rounded, "published": TRACKS[track][1]})
    write_rows(rows, "table", sys.stdout)


if __name__ == "__main__":
    main()
