"""The `cuspid` command."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from PIL.ExifTags import IFD, Base
from scipy.spatial.transform import Rotation

from cuspid import api, cli
from cuspid.jobs import SAMPLE
from cuspid.media.files import find_photos
from cuspid.model.prior import load_prior, save_prior

COMMAND = [sys.executable, "-m", "cuspid"]
SECRET = "52 Private Lane"


def sample_photos():
    return list(find_photos([SAMPLE]).values())


def cuspid(*arguments):
    try:
        return cli.main(list(map(str, arguments)))
    except SystemExit as stop:
        return stop.code


def record(folder):
    return json.loads((folder / "result.json").read_text())


def test_help_loads_no_numerical_library():
    run = subprocess.run([sys.executable, "-X", "importtime", *COMMAND[1:], "--help"], capture_output=True, text=True)
    assert run.returncode == 0
    assert "fit" in run.stdout
    assert "cuspid.cli" in run.stderr and "numpy" not in run.stderr


@pytest.fixture(scope="module")
def untidy(tmp_path_factory):
    """A fit, written among the photos, of a sideways phone photo with a position in it and of three unusable files."""
    folder = tmp_path_factory.mktemp("my photos é")
    tags = Image.Exif()
    tags[Base.Orientation], tags[Base.ImageDescription] = 6, SECRET
    tags.get_ifd(IFD.GPSInfo)[2] = (51.0, 30.0, 0.0)
    sideways = Image.open(sample_photos()[0]).transpose(Image.Transpose.ROTATE_90)
    sideways.save(folder / "IMG 1.2.JPG", exif=tags, comment=SECRET, quality=95)
    (folder / "cut.jpg").write_bytes((folder / "IMG 1.2.JPG").read_bytes()[:5000])
    Image.new("RGB", (400, 300), "tan").save(folder / "wall.png")
    (folder / "raw.CR3").write_bytes(b"raw")
    (folder / "hints.json").write_text('{"missing": [17]}')
    save_prior(load_prior(), folder / "prior.npz")
    options = ["--hints", "hints.json", "--missing", "27, 37", "--prior", "prior.npz", "--texture-size", "512"]
    command = [*COMMAND, "fit", ".", "-o", ".", "--progress", "json", *options]
    run = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    return folder, run


def test_unusable_photos_are_rejected_and_the_others_go_on(untidy):
    folder, run = untidy
    views = {view["name"]: view for view in record(folder)["views"]}
    assert views.pop("IMG 1.2")["size"] == list(Image.open(sample_photos()[0]).size)
    assert {name: view["status"] for name, view in views.items()} == dict.fromkeys(["cut", "raw", "wall"], "rejected")
    assert "cut short" in views["cut"]["reason"] and "develop" in views["raw"]["reason"]
    assert all(view["reason"] in run.stderr for view in views.values())


def test_missing_teeth_come_from_both_the_option_and_the_hints(untidy):
    folder, _ = untidy
    assert record(folder)["hints"]["missing"] == [17, 27, 37]
    assert {path.stem for path in folder.glob("teeth/*")} == record(folder)["teeth"].keys()
    assert not record(folder)["teeth"].keys() & {"17", "27", "37"}


def test_no_metadata_reaches_an_output(untidy):
    outputs = [*untidy[0].glob("*/*"), untidy[0] / "mouth.glb", untidy[0] / "result.json"]
    assert untidy[0] / "backgrounds" / "IMG 1.2.jpg" in outputs
    for path in outputs:
        assert SECRET.encode() not in path.read_bytes() and b"Exif\0\0" not in path.read_bytes(), path


def test_progress_is_json_that_rises_to_one(untidy):
    fractions = [json.loads(line)["progress"] for line in untidy[1].stdout.splitlines()]
    assert fractions == sorted(fractions)
    assert (fractions[0], fractions[-1]) == (0, 1)


def test_labels_overrule_the_detector(sample_result, tmp_path):
    photo = sample_photos()[0]
    Image.new("RGB", Image.open(photo).size, "tan").save(tmp_path / photo.name)
    labels = sample_result / "labels"
    assert cuspid("fit", tmp_path / photo.name, "--labels", labels, "--no-textures", "-o", tmp_path / "out") == 0
    drawn, fitted = (np.asarray(Image.open(f / f"{photo.stem}.png")) for f in (labels, tmp_path / "out/labels"))
    assert (drawn == fitted)[drawn > 0].mean() > 0.8
    assert not (tmp_path / "out/textures").exists()


def test_a_colmap_calibration_is_held_and_places_the_mouth(sample_result, tmp_path):
    views = record(sample_result)["views"]
    cameras, images = [], []
    for i, view in enumerate(views, 1):
        (f, _, cx), (_, _, cy), _ = view["K"]
        pose = np.array(view["upper"])
        numbers = [*Rotation.from_matrix(pose[:3, :3]).as_quat(scalar_first=True), *pose[:3, 3] / 1000]
        cameras.append(f"{i} SIMPLE_PINHOLE {view['size'][0]} {view['size'][1]} {f} {cx + 0.5} {cy + 0.5}\n")
        images.append(f"{i} {' '.join(map(str, numbers))} {i} {Path(view['source']).name}\n\n")
    (tmp_path / "cameras.txt").write_text("".join(cameras))
    (tmp_path / "images.txt").write_text("".join(images))
    assert cuspid("fit", SAMPLE, "--cameras", tmp_path, "--no-textures", "-o", tmp_path / "out") == 0
    held = record(tmp_path / "out")
    assert held["size_from"] == "cameras"
    np.testing.assert_allclose([view["K"] for view in held["views"]], [view["K"] for view in views])
    assert np.abs(np.array(held["rig_from_mouth"]) - np.eye(4)).max() < 3


def test_bake_needs_only_the_result(result_copy):
    before = record(result_copy)
    assert (
        cuspid("bake", result_copy, "-o", result_copy, "--view", before["views"][0]["name"], "--texture-size=1024") == 0
    )
    assert Image.open(result_copy / "textures/teeth_colour.jpg").size == (1024, 1024)
    assert record(result_copy) == before


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["fit", "typo.jpg"], "typo.jpg"),
        (["fit", "wall.png"], "wide smile"),
        (["fit", "notes.txt"], "notes.txt: not a picture"),
        (["fit", "wall.png", "--missing", "19"], "19 is not a tooth"),
        (["fit", "wall.png", "--missing", "front"], "'front'"),
        (["fit", "wall.png", "--measure", "8.6"], "11=8.6"),
        (["fit", "wall.png", "--measure", "11=860"], "measurement"),
        (["fit", "wall.png", "--mirrored", "typo"], "no photo is named typo"),
        (["fit", "wall.png", "--mirrored", "wall", "--unmirrored", "wall"], "both"),
        (["fit", "wall.png", "--hints", "notes.txt"], "notes.txt: not valid JSON"),
        (["fit", "wall.png", "--hints", "typo.json"], "typo.json"),
        (["fit", "wall.png", "--prior", "notes.txt"], "notes.txt"),
        (["fit", "wall.png", "--labels", "typo"], "typo: no labels"),
        (["demo", "--texture-size", "7"], "--texture-size"),
        (["bake", "."], "no result.json"),
        (["bake", "RESULT", "--view", "typo"], "cannot bake from typo"),
    ],
)
def test_bad_input_gets_one_line_and_writes_nothing(arguments, words, sample_result, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Image.new("RGB", (400, 300), "tan").save("wall.png")
    (tmp_path / "notes.txt").write_text("notes")
    capsys.readouterr()
    assert cuspid(*(sample_result if word == "RESULT" else word for word in arguments), "-o", "out") == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert words in line
    assert not (tmp_path / "out").exists()


def test_a_painted_texture_is_not_overwritten(result_copy, capsys):
    painted = shutil.copy(result_copy / "textures/gums_colour.jpg", result_copy / "textures/teeth_colour.jpg")
    assert cuspid("demo", "-o", result_copy) == 2
    assert f"{painted}: has changed" in capsys.readouterr().err


def test_the_add_ons_child_ends_when_its_parent_does(tmp_path):
    command = [*COMMAND, "demo", "-o", tmp_path / "out", "--exit-with-stdin", "--progress=json"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as child:
        assert json.loads(child.stdout.readline())["progress"] == 0
        child.stdin.close()
        assert child.wait() == 1
    assert not (tmp_path / "out").exists()


def test_a_result_that_was_copied_without_its_hidden_files_can_be_run_into(result_copy, capsys):
    for path in result_copy.glob(".*"):
        path.unlink()
    theirs = {"teeth/my sculpt.ply": "mine", "notes.txt": "mine"}
    for name, text in (theirs | {"teeth/11.ply": "sculpted"}).items():
        (result_copy / name).write_text(text)
    assert cuspid("bake", result_copy, "-o", result_copy, "--texture-size=512") == 0
    (kept,) = result_copy.glob("set-aside/*")
    assert kept.name in capsys.readouterr().err and (kept / "teeth/11.ply").read_text() == "sculpted"
    assert {name: (result_copy / name).read_text() for name in theirs} == theirs
    assert (result_copy / "teeth/11.ply").read_bytes().startswith(b"ply")


def test_wildcards_are_expanded_where_the_shell_has_not(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(SAMPLE, tmp_path / "[new] photos").parent)
    assert cuspid("fit", "[new] photos/f?o*.jpg", "--no-textures", "-o", "out") == 0
    assert [view["name"] for view in record(tmp_path / "out")["views"]] == ["front"]


def test_a_doubtful_result_says_so_first_and_keeps_its_doubt(sample_result, tmp_path, capsys, monkeypatch):
    assert not api.read_result(sample_result).doubts
    monkeypatch.setattr("cuspid.fit.posterior.doubt.DOUBTFUL", 1.1)
    assert cli.main(["fit", str(SAMPLE / "front.jpg"), "-o", str(tmp_path), "--no-textures"]) == 0
    first = capsys.readouterr().err.splitlines()[0]
    assert first.startswith("Doubtful: front: ") and "number a tooth" in first
    assert api.read_result(tmp_path).doubts == [first]
    assert json.loads((tmp_path / "result.json").read_text())["views"][0]["doubtful"] is True
