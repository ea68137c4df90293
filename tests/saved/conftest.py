import io

import pytest
from PIL import ExifTags, Image

from denota import KnowledgeBase

DBR, ENTITY = "http://dbpedia.org/resource/", "urn:denota:entity:"
PLAIN = {"method": "redirect"}
CATALOGUE = "id,name,gloss\n1,hammer,It drives nails.\n2,saw,It cuts wood.\n3,drill,It bores holes.\n"
CLASSES = """@prefix : <http://example.org/> . @prefix owl: <http://www.w3.org/2002/07/owl#> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
:A a owl:Class ; rdfs:label "kettle" . :B a owl:Class ; rdfs:label "chair" .
:C a owl:Class ; rdfs:label "stool" . :D a owl:Class ; rdfs:label "settle" .
"""


def shown(results):
    return [(result.label, result.reviewed) for result in results]


def exported(kb, source, format="csv", **options):
    kb.export(source, stream := io.BytesIO(), format=format, **options)
    return stream.getvalue().decode()


def dumped(kb, **options):
    kb.dump(stream := io.BytesIO(), **options)
    return stream.getvalue()


def photograph(colour="red", format="JPEG"):
    """With the place where it was taken."""
    exif = Image.Exif()
    exif[ExifTags.Base.Artist] = "a private person"
    exif.get_ifd(ExifTags.IFD.GPSInfo)[ExifTags.GPS.GPSLatitudeRef] = "N"
    Image.new("RGB", (64, 48), colour).save(buffer := io.BytesIO(), format, exif=exif.tobytes())
    return buffer.getvalue()


@pytest.fixture
def tools(write, tmp_path):
    return KnowledgeBase.build(tmp_path / "tools", write("catalogue.csv", CATALOGUE), embed="lazy")


@pytest.fixture
def tiles(shared_tiles, tmp_path):
    shared_tiles.backup(tmp_path / "tiles")
    return KnowledgeBase(tmp_path / "tiles")
