"""Linking the rows of T2Dv2's web tables, by their terms alone and with the rest of each row.

    python benchmarks/tables.py --data DIR --work DIR

The weights are fitted on the first half, and on other hard sheets than these. Every row has an answer, so a fifth of
the answers are also ruled out, to show how often a row whose entity is absent is called the same as another.
"""

import argparse
import json
import logging
import sys
import time
from collections import defaultdict
from dataclasses import replace

import sheets
from workspace import add_folders, knowledge_base

from denota import Review, Term
from denota.io.rows import write_rows
from denota.linking import evaluation
from denota.linking.rows.methods import link_rows


def halves(data, snapshot):
    """Each half's tables, as lists of a term and its answers."""
    table, tables = evaluation.read_gold_table(data / "gold" / "t2d-tables" / "gold.tsv"), defaultdict(list)
    for row, gold in zip(table.rows, evaluation.gold_in(snapshot, table), strict=True):
        tables[row.text("list")].append((Term(row.text("term"), columns=json.loads(row.text("cells"))), gold))
    return {"first": list(tables.values())[::2], "second": list(tables.values())[1::2]}


def linked(snapshot, tables, *, with_rows=True, absent_every=None):
    links = []
    for rows in tables:
        terms = [term if with_rows else replace(term, columns={}) for term, _ in rows]
        ruled_out = {term: Review(rejected=gold.any) for term, gold in (rows[::absent_every] if absent_every else ())}
        found = zip(link_rows(snapshot, terms, {}, ruled_out), rows, strict=True)
        links += [(link, gold) for link, (term, gold) in found if not absent_every or term in ruled_out]
    return links


def figures(snapshot, tables, with_rows):
    started, links = time.perf_counter(), linked(snapshot, tables, with_rows=with_rows)
    speed, found = (
        len(links) / (time.perf_counter() - started),
        evaluation.score_links(*zip(*links, strict=True)).figures,
    )
    precision, recall = found["identity_precision"], found["identity_recall"]
    absent = linked(snapshot, tables, with_rows=with_rows, absent_every=5)
    return {
        "rows": len(links),
        "f": found["f"],
        "same_precision": precision,
        "same_f": round(2 * precision * recall / (precision + recall), 3),
        "absent_called_same": round(sum(link.relation == "same" for link, _ in absent) / len(absent), 3),
        "rows_a_second": round(speed),
    }


def main():
    options = add_folders(argparse.ArgumentParser(description=__doc__)).parse_args()
    snapshot = knowledge_base(options, "t2d").snapshot()
    logging.getLogger("denota").setLevel(logging.WARNING)
    parts = halves(options.data, snapshot) | {"hard sheets": list(sheets.with_facts(snapshot, 100, 1))}
    linked(snapshot, parts["first"][:2])  # To start up.
    rows = (
        {"tables": half, "given": "rows" if with_rows else "terms"} | figures(snapshot, tables, with_rows)
        for half, tables in parts.items()
        for with_rows in (False, True)
    )
    write_rows(rows, "table", sys.stdout)


if __name__ == "__main__":
    main()
