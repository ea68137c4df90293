"""Entity vectors from a file in word2vec's text or binary format, such as NASARI's, Wikipedia2Vec's or RDF2Vec's."""

import re
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain, count
from pathlib import Path
from typing import BinaryIO

import numpy as np

from denota.encoders.backend import unit
from denota.errors import InputError
from denota.io.progress import log, progress
from denota.io.syntaxes import MAX_LINE_BYTES, opened, syntax_suffix
from denota.kg.indexes.catalog import Catalog
from denota.kg.iris import name_from_iri
from denota.queries import PREFIXES

# NASARI puts a BabelNet id before the title.
_KEY = re.compile(rb"\s*(?:bn:\d+[a-z](?:__|\s+))?(\S+)")
_HEADER = re.compile(rb"\s*(\d+)\s+(\d+)\s*")
_LONGEST_KEY = 4096


def read_vectors(path: Path, catalog: Catalog, iris: Sequence[str]) -> dict[str, np.ndarray]:
    """The unit vectors of those entities that the file has. It is streamed, since NASARI's has millions."""
    wanted: dict[bytes, tuple[int, str]] = {}
    for iri, entity in zip(iris, catalog.rows(list(iris)), strict=True):
        assert entity is not None
        # A file's titles may be older than the knowledge base's, so a redirect's vector will do.
        pages = dict.fromkeys([entity, *catalog.name_pages[slice(*catalog.name_offsets[entity : entity + 2])].tolist()])
        for rank, key in enumerate(key for page in pages for key in _keys(catalog.iris[page])):
            wanted[key.encode()] = min((rank, iri), wanted.get(key.encode(), (rank, iri)))
    found: list[tuple[tuple[int, str], np.ndarray]] = []
    with opened(path) as file:
        rows = _binary_rows if syntax_suffix(path) == ".bin" else _text_rows
        for key_read, vector in progress(f"Reading {path.name}", "vectors", items=rows(file, wanted)):
            if vector is not None:
                if not np.isfinite(vector).all():
                    raise ValueError(f"the vector of {key_read.decode()} is not all finite numbers")
                found.append((wanted[key_read], vector))
    if not found:
        raise InputError(f"{path}: it has a vector for none of the entities; its keys must be their IRIs or titles")
    vectors = {iri: unit(vector) for (_, iri), vector in sorted(found, key=lambda pair: pair[0], reverse=True)}
    log.info("%s has vectors for %s of the %s entities", path.name, f"{len(vectors):,}", f"{len(iris):,}")
    return vectors


def _keys(iri: str) -> list[str]:
    title = name_from_iri(iri).replace(" ", "_")
    prefixed = [f"{prefix}:{iri.removeprefix(start)}" for prefix, start in PREFIXES.items() if iri.startswith(start)]
    return [iri, f"<{iri}>", *prefixed, f"ENTITY/{title}", title]


def _text_rows(file: BinaryIO, wanted: dict[bytes, tuple[int, str]]) -> Iterator[tuple[bytes, np.ndarray | None]]:
    lines = iter(partial(file.readline, MAX_LINE_BYTES), b"")
    first = next(lines, b"")
    header = _HEADER.fullmatch(first)
    size, rows = int(header[2]) if header else 0, 0
    for number, line in zip(count(2 if header else 1), lines if header else chain([first], lines)):
        if not (key := _KEY.match(line)):
            continue
        rows, vector = rows + 1, None
        if key[1] in wanted:
            try:
                vector = np.array(line[key.end() :].split(), np.float32)
            except ValueError:
                raise ValueError(
                    f"line {number} is not a key and its numbers; a binary file must end in .bin"
                ) from None
            if len(vector) != (size := size or len(vector)) or not size:
                raise ValueError(f"line {number} has {len(vector)} numbers, where a vector has {size or 'some'}")
        yield key[1], vector
    if header and rows < int(header[1]):
        raise ValueError(f"it is cut short: it has {rows:,} of the {int(header[1]):,} vectors that line 1 announces")


def _binary_rows(file: BinaryIO, wanted: dict[bytes, tuple[int, str]]) -> Iterator[tuple[bytes, np.ndarray | None]]:
    """After the header, each row is a key, a space and 32-bit floats."""
    header = _HEADER.fullmatch(file.readline(100))
    if not header or not 0 < 4 * int(header[2]) < MAX_LINE_BYTES:
        raise ValueError("line 1 must give the number of vectors and their size")
    size, buffer, at = 4 * int(header[2]), b"", 0
    for row in range(1, int(header[1]) + 1):
        if len(buffer) - at < _LONGEST_KEY + size:
            buffer, at = buffer[at:] + file.read(2**20 + size), 0
        space = buffer.find(b" ", at, at + _LONGEST_KEY)
        if space < 0 or space + 1 + size > len(buffer) or not (key := _KEY.match(buffer, at, space)):
            raise ValueError(f"vector {row:,} is cut short or has no key")
        at = space + 1 + size
        yield key[1], np.frombuffer(buffer[space + 1 : at], "<f4") if key[1] in wanted else None
