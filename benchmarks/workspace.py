"""The folders that every benchmark takes, and the knowledge bases that are built from the data."""

import logging
from pathlib import Path

from denota import KnowledgeBase

SOURCES = {
    "slice": "dbpedia-slice",
    "wordnet": "wordnet-nouns.ttl.gz",
    "photos": "tagging/photos/kb.ttl.gz",
    "glosses": "tagging/glosses/kb.ttl.gz",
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
    return KnowledgeBase.build(folder, options.data / SOURCES[name])
