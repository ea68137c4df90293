"""OWL's own syntaxes, which horned-owl translates, and the checks that make nested documents safe to parse."""

import re
from itertools import accumulate
from pathlib import Path
from typing import Any, Literal
from urllib.parse import urljoin

from denota.errors import InputError

MAX_NESTING = 200

_FUNCTIONAL_TOKEN = re.compile(r'"(?:[^"\\]++|\\.)*+"?|<[^<>\s]*+>|#[^\n]*+|([()])', re.DOTALL)
_JSON_TOKEN = re.compile(r'"(?:[^"\\]++|\\.)*+"?|([][{}])', re.DOTALL)
# A triple term nests only as the last part of another, so they all close in one run.
_TRIPLE_TERM_ENDS = re.compile(rb"\)>>(?:\s|#[^\n\r]*+|\)>>)*+")
_TOO_DEEP = f"nested deeper than the limit of {MAX_NESTING} levels"


def check_brackets(text: str, *, json: bool = False) -> None:
    """In OWL's functional syntax, or in JSON."""
    brackets = filter(None, (_JSON_TOKEN if json else _FUNCTIONAL_TOKEN).findall(text))
    if any(depth > MAX_NESTING for depth in accumulate(1 if bracket in "([{" else -1 for bracket in brackets)):
        raise ValueError(_TOO_DEEP)


def check_triple_terms(content: bytes) -> None:
    """In Turtle and the syntaxes like it."""
    if any(run.count(b")>>") > MAX_NESTING for run in _TRIPLE_TERM_ENDS.findall(content)):
        raise ValueError(_TOO_DEEP)


def parse_xml(content: bytes, path: Path) -> Any:
    """The root element, with entities expanded and the DOCTYPE gone, so that other parsers are safe with it too."""
    from lxml import etree

    # libxml2 refuses more than 256 levels of nesting, and entities that multiply the size of the document.
    parser = etree.XMLParser(resolve_entities="internal", no_network=True, load_dtd=False)
    try:
        root = etree.fromstring(content.lstrip() if content.lstrip().startswith(b"<?xml") else content, parser)
    except etree.XMLSyntaxError as error:
        advice = ". Entities that name a file or URL are never read" if "not defined" in error.msg else ""
        raise InputError(f"{path}: not usable XML: {error.msg}{advice}") from error
    root.getroottree().docinfo.clear()
    return root


def xml_bytes(root: Any, *, indent: bool = False) -> bytes:
    from lxml import etree

    return etree.tostring(root.getroottree(), encoding="UTF-8", xml_declaration=True, pretty_print=indent)


OwlSyntax = Literal["ofn", "owx"]

_NAMES = {"ofn": "OWL functional syntax", "owx": "OWL/XML"}


def to_rdf_xml(content: bytes, syntax: OwlSyntax, path: Path, base: str) -> tuple[bytes, dict[str, str]]:
    """The ontology's statements, and its prefixes. Imports are not followed."""
    import pyhornedowl

    text = _owl_xml(parse_xml(content, path), base) if syntax == "owx" else content.decode()
    if syntax == "ofn":
        check_brackets(text)
    try:
        ontology = pyhornedowl.open_ontology_from_string(text, syntax)
        return ontology.save_to_string("rdf").encode(), dict(ontology.prefix_mapping)
    except KeyboardInterrupt, SystemExit:
        raise
    except BaseException as error:  # A panic in Rust is no Exception.
        raise InputError(f"{path}{_place(str(error), text)}: not valid {_NAMES[syntax]} ({_cause(error)})") from error


def from_rdf_xml(content: bytes, syntax: OwlSyntax, prefixes: dict[str, str]) -> bytes:
    import pyhornedowl

    try:
        ontology = pyhornedowl.open_ontology_from_string(content.decode(), "rdf")
        for prefix, iri in prefixes.items():
            ontology.add_prefix_mapping(prefix, iri)
        return ontology.save_to_string(syntax).encode()
    except ValueError as error:
        raise InputError(f"this cannot be written as {_NAMES[syntax]} ({_cause(error)})") from error


def _owl_xml(root: Any, base: str) -> str:
    """With every IRI made absolute, which horned-owl leaves undone."""
    base = urljoin(base, root.base or root.get("ontologyIRI", ""))

    def absolute(iri: str) -> str:
        return base.partition("#")[0] + iri if iri.startswith("#") else iri if ":" in iri else urljoin(base, iri)

    for element in root.iter("{*}*"):
        if "IRI" in element.attrib:
            element.set("IRI", absolute(element.get("IRI")))
        elif element.tag.endswith(("}IRI", "}Import")):
            element.text = absolute((element.text or "").strip())
    return xml_bytes(root).decode()


def _place(message: str, text: str) -> str:
    if line := re.search(r"line_col: \w+\(\((\d+)", message):
        return f", line {line[1]}"
    offset = re.search(r"Byte(?:Span|Position)\((\d+)", message)
    return f", line {text.encode().count(10, 0, int(offset[1])) + 1}" if offset else ""


def _cause(error: BaseException) -> str:
    """What can be read of a Rust error's debugging form."""
    if expected := re.search(r"positives: \[([^]]+)]", str(error)):
        return f"expected {expected[1]}"
    quoted = re.search(r'"([^"]+)"', str(error))
    return (quoted[1] if quoted else str(error))[:200]
