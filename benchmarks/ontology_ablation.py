"""What an ontology's own knowledge adds to linking KnowRob.

    python benchmarks/ontology_ablation.py --data DIR --work DIR --weights FILE

The shipped ranker has seen KnowRob's gold, so `--weights` must come from `fit_linker.py` with `--leave-out knowrob`.
"""

import argparse
import sys
from dataclasses import replace
from pathlib import Path

from workspace import add_folders, knowledge_base

from denota import Term
from denota.io.rows import write_rows
from denota.linking import ranker
from denota.linking.gold import linking_gold, score_document
from denota.linking.options import LinkOptions
from denota.ontologies.documents import read_document

RUNS = [
    ("redirect", ()),
    ("auto", ()),
    ("auto", ("description", "synonyms")),
    ("auto", ("neighbours",)),
    ("auto", ("description", "synonyms", "neighbours")),
]


def main():
    parser = add_folders(argparse.ArgumentParser(description=__doc__))
    parser.add_argument("--weights", type=Path, required=True)
    options = parser.parse_args()
    ranker.WEIGHTS_FILE = options.weights
    snapshot = knowledge_base(options, "slice").snapshot()
    whole = read_document(options.data / "ontologies" / "knowrob_hydro.owl", snapshot.settings, {})
    terms, gold = linking_gold(snapshot, options.data / "terms" / "knowrob.dbpedia.tsv")
    rows = []
    for method, hints in RUNS:
        kept = [Term(term.text, term.source, **{hint: getattr(term, hint) for hint in hints}) for term in whole.terms]
        scored = score_document(snapshot, replace(whole, groups=[kept]), terms, gold, LinkOptions(method=method))
        rows.append({"method": method, "given": ", ".join(("names", *hints))} | scored.figures)
    write_rows(rows, "table", sys.stdout)


if __name__ == "__main__":
    main()
