"""DBpedia's dumps: finding them on the Databus, and downloading them with resumption and checksums."""

import hashlib
import re
import shutil
from collections.abc import Collection, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from pyoxigraph import Literal
from requests import RequestException

from denota.errors import InputError, ServiceError
from denota.io.files import exclusive, make_durable
from denota.io.progress import log, progress
from denota.kg.iris import require_iri
from denota.remote.endpoint import Endpoint
from denota.remote.service import TIMEOUT, Refused, Service, check_status, journal_of, require_url

# Each dataset's artifact, and the variants besides the language that its file may have, best first.
DATASETS = {
    "labels": ("generic/labels", [""]),
    "redirects": ("generic/redirects", ["", "transitive"]),
    "disambiguations": ("generic/disambiguations", [""]),
    "abstracts": ("text/short-abstracts", [""]),
    "types": ("mappings/instance-types", ["specific", ""]),
    "inferred types": ("mappings/instance-types", ["transitive"]),
    "categories": ("generic/categories", ["articles"]),
    "category hierarchy": ("generic/categories", ["skos"]),
    "page links": ("generic/wikilinks", [""]),
    "anchor texts": ("generic/anchor-text", [""]),
}
# As in `2022.12.01/instance-types_inference=transitive_lang=en.ttl.bz2`.
_FILE = re.compile(r".*/(\w[\w.-]*)/([a-z-]+((?:_[\w=-]+)?)\.(?:ttl|nt)(?:\.(?:bz2|bzip2|gz|xz|zst))?)", re.ASCII)


class DumpFile(NamedTuple):
    dataset: str
    version: str
    name: str
    bytes: int  # 0 where the Databus does not know.
    url: str
    sha256: str


def find_files(databus: str, language: str, datasets: Collection[str], version: str | None) -> list[DumpFile]:
    """The newest file of each dataset, but none newer than `version`."""
    databus, found = require_url(databus).rstrip("/"), {dataset: list[tuple[int, DumpFile]]() for dataset in datasets}
    artifacts = {dataset: require_iri(f"{databus}/dbpedia/{DATASETS[dataset][0]}") for dataset in datasets}
    with journal_of(databus, language) as journal:
        endpoint = Endpoint(f"{databus}/sparql", journal)
        rows = list(endpoint.select_for("remote/databus_files", artifacts.values(), variant=Literal(f"={language}")))
    for row in ({variable: term["value"] for variable, term in row.items()} for row in rows):
        if not (file := _FILE.fullmatch(row["value"])) or (version and file[1][: len(version)] > version):
            continue
        variants = set(file[3].split("_")[1:])
        tag = "_".join(sorted(variant.rpartition("=")[2] for variant in variants - {f"lang={language}"}))
        for dataset in datasets:
            tags = DATASETS[dataset][1]
            if row["item"] == artifacts[dataset] and f"lang={language}" in variants and tag in tags:
                dump = DumpFile(dataset, file[1], file[2], int(float(row["bytes"])), row["url"], row["sha256"].lower())
                found[dataset].append((tags.index(tag), dump))
    if not found["labels"]:
        before = f", of version {version} or earlier" if version else ""
        raise InputError(f"{databus} has no DBpedia labels in the language {language!r}{before}")
    if missing := [dataset for dataset, files in found.items() if not files]:
        log.warning("The Databus has no %s in the language %r", ", ".join(missing), language)
    return [max(files, key=_merit)[1] for files in found.values() if files]


def _merit(ranked: tuple[int, DumpFile]) -> tuple[object, ...]:
    rank, file = ranked
    return file.version, -rank, -file.bytes, file.name


BUILT_PER_BYTE = 40  # A knowledge base's size for each byte of compressed dumps, as for the benchmarks' slice.


def place_of(file: DumpFile, folder: Path) -> Path:
    return folder / file.version / file.name


def report_space(files: Sequence[DumpFile], folder: Path, whole: bool) -> None:
    """Say how much disk is needed, and refuse if the downloads alone don't fit."""
    total = sum(file.bytes for file in files)
    places = [place_of(file, folder) for file in files]
    held = sum(path.stat().st_size for place in places for path in (place, _partial(place)) if path.exists())
    missing = max(0, total - held)
    free = shutil.disk_usage(
        next(path for path in (folder.absolute(), *folder.absolute().parents) if path.exists())
    ).free
    built = f"roughly {_size(total * BUILT_PER_BYTE)}" if whole else "what its subset needs"
    log.warning(
        "The dumps take %s in %s, of which %s is yet to be downloaded. The knowledge base will take %s. %s is free",
        *(_size(total), folder, _size(missing), built, _size(free)),
    )
    if missing > free:
        raise InputError(f"{folder}: the dumps need {_size(missing)} more, and only {_size(free)} is free")


def download(files: Sequence[DumpFile], folder: Path) -> list[Path]:
    service = Service()
    with exclusive(folder / ".lock", f"downloading into {folder}"):
        for file in files:
            place = place_of(file, folder)
            if not place.exists():
                _download(service, file, place)
            elif _sha256(place) != file.sha256:
                raise InputError(f"{place} does not have the checksum that the Databus gives; remove it and try again")
    return [place_of(file, folder) for file in files]


def _download(service: Service, file: DumpFile, place: Path) -> None:
    log.info("Downloading %s (%s)", file.name, _size(file.bytes))
    place.parent.mkdir(exist_ok=True)
    (part := _partial(place)).touch()
    with progress(file.name, "B", file.bytes or None) as bar:
        bar.unit_scale = True
        # A connection that got further before it broke is not a failure, so a long download may break many times.
        while not service.ask(require_url(file.url), partial(_fetch_rest, service, file, part, bar)):
            log.info("The connection broke; going on from %s", _size(part.stat().st_size))
    if _sha256(part) != file.sha256:
        part.unlink()
        raise ServiceError(f"{file.url} does not have the checksum that the Databus gives, so it was deleted")
    make_durable(part)
    part.replace(place)


def _fetch_rest(service: Service, file: DumpFile, part: Path, bar: Any) -> bool:
    """Whether the end was reached."""
    held = part.stat().st_size
    headers = {"Accept-Encoding": "identity"} | ({"Range": f"bytes={held}-"} if held else {})
    with service.session.get(file.url, headers=headers, stream=True, timeout=TIMEOUT) as response:
        if response.status_code == 416 and held:  # There is nothing after what we have.
            return True
        check_status(file.url, response.status_code, response.headers)
        resumed = response.status_code == 206
        if resumed and not response.headers.get("Content-Range", "").startswith(f"bytes {held}-"):
            raise Refused(f"{file.url} answered with another part of the file than was asked for")
        with part.open("ab" if resumed else "wb") as written:
            try:
                for block in response.iter_content(2**16):
                    written.write(block)
                    bar.update(written.tell() - bar.n)
                    if file.bytes and written.tell() > 2 * file.bytes:  # The stated size may be approximate.
                        break
            except RequestException:
                if written.tell() <= held or (held and not resumed):
                    raise
                return False
    return True


def _partial(place: Path) -> Path:
    return place.with_name(f"{place.name}.partial")


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _size(count: int) -> str:
    return f"{count / 1e9:,.1f} GB" if count >= 1e9 else f"{count / 1e6:.1f} MB"
