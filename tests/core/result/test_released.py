"""What 0.3.0 stored opens whole, and can be worked on after it has moved to another folder."""

import json

import numpy as np
import pytest
from PIL import Image

from cuspid import api, cli
from cuspid.surface.bake import bake
from tests.support import stored

FRAMES = [1, 2, 3, 4, 5, 6]


@pytest.fixture
def project(tmp_path_factory, monkeypatch):
    folder = stored.copied(tmp_path_factory, "0.3.0")
    monkeypatch.chdir(folder)
    return folder


def record(folder):
    return json.loads((folder / "result.json").read_text())


def pixels(path):
    return np.asarray(Image.open(path), float)


def differences(old, new, where=""):
    """Yield the place of each value of `old` that `new` has lost or changed. `new` may have further keys."""
    if isinstance(old, dict) and isinstance(new, dict):
        for key, value in old.items():
            yield from differences(value, new.get(key, "absent"), f"{where}/{key}")
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for index, pair in enumerate(zip(old, new, strict=True)):
            yield from differences(*pair, f"{where}/{index}")
    elif new != (pytest.approx(old, abs=1e-6) if isinstance(old, float) else old):
        yield where


def arrays(path):
    with np.load(path) as archive:
        return dict(archive)


@pytest.mark.parametrize("name", ["result", "track", "track-of-mouth"])
def test_a_result_that_is_read_and_written_again_loses_nothing(project, name):
    old, new = project / name, project / "again"
    result = api.read_result(old)
    api.write_result(result, new)
    assert not set(differences(record(old), record(new))) - {"/version"}
    for file in (old / "state").iterdir():
        written = arrays(new / "state" / file.name)
        assert all(np.array_equal(values, written[key]) for key, values in arrays(file).items()), file.name
    for file in (file for kind in ("textures", "backgrounds", "labels", "mattes") for file in old.glob(f"{kind}/*")):
        assert np.abs(pixels(file) - pixels(new / file.relative_to(old))).mean() < 1, file.name


def test_a_results_hints_give_the_same_locked_tooth_and_size_in_a_new_fit(project):
    old = api.read_result("result")
    assert not set(differences(json.loads((project / "hints.json").read_text()), old.hints.to_json()))
    new = api.reconstruct(["photos"], hints=old.hints, texture_size=None)
    assert new.size_from == "measurement" and new.mouth.teeth.keys() == old.mouth.teeth.keys()
    assert np.abs(new.mouth.teeth[21].vertices - old.mouth.teeth[21].vertices).max() < 0.2


def test_a_result_is_baked_again_in_its_own_folder(project):
    before = api.read_result("result")
    assert cli.main(["bake", "result", "-o", "result", "--texture-size=512"]) == 0
    after = api.read_result("result")
    assert (project / "result" / "mouth.glb").is_file() and after.hints.to_json() == before.hints.to_json()
    own, stock = api.bake_textures(before, size=512).textures, bake(before.mouth, [], [], [], size=512)
    colour = after.textures.teeth.colour.astype(float)
    assert np.abs(colour - own.teeth.colour).mean() < 1 < 3 < np.abs(colour - stock.teeth.colour).mean()


@pytest.mark.parametrize("name", ["track", "track-of-mouth"])
def test_a_range_tracked_again_keeps_the_mouth_the_other_frames_and_the_lips(project, name):
    before = api.read_result(name)
    assert cli.main(["track", "shot.mp4", "--frames=3-4", "-o", name, "--no-movie"]) == 0
    after = api.read_result(name)
    assert list(after.track.moments) == FRAMES and after.track.lips.keys() == before.track.lips.keys()
    assert all(np.array_equal(after.mouth.teeth[fdi].vertices, v) for fdi, v in before.mouth.tooth_vertices.items())
    for frame in (1, 2, 5, 6):
        assert np.allclose(after.track.moments[frame].upper, before.track.moments[frame].upper)


def test_a_track_takes_the_teeth_of_a_result(project):
    assert cli.main(["replace", "track", "--mouth=result", "--clip=shot.mp4", "--frames=2-2", "-o", "shot"]) == 0
    change = np.abs(pixels(project / "shot/composites/000002.png") - pixels(project / "track/backgrounds/000002.jpg"))
    opening = api.read_result("track").track.lips[2].opening(change.shape[1::-1]) > 127
    assert change[opening].mean() > 2 * change[~opening].mean()


def test_a_learnt_prior_fits_photos_and_is_kept_with_the_result(project):
    assert cli.main(["fit", "photos", "--prior=prior.npz", "--no-textures", "-o", "out"]) == 0
    result = api.read_result("out")
    assert len(result.fitted_views) == 2 and not np.allclose(result.prior.means, api.load_prior().means)
    kept = arrays(project / "out" / "state" / "prior.npz")
    assert all(np.allclose(values, kept[key], atol=1e-3) for key, values in arrays(project / "prior.npz").items())
