"""Past each stated limit, a command refuses with one line, within a cap on its memory and its CPU time."""

import gzip
import resource
import struct
import subprocess
import sys
import zipfile
import zlib

import openpyxl
import pytest

from denota import InputError, KnowledgeBase
from denota.io import syntaxes

GIGABYTE, MEGABYTE = 2**30, 2**20
MEMORY, CPU_SECONDS = 2 * GIGABYTE, 30
TRIPLE_TERMS = b"<a:s> <a:p> " + b"<<( <a:s> <a:p> " * 50_000 + b"<a:o>" + b" )>>" * 50_000 + b" .\n"


def capped():
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY, MEMORY))
    resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS, CPU_SECONDS))


def holding(content):
    return lambda path: path.write_bytes(content)


def sparse(path):
    with path.open("wb") as file:
        file.truncate(GIGABYTE)


def bomb(start, filler):
    """Ten gigabytes on one line, as a gzip file of many members."""
    return lambda path: path.write_bytes(gzip.compress(start) + gzip.compress(filler * 10 * MEGABYTE) * 1024)


def zip_bomb(path):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as book:
        book.writestr("xl/sharedStrings.xml", b" " * MEGABYTE)
        book.filelist[0].file_size = GIGABYTE  # As a real one declares, without the time to make it.


def stray_cell(path):
    book = openpyxl.Workbook()
    book.active["A1"], book.active["XFD1048576"] = "term", "x"
    book.save(path)


def huge_picture(path):
    def chunk(kind, content):
        return struct.pack(">I", len(content)) + kind + content + struct.pack(">I", zlib.crc32(kind + content))

    head = chunk(b"IHDR", struct.pack(">2I5B", 60_000, 60_000, 8, 2, 0, 0, 0))
    path.write_bytes(b"\x89PNG\r\n\x1a\n" + head + chunk(b"IDAT", zlib.compress(bytes(MEGABYTE))))


@pytest.mark.parametrize(
    ("command", "name", "make", "message"),
    [
        ("link", "line.txt", sparse, "larger than 512 MB"),
        ("link", "term.txt", holding(b"a" * 50 * MEGABYTE), "limit of 1,000 characters"),
        ("link", "cell.csv", holding(b"term\n" + b"a" * 50 * MEGABYTE), "line 2: a value is longer than"),
        ("link", "wide.csv", holding(b"term" + b",x" * 50_000 + b"\nchair" * 50_000), "limit of 50,000,000 cells"),
        ("link", "bomb.xlsx", zip_bomb, "larger than 512 MB"),
        ("link", "stray.xlsx", stray_cell, "limit"),
        ("link", "deep.jsonl", holding(b"[" * 100_000), "line 1: not valid JSON"),
        ("link", "bomb.owl.gz", bomb(b"<?xml ", b" "), "larger than 512 MB"),
        ("link", "deep.ttl", holding(TRIPLE_TERMS), "limit of 200 levels"),
        ("build", "line.nt", sparse, "line 1 is longer than 16 MB"),
        ("build", "bomb.nt.gz", bomb(b"<a:s> <a:p> ", b"a"), "line 1 is longer than 16 MB"),
        ("build", "bomb.ttl.gz", bomb(b'@prefix a: <a:> .\na:s a:p "', b"a"), "buffer"),
        (
            "build",
            "late.ttl.gz",
            bomb(b"<a:s> <a:p> <a:o> .\n" * 5000 + b"@prefix a: <a:> .\n" * 9000 + b'a:s a:p "', b"a"),
            "buffer",
        ),
        ("build", "deep.nt", holding(TRIPLE_TERMS), "limit of 200 levels"),
        ("build", "deep.trig", holding(TRIPLE_TERMS.replace(b" )>>", b" # note\n)>>")), "limit of 200 levels"),
        ("tag", "large.jpg", sparse, "limit of 100 MB"),
        ("tag", "huge.png", huge_picture, "limit of 80 million pixels"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_past_a_limit(starter, tmp_path, command, name, make, message):
    make(file := tmp_path / name)
    arguments = {
        "link": [file, "--kb", starter.folder],
        "build": [tmp_path / "kb", file],
        "tag": ["--image", file, "--kb", starter.folder],
    }
    line = [sys.executable, "-m", "denota", command, *arguments[command], "--quiet"]
    run = subprocess.run(line, capture_output=True, text=True, preexec_fn=capped)
    assert (run.returncode, run.stderr.count("\n")) == (1, 1), run.stderr[-2000:]
    assert message in run.stderr


def test_invalid_lines_are_not_collected_without_end(write, tmp_path, monkeypatch):
    monkeypatch.setattr(syntaxes, "MAX_BAD_LINES", 1000)
    with pytest.raises(InputError, match=r"junk\.nt: more than the limit of 1,000 lines are not valid N-Triples"):
        KnowledgeBase.build(tmp_path / "kb", write("junk.nt", "<a:s> <a:p> <a:o> .\n" + "junk\n" * 1001))
