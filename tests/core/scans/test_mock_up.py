"""A design on a scan: its mock-ups and its picture."""

from dataclasses import replace

import numpy as np
import pytest
import trimesh
from PIL import Image
from scipy.spatial import cKDTree

from benchmarks.solids import outside_mm
from cuspid import api, cli
from cuspid.geometry.transforms import apply
from cuspid.model.numbers import ROWS
from cuspid.model.scan import NEVER_THINNED
from cuspid.model.treatments import SIX
from cuspid.result.scan_previews import write_mock_ups
from cuspid.result.scan_records import read_scans
from cuspid.result.schema import Record
from tests.support import casts

CHIP = api.Design([api.Treatment("chip", 11, amount=0.6), api.Treatment("remove", 22)])


@pytest.fixture(scope="module")
def scanned(in_bite):
    return api.read_result(in_bite, textures=False)


def teeth_outside_mm(folder, row):
    """Return the distances from some of the file's own points to its mock-up, and their true numbers."""
    solid, (vertices, _, labels) = trimesh.load_mesh(folder / f"mock-up-{row}.stl"), casts.scan_of(row)
    assert solid.is_volume and solid.body_count == 1
    # A synthetic scan's teeth run on a little way into the gum and each other.
    is_bare = np.ptp(labels[cKDTree(vertices).query(vertices, 25)[1]], axis=1) == 0
    some = np.flatnonzero(is_bare & (labels > 0))[::4]
    return outside_mm(solid, apply(casts.pose(1), vertices[some])), labels[some]


def test_an_additive_mock_up_holds_the_scan_and_comes_with_a_picture(in_bite, tmp_path):
    options = ["--veneers", "13-23", "--additive", "--no-textures"]
    assert cli.main(["design", str(in_bite), "-o", str(tmp_path), *options]) == 0
    mm, labels = teeth_outside_mm(tmp_path / "stl", "upper")
    assert mm.max() < 0.01 and np.median(mm[labels == 11]) < -0.05
    assert np.quantile(np.abs(mm[~np.isin(labels, SIX)]), 0.99) < 0.01
    # A synthetic gum has one hole under all its teeth, and closing that covers a little of their inner sides.
    mm = teeth_outside_mm(tmp_path / "stl", "lower")[0]
    assert mm.max() < 0.01 and np.mean(mm > -0.01) > 0.98

    picture = np.array(Image.open(tmp_path / "previews" / "scan.jpg"), float)
    before, after = picture[60:480, :800], picture[60:480, -800:]
    assert 0.005 < np.mean(np.abs(after - before).max(axis=2) > 20) < 0.2
    assert np.median(before[140:190, 320:480], axis=(0, 1)).min() > 120, "the incisors are in the middle"


def test_what_a_design_takes_away_is_gone_from_the_mock_up(scanned, tmp_path):
    write_mock_ups(api.design(scanned, CHIP), tmp_path)
    mm, labels = teeth_outside_mm(tmp_path, "upper")
    assert mm[labels == 11].max() > 1 and mm[labels == 22].max() > 2
    assert np.abs(mm[labels % 10 > 3]).max() < 0.01


def test_an_earlier_result_has_a_mock_up_only_where_its_light_copy_is_the_whole_scan(in_bite, scanned, tmp_path):
    entries = Record.model_validate_json((in_bite / "result.json").read_text()).scans
    lower, upper = read_scans(entries, in_bite / "state" / "scans.npz", tmp_path / "absent.npz")
    thinned = replace(lower, labels=np.zeros(10 * NEVER_THINNED, np.uint8))
    write_mock_ups(designed := api.design(replace(scanned, scans=(thinned, upper)), CHIP), tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["mock-up-upper.stl"]
    (remark,) = (line for line in designed.remarks if "mock-up" in line)
    assert "lower row" in remark and "import the scan again" in remark


def test_teeth_that_sliders_have_moved_off_the_scan_get_no_mock_up(scanned, tmp_path):
    write_mock_ups(designed := api.design(api.edit(scanned, api.Edits({"overjet": 1})), CHIP), tmp_path)
    assert not list(tmp_path.iterdir()) and sum("set them to 0" in line for line in designed.remarks) == len(ROWS)
