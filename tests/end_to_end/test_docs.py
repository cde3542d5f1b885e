"""The manual: its examples run as they are written and in their order, and what it points to is there."""

import json
import os
import re
import shlex
import shutil
import socket
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import bpy
import pytest
from PIL import Image

import build
from cuspid import api, cli
from cuspid.jobs import SAMPLE
from tests.support import casts, filmed
from tests.support.batches import quick, until
from tests.support.characters import character_creator

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]
FENCED = re.compile(r"```(\w*)\n(.*?)```", re.DOTALL)


def blocks(text, language):
    return [code for kind, code in FENCED.findall(text) if kind == language]


def page(name):
    return (ROOT / name).read_text("utf-8")


def part(first, last):
    text = page("docs/batch.md")
    return text[text.index(f"\n## {first}\n") : text.index(f"\n## {last}\n") if last else None]


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    """The files that the examples name."""
    folder = tmp_path_factory.mktemp("manual")
    shutil.copytree(SAMPLE, folder / "photos")
    filmed.write_movie(folder / "shot.mov", [filmed.picture(frame) for frame in range(8)])
    (folder / "plate").mkdir()
    for frame in range(10):
        Image.fromarray(filmed.picture(frame)).save(folder / "plate" / f"plate.{1001 + frame}.png")
    for row in ("upper", "lower"):
        casts.write(folder / f"{row}.stl", casts.scan_of(row))
    for seed in (7, 8, 9):
        casts.write(folder / "scans" / f"{seed}.ply", casts.scan_of("upper", seed), labelled=True)
    quick(folder, "incisors")
    (folder / "shots.toml").write_text(*blocks(page("docs/batch.md"), "toml"))
    return folder


@pytest.fixture
def follow(addon, scene, project, monkeypatch):
    """Runs the examples of a text in the project's folder, and gives the names that its Python defined."""
    monkeypatch.chdir(project)
    monkeypatch.setenv("PWD", str(project))  # Blender resolves paths against this.
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    with socket.create_server(("127.0.0.1", 0)) as reserved:
        port = reserved.getsockname()[1]

    def is_listening():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    def command(words):
        if words[0] == "cuspid":
            assert cli.main(words[1:]) == 0, words
        elif words[0] == "blender":
            if words[1].endswith(".blend"):
                bpy.ops.wm.open_mainfile(filepath=str(project / words[1]))
            assert addon.command.main(words[words.index("cuspid") + 1 :]) == 0, words
        else:
            assert (words[0], words[-1]) == ("dask", "&")
            servers.callback(servers.enter_context(subprocess.Popen(words[:-1])).terminate)
            until(is_listening)

    def run(text):
        names = {}
        for language, code in FENCED.findall(text.replace("8786", str(port))):
            if language == "python":
                exec(code, names)
            for line in code.splitlines() if language == "sh" else ():
                command(shlex.split(line, comments=True))
        return names

    with ExitStack() as servers:
        yield run


def test_the_commands_run(follow):
    text = part("Commands", "Batches")
    follow(text)
    assert {line.split()[1] for block in blocks(text, "sh") for line in block.splitlines()} == {
        *cli.add_commands(cli.Parser()).choices
    } - {"batch"}
    assert len(list(Path("frames/composites").iterdir())) == len(list(Path("shot/mattes").iterdir())) == 8
    assert list(api.read_result("plate-track").track.moments) == list(range(1001, 1011))


def test_the_readmes_commands_run(follow):
    (commands,) = (block for block in blocks(page("README.md"), "sh") if block.startswith("cuspid"))
    follow(f"```sh\n{commands}```")
    assert api.read_result("shot").track


def test_the_readmes_demo_leaves_a_blend_and_a_picture(tmp_path, monkeypatch):
    (tmp_path / "teeth_addon").symlink_to(ROOT / "teeth_addon")
    monkeypatch.setattr(build, "ROOT", tmp_path)
    build.demo(Path(sys.executable))
    with Image.open(tmp_path / "out/demo/cuspid.png") as picture:
        assert picture.size == (1920, 480)
    assert (tmp_path / "out/demo/cuspid.blend").is_file()


def test_the_batches_run(follow):
    names = follow(part("Batches", "Inside Blender"))
    assert names["summary"].ok and names["shots"]["sh010"]["needs"] == ["actor-a"]
    assert json.loads(Path("results/summary.json").read_text())["counts"]["done"] == 2


def test_the_commands_inside_blender_and_the_python_example_run(follow, project):
    character_creator().name = "rig"
    bpy.ops.wm.save_as_mainfile(filepath=str(project / "head.blend"))
    bpy.ops.wm.read_homefile(use_empty=True)
    follow(part("Inside Blender", "Scripts in Blender"))
    assert all(Path(name).is_file() for name in ("teeth.png", "head-with-teeth.blend", "mouth.abc", "mouth.usdc"))
    assert api.read_result("edited").textures.teeth.colour.shape == (1024, 1024, 3)


def test_the_blender_scripts_run_and_make_the_hints_that_the_manual_shows(follow, scene):
    character_creator().name = "rig"
    follow(part("Scripts in Blender", None))
    assert Path("mouth.fbx").is_file() and Path("upper-row.stl").is_file()
    saved = api.Hints.from_json(json.loads(Path("hints.json").read_text()))
    shown, pinned = (api.Hints.from_json(json.loads(block)) for block in blocks(page("docs/formats.md"), "json"))
    assert (saved.edits.mouth, saved.missing) == (shown.edits.mouth, shown.missing)
    assert (saved.view("front").pins, saved.view("front").box) == (shown.view("front").pins, shown.view("front").box)
    assert pinned.view("001015").pins

    scene.cuspid.missing, scene.cuspid.sliders.overjet = "", 0
    bpy.ops.cuspid.load_hints(filepath="hints.json")
    bpy.ops.cuspid.save_hints(filepath="again.json")
    assert Path("again.json").read_text() == Path("hints.json").read_text()


@pytest.mark.parametrize(
    ("command", "said"),
    [
        ("speed --only landmarks small command --cache {folder}", "| landmarks | 10 teeth |"),
        ("relief --clips 2", "frame"),
        ("workbench {result}", "pin"),
    ],
)
def test_benchmarks_that_need_no_real_data_run(command, said, sample_result, tmp_path):
    words = [word.format(folder=tmp_path, result=sample_result) for word in f"benchmarks.{command}".split()]
    assert said in subprocess.check_output([sys.executable, "-m", *words], cwd=ROOT, text=True)


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.name)
def test_a_page_has_no_untried_example_and_points_only_to_what_is_there(path):
    text = path.read_text("utf-8")
    assert path.name in ("README.md", "batch.md") or not blocks(text, "sh") + blocks(text, "python")
    for file, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", text):
        target = path.parent / file if file else path
        assert target.is_file()
        if anchor:
            headings = re.findall("^#+ (.*)", FENCED.sub("", target.read_text("utf-8")), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]
    for module in re.findall(r"python -m ((?:benchmarks|training)[a-z_.]*[a-z])", text):
        source = ROOT.joinpath(*module.split("."))
        assert source.with_suffix(".py").is_file() or (source / "__main__.py").is_file()


def test_the_manual_names_every_option_and_call(addon):
    manual = page("docs/batch.md")
    commands = next(action for action in addon.command.parser()._actions if action.dest == "command").choices
    flags = {
        tuple(action.option_strings)
        for parser in commands.values()
        for action in parser._actions
        if action.option_strings and action.dest not in ("help", "exit_with_stdin")
    }
    assert not [spellings for spellings in flags if not any(flag in manual for flag in spellings)]
    assert not [name for name in api.__all__ if name.islower() and f"{name}(" not in manual]
