"""The starter knowledge base: everyday things under their DBpedia IRIs, for trying denota before building one."""

import os
from pathlib import Path

import platformdirs

from denota.io.progress import log
from denota.kg.store.manifest import FILE_NAME

SOURCES = [Path(__file__).with_name(name) for name in ("things.tsv", "pages.ttl")]


def starter_folder() -> Path:
    """Its folder among the user's data, where it is built the first time."""
    folder = Path(os.environ.get("DENOTA_DATA") or platformdirs.user_data_dir("denota")) / "starter"
    log.warning("Using the small starter knowledge base in %s; choose your own with --kb", folder)
    if not (folder / FILE_NAME).exists():
        from denota.kg.build import add_sources

        add_sources(folder, SOURCES, {})
    return folder
