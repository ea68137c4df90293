import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

from denota import KnowledgeBase, KnowledgeBaseError

# A build that stops, once its store is loaded, until it is given a line.
PAUSED_BUILD = """
import sys
from denota import KnowledgeBase
from denota.kg import making
derive = making._derive
def paused(*arguments):
    print("paused", flush=True)
    sys.stdin.readline()
    return derive(*arguments)
making._derive = paused
KnowledgeBase.build(*sys.argv[1:])
"""
PIPES = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}


@contextmanager
def paused_build(folder, source):
    with subprocess.Popen([sys.executable, "-c", PAUSED_BUILD, folder, source], **PIPES) as process:
        try:
            assert process.stdout.readline() == "paused\n"
            yield process
        finally:
            process.kill()


def test_links_saved_during_a_build_neither_wait_nor_get_lost(kb, write):
    with paused_build(kb.folder, write("new.csv", "name\ntheremin\n")) as build:
        assert kb.link(["settee", "theremin"], method="redirect", name="mine", save=True)[1].iri is None
        build.communicate("\n")
        assert build.returncode == 0
    assert kb.link(["theremin"], method="redirect")[0].iri
    assert kb.links("mine")[0].label == "Couch"


def test_a_second_builder_is_told_who_holds_the_lock_and_both_land(kb, write):
    with paused_build(kb.folder, write("a.csv", "name\ntheremin\n")) as first:
        command = [sys.executable, "-m", "denota", "build", kb.folder, write("b.csv", "name\nocarina\n")]
        with subprocess.Popen(command, **PIPES) as second:
            assert f"process {first.pid}" in second.stderr.readline()
            first.communicate("\n")
            second.communicate()
    assert all(link.iri for link in kb.link(["theremin", "ocarina"], method="redirect"))


def test_a_killed_build_changes_nothing_and_its_remains_are_swept(kb, write):
    before = kb.info()
    with paused_build(kb.folder, write("new.csv", "name\ntheremin\n")):
        pass
    assert KnowledgeBase(kb.folder).info() == before
    kb.close()
    KnowledgeBase.build(kb.folder, write("other.csv", "name\nocarina\n"))
    assert [len(list((kb.folder / kind).iterdir())) for kind in ("generations", "indexes", "sources")] == [1, 1, 3]


def test_a_killed_first_build_can_be_run_again(tmp_path, write):
    source = write("new.csv", "name\ntheremin\n")
    with paused_build(tmp_path / "kb", source):
        pass
    assert KnowledgeBase.build(tmp_path / "kb", source).info()["entities"] == 1


def test_a_save_killed_at_any_moment_leaves_a_whole_list(kb):
    script = """
import itertools, sys, denota
kb = denota.KnowledgeBase(sys.argv[1])
for size in itertools.cycle([3, 30]):
    kb.link(["chair"] * size, method="redirect", name="mine", save=True)
    print(flush=True)
"""
    for delay in (0, 0.013, 0.031, 0.057, 0.089):
        with subprocess.Popen([sys.executable, "-c", script, kb.folder], **PIPES) as process:
            process.stdout.readline()
            time.sleep(delay)
            process.kill()
        assert len(KnowledgeBase(kb.folder).links("mine")) in (3, 30)


def test_writers_in_many_threads_lose_nothing(kb):
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda n: kb.link(["chair"], method="redirect", name=f"list {n}", save=True), range(12)))
    assert len(kb.query("SELECT * { ?term owl:sameAs dbr:Chair }")) == 12


def test_a_held_snapshot_outlives_later_writes_and_closing(kb):
    snapshot = kb.snapshot()
    triples = iter(snapshot.store)
    next(triples)
    for name in "abc":
        kb.link(["chair"], method="redirect", name=name, save=True)
    kb.close()
    assert 1 + sum(1 for _ in triples) == len(snapshot.store)
    with pytest.raises(KnowledgeBaseError, match="closed"):
        kb.info()
    assert len(KnowledgeBase(kb.folder).info()["lists"]) == 3
