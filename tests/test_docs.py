"""The manual's examples."""

import json
import re
import shlex
import shutil
from pathlib import Path

import bpy
import pytest

from cuspid import api, cli
from cuspid.jobs import SAMPLE

DOCS = Path(__file__).parents[1] / "docs"


def blocks(page, language):
    found = re.findall(f"```{language}\n(.*?)```", (DOCS / page).read_text("utf-8"), re.DOTALL)
    assert found
    return found


@pytest.fixture
def beside_photos(tmp_path, monkeypatch):
    shutil.copytree(SAMPLE, tmp_path / "photos")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PWD", str(tmp_path))  # Blender resolves paths against this.


def test_the_commands_parse(addon):
    for line in "".join(blocks("commands.md", "sh")).splitlines():
        words = shlex.split(line)
        parser = addon.command.parser() if words[0] == "blender" else cli.parser()
        assert parser.parse_args(words[words.index("cuspid") + 1 :]).output


def test_the_python_example_runs(beside_photos):
    exec(*blocks("commands.md", "python"), {})
    assert api.read_result("edited").textures.teeth.colour.shape == (1024, 1024, 3)


def test_the_blender_script_runs(scene, beside_photos):
    exec(*blocks("blender.md", "python"), {})
    assert Path("teeth.blend").is_file()


def test_the_correcting_script_makes_the_hints_that_its_page_shows(scene, beside_photos):
    exec(*blocks("correcting.md", "python"), {})
    saved = api.Hints.from_json(json.loads(Path("hints.json").read_text()))
    shown = api.Hints.from_json(json.loads(*blocks("correcting.md", "json")))
    assert (saved.edits.mouth, saved.missing) == (shown.edits.mouth, shown.missing)
    assert (saved.view("front").pins, saved.view("front").box) == (shown.view("front").pins, shown.view("front").box)

    scene.cuspid.missing, scene.cuspid.sliders.overjet = "", 0
    bpy.ops.cuspid.load_hints(filepath="hints.json")
    bpy.ops.cuspid.save_hints(filepath="again.json")
    assert Path("again.json").read_text() == Path("hints.json").read_text()
