"""The gold sets for linking, by family. A family shares concepts or a knowledge base, and is left out whole."""

import random
from collections import defaultdict
from dataclasses import dataclass, replace

from denota.io.term_tables import terms_in
from denota.linking import evaluation
from denota.linking.training.term_lists import Question

UNTOUCHED = ("topics", "anatomy")  # Nothing is fitted or chosen on these.
MOST_TERMS = 2000


@dataclass(frozen=True)
class GoldSet:
    family: str
    kb: str
    file: str
    graded: bool = True  # Whether its answers tell `exact` from `broader`.
    language: str = ""
    published: str = ""

    def read(self, data, snapshot):
        """Its lists, each as rows of a term, its answers and its number of mentions. A long set is sampled."""
        table, lists = evaluation.read_gold_table(data / self.file), defaultdict(list)
        for term, gold in zip(terms_in(table, "term"), evaluation.gold_in(snapshot, table), strict=True):
            row = replace(term, language=self.language, columns={}), gold, int(term.columns.get("count") or 1)
            lists[term.columns.get("list")].append(row)
        share, rng = MOST_TERMS / len(table.rows) if len(lists) > 1 else 1, random.Random(0)
        return [some for rows in lists.values() if (some := [row for row in rows if rng.random() < share])]

    def questions(self, data, snapshot):
        def entities(iris):
            return frozenset(snapshot.catalog.entities(list(iris))) - {None}

        return [
            [Question(term, entities(gold.exact), entities(gold.broader), self.graded) for term, gold, _ in rows]
            for rows in self.read(data, snapshot)
        ]


_FOOD = "gold/openfoodfacts-ingredients/gold"
SETS = {
    "ncbi": GoldSet("disease", "medic", "gold/ncbi-disease/gold.tsv", published="BioSyn, trained: .911"),
    "habitats": GoldSet("habitats", "ontobiotope", "gold/bacteria-biotope/gold.tsv", graded=False),
    "ukbiobank": GoldSet("traits", "efo", "gold/ukbiobank-efo/gold.tsv"),
    "biomappings": GoldSet("traits", "efo", "gold/biomappings/efo/gold.tsv"),
    "melo-usa-en": GoldSet("jobs", "esco", "gold/melo/usa-en/gold.tsv", published="best: .556"),
    "melo-de-de": GoldSet("jobs", "esco-de", "gold/melo/deu-de-de/gold.tsv", published="best: .610"),
    "melo-de-en": GoldSet("jobs", "esco-en", "gold/melo/deu-de-en/gold.tsv", language="de", published="best: .449"),
    "melo-fr-en": GoldSet("jobs", "esco-en", "gold/melo/fra-fr-en/gold.tsv", language="fr", published="best: .502"),
    "iab": GoldSet("topics", "iab", "gold/iab/content1-content2/gold.tsv", graded=False),
    "mouse-anatomy": GoldSet("anatomy", "nci-anatomy", "gold/oaei-anatomy/gold.tsv"),
    "things": GoldSet("household", "wordnet", "terms/things.wordnet.tsv"),
    "matterport": GoldSet("household", "wordnet", "gold/matterport-wordnet/gold.tsv", graded=False),
    "behavior": GoldSet("household", "wordnet", "gold/behavior-wordnet/gold.tsv", graded=False),
    "sun-objects": GoldSet("sun", "slice", "terms/sun-objects.dbpedia.tsv"),
    "sun-scenes": GoldSet("sun", "slice", "terms/sun-scenes.dbpedia.tsv"),
    "imagenet": GoldSet("imagenet", "slice", "terms/imagenet.dbpedia.tsv"),
    "knowrob": GoldSet("knowrob", "slice", "terms/knowrob.dbpedia.tsv"),
    "audioset": GoldSet("sounds", "slice", "gold/audioset/gold.tsv"),
    "uberon": GoldSet("anatomy", "slice", "gold/uberon-wikipedia/gold.tsv"),
    "food": GoldSet("food", "slice", f"{_FOOD}.tsv"),
    "food-de": GoldSet("food", "slice", f"{_FOOD}.de.tsv", language="de"),
    "food-ja": GoldSet("food", "slice", f"{_FOOD}.ja.tsv", language="ja"),
    "names": GoldSet("names", "slice", "gold/wordnet-instances/gold.tsv"),
    "tables": GoldSet("tables", "slice", "gold/tough-tables/gold.tsv"),
}
# NCBI's test split is never fitted on, since it has these beside it.
TRAINING_SPLITS = {
    "ncbi-train": replace(SETS["ncbi"], file="gold/ncbi-disease/gold.train.tsv"),
    "ncbi-dev": replace(SETS["ncbi"], file="gold/ncbi-disease/gold.dev.tsv"),
    "habitats-train": replace(SETS["habitats"], file="gold/bacteria-biotope/gold.train.tsv"),
}
FITTED = {
    name: gold for name, gold in (SETS | TRAINING_SPLITS).items() if gold.family not in UNTOUCHED and name != "ncbi"
}
