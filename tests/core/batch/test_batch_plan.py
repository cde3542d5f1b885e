"""Reading and checking a file of shots."""

import json
import tempfile
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cuspid import cli
from cuspid.batch import machine
from cuspid.batch.arguments import commands, keys_of
from cuspid.batch.plan import read_plan
from tests.support.batches import run, write_shots

FIT = '[[shot]]\nname = "anna"\ncommand = "fit"\ninput = "photos/anna"\n'
TRACK = '[[shot]]\nname = "sh010"\ncommand = "track"\ninput = "sh010.mov"\n'
REPLACE = '[[shot]]\nname = "new"\ncommand = "replace"\ninput = "@sh010"\nmouth = "@anna"\nframes = 5\n'


def plan_of(folder, text):
    (folder / "shots.toml").write_bytes(text if isinstance(text, bytes) else text.encode())
    return read_plan(folder / "shots.toml")


def test_keys_are_the_commands_own_options(tmp_path):
    defaults = "[defaults]\ntexture_size = 512\nno-movie = true\nsave_labels = true\n"
    fit = 'missing = [12, 22]\nmirrored = ["-a", "b c"]\nno_textures = true\n'
    plan = plan_of(tmp_path, f'{defaults}{FIT}{fit}{TRACK}mouth = "@anna"\nsave-labels = false\nframes = "5-9"')
    anna, track = (cli.parser().parse_args(shot.arguments) for shot in plan.shots.values())
    assert (anna.photos, anna.missing, anna.mirrored) == ([Path("photos/anna")], [12, 22], ["-a", "b c"])
    assert (anna.texture_size, track.texture_size) == (None, 512)
    assert (track.movie, track.save_labels, track.frames) == (False, False, range(5, 10))
    assert track.mouth == anna.output == Path("shots-results/anna")


def test_no_shot_builds_on_what_its_output_holds(tmp_path):
    plan = plan_of(tmp_path, FIT.replace("fit", "lips") + TRACK + 'frames = "5-9"\n' + REPLACE)
    lips, track, replace = (cli.parser().parse_args(shot.arguments) for shot in plan.shots.values())
    assert lips.retrack and track.retrack and replace.clear


def test_a_look_is_given_by_keys_and_versions_can_share_an_output(tmp_path):
    look = 'keep = ["lower", 23]\nin_front = "13"\ntint = [1, 0.9, 0.8]\nexposure = -1\npasses = true\n'
    first, second = (f'{REPLACE.replace("new", name)}output = "frames"\nversion = "{name}"\n' for name in ("a", "b"))
    shots = plan_of(tmp_path, FIT + TRACK + first + look + second).shots
    options = cli.parser().parse_args(shots["a"].arguments)
    assert (options.keep, options.in_front, options.tint, options.exposure) == (["lower", 23], [13], (1, 0.9, 0.8), -1)
    assert (options.passes, options.output, options.version) == (True, Path("frames"), "a")
    assert (shots["a"].output, shots["b"].output) == ("frames/versions/a", "frames/versions/b")


@pytest.mark.parametrize(
    ("default", "track", "replace"), [("earlier", Path("earlier"), []), ("lower", None, ["lower"])]
)
def test_a_default_with_two_meanings_goes_to_the_command_that_can_read_it(default, track, replace, tmp_path):
    shots = plan_of(tmp_path, f'[defaults]\nkeep = "{default}"\n{FIT}{TRACK}frames = 5\n{REPLACE}').shots
    assert [cli.parser().parse_args(shots[name].arguments).keep for name in ("sh010", "new")] == [track, replace]


def test_every_command_but_batch_can_be_a_shot():
    assert commands().keys() == cli.add_commands(cli.Parser()).choices.keys() - {"batch"}
    assert all(keys_of(command)["output"].type is Path for command in commands())


def test_a_shot_needs_those_that_it_reads_however_their_paths_are_written(tmp_path):
    (tmp_path / "link").symlink_to("shots-results")
    file = write_shots(
        tmp_path,
        {"name": "all", "command": "landmarks", "input": "@scan*"},
        {"name": "scan 1", "command": "scan", "input": "a.ply", "prior": "@clinic"},
        {"name": "scan 2", "command": "scan", "input": "b.ply", "output": "elsewhere"},
        {"name": "clinic", "command": "learn", "input": "."},
        {"name": "b", "command": "fit", "input": "x/../elsewhere/backgrounds", "mouth": "link/scan 1"},
    )
    shots = read_plan(file).shots
    assert [shot.needs for shot in shots.values()] == [["scan 1", "scan 2"], ["clinic"], [], [], ["scan 2", "scan 1"]]
    assert "--prior=shots-results/clinic.npz" in shots["scan 1"].arguments


def test_a_star_stands_for_the_files_that_match(tmp_path):
    for name in ("[a] 2.jpg", "[a] 1.jpg", "a 3.jpg"):
        (tmp_path / name).touch()
    assert plan_of(tmp_path, FIT.replace("photos/anna", "[a]*.jpg")).shots["anna"].arguments[1:-1] == [
        "[a] 1.jpg",
        "[a] 2.jpg",
    ]


@pytest.mark.parametrize(
    "saved",
    [
        FIT.encode("utf-8-sig"),
        FIT.replace("\n", "\r\n"),
        FIT.replace('"photos/anna"', r"'photos\anna'"),
        FIT.replace("photos/anna", r".\\photos\\anna\\"),
        FIT + "texture_size = 2048",
    ],
)
def test_the_same_shot_written_otherwise_is_unchanged(saved, tmp_path):
    assert plan_of(tmp_path, saved).shots["anna"].recipe == plan_of(tmp_path, FIT).shots["anna"].recipe


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "start each with the line [[shot]]"),
        (FIT.encode("utf-16"), "UTF-8"),
        (FIT.replace('"anna"', "\u201canna\u201d"), "straight quotes"),
        (FIT.replace("/", "\\"), "instead of a backslash"),
        (FIT.replace("/anna", "\\new"), "shot anna: input: 'photos\\new' has a backslash"),
        (FIT.replace("[[shot]]", "[[shots]]"), "did you mean shot?"),
        (FIT.replace('"anna"', '"../anna"'), "shot number 1: name"),
        (FIT + FIT.replace('"anna"', '"Anna"'), "shot number 2: name: another shot"),
        (FIT.replace("fit", "batch"), "shot anna: command"),
        (FIT.replace('input = "photos/anna"', ""), "shot anna: input: give PHOTO"),
        (TRACK.replace('"sh010.mov"', '["a.mov", "b.mov"]'), "shot sh010: input: give CLIP"),
        (FIT + "mising = [12]", "shot anna: mising: fit has no such key; did you mean missing?"),
        (FIT + "missing = [19]", "shot anna: missing: 19 is not a tooth; use FDI"),
        (FIT + "texture-size = 7", "shot anna: texture-size: invalid choice"),
        (FIT + 'no-textures = "false"', "shot anna: no-textures: write true or false"),
        (FIT + 'prior = "a"\nmouth = "b"', "shot anna: mouth: not allowed with prior"),
        (FIT + "hints = 3", "shot anna: hints: give a path"),
        (TRACK + "frames = [1, 9]", "shot sh010: frames: give the first and the last"),
        (FIT + TRACK + 'mouth = "@ana"', "shot sh010: mouth: no shot is named ana; did you mean anna?"),
        (
            FIT + TRACK + 'mouth = "anna"',
            'shot sh010: mouth: anna is not a result folder; for the shot of that name write "@',
        ),
        (FIT + 'mouth = "@sh010"\n' + TRACK + 'mouth = "@anna"', "shot anna needs sh010 needs anna"),
        (FIT + TRACK + 'output = "shots-results/anna"', "shot sh010: output: shots-results/anna is also that of anna"),
        (FIT + TRACK + 'output = "shots-results/anna/b"', "is inside that of anna"),
        (FIT + 'output = "photos"', "shot anna: output: holds its own input"),
        (FIT + 'output = "."', "shot anna: output: would hold"),
        ('[defaults]\nkeep = "lowr"\n' + FIT + REPLACE.replace("@sh010", "a"), "shot new: keep: "),
        (FIT + TRACK + REPLACE + "softness = 9", "shot new: softness: 9 is out of range"),
        (FIT + TRACK + REPLACE.replace('mouth = "@anna"', ""), "shot new: give the new teeth"),
        ("[defaults]\ntexture = 512\n" + FIT, "defaults: texture: not a key"),
    ],
)
def test_a_bad_file_gets_one_line_before_any_work(text, words, tmp_path, capsys):
    (tmp_path / "shots.toml").write_bytes(text if isinstance(text, bytes) else text.encode())
    assert run(tmp_path / "shots.toml") == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert "shots.toml: " in line and words in line
    assert len(list(tmp_path.iterdir())) == 1


VALUES = st.recursive(st.one_of(st.booleans(), st.integers(), st.text("a1-=@*/\\ ,\0")), st.lists, max_leaves=3)


@given(st.data(), st.sampled_from(sorted(commands())))
def test_any_values_give_a_command_line_that_parses_or_a_refusal(data, command):
    keys = data.draw(st.dictionaries(st.sampled_from(sorted(keys_of(command))), VALUES, max_size=2))
    with tempfile.TemporaryDirectory() as folder:
        try:
            plan = read_plan(write_shots(Path(folder), {"name": "a", "command": command, "input": "b"} | keys))
        except cli.InputError as error:
            assert "shot a" in str(error)
        else:
            assert cli.parser().parse_args(plan.shots["a"].arguments).command == command


def test_the_list_gives_a_farm_each_task_and_what_it_waits_for(tmp_path, capsys):
    (tmp_path / "photos/anna").mkdir(parents=True)
    (tmp_path / "sh010.mov").touch()
    plan_of(tmp_path, f'[defaults]\nmouth = "@anna"\n{TRACK}{FIT}')
    assert run(tmp_path / "shots.toml", "--list") == 0
    listed = json.loads(capsys.readouterr().out)
    assert [(shot["name"], shot["needs"], shot["status"]) for shot in listed] == [
        ("sh010", ["anna"], "blocked"),
        ("anna", [], "pending"),
    ]
    assert cli.parser().parse_args(listed[1]["task"][1:]).shot == "anna"
    assert not (tmp_path / "shots-results").exists()


@pytest.mark.parametrize(
    ("cpu", "memory", "room"), [("max", "max", 8), ("350000", "max", 3), ("max", 2.5, 2), ("50000", 0.1, 1)]
)
def test_a_farm_jobs_limits_bound_the_processes(cpu, memory, room, tmp_path, monkeypatch):
    monkeypatch.setattr(machine.os, "sched_getaffinity", lambda _: range(8), raising=False)
    monkeypatch.setattr(machine, "SHOT_BYTES", 1000)
    monkeypatch.setattr(machine, "GROUPS", tmp_path)
    monkeypatch.setattr(machine, "OWN_GROUP", tmp_path / "own")
    (tmp_path / "own").write_text("0::/job/step\n")
    (tmp_path / "job/step").mkdir(parents=True)
    (tmp_path / "job/step/cpu.max").write_text(f"{cpu} 100000\n")
    (tmp_path / "job/memory.max").write_text(memory if memory == "max" else f"{memory * 1000:.0f}")
    assert machine.room() == room
    monkeypatch.setattr(machine, "SHOT_BYTES", 2**60)
    assert machine.room() == 1


def test_a_default_that_a_shot_cannot_use_is_left_out_but_its_own_key_is_refused(tmp_path):
    whiten = '[[shot]]\nname = "white"\ncommand = "restore"\ninput = "@anna"\nshade = "0,5"\n'
    shots = plan_of(tmp_path, f'[defaults]\nprior = "own.npz"\n{FIT}{whiten}').shots
    assert ["--prior=own.npz" in shot.arguments for shot in shots.values()] == [True, False]
    with pytest.raises(cli.InputError, match="shot white: prior: it needs --teeth"):
        plan_of(tmp_path, f'{FIT}{whiten}prior = "own.npz"')
