"""What works without torch. The libraries of the extras are hidden from a new process, whose model cache is empty."""

import os
import subprocess
import sys

import pytest

from denota.cli.demo import draw_umbrella

HIDE = "sys.modules.update(dict.fromkeys(['torch', 'transformers', 'open_clip', 'timm', 'onnxscript', 'safetensors']))"
MAIN = "import sys; {}; from denota.cli import main; sys.exit(main())"


@pytest.fixture(scope="module")
def light(tmp_path_factory):
    folder = tmp_path_factory.mktemp("light")
    environment = os.environ | {"DENOTA_CACHE": str(folder / "cache"), "DENOTA_DATA": str(folder / "data")}

    def run(*arguments):
        command = [sys.executable, "-c", MAIN.format(HIDE), *map(str, arguments)]
        return subprocess.run(command, capture_output=True, text=True, env=environment, cwd=folder)

    return run


def test_the_demo_links_and_tags_a_text(light):
    outcome = light("demo")
    assert outcome.returncode == 0, outcome.stderr
    assert "resource/Computer_mouse" in outcome.stdout
    assert "resource/Umbrella" in outcome.stdout
    assert "pip install 'denota[pictures]'" in outcome.stdout


def test_what_needs_an_extra_gives_its_command(light, write, tmp_path):
    draw_umbrella(tmp_path / "drawing.png")
    built = light("build", tmp_path / "kb", write("things.csv", "name,picture\numbrella,drawing.png\n"))
    assert (built.returncode, "denota[pictures]" in built.stderr) == (0, True)
    assert "umbrella" in light("tag", "--text", "an umbrella", "--kb", tmp_path / "kb").stdout
    write("model/config.json", "{}")
    for extra, arguments in {
        "pictures": ["tag", "--image", tmp_path / "drawing.png", "--kb", tmp_path / "kb"],
        "train": ["train", "--kb", tmp_path / "kb"],
        "convert": ["build", tmp_path / "kb", "--text-model", tmp_path / "model"],
    }.items():
        outcome = light(*arguments)
        assert (outcome.returncode, f"pip install 'denota[{extra}]'" in outcome.stderr.splitlines()[-1]) == (1, True)


def test_prepared_models_need_no_torch(kb, tmp_path):
    draw_umbrella(tmp_path / "drawing.png")
    kb.tag(image=tmp_path / "drawing.png")
    query = """SELECT ?entity { ?picture dn:file []
        BIND (dn:similarity(?picture, "a new caption") AS ?s) BIND (dn:tag(?picture) AS ?entity) }"""
    kb.tag(image=tmp_path / "drawing.png", save=True)
    kb.query(query)
    command = [sys.executable, "-c", MAIN.format(HIDE), "query", query, "--kb", kb.folder]
    assert "resource/Umbrella" in subprocess.run(command, capture_output=True, text=True).stdout


def test_help_loads_no_large_library():
    check = "import atexit; atexit.register(lambda: print({'numpy', 'pyoxigraph', 'pydantic'} & set(sys.modules)))"
    outcome = subprocess.run(
        [sys.executable, "-c", MAIN.format(check), "link", "--help"], capture_output=True, text=True
    )
    assert "--candidates FILE.rq" in outcome.stdout
    assert outcome.stdout.endswith("set()\n")
