"""Results that a release wrote open whole. Damaged or newer ones are refused by every command, in one line."""

import json
import shutil

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from cuspid import api, cli
from cuspid.jobs import SAMPLE
from cuspid.model.mouth import Mouth
from cuspid.model.prior import save_prior
from cuspid.result.reading import read_source, read_without_meshes, write_state
from cuspid.result.record import record_of
from tests.support import stored


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    return stored.unpacked(tmp_path_factory.getbasetemp()) / "result"


@pytest.fixture(scope="module")
def scratch(whole, tmp_path_factory):
    return shutil.copytree(whole, tmp_path_factory.mktemp("damaged") / "result")


def leaves(value, path=()):
    """Every part of some JSON by its path, but for the later entries of a list."""
    yield path, value
    for key, inner in (
        value.items() if isinstance(value, dict) else enumerate(value[:2] if isinstance(value, list) else ())
    ):
        yield from leaves(inner, (*path, key))


def assert_nothing_is_lost(folder, again):
    write_state(result := api.read_result(folder), again)
    old, new = (dict(leaves(json.loads((each / "result.json").read_text()))) for each in (folder, again))
    assert all(new[path] == value for path, value in old.items() if not isinstance(value, dict | list))
    for path in folder.glob("state/*"):
        with np.load(path) as before, np.load(again / "state" / path.name) as after:
            assert all(np.array_equal(values, after[name]) for name, values in before.items()), path.name
    assert result.textures.teeth.colour.shape == (512, 512, 3)
    assert all(photo.pixels().shape[1::-1] == photo.size for photo in result.photos.values())
    return result


def test_a_result_of_the_first_release_opens_whole(released, tmp_path):
    assert len(assert_nothing_is_lost(released / "result", tmp_path).mouth.teeth) == 28


def test_a_result_of_the_second_release_opens_whole(whole, tmp_path):
    result = assert_nothing_is_lost(whole, tmp_path)
    assert result.hints.view("front").pins and 23 in result.hints.locked and result.hints.edits.teeth[21]
    assert list(result.track.moments) == [1001, 1002, 1003, 1004]
    assert len(result.restoration.alternatives) == 3 and np.ptp(result.heat_mm(11)) > 0.05


def refusal(folder):
    with pytest.raises(api.InputError, match=r"^[^\n]+: [^\n]+; [^\n]+$") as caught:
        api.read_result(folder, textures=False)
    return str(caught.value)


@pytest.mark.parametrize("damage", [lambda data: b"", lambda data: data[: len(data) // 2], lambda data: b"GIF89a text"])
def test_each_file_is_named_when_it_is_empty_cut_or_of_another_type(scratch, damage):
    paths = [scratch / "result.json", *(path for path in scratch.glob("*/*") if path.parent.name != "labels")]
    assert len(paths) == 13
    for path in paths:
        path.write_bytes(damage(data := path.read_bytes()))
        try:
            assert refusal(scratch).startswith(f"{path}: damaged")
        finally:
            path.write_bytes(data)


@pytest.mark.parametrize(
    "name", ["state/meshes.npz", "state/mattes.npz", "state/alternatives.npz", "textures/gums_normal.jpg"]
)
def test_a_missing_file_is_named(scratch, name):
    aside = (scratch / name).rename(scratch / "aside")
    try:
        assert refusal(scratch).startswith(f"{scratch / name}: ")
    finally:
        aside.rename(scratch / name)


def test_files_of_another_result_are_refused(whole, result_copy):
    Image.new("RGB", (8, 8)).save(result_copy / "backgrounds/left.jpg")
    with pytest.raises(api.InputError, match=r"left\.jpg: is not the size"):
        read_source(result_copy)
    shutil.copy(whole / "state/meshes.npz", result_copy / "state")
    assert "meshes.npz: has other teeth" in refusal(result_copy)


@given(st.sampled_from(["meshes", "mattes", "uncertainty", "alternatives"]), st.floats(0, 0.9999), st.integers(1, 255))
def test_an_altered_byte_is_refused_or_changes_nothing(scratch, name, where, bits):
    data = (path := scratch / f"state/{name}.npz").read_bytes()
    with np.load(path) as arrays:
        before = dict(arrays)
    (altered := bytearray(data))[int(where * len(data))] ^= bits
    path.write_bytes(altered)
    try:
        api.read_result(scratch, textures=False)
        with np.load(path) as arrays:
            assert all(np.array_equal(values, arrays[key]) for key, values in before.items())
    except api.InputError as error:
        assert str(error).startswith(f"{path}: ")
    finally:
        path.write_bytes(data)


GONE = object()
WRONG = [GONE, None, "text", -1, 1e308, float("nan"), True, [], [[1]], {}, {"99": 1}]


@settings(max_examples=300)
@given(data=st.data(), wrong=st.sampled_from(WRONG))
def test_a_record_of_the_wrong_shape_is_refused_or_can_be_told_and_written(whole, scratch, data, wrong):
    record = json.loads(text := (whole / "result.json").read_text())
    *parents, key = data.draw(st.sampled_from([path for path, _ in leaves(record) if path]))
    owner = record
    for parent in parents:
        owner = owner[parent]
    owner.pop(key) if wrong is GONE else owner.__setitem__(key, wrong)
    (scratch / "result.json").write_text(json.dumps(record))
    try:
        result = read_without_meshes(scratch, Mouth({}, {}))
        assert "\n".join(result.remarks) and json.dumps(record_of(result), allow_nan=False)
    except api.InputError as error:
        assert str(error).startswith(str(scratch))
    finally:
        (scratch / "result.json").write_text(text)


@pytest.mark.parametrize(
    "command",
    [
        "bake RESULT",
        "posterior RESULT",
        "restore RESULT --teeth 11",
        "landmarks RESULT",
        "fit SAMPLE --mouth RESULT",
        "track SAMPLE --mouth RESULT",
        "lips SAMPLE --track RESULT",
        "replace RESULT --mouth RESULT",
    ],
)
@pytest.mark.parametrize(("record", "words"), [('{"format": 2}', "newer Cuspid"), ("[1", "result.json: damaged")])
def test_every_command_refuses_a_newer_or_damaged_result(tmp_path, capsys, command, record, words):
    (tmp_path / "result.json").write_text(record)
    arguments = [str({"RESULT": tmp_path, "SAMPLE": SAMPLE}.get(word, word)) for word in command.split()]
    assert cli.main([*arguments, "-o", str(tmp_path / "out")]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert str(tmp_path) in line and words in line and not (tmp_path / "out").exists()


@pytest.mark.parametrize("command", [["bake"], ["posterior"], ["restore", "--teeth=11"]])
def test_a_result_without_its_photos_is_refused_before_the_work(scratch, tmp_path, capsys, command):
    aside = (path := scratch / "backgrounds/left.jpg").rename(scratch / "aside")
    try:
        assert cli.main([*command, str(scratch), "-o", str(tmp_path / "out")]) == 2
    finally:
        aside.rename(path)
    assert f"{path}: is missing; restore" in capsys.readouterr().err and not (tmp_path / "out").exists()


def test_a_newer_cut_or_missing_prior_is_refused(tmp_path):
    np.savez(tmp_path / "newer.npz", format=2)
    save_prior(api.load_prior(), path := tmp_path / "cut.npz")
    api.load_prior(path)
    path.write_bytes(path.read_bytes()[:100_000])
    for name, words in (("newer", "newer Cuspid"), ("cut", "cannot be read"), ("gone", "No such file")):
        with pytest.raises(api.InputError, match=rf"{name}\.npz: .*{words}.*; "):
            api.load_prior(tmp_path / f"{name}.npz")
