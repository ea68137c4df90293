"""The folders that every benchmark takes, and the knowledge bases that are built from the data."""

import gzip
import logging
from pathlib import Path

from denota import KnowledgeBase

SOURCES = {
    "slice": "dbpedia-slice",
    "wordnet": "wordnet-nouns.ttl.gz",
    "photos": "tagging/photos/kb.ttl.gz",
    "glosses": "tagging/glosses/kb.ttl.gz",
    "wikispeedia": "gold/wikispeedia/kb.ttl.gz",
    "envo": "ontologies/envo.ttl.gz",
    "physh": "ontologies/physh_skos.ttl",
    "medic": "gold/ncbi-disease/kb.tsv.gz",
    "ontobiotope": "gold/bacteria-biotope/kb.tsv.gz",
    "efo": "gold/ukbiobank-efo/kb.tsv.gz",
    "esco": "gold/melo/usa-en/kb.tsv.gz",
    "esco-en": "gold/melo/deu-de-en/kb.tsv.gz",
    "esco-de": "gold/melo/deu-de-de/kb.tsv.gz",
    "t2d": "gold/t2d-tables/kb.ttl.xz",
    "iab": "gold/iab/content1-content2/kb.tsv.gz",
    "nci-anatomy": "gold/oaei-anatomy/kb.tsv.gz",
}


def add_folders(parser):
    parser.add_argument("--data", type=Path, required=True, help="the benchmark data")
    parser.add_argument("--work", type=Path, required=True, help="where knowledge bases are built, and found again")
    logging.basicConfig(format="%(message)s")
    logging.getLogger("denota").setLevel(logging.INFO)
    return parser


def knowledge_base(options, name):
    folder = options.work / name
    if (folder / "denota.json").exists():
        return KnowledgeBase(folder)
    return KnowledgeBase.build(folder, source_of(options, name), language="de" if name == "esco-de" else "en")


def source_of(options, name):
    source = options.data / SOURCES[name]
    if source.name.endswith(".tsv.gz"):
        options.work.mkdir(parents=True, exist_ok=True)
        (options.work / f"{name}.tsv").write_bytes(gzip.decompress(source.read_bytes()))
        return options.work / f"{name}.tsv"
    return source
