"""Dumps, backups and checks: whole, consistent, and with nothing private unless that is asked for."""

import errno
import io
import multiprocessing
import os
import shutil
import threading
from base64 import b64decode
from contextlib import contextmanager

import pytest
from PIL import Image
from pyoxigraph import RdfFormat, parse

from denota import KnowledgeBase, KnowledgeBaseError, Review, TagInput, Term
from denota.io.pictures import decode, without_metadata
from denota.kg.dump import write_dump

from .conftest import ENTITY, PLAIN, dumped, exported, photograph, shown


def everything_in(dump):
    quads = parse(dump, RdfFormat.N_QUADS)
    return dump + b"".join(b64decode(q.object.value) for q in quads if q.predicate.value.endswith(":bytes"))


def test_nothing_private_travels_unless_it_is_asked_for(tiles, write, tmp_path):
    write("own.jpg", photograph("green"))
    tiles.add(write("more.csv", "name,picture\nmeadow,own.jpg\n"))
    tiles.link_file(write("a.csv", "term,owner\ntile 1,x@example.org\ntile 1,y@example.org\n"), save=True, **PLAIN)
    tiles.review("a.csv", {2: Review("red-disc")})
    inputs = [TagInput(image=write("secret/a.jpg", photograph()), columns={"by": "z@example.org"})]
    tiles.tag_many([*inputs, TagInput(image=tmp_path / "secret" / "lost.jpg")], name="batch", save=True)
    secrets = [b"@example.org", b"secret/", b"a private person"]
    assert all(secret in everything_in(dumped(tiles, private=True)) for secret in secrets)
    for told in (everything_in(dump := dumped(tiles)), repr(tiles.query("SELECT * { ?s ?p ?o }")).encode()):
        assert not [secret for secret in secrets if secret in told]
    assert "secret" not in exported(tiles, None, name="batch")

    restored = KnowledgeBase.build(tmp_path / "restored", write("kb.nq", dump))
    assert [link.reviewed for link in restored.relink("a.csv")] == [False, True]
    assert KnowledgeBase.check(restored.folder) == []
    restored.delete("batch")
    assert not list(restored.folder.glob("tagged/*/*"))


@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP", "TIFF", "HEIF", "AVIF"])
def test_a_picture_loses_its_metadata_and_keeps_its_look(format):
    decode(photograph())  # Registers HEIF.
    picture = Image.open(io.BytesIO(photograph(format=format)))
    (exif := picture.getexif())[0x0112] = 6
    picture.save(buffer := io.BytesIO(), format, exif=exif.tobytes())
    assert b"a private person" in buffer.getvalue()
    stripped = without_metadata(buffer.getvalue(), key := "0123456789abcdef" * 2)
    assert b"a private person" not in stripped and key.encode() in stripped
    assert not Image.open(io.BytesIO(stripped)).getexif().get_ifd(0x8825)
    assert decode(stripped).size == decode(buffer.getvalue()).size


def test_a_dump_and_a_backup_have_the_training(kb, write, tmp_path):
    from denota.kg.renaming import Lesson
    from denota.kg.store import trained
    from denota.linking.ranker import shipped_weights
    from denota.linking.terms.taught import write_training

    snapshot, run = kb.snapshot(), kb.folder / "trained" / f"linker-{'0' * 16}-{'0' * 8}"
    run.mkdir(parents=True)
    (run / "in-use").touch()
    (kettle,) = snapshot.catalog.entities(["http://dbpedia.org/resource/Kettle"])
    write_training(run, snapshot, [Lesson("zzqx", kettle, True)], shipped_weights())
    trained.publish(snapshot, "linker", run, {"validation": {}})
    kb.backup(tmp_path / "backup")
    for copy in (
        KnowledgeBase.build(tmp_path / "restored", write("kb.nq", dumped(kb))),
        KnowledgeBase(tmp_path / "backup"),
    ):
        assert copy.link(["zzqx"])[0].label == "Kettle"


@contextmanager
def deciding(kb):
    """Rows 1 and 2 always get one entity together."""
    kb.link(["a", "b"], name="mine", save=True, **PLAIN)
    stop = threading.Event()

    def decide():
        while not stop.is_set():
            for entity in "123":
                kb.review("mine", dict.fromkeys((1, 2), Review(entity)))
                kb.query("ASK {}")

    (thread := threading.Thread(target=decide)).start()
    try:
        yield
    finally:
        stop.set()
        thread.join()


def test_a_backup_is_whole_while_others_write(tools, tmp_path, cli):
    with deciding(tools):
        for number in range(5):
            KnowledgeBase(tools.folder).backup(tmp_path / str(number))
    for number in range(5):
        copy = KnowledgeBase(tmp_path / str(number))
        (iri,) = {link.iri for link in copy.links("mine")}
        assert {row["e"] for row in copy.query("SELECT ?e { ?t owl:sameAs ?e }")} == {iri} - {None}
        assert all(file.stat().st_nlink == 1 for file in copy.folder.rglob("*.sst"))
        assert KnowledgeBase.check(copy.folder) == []
    assert "exists" in cli("backup", tmp_path / "0", "--kb", tools.folder).err


def halve(file):
    content = file.read_bytes()
    file.unlink()  # It may be a hard link.
    file.write_bytes(content[: len(content) // 2])


DAMAGE = {
    "store": lambda folder: shutil.rmtree(folder / "generations"),
    "table": lambda folder: halve(max(folder.rglob("*.sst"), key=os.path.getsize)),
    "source": lambda folder: halve(next(folder.glob("sources/*.zst"))),
    "embeddings": lambda folder: (folder / "embeddings.sqlite").write_bytes(b"torn" * 5000),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_torn_copy_is_repaired(tools, cli, damage):
    tools.link(["saw", "awl"], name="mine", save=True, **PLAIN)
    tools.review("mine", {2: Review("3")})
    before = set(tools.snapshot(whole=True).store)
    tools.close()
    DAMAGE[damage](tools.folder)
    outcome = cli("check", "--kb", tools.folder)
    assert (outcome.status, outcome.out.startswith("Repaired")) == (0, True)
    assert set(KnowledgeBase(tools.folder).snapshot(whole=True).store) == before
    assert "is whole" in cli("check", "--kb", tools.folder).out


@pytest.mark.parametrize("damage", [os.unlink, halve, lambda file: file.write_bytes(b"torn" * 5000)])
def test_damaged_saved_work_is_never_taken_for_none_and_is_salvaged(tools, cli, write, damage):
    twins = [Term("awl", columns={"room": room}) for room in ("shed", "attic")]
    tools.link(["saw", *twins], name="mine", save=True, **PLAIN)
    tools.review("mine", {2: Review("3")})
    tools.query("ASK {}")
    tools.close()
    damage(tools.folder / "saved.sqlite")
    assert "denota check" in cli("build", tools.folder, write("more.csv", "name\nawl\n")).err
    assert cli("check", "--kb", tools.folder).status == 1
    assert shown(KnowledgeBase(tools.folder).links("mine")) == [("saw", False), ("drill", True), (None, False)]


def test_a_lost_picture_comes_back_from_its_source_or_is_named(write, tmp_path):
    original = write("a.jpg", photograph())
    kb = KnowledgeBase.build(tmp_path / "kb", write("a.csv", "name,picture\nmeadow,a.jpg\n"), embed="lazy")
    halve(kept := next(kb.folder.glob("pictures/*/*")))
    assert [finding.is_repaired for finding in KnowledgeBase.check(kb.folder)] == [True]
    assert kept.read_bytes() == original.read_bytes()
    for file in (original, kept):
        file.unlink()
    assert [finding.is_repaired for finding in KnowledgeBase.check(kb.folder)] == [False]


def test_a_held_snapshot_keeps_its_sources_and_pictures(write, tmp_path):
    write("a.jpg", photograph())
    sources = write("a.csv", "name,picture\nmeadow,a.jpg\n"), write("b.csv", "name\nfield\n")
    kb = KnowledgeBase.build(tmp_path / "kb", *sources, embed="lazy")
    held, before = kb.snapshot(), dumped(kb)
    kb.remove(sources=["a.csv"])
    write_dump(held, stream := io.BytesIO(), False)
    assert stream.getvalue() == before
    del held
    kb.add(write("c.csv", "name\nlawn\n"))
    assert not list(kb.folder.glob("pictures/*/*"))


def test_saving_needs_no_hard_links(tools, monkeypatch, write):
    def refuse(*_):
        raise OSError(errno.EPERM, "Operation not permitted")

    monkeypatch.setattr(os, "link", refuse)
    tools.link(["saw"], name="mine", save=True, **PLAIN)
    tools.add(write("more.csv", "name\nawl\n"))
    assert tools.query("ASK { ?term owl:sameAs ?entity }")


def test_a_read_only_folder_shows_its_latest_decisions(tools, read_only):
    tools.link(["awl"], name="mine", save=True, **PLAIN)
    tools.review("mine", {1: Review("3")})
    tools.close()
    with read_only(tools.folder):
        kb = KnowledgeBase(tools.folder)
        assert kb.query("SELECT ?e { ?t owl:sameAs ?e }") == [{"e": ENTITY + "3"}]
        assert shown(kb.link(["awl"], name="mine", **PLAIN)) == [("drill", True)]
        with pytest.raises(KnowledgeBaseError, match="read-only"):
            kb.review("mine", {1: Review("2")})


def in_a_forked_worker(kb, results):
    kb.review("mine", {1: Review("3")})
    for work in (lambda: kb.query("ASK {}"), lambda: kb.link(["a wooden hammer"]), lambda: kb.add()):
        try:
            work()
            results.put("worked")
        except KnowledgeBaseError as error:
            results.put(str(error))


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_worker_works_or_fails_at_once(tools):
    tools.link(["a wooden saw"], name="mine", save=True)
    context = multiprocessing.get_context("fork")
    (
        worker := context.Process(target=in_a_forked_worker, args=(tools, results := context.Queue()), daemon=True)
    ).start()
    try:
        assert all(told == "worked" or "forked" in told for told in (results.get(timeout=30) for _ in range(3)))
    finally:
        worker.kill()
    assert tools.query("SELECT ?e { ?t owl:sameAs ?e }") == [{"e": ENTITY + "3"}]
