"""Lists and ontologies that came through the page. Each is kept, since an ontology is exported from its own file."""

import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from zipfile import ZipFile, is_zipfile

from xopen import xopen

from denota.api import KnowledgeBase
from denota.errors import InputError
from denota.kg.saved.collections import Collection
from denota.kg.saved.outcomes import look_up
from denota.linking.documents import link_document
from denota.linking.options import LinkOptions, for_method
from denota.ontologies.documents import read_document
from denota.options import declared
from denota.server.limits import JobStatus

MAX_LIST_TERMS = 20_000
MAX_UNPACKED_MB = 64
_HARMLESS = ("match", "ignore", "explain", "where")  # A saved list's own, which open no file and call no service.
_NOT_BY_REQUEST = [
    name for name, (_, option) in declared(LinkOptions).items() if not option.over_http and name not in _HARMLESS
]


def link_upload(
    kb: KnowledgeBase, job: JobStatus, name: str, file_name: str, content: bytes, context: str, column: str | None
) -> None:
    with scratch_folder() as folder:
        file = folder / safe_file_name(file_name)
        file.write_bytes(content)
        _check_unpacked_size(file)
        job.stage = f"Reading {file.name}"
        snapshot, options = kb.snapshot(), for_method(LinkOptions, {"context": context})
        document = read_document(file, snapshot.settings, {"column": column}, name)
        if (count := len(document.terms)) > MAX_LIST_TERMS:
            raise InputError(f"{count:,} terms are more than the server's limit of {MAX_LIST_TERMS:,}; use denota link")
        job.stage = f"Linking {count:,} terms"
        document.saved_as = Collection("list", name, upload=file.name, options={"column": column})
        document.attachments["upload"] = content
        link_document(snapshot, document, options, save=True)


def link_again(kb: KnowledgeBase, job: JobStatus, name: str, context: str | None) -> None:
    saved = look_up(kb.snapshot(), "list", name)
    for option in (option for option in _NOT_BY_REQUEST if saved and option in saved.options):
        raise InputError(f"{name} was linked with the option {option}, which no request may use; run denota relink")
    if saved and saved.options.get("method") == "babelfy":
        raise InputError(f"{name} was linked by a service, which no request may call; run denota relink")
    job.stage = "Linking again"
    kb.relink(name, **{"context": context} if context else {})  # type: ignore[arg-type]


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
