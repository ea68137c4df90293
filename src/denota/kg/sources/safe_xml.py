"""Reading XML so that its entities can neither read files nor explode."""

from pathlib import Path
from typing import Any

from denota.errors import InputError


def parse_xml(content: bytes, path: Path) -> Any:
    """The root element, with entities expanded and the DOCTYPE gone, so that other parsers are safe with it too."""
    from lxml import etree

    # libxml2 refuses more than 256 levels of nesting, and entities that multiply the size of the document.
    parser = etree.XMLParser(resolve_entities="internal", no_network=True, load_dtd=False)
    try:
        root = etree.fromstring(content.lstrip(), parser)
    except etree.XMLSyntaxError as error:
        advice = ". Entities that name a file or URL are never read" if "not defined" in error.msg else ""
        raise InputError(f"{path}: not usable XML: {error.msg}{advice}") from error
    root.getroottree().docinfo.clear()
    return root


def xml_bytes(root: Any, *, indent: bool = False) -> bytes:
    from lxml import etree

    return etree.tostring(root.getroottree(), encoding="UTF-8", xml_declaration=True, pretty_print=indent)
