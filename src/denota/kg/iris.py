"""IRIs: the terms that denota writes, one spelling for each resource, and names for those with no label."""

import re
from urllib.parse import quote, unquote

from pyoxigraph import Literal, NamedNode

from denota.errors import InputError
from denota.queries import PREFIXES
from denota.text import name_key, split_camel_case

OURS = "urn:denota:"
KEPT_PICTURE = re.compile(r"(pictures|tagged)/[0-9a-f]{2}/[0-9a-f]{32}\.[a-z]{3,4}")  # Every `dn:file` that we write.


class Namespace:
    def __init__(self, prefix: str) -> None:
        self._base = PREFIXES[prefix]

    def __getattr__(self, name: str) -> NamedNode:
        node = vars(self)[name] = NamedNode(self._base + name)
        return node


DN = Namespace("dn")
FOAF = Namespace("foaf")
OWL = Namespace("owl")
RDF = Namespace("rdf")
RDFS = Namespace("rdfs")
SKOS = Namespace("skos")
XSD = Namespace("xsd")

ANCHOR_TEXT = Namespace("dbo").wikiPageWikiLinkText  # From a page to the words of a link that leads to it.
IDENTITIES = (OWL.sameAs, SKOS.exactMatch, OWL.equivalentClass, OWL.equivalentProperty)
RELATIONS = {"same": OWL.sameAs, "broader": SKOS.broadMatch, "related": SKOS.relatedMatch}


def mint(kind: str, *parts: str) -> NamedNode:
    """The IRI of something that denota made, such as `urn:denota:term:objects.txt:chair`."""
    return NamedNode(OURS + ":".join([kind, *(quote(part, safe="") for part in parts)]))


def decimal(number: float) -> Literal:
    return Literal(f"{number:.4f}", datatype=XSD.decimal)


_RESOURCE = re.compile(r"https?://((?:[a-z-]+\.)?)dbpedia\.org/(?:resource|page)/(.+)", re.DOTALL)
_ARTICLE = re.compile(r"https?://([a-z-]+)\.(?:m\.)?wikipedia\.org/wiki/([^#]+)")
# DBpedia escapes the ASCII characters here and no others; the rest are ones that no IRI may hold.
_ESCAPED = re.compile(
    '["#%<>?\\[\\\\\\]^`{|}\x00-\x1f\x7f-\x9f\ue000-\uf8ff\ufdd0-\ufdef\ufff0-\uffff\U000e0000-\U000e0fff\U000f0000-\U0010ffff'
    + "".join(chr(plane << 16 | last) for plane in range(1, 15) for last in (0xFFFE, 0xFFFF))
    + "]"
)
_ABSOLUTE = re.compile(r"[A-Za-z][A-Za-z0-9+.-]*://|urn:")


def dbpedia_iri(title: str, language: str = "en") -> str:
    """The resource for a Wikipedia title, spelt as DBpedia's dumps spell it."""
    name = re.sub("[ _]+", "_", title).strip("_")
    escaped = _ESCAPED.sub(lambda match: "".join(f"%{byte:02X}" for byte in match[0].encode()), name)
    return f"http://{'' if language == 'en' else language + '.'}dbpedia.org/resource/{escaped}"


def canonical(iri: str) -> str:
    """DBpedia's own spelling for a DBpedia IRI. Any other IRI stays as it is."""
    match = _RESOURCE.fullmatch(iri)
    if not match:
        return iri
    try:
        return dbpedia_iri(unquote(match[2], errors="strict"), match[1].rstrip(".") or "en")
    except UnicodeDecodeError:
        return iri


def as_iri(reference: str) -> str | None:
    """The IRI that a user means by an IRI, a prefixed name or a Wikipedia URL; None for other text."""
    reference = reference.strip().removeprefix("<").removesuffix(">")
    prefix, colon, name = reference.partition(":")
    if colon and prefix in PREFIXES:
        reference = PREFIXES[prefix] + name
    if article := _ARTICLE.match(reference):
        return dbpedia_iri(unquote(article[2]), article[1])
    return canonical(reference) if _ABSOLUTE.match(reference) else None


def require_iri(reference: str) -> str:
    """As `as_iri`, but anything that is not a valid IRI is an error."""
    try:
        return NamedNode(as_iri(reference) or reference).value
    except ValueError as error:
        raise InputError(f"{reference!r} is not an IRI or a known prefixed name: {error}") from error


def name_from_iri(iri: str) -> str:
    """`dbr:AC/DC` is `AC/DC`, and `...#CookingPot` is `Cooking Pot`."""
    if match := _RESOURCE.fullmatch(iri):
        return unquote(match[2]).replace("_", " ")
    return split_camel_case(local_name(iri)).replace("_", " ")


def local_name(iri: str) -> str:
    """The end of an IRI as written, since the linker reads `Fork-SilverwarePiece` as a name with a qualifier."""
    return unquote(re.split("[#/:]", iri.rstrip("#/"))[-1])


def repeats_label(iri: str, label: str) -> bool:
    """Whether an IRI was made from a label, and so is in that label's language."""
    return name_key(local_name(iri)) in name_key(label)


def stands_for_iri(iri: str, label: str) -> bool:
    """A label in another language says more than a code, and less than an IRI in words of its own."""
    return any(map(str.isdigit, local_name(iri))) or repeats_label(iri, label)


def is_dbpedia_resource(iri: str) -> bool:
    return "dbpedia.org/resource/" in iri


def is_wikipedia_category(iri: str) -> bool:
    return "dbpedia.org/resource/Category:" in iri


def is_topic(iri: str) -> bool:
    """That something is a class, a concept or a gloss says nothing of what it is about."""
    return not iri.startswith(("http://www.w3.org/", PREFIXES["dn"]))
