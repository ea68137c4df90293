"""`denota demo`: the main job on the starter knowledge base, showing each command before it runs."""

import shlex
import tempfile
from argparse import Namespace
from contextlib import chdir
from pathlib import Path
from typing import Any

from denota.cli.common import Command
from denota.errors import MissingExtra

_TERMS = "keyboard\nmouse\nmonitor\ndesk_lamp\nsettee\nwooden_chair\ncomputr\nzzqx\n"
_LINK, _QUERY = ["link", "office.txt", "--save"], ["query", "SELECT * { ?term owl:sameAs ?entity } ORDER BY ?term"]
_TAG_PICTURE = ["tag", "--image", "drawing.png", "--text", "it keeps me dry", "--top", "3", "--save"]
_TAG_TEXT = ["tag", "--text", "a folding canopy that keeps the rain off", "--top", "3", "--save"]


def add_commands(commands: Any) -> None:
    Command(commands, demo)


def demo(arguments: Namespace, _: Any) -> None:
    """link a list, tag a picture and query the links, on the starter"""
    from denota.cli import run
    from denota.encoders.backend import has_extra

    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        Path("office.txt").write_text(_TERMS, encoding="utf-8")
        draw_umbrella(Path("drawing.png"))
        for command in (_LINK, _TAG_PICTURE if has_extra("pictures") else _TAG_TEXT, _QUERY):
            print(f"\n$ denota {shlex.join(command)}", flush=True)
            run([*command, "--format", "table"])
    if not has_extra("pictures"):
        print(f"\nThat tagged a text. {MissingExtra('Tagging a picture', 'pictures')}")


def draw_umbrella(file: Path) -> None:
    from PIL import Image, ImageDraw

    picture = Image.new("RGB", (400, 400), "white")
    pen = ImageDraw.Draw(picture)
    pen.line([(200, 35), (200, 330)], "#333", 9)
    pen.arc([(142, 295), (204, 365)], 0, 180, "#333", 9)
    pen.pieslice([(40, 55), (360, 345)], 180, 360, "#d22")
    for left in range(40, 360, 80):
        pen.ellipse([(left, 178), (left + 80, 226)], "white")
    pen.line([(200, 195), (200, 240)], "#333", 9)
    picture.save(file)
