"""Lists and ontologies that came through the page. Each is kept, since an ontology is exported from its own file."""

import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from zipfile import ZipFile, is_zipfile

from xopen import xopen

from denota.api import KnowledgeBase
from denota.errors import InputError
from denota.io.files import exclusive, staged
from denota.kg.embeddings import text_key
from denota.ontologies.documents import read_document
from denota.records import Term
from denota.server.limits import JobStatus

MAX_LIST_TERMS = 20_000
MAX_UNPACKED_MB = 64


def link_upload(
    kb: KnowledgeBase, job: JobStatus, name: str, file_name: str, content: bytes, context: str, column: str | None
) -> None:
    with scratch_folder() as folder:
        file = folder / safe_file_name(file_name)
        file.write_bytes(content)
        _check_unpacked_size(file)
        job.stage = f"Reading {file.name}"
        count = len(_terms_in(kb, file, name, column))
        if count > MAX_LIST_TERMS:
            raise InputError(f"{count:,} terms are more than the server's limit of {MAX_LIST_TERMS:,}; use denota link")
        job.stage = f"Linking {count:,} terms"
        kb.link_file(file, name=name, column=column, context=context, save=True)
        with exclusive(kb.folder / "locks" / "uploads", "keeping an upload"), staged(_place(kb, name)) as kept:
            shutil.copy(file, kept)


def link_again(kb: KnowledgeBase, job: JobStatus, name: str, context: str) -> None:
    terms = [replace(link.input, row="") for link in kb.links(name)]
    job.stage = f"Linking {len(terms):,} terms"
    if file := uploaded_file(kb, name):
        kb.link_file(file, name=name, context=context, save=True)
    else:
        kb.link(terms, name=name, context=context, save=True)


def uploaded_file(kb: KnowledgeBase, name: str) -> Path | None:
    """The file that a saved list came from, unless the list has been saved from another since."""
    saved = [replace(link.input, row="") for link in kb.links(name)]
    for file in _place(kb, name).glob("*"):
        try:
            return file if _terms_in(kb, file, name, None) == saved else None
        except InputError:  # A table whose column had to be named.
            return None
    return None


def safe_file_name(name: str) -> str:
    """Its ending says what format a file has. Nothing in it can lead to another folder."""
    return re.sub(r"[^\w.-]", "_", name, flags=re.ASCII)[-100:].lstrip(".-") or "list.txt"


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """A folder whose path stays out of error messages."""
    with tempfile.TemporaryDirectory() as folder:
        try:
            yield Path(folder)
        except InputError as error:
            raise InputError(re.sub(re.escape(folder) + r"[/\\]?", "", str(error))) from error


def _check_unpacked_size(file: Path) -> None:
    """A small compressed file or spreadsheet can unpack to more than the server has memory for."""
    limit, size = MAX_UNPACKED_MB * 2**20, 0
    with suppress(Exception):  # The file's reader will say how it is damaged.
        if is_zipfile(file):
            with ZipFile(file) as archive:
                size = sum(member.file_size for member in archive.infolist())
        else:
            with xopen(file, "rb", threads=0) as content:
                size = len(content.read(limit + 1))
    if size > limit:
        raise InputError(
            f"{file.name} unpacks to more than the server's limit of {MAX_UNPACKED_MB} MB; use denota link"
        )


def _place(kb: KnowledgeBase, name: str) -> Path:
    return kb.folder / "uploads" / text_key(name)


def _terms_in(kb: KnowledgeBase, file: Path, name: str, column: str | None) -> list[Term]:
    return read_document(file, kb.snapshot().settings, {"column": column}, name).terms
