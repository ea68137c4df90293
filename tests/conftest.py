import io
import os
import shutil
import sys
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import pytest
from hypothesis import settings

from denota import KnowledgeBase
from denota.cli import main
from denota.starter import SOURCES

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=150, database=None)
settings.register_profile("fuzz", deadline=None, max_examples=3000, database=None)
settings.load_profile("seeded")

PREFIXES = """
@prefix dbo: <http://dbpedia.org/ontology/> . @prefix dbr: <http://dbpedia.org/resource/> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> . @prefix skos: <http://www.w3.org/2004/02/skos/core#> .
@prefix owl: <http://www.w3.org/2002/07/owl#> . @prefix foaf: <http://xmlns.com/foaf/0.1/> .
@prefix ex: <http://example.org/> .
"""


class Outcome(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture(autouse=True, scope="session")
def _own_data_folder(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("DENOTA_DATA", str(tmp_path_factory.mktemp("data")))
        yield


@pytest.fixture(scope="session")
def starter(tmp_path_factory):
    """The starter knowledge base, shared by every test that only reads."""
    return KnowledgeBase.build(tmp_path_factory.mktemp("starter") / "kb", *SOURCES)


@pytest.fixture
def kb(starter, tmp_path):
    """A copy of the starter, to write to."""
    with KnowledgeBase(shutil.copytree(starter.folder, tmp_path / "starter-copy")) as copy:
        yield copy


@pytest.fixture(scope="session")
def shared_tiles(tmp_path_factory):
    """Forty entities with three glosses and three pictures each, and a tiny picture model. Only for reading."""
    from small_world import write_clip, write_tiles

    folder = tmp_path_factory.mktemp("tiles")
    return KnowledgeBase.build(folder / "kb", write_tiles(folder), picture_model=write_clip(folder / "clip"))


@pytest.fixture
def write(tmp_path):
    def write(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


@pytest.fixture
def from_turtle(write, tmp_path):
    """Builds a knowledge base from Turtle, with the usual prefixes declared."""
    return lambda turtle, **options: KnowledgeBase.build(
        tmp_path / "kb", write("source.ttl", PREFIXES + turtle), **options
    )


@pytest.fixture
def cli(capsys, monkeypatch):
    def run(*arguments, stdin=""):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin.encode())))
        capsys.readouterr()
        return Outcome(main(list(map(str, arguments))), *capsys.readouterr())

    return run


@pytest.fixture(scope="session")
def data():
    """The benchmark data, which is not part of the project."""
    folder = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the benchmark data is not beside this checkout")
    return folder


@pytest.fixture
def read_only(monkeypatch, tmp_path):
    """Root may write anywhere, so the folder only says that it is read-only, and must be the same afterwards."""

    @contextmanager
    def within(folder):
        def files():
            return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file() and "LOG" not in file.name}

        before, access = files(), os.access
        with monkeypatch.context() as patch:
            patch.setattr(os, "access", lambda path, mode: not Path(path).is_relative_to(folder) and access(path, mode))
            for module in ("opening", "indexes.cache"):
                patch.setattr(f"denota.kg.{module}.cache_folder", lambda: tmp_path / "cache")
            yield
        assert files() == before

    return within
