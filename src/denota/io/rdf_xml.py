"""RDF/XML as it is published, made into what Oxigraph accepts, and the line of what it does not."""

import copy
from collections.abc import Iterable
from typing import Any

from pyoxigraph import Literal, Quad, RdfFormat, parse

from denota.io.owl import xml_bytes

XML_LANG = "{http://www.w3.org/XML/1998/namespace}lang"
RDF_TAG = "{http://www.w3.org/1999/02/22-rdf-syntax-ns#}"
# The specification lets these stand without their prefix, as in files of the first RDF.
_UNQUALIFIED = "//@about | //@resource | //@ID | //@parseType | //@type"
_NO_LANGUAGE = "x-denota-none"  # Stands for an empty xml:lang, which is valid but which Oxigraph refuses.


def regularised(root: Any) -> bytes:
    for value in root.xpath(_UNQUALIFIED):
        value.getparent().set(RDF_TAG + value.attrname, value.getparent().attrib.pop(value.attrname))
    for element in root.xpath("//*[@xml:lang = '' or contains(@xml:lang, '_')]"):
        element.set(XML_LANG, element.get(XML_LANG).replace("_", "-") or _NO_LANGUAGE)
    return xml_bytes(root)


def restored(quads: Iterable[Quad], regular: bytes) -> Iterable[Quad]:
    """The statements of a regularised document, as the original has them."""

    def plain(quad: Quad) -> Quad:
        is_marked = isinstance(quad.object, Literal) and quad.object.language == _NO_LANGUAGE
        return Quad(quad.subject, quad.predicate, Literal(quad.object.value)) if is_marked else quad  # type: ignore[union-attr]

    return map(plain, quads) if _NO_LANGUAGE.encode() in regular else quads


def line_of_error(root: Any, base: str) -> int:
    """Oxigraph gives none. It is that of the first element with which the document fails, found by halving."""
    elements = list(root.iter("{*}*"))
    sound, failing = 0, len(elements)
    while failing - sound > 1:
        middle, start = (sound + failing) // 2, copy.deepcopy(root)
        for element in list(start.iter("{*}*"))[: middle - 1 : -1]:
            element.getparent().remove(element)
        try:
            list(parse(regularised(start), RdfFormat.RDF_XML, base_iri=base))
            sound = middle
        except SyntaxError:
            failing = middle
    return int(elements[failing - 1].sourceline)
