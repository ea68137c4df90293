"""Writes a tiny knowledge base with something of every kind in it, as an archive that later versions must open.

    python tests/formats/write_archive.py tests/formats/format-N.tar.xz

Run it once for each format, with the first release that writes that format, and never again.
"""

import os
import shutil
import sys
import tarfile
import tempfile
from pathlib import Path

from PIL import Image, ImageDraw

from denota import KnowledgeBase, TagInput, Term
from denota.kg.saved.reviews import Review

THINGS = """id,name,aliases,glosses,pictures,broader
shape,shape,,An outline drawn on paper.,,
disc,disc,circle|round,A round red shape with no corners.,disc.png,shape
square,square,,A blue shape with four equal sides.|A box seen from above.,square.png,shape
wedge,wedge,triangle,A green shape with three corners.,wedge.png|lost.png,shape
blob,blob,,A shape that is removed again.,,shape
"""
PAGES = """
@prefix dbo: <http://dbpedia.org/ontology/> . @prefix dbr: <http://dbpedia.org/resource/> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
dbr:Café rdfs:label "Café"@en ; rdfs:comment "A place that serves coffee."@en .
dbr:Coffee_shop dbo:wikiPageRedirects dbr:Café .
dbr:Kettle <http://example.org/title> "Kettle" ; rdfs:comment "A pot for boiling water."@en .
"""


def draw(file, colour, corners):
    picture = Image.new("RGB", (48, 48), "white")
    ImageDraw.Draw(picture).regular_polygon((24, 24, 20), corners, fill=colour)
    picture.save(file)


def build():
    for file, colour, corners in (("disc", "red", 40), ("square", "blue", 4), ("wedge", "green", 3), ("q", "navy", 4)):
        draw(f"{file}.png", colour, corners)
    Path("things.csv").write_text(THINGS, encoding="utf-8")
    Path("pages.ttl").write_text(PAGES, encoding="utf-8")
    Path("profile.toml").write_text('name = ["http://example.org/title"]', encoding="utf-8")
    with KnowledgeBase.build("kb", "things.csv", "pages.ttl", profile="profile.toml") as kb:
        kb.remove(entities=["blob"])
        pot = Term("pot", source="http://example.org/Pot", description="for water", columns={"note": "007"})
        kb.link(["circle", "coffee shop", "square", "zzqx", pot], name="words", save=True)
        decisions = {
            pot: Review(accepted="http://dbpedia.org/resource/Kettle", relation="broader"),
            Term("square"): Review(rejected=frozenset({"urn:denota:entity:square"})),
            Term("zzqx"): Review(unlinkable=True),
        }
        kb.review("words", decisions)
        inputs = [TagInput("a blue square", "q.png", columns={"page": "4"}), TagInput("something round")]
        kb.tag_many(inputs, name="drawings", save=True)
        kb.review_tags("drawings", {2: Review(accepted="urn:denota:entity:shape")})
        Path("stock.csv").write_text("term,shelf\ncircle,top\ncircle,bottom\n", encoding="utf-8")
        kb.link_file("stock.csv", context="shapes", save=True)
        for entity in ("square", "wedge", "shape"):
            kb.review("stock.csv", {2: Review(entity)})
        kb.undo("stock.csv")


def anonymous(member):
    """RocksDB's log is left out, since it says where the folder was."""
    member.uid, member.gid, member.uname, member.gname = 0, 0, "", ""
    return None if Path(member.name).name.startswith("LOG") else member


if __name__ == "__main__":
    target = Path(sys.argv[1]).absolute()
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        os.environ["DENOTA_AUTHOR"] = "tester"
        build()
        shutil.rmtree("kb/indexes")  # They are large, and made again on first use.
        for lock in Path("kb/locks").iterdir():
            lock.write_text("")
        with tarfile.open(target, "x:xz") as archive:
            archive.add("kb", filter=anonymous)
