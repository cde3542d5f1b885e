"""Running shots on this machine, again, and as a farm's tasks."""

import json
import os
import re
import shutil
import signal
from base64 import b64decode
from html.parser import HTMLParser
from io import BytesIO

import numpy as np
import psutil
import pytest
from PIL import Image

from cuspid import api
from cuspid.batch import plan, sheet, stamps
from cuspid.batch.schedule import survey
from cuspid.batch.shot import Outcome
from tests.support.batches import at_work, is_gone, quick, run, start, summary, until, write_shots

MARKUP = "<img src=x onerror=alert(1)>"
ANNA = "Anna & 歯's"


def standing(folder):
    return {name: outcome.status for name, outcome in survey(plan.read_plan(folder / "shots.toml")).shots.items()}


@pytest.fixture(scope="module")
def first_run(tmp_path_factory, sample_result):
    """A bake, a shot that reads it, one that is refused, and one that needs that."""
    folder = tmp_path_factory.mktemp("batch é")
    shutil.copytree(sample_result, folder / "given")
    (folder / MARKUP).mkdir()
    file = write_shots(
        folder,
        {"name": "after", "command": "landmarks", "input": [f"@{ANNA}/teeth/{n}.ply" for n in (11, 12, 13)]},
        {"name": "refused", "command": "bake", "input": MARKUP},
        {"name": "stuck", "command": "bake", "input": "@refused"},
        {"name": ANNA, "command": "bake", "input": "given", "view": "front"},
        head="[defaults]\ntexture-size = 512",
    )
    fractions = []
    return folder, api.batch(file, progress=lambda fraction, _: fractions.append(fraction)), fractions


@pytest.fixture
def moved(first_run, tmp_path):
    """A copy, with other dates, less the shots that fail."""
    folder = shutil.copytree(first_run[0], tmp_path / "moved", copy_function=shutil.copy)
    head, after, _, _, anna = (folder / "shots.toml").read_text("utf-8").split("[[shot]]")
    (folder / "shots.toml").write_text("[[shot]]".join([head, anna, after]), "utf-8")
    return folder


def test_a_failed_shot_stops_only_those_that_need_it(first_run):
    folder, returned, fractions = first_run
    shots = summary(folder)
    statuses = {"after": "done", "refused": "failed", "stuck": "blocked", ANNA: "done"}
    assert {name: shot["status"] for name, shot in shots.items()} == statuses == standing(folder)
    assert not returned.ok and returned.counts == {"done": 2, "failed": 1, "blocked": 1, "pending": 0, "skipped": 0}
    assert shots["refused"]["exit_code"] == 2 and "result.json" in shots["refused"]["messages"][0]
    assert api.read_result(folder / shots[ANNA]["output"]).textures.teeth.colour.shape == (512, 512, 3)
    assert fractions == sorted(fractions) and len(set(fractions)) > 4


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(path.read_text("utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, text):
        self.text += text


def test_the_sheet_shows_teeth_fetches_nothing_and_keeps_text_as_text(first_run):
    page = Page(first_run[0] / "shots-results/summary.html")
    assert MARKUP in page.text and ANNA in page.text
    assert all(each["href"].startswith(("#", "./", "data:")) for _, each in page.tags if "href" in each)
    (source,) = [each["src"] for _, each in page.tags if "src" in each]
    picture = np.asarray(Image.open(BytesIO(b64decode(source.removeprefix("data:image/jpeg;base64,"))))).astype(int)
    for panel in np.array_split(picture, 3, axis=1):
        assert 0.05 < ((panel[..., 1] > 150) & (panel[..., 1] > 0.85 * panel[..., 0])).mean() < 0.6


def test_a_rerun_skips_what_is_unchanged_even_in_another_place(moved, capsys):
    (moved / "given/notes.txt").write_text("not an input")
    before = (moved / "shots-results" / ANNA / "result.json").stat()
    assert run(moved / "shots.toml") == 0
    assert "2 done (2 unchanged)" in capsys.readouterr().err
    assert all(shot["skipped"] for shot in summary(moved).values())
    assert (moved / "shots-results" / ANNA / "result.json").stat().st_mtime_ns == before.st_mtime_ns


def flip_a_byte(path):
    """Its size and date stay."""
    was, content = path.stat(), path.read_bytes()
    path.write_bytes(content[:-9] + bytes([content[-9] ^ 1]) + content[-8:])
    os.utime(path, ns=(was.st_atime_ns, was.st_mtime_ns))


@pytest.mark.parametrize("change", ["input", "option", "version", "result", "lost", "record"])
def test_a_change_outdates_a_shot_and_holds_up_the_next(change, moved, monkeypatch):
    file, results = moved / "shots.toml", moved / "shots-results"
    {
        "input": lambda: flip_a_byte(moved / "given/backgrounds/front.jpg"),
        "option": lambda: file.write_text(file.read_text("utf-8").replace("512", "1024"), "utf-8"),
        "version": lambda: monkeypatch.setattr(plan, "__version__", "99"),
        "result": lambda: flip_a_byte(results / ANNA / "mouth.glb"),
        "lost": lambda: (results / ANNA / "teeth/21.ply").unlink(),
        "record": lambda: (results / ".cuspid-batch" / f"{ANNA}.json").write_text("{"),
    }[change]()
    assert standing(moved) == {ANNA: "pending", "after": "blocked"}


def test_a_damaged_result_is_made_again_and_what_had_changed_is_kept(moved):
    result = moved / "shots-results" / ANNA
    (result / "textures/teeth_colour.jpg").write_bytes(b"painted")
    (result / "notes.txt").write_text("mine")
    assert run(moved / "shots.toml") == 0
    assert {name: shot["skipped"] for name, shot in summary(moved).items()} == {ANNA: False, "after": True}
    assert api.read_result(result).textures and (result / "notes.txt").read_text() == "mine"
    (kept,) = moved.glob("shots-results/set-aside/*/*/*")
    assert kept.read_bytes() == b"painted" and kept.parts[-3] in summary(moved)[ANNA]["messages"][0]


def test_a_new_upstream_result_outdates_what_read_it(moved):
    shot = plan.read_plan(moved / "shots.toml").shots["after"]
    before = stamps.input_stamps(shot, {})
    flip_a_byte(moved / "shots-results" / ANNA / "teeth/12.ply")
    assert len(stamps.changed(before, stamps.input_stamps(shot, before))) == 1


@pytest.mark.parametrize("most_hashed", [10**6, 0])
def test_any_frame_of_a_sequence_is_an_input_and_clutter_is_not(most_hashed, tmp_path, monkeypatch):
    monkeypatch.setattr(stamps, "MOST_HASHED_BYTES", most_hashed)
    for name in ("plate.1001.png", "plate.1002.png"):
        (tmp_path / name).write_text(name)
    file = write_shots(tmp_path, {"name": "a", "command": "track", "input": "plate.####.png"})
    shot = plan.read_plan(file).shots["a"]
    before = stamps.input_stamps(shot, {})
    (tmp_path / "Thumbs.db").touch()
    assert stamps.input_stamps(shot, before) == before
    for name in ("plate.1002.png", "plate.1003.png"):
        (tmp_path / name).write_text("new")
    assert len(stamps.changed(before, stamps.input_stamps(shot, before))) == 2


def test_the_clip_that_a_result_tracks_is_an_input_of_its_replacement(tmp_path):
    (tmp_path / "tracked").mkdir()
    (tmp_path / "tracked/result.json").write_text(json.dumps({"track": {"clip": str(clip := tmp_path / "a.mov")}}))
    clip.write_text("one")
    file = write_shots(tmp_path, {"name": "a", "command": "replace", "input": "tracked", "mouth": "other"})
    shot = plan.read_plan(file).shots["a"]
    before = stamps.input_stamps(shot, {})
    clip.write_text("regraded")
    assert stamps.changed(before, stamps.input_stamps(shot, before)) == ["tracked's clip|a.mov"]
    clip.unlink()
    assert stamps.changed(before, stamps.input_stamps(shot, before)) == []


@pytest.mark.parametrize(("photo", "outdated"), [("a.jpg", []), ("a.exr", ["$OCIO"])])
def test_the_colour_configuration_is_an_input_of_plates(photo, outdated, tmp_path, monkeypatch):
    (tmp_path / photo).touch()
    (tmp_path / "studio.ocio").write_text("one")
    monkeypatch.setenv("OCIO", str(tmp_path / "studio.ocio"))
    shot = plan.read_plan(write_shots(tmp_path, {"name": "a", "command": "fit", "input": photo})).shots["a"]
    before = stamps.input_stamps(shot, {})
    (tmp_path / "studio.ocio").write_text("two")
    assert stamps.changed(before, stamps.input_stamps(shot, before)) == outdated


def test_an_input_that_is_not_there_is_reported_before_any_work(tmp_path, capsys):
    typo = {"name": "b", "command": "track", "input": "typo.mov", "mouth": "@a"}
    assert run(write_shots(tmp_path, quick(tmp_path, "a"), typo)) == 1
    first, second, _ = capsys.readouterr().err.splitlines()
    assert first.startswith("b: failed: typo.mov: no such file") and second.startswith("a: done")


def test_a_users_file_is_not_overwritten_by_the_summary(tmp_path, capsys):
    (tmp_path / "summary.html").write_text("mine")
    assert run(write_shots(tmp_path, quick(tmp_path, "a"), head='output = "."')) == 2
    assert "summary.html: was not written by Cuspid" in capsys.readouterr().err
    assert (tmp_path / "summary.html").read_text() == "mine" and not (tmp_path / "a").exists()


def test_a_killed_shot_does_not_stop_the_rest_and_an_interruption_loses_none(tmp_path):
    file = write_shots(tmp_path, *(quick(tmp_path, name) for name in "abcd"))
    with start(file, "--jobs=1", start_new_session=True) as batch:
        at_work(tmp_path, "a", [batch]).kill()
        last = at_work(tmp_path, "c", [batch])
        assert len(psutil.Process(batch.pid).children()) == 1
        os.killpg(batch.pid, signal.SIGINT)
        assert batch.communicate()[1].splitlines()[-1] == "cuspid: cancelled"
    assert batch.returncode == 1 and is_gone(last)
    shots = summary(tmp_path)
    assert [shot["status"] for shot in shots.values()] == ["failed", "done", "pending", "pending"]
    assert "signal 9" in shots["a"]["messages"][0]

    for ending in (signal.SIGTERM, signal.SIGKILL):
        (tmp_path / "shots-results/.cuspid-batch/c.json").unlink()
        with start(file, "--shot=c") as batch:
            last = at_work(tmp_path, "c", [batch])
            batch.send_signal(ending)
        until(lambda process=last: is_gone(process))
    assert standing(tmp_path) == {"a": "failed", "b": "done", "c": "pending", "d": "pending"}


def test_a_farm_runs_each_shot_once_and_then_gathers_the_summary(tmp_path, capsys):
    file = write_shots(tmp_path, quick(tmp_path, "a"), {"name": "b", "command": "bake", "input": "@a"})
    assert run(file, "--shot=b") == 1
    assert "b: blocked: Needs a" in capsys.readouterr().err
    twice = [start(file, "--shot=a") for _ in range(2)]
    said = sorted(task.communicate()[1].split()[1] for task in twice)
    assert said == ["done", "unchanged"] and [task.returncode for task in twice] == [0, 0]
    assert not (tmp_path / "shots-results/summary.json").exists()
    assert run(file, "--summary") == 1
    assert [shot["status"] for shot in summary(tmp_path).values()] == ["done", "pending"]
    assert run(file, "--shot=typo") == 2


def test_the_sheet_names_no_folder(tmp_path, sample_result):
    patient = tmp_path / "clinic" / "O'Brien; Jane"
    (patient / "photos").mkdir(parents=True)
    (patient / "photos" / "cut.jpg").write_bytes(b"")
    shutil.copy(sample_result / "backgrounds/front.jpg", patient / "photos")
    fit = {"name": "a", "command": "fit", "input": str(patient / "photos"), "no-textures": True}
    (folder := tmp_path / "Dr Roe").mkdir()
    file = write_shots(
        folder,
        fit | {"output": str(patient / "teeth")},
        {"name": "b", "command": "bake", "input": str(patient)},
        {"name": "c", "command": "track", "input": "typo.mov"},
    )
    assert run(file) == 1
    page = (folder / "shots-results/summary.html").read_text("utf-8")
    assert "cut.jpg" in page and "typo.mov" in page
    assert not [
        word for word in ("Brien", "Jane", "clinic", "Roe", tmp_path.name) if word in re.sub('base64,[^"]*', "", page)
    ]


@pytest.mark.parametrize(
    "path", ["/home/Jane Doe/site/cuspid/cli.py", r"C:\Users\Jane Doe\cli.py", r"\\nas\Jane\cli.py"]
)
def test_a_path_that_the_batch_was_never_told_loses_its_folders_too(path, tmp_path):
    shot = plan.read_plan(write_shots(tmp_path, quick(tmp_path, "a"))).shots["a"]
    assert (
        sheet.without_folders(f'File "{path}", line 1: see teeth/11.ply', shot)
        == 'File "…/cli.py", line 1: see teeth/11.ply'
    )


def test_results_that_were_copied_without_their_hidden_files_are_made_again(moved):
    shutil.rmtree(moved / "shots-results/.cuspid-batch")
    for path in moved.glob("shots-results/**/.*"):
        path.unlink()
    assert run(moved / "shots.toml") == 0


def test_the_sheet_lists_a_doubtful_shot_first(tmp_path):
    shots = plan.read_plan(write_shots(tmp_path, quick(tmp_path, "a")))
    outcome = Outcome("done", ["Doubtful: front: <b> is hard to number", "a: 28 teeth"])
    top = "".join(sheet.sheet(shots, {"a": outcome}, "1 done")).partition("<main>")[0]
    assert "Doubtful: front: &lt;b&gt; is hard" in top and "28 teeth" not in top
