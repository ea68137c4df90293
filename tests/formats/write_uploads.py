"""Writes a knowledge base of format 1 with uploads and an alignment. It runs only with version 0.2.0.

python tests/formats/write_uploads.py tests/formats/format-1-uploads.tar.xz
"""

import os
import shutil
import sys
import tarfile
import tempfile
from pathlib import Path
from types import SimpleNamespace

from write_archive import Review, anonymous

from denota import KnowledgeBase, Term

ONTOLOGY = b"""@prefix : <http://example.org/> . @prefix owl: <http://www.w3.org/2002/07/owl#> .
:Saw a owl:Class ; :note "kept" ."""


def build(link_upload):
    Path("tools.csv").write_text("id,name\n1,hammer\n2,saw\n", encoding="utf-8")
    Path("other.csv").write_text("id,name\ndbr:Hammer,hammer\n", encoding="utf-8")
    with KnowledgeBase.build("kb", "tools.csv", embed="lazy") as kb:
        for name, content in (("o.ttl", ONTOLOGY), ("stock.csv", b"Shelf,Term\ntop,saw\nbottom,saw\ntop,awl\n")):
            link_upload(kb, SimpleNamespace(), name, name, content, "", None)
        kb.review("stock.csv", {Term("saw"): Review("urn:denota:entity:1"), Term("awl"): Review(unlinkable=True)})
        kb.review("later.txt", {Term("mallet", description="wooden"): Review("urn:denota:entity:1", "related")})
        kb.align(KnowledgeBase.build("other", "other.csv", embed="lazy"), method="redirect")


if __name__ == "__main__":
    from denota.server.uploads import link_upload

    target = Path(sys.argv[1]).absolute()
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        build(link_upload)
        for derived in ("indexes", "locks"):
            shutil.rmtree(f"kb/{derived}")
        with tarfile.open(target, "x:xz") as archive:
            archive.add("kb", filter=anonymous)
