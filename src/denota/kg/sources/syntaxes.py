"""Parsing RDF files, plain or compressed. In a file of one statement a line, a bad line costs only itself."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from pyoxigraph import Quad, RdfFormat, parse
from xopen import xopen

from denota.errors import InputError

COMPRESSED = {".gz", ".bz2", ".bzip2", ".xz", ".zst"}
SYNTAXES = {
    ".nt": RdfFormat.N_TRIPLES,
    ".nq": RdfFormat.N_QUADS,
    ".tql": RdfFormat.N_QUADS,
    ".ttl": RdfFormat.TURTLE,
    ".n3": RdfFormat.TURTLE,
    ".trig": RdfFormat.TRIG,
    ".jsonld": RdfFormat.JSON_LD,
    ".rdf": RdfFormat.RDF_XML,
    ".rdfs": RdfFormat.RDF_XML,
    ".owl": RdfFormat.RDF_XML,
    ".xml": RdfFormat.RDF_XML,
}
MAX_LINE_BYTES = 16 * 2**20
_BLOCK = 2**16
_BOM = b"\xef\xbb\xbf"
_XML_START = re.compile(rb"\s*<(\?xml|!|[\w.-]+(:[\w.-]+)?\s)")
_TRIPLE_LINE = re.compile(rb"(<|_:).*\.\s*(#.*)?")
# A directive, or a line that goes on in the next: signs of Turtle, which can't be read a line at a time.
_TURTLE_SIGN = re.compile(rb'^[ \t]*(@?prefix|@?base)\s|^[ \t]+[<"a]|([ >"][;,]|\[|""")\s*$', re.I | re.M)
_NOT_A_DUMP_LINE = re.compile(rb"\n[^<#\r\n]")  # A quick test that spares the slow one above.

OnBadLine = Callable[[str, str], None]


def syntax_suffix(path: Path) -> str:
    """`.ttl` for `labels.ttl` and for `labels.TTL.bz2`."""
    return (Path(path.stem) if path.suffix.lower() in COMPRESSED else path).suffix.lower()


def read_quads(path: Path, base: str, on_bad_line: OnBadLine) -> Iterator[Quad]:
    syntax = SYNTAXES[syntax_suffix(path)]
    with _opened(path) as file:
        head = file.read(_BLOCK)
    if syntax == RdfFormat.RDF_XML and not _XML_START.match(head):
        syntax = RdfFormat.TURTLE  # Many `.owl` files are.
    with _opened(path) as file:
        if syntax in (RdfFormat.N_TRIPLES, RdfFormat.N_QUADS) or (syntax == RdfFormat.TURTLE and _is_dump(head)):
            yield from _by_line(file, syntax, base, on_bad_line)
        else:
            yield from parse(file, syntax, base_iri=base)


@contextmanager
def _opened(path: Path) -> Iterator[BinaryIO]:
    try:
        with xopen(path, "rb", threads=0) as file:
            if file.peek(3).startswith(_BOM):  # type: ignore[attr-defined]
                file.read(3)
            yield file
    except SyntaxError as error:
        raise InputError(f"{path}: {error.msg}") from error
    except EOFError as error:
        raise InputError(f"{path}: the archive is cut short; download or copy it again") from error
    except Exception as error:  # Each decompressor has errors of its own.
        raise InputError(f"{path}: {getattr(error, 'strerror', None) or error}") from error


def _is_dump(head: bytes) -> bool:
    """Whether a `.ttl` file has one triple a line, as DBpedia's have."""
    lines = [line for line in map(bytes.strip, head.splitlines()) if line and not line.startswith(b"#")]
    triples = sum(bool(_TRIPLE_LINE.fullmatch(line)) for line in lines)
    return triples * 2 >= len(lines) > 0 and not _TURTLE_SIGN.search(head)


def _by_line(file: BinaryIO, syntax: RdfFormat, base: str, on_bad_line: OnBadLine) -> Iterator[Quad]:
    lines_before = 0
    while block := file.read(_BLOCK):
        rest = file.readline(MAX_LINE_BYTES)
        if len(rest) == MAX_LINE_BYTES:
            raise ValueError(f"line {lines_before + block.count(10) + 1} is longer than {MAX_LINE_BYTES >> 20} MB")
        block += rest
        if syntax == RdfFormat.TURTLE and _NOT_A_DUMP_LINE.search(b"\n" + block) and _TURTLE_SIGN.search(block):
            # Turtle that only began like a dump. Its prefixes hold from here on, so the rest is read as a whole.
            yield from parse(block + file.read(), syntax, base_iri=base)
            return
        try:
            yield from list(parse(block, syntax, base_iri=base))
        except SyntaxError:
            for number, line in enumerate(block.split(b"\n"), lines_before + 1):
                try:
                    yield from list(parse(line, syntax, base_iri=base))
                except SyntaxError as error:
                    on_bad_line(f"line {number}", re.sub("^Parser error[^:]*: ", "", error.msg))
        lines_before += block.count(b"\n")
