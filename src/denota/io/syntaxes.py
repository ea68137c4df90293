"""Parsing RDF and OWL files, plain or compressed. In a file of one statement a line, a bad line costs only itself."""

import io
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO, Literal, cast

from pyoxigraph import Quad, RdfFormat, parse

from denota.errors import InputError
from denota.io.owl import OwlSyntax, check_brackets, check_triple_terms, parse_xml, to_rdf_xml
from denota.io.rdf_xml import line_of_error, regularised, restored

Syntax = RdfFormat | OwlSyntax | Literal["obo", "obographs", "omn"]

COMPRESSED = {".gz", ".bz2", ".bzip2", ".xz", ".zst"}
SYNTAXES: dict[str, Syntax] = {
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
    ".owx": "owx",
    ".ofn": "ofn",
    ".obo": "obo",
    ".omn": "omn",
}
MAX_DOCUMENT_BYTES = 512 * 2**20  # For what must be read whole: any ontology, and XML, JSON-LD, OWL and OBO sources.
MAX_LINE_BYTES = 16 * 2**20
MAX_BAD_LINES = 1_000_000  # Of one file. A whole release of DBpedia has about a tenth as many.
_BLOCK = 2**16
_BOM = b"\xef\xbb\xbf"
# A file called `.owl` may be in any syntax, so its start decides.
_STARTS: dict[Syntax, re.Pattern[bytes]] = {
    "owx": re.compile(rb"\s*(?:(?:<\?.*?\?>|<!--.*?-->|<!DOCTYPE[^[>]*(?:\[.*?])?\s*>)\s*)*+<(\w+:)?Ontology\s", re.S),
    RdfFormat.RDF_XML: re.compile(rb"\s*<(\?xml|!|[\w.-]+(:[\w.-]+)?\s)|\xff\xfe<|\xfe\xff\0<"),
    "ofn": re.compile(rb"(?:\s|#.*)*+(Prefix|Ontology)\s*\("),
    "obo": re.compile(rb"(?:\s|!.*)*+(format-version:|\[Term])"),
    "omn": re.compile(rb"(?:\s|#.*)*+(Prefix|Ontology):"),
    "obographs": re.compile(rb'\s*\{.*?"graphs"\s*:\s*\[', re.S),
    RdfFormat.JSON_LD: re.compile(rb"\s*(\[\s*)?\{"),
}
_TRIPLE_LINE = re.compile(rb"(<|_:).*\.\s*(#.*)?")
# A directive, or a line that goes on in the next: signs of Turtle, which can't be read a line at a time.
_TURTLE_SIGN = re.compile(rb'^[ \t]*(@?prefix|@?base)\s|^[ \t]+[<"a]|([ >"][;,]|\[|""")\s*$', re.I | re.M)
_NOT_A_DUMP_LINE = re.compile(rb"\n[^<#\r\n]")  # A quick test that spares the slow one above.

OnBadLine = Callable[[str, str], None]


def syntax_suffix(path: Path) -> str:
    """`.ttl` for `labels.ttl` and for `labels.TTL.bz2`."""
    return (Path(path.stem) if path.suffix.lower() in COMPRESSED else path).suffix.lower()


def is_rdf_file(path: Path) -> bool:
    """In any RDF, OWL or OBO syntax. Other things are called `.json` too, so there the start decides."""
    if syntax_suffix(path) == ".json" and path.is_file():
        return bool(_STARTS["obographs"].match(head := read_head(path))) or b'"@context"' in head
    return syntax_suffix(path) in SYNTAXES


def syntax_of(path: Path) -> Syntax:
    syntax = SYNTAXES.get(syntax_suffix(path), RdfFormat.RDF_XML)
    if syntax != RdfFormat.RDF_XML:
        return syntax
    head = read_head(path)
    return next((found for found, start in _STARTS.items() if start.match(head)), RdfFormat.TURTLE)


def read_head(path: Path) -> bytes:
    with opened(path) as file:
        return file.read(_BLOCK)


def read_whole(path: Path) -> bytes:
    with opened(path) as file:
        content = file.read(MAX_DOCUMENT_BYTES + 1)
    if len(content) > MAX_DOCUMENT_BYTES:
        raise InputError(
            f"{path}: larger than {MAX_DOCUMENT_BYTES >> 20} MB, the limit for a file that is read whole. "
            "Only N-Triples, N-Quads, Turtle and TriG sources of a knowledge base may be larger"
        )
    return content


def read_quads(path: Path, base: str, on_bad_line: OnBadLine) -> Iterator[Quad]:
    syntax = syntax_of(path)
    by_line = syntax in (RdfFormat.N_TRIPLES, RdfFormat.N_QUADS) or (
        syntax == RdfFormat.TURTLE and _is_dump(read_head(path))
    )
    if isinstance(syntax, str) or syntax in (RdfFormat.RDF_XML, RdfFormat.JSON_LD):
        yield from parse_document(read_whole(path), syntax, path, base, on_bad_line, {})
        return
    with opened(path) as file:
        yield from _by_line(file, syntax, base, on_bad_line) if by_line else parse_stream(file, syntax, base)


def parse_stream(file: BinaryIO, syntax: RdfFormat, base: str | None = None, head: bytes = b"") -> Iterator[Quad]:
    """The statements of `head`, which was read from the file already, and of the rest."""
    return parse(
        io.BufferedReader(_CheckedStream(chain([head], iter(lambda: file.read(_BLOCK), b"")))), syntax, base_iri=base
    )


class _CheckedStream(io.RawIOBase):
    def __init__(self, blocks: Iterable[bytes]) -> None:
        self._blocks, self._last, self._unread = filter(None, blocks), b"", io.BytesIO()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if count := self._unread.readinto(buffer):
            return count
        block = next(self._blocks, b"")
        check_triple_terms(self._last + block)
        self._last, self._unread = block, io.BytesIO(block)
        return self._unread.readinto(buffer)


def parse_document(
    content: bytes, syntax: Syntax, path: Path, base: str, on_bad_line: OnBadLine, prefixes: dict[str, str]
) -> Iterator[Quad]:
    """The statements of a whole document. Its prefixes are put in `prefixes`."""
    with errors_of(path):
        rdf, rdf_syntax, declared = _as_safe_rdf(content, syntax, path, base, on_bad_line)
        try:
            yield from restored(parser := parse(rdf, rdf_syntax, base_iri=base), rdf)
        except SyntaxError as error:
            if syntax != RdfFormat.RDF_XML:
                raise
            raise InputError(f"{path}, line {line_of_error(parse_xml(content, path), base)}: {error.msg}") from error
        prefixes |= declared | parser.prefixes


def _as_safe_rdf(
    content: bytes, syntax: Syntax, path: Path, base: str, on_bad_line: OnBadLine
) -> tuple[bytes, RdfFormat, dict[str, str]]:
    """A document in a form that Oxigraph can parse safely, and any prefixes that parsing will not report."""
    if syntax in (RdfFormat.JSON_LD, "obographs"):
        check_brackets(content.decode(), json=True)
    match syntax:
        case "omn":
            raise ValueError(
                "this is OWL's Manchester syntax, which denota does not read; save it as RDF/XML or Turtle"
            )
        case "obo" | "obographs":
            from denota.io.obo import read_obo
            from denota.io.obo_graphs import read_obo_graphs

            axioms = (read_obo if syntax == "obo" else read_obo_graphs)(content, on_bad_line)
            return axioms.n_triples(), RdfFormat.N_TRIPLES, axioms.prefixes
        case "ofn" | "owx":
            content, prefixes = to_rdf_xml(content, cast(OwlSyntax, syntax), path, base)
            return content, RdfFormat.RDF_XML, prefixes
    if syntax == RdfFormat.RDF_XML:
        root = parse_xml(content, path)
        return regularised(root), syntax, {prefix or "": iri for prefix, iri in root.nsmap.items()}
    if syntax != RdfFormat.JSON_LD:
        check_triple_terms(content)
    return content, syntax, {}


@contextmanager
def opened(path: Path) -> Iterator[BinaryIO]:
    from xopen import xopen

    with errors_of(path), xopen(path, "rb", threads=0) as file:
        if file.peek(3).startswith(_BOM):  # type: ignore[attr-defined]
            file.read(3)
        yield file


@contextmanager
def errors_of(path: Path) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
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
    lines_before = bad_lines = 0
    while block := file.read(_BLOCK):
        rest = file.readline(MAX_LINE_BYTES)
        if len(rest) == MAX_LINE_BYTES:
            raise ValueError(f"line {lines_before + block.count(10) + 1} is longer than {MAX_LINE_BYTES >> 20} MB")
        block += rest
        check_triple_terms(block)
        if syntax == RdfFormat.TURTLE and _NOT_A_DUMP_LINE.search(b"\n" + block) and _TURTLE_SIGN.search(block):
            # Turtle that only began like a dump. Its prefixes hold from here on, so the rest is read as a whole.
            yield from parse_stream(file, syntax, base, block)
            return
        try:
            yield from list(parse(block, syntax, base_iri=base))
        except SyntaxError:
            for number, line in enumerate(block.split(b"\n"), lines_before + 1):
                try:
                    yield from list(parse(line, syntax, base_iri=base))
                except SyntaxError as error:
                    on_bad_line(f"line {number}", re.sub("^Parser error[^:]*: ", "", error.msg))
                    bad_lines += 1
        if bad_lines > MAX_BAD_LINES:
            raise ValueError(f"more than the limit of {MAX_BAD_LINES:,} lines are not valid {syntax.name}")
        lines_before += block.count(b"\n")
