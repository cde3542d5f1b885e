"""The result folder, which other programs rely on."""

import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
import trimesh
from PIL import Image

from cuspid import api
from cuspid.model.numbers import ROWS, TEETH, row_of
from cuspid.model.template import GUM_LINE


def test_the_folder_holds_what_the_format_promises(sample_result):
    record = json.loads((sample_result / "result.json").read_text())
    assert record["format"] == 1
    assert sorted(map(int, record["teeth"])) == sorted(TEETH)
    assert record["teeth"]["11"]["seen"] is True
    teeth = {fdi: trimesh.load_mesh(sample_result / f"teeth/{fdi}.ply", process=False) for fdi in TEETH}
    assert all(tooth.is_watertight and tooth.volume > 50 for tooth in teeth.values())
    assert teeth[21].centroid[0] > 0 > teeth[21].centroid[1]
    assert all(trimesh.load_mesh(sample_result / f"gums/{row}.ply").area > 1000 for row in ROWS)
    assert 0.04 < trimesh.load_scene(sample_result / "mouth.glb").extents[0] < 0.1
    assert len(record["views"]) == 3
    for view in record["views"]:
        assert (view["status"], view["frame"]) == ("fitted", None)
        assert (sample_result / f"overlays/{view['name']}.jpg").is_file()
        labels = np.asarray(Image.open(sample_result / f"labels/{view['name']}.png"))
        assert (labels.dtype, list(labels.shape[::-1])) == (np.uint8, view["size"])
        for fdi in (11, 21):
            x, y, z = view["K"] @ trimesh.transform_points(teeth[fdi].vertices, view[row_of(fdi)]).T
            middle = np.argwhere(labels == fdi).mean(axis=0)[::-1]
            assert min(x / z) < middle[0] < max(x / z) and min(y / z) < middle[1] < max(y / z)


def test_a_moved_result_reads_and_writes_back_the_same(sample_result, result_copy, tmp_path):
    api.write_result(api.read_result(result_copy), tmp_path / "again")
    names = sorted(path.relative_to(sample_result) for path in sample_result.rglob("*"))
    assert sorted(path.relative_to(tmp_path / "again") for path in (tmp_path / "again").rglob("*")) == names
    for name in names:
        if name.suffix in (".npz", ".ply", ".png") or name.name == "result.json":
            assert (tmp_path / "again" / name).read_bytes() == (sample_result / name).read_bytes(), name


def test_a_result_opens_without_its_pictures_of_the_person(result_copy):
    for name in ("backgrounds", "overlays"):
        shutil.rmtree(result_copy / name)
    assert len(api.read_result(result_copy).mouth.teeth) == len(TEETH)


@pytest.mark.parametrize("name", ["result.json", "state/meshes.npz", "state/mattes.npz", "textures/teeth_colour.jpg"])
@pytest.mark.parametrize("kept", [0, 0.5])
def test_a_file_cut_short_is_refused(result_copy, name, kept):
    data = (result_copy / name).read_bytes()
    (result_copy / name).write_bytes(data[: int(kept * len(data))])
    with pytest.raises(api.InputError, match="damaged"):
        api.read_result(result_copy)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda record: record.update(format=2), "newer"),
        (lambda record: record.update(teeth=[]), "damaged"),
        (lambda record: record.update(hints=7), "damaged"),
        (lambda record: record.update(views=[]), "damaged"),
        (lambda record: record["views"][0].update(K=[1, 2]), "damaged"),
        (lambda record: record["views"][0].update(name="../elsewhere"), "damaged"),
    ],
)
def test_an_unsound_record_is_refused(result_copy, change, message):
    record = json.loads((result_copy / "result.json").read_text())
    change(record)
    (result_copy / "result.json").write_text(json.dumps(record))
    with pytest.raises(api.InputError, match=message):
        api.read_result(result_copy)


def test_pickles_are_not_loaded(result_copy):
    np.savez(result_copy / "state/meshes.npz", **{"11.vertices": np.array([[0, 0, 0]], object)})
    with pytest.raises(api.InputError) as refusal:
        api.read_result(result_copy)
    assert "pickle" in str(refusal.value.__cause__)


def test_gums_follow_an_edited_tooth_and_refuse_a_remeshed_one(sample_result):
    teeth = api.read_result(sample_result).mouth.teeth
    moved = replace(teeth[11], vertices=teeth[11].vertices + np.array([0, -2, 0]))
    gum = api.deform_gums(teeth | {11: moved})["upper"]
    assert np.linalg.norm(gum.vertices - moved.vertices[GUM_LINE[0]], axis=1).min() < 0.5
    with pytest.raises(api.InputError, match="tooth 11"):
        api.deform_gums(teeth | {11: replace(moved, vertices=moved.vertices[:-1])})
