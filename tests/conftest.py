"""Settings and fixtures for every test. The sample is fitted once, and Blender runs in a profile of its own."""

import importlib
import os
import shutil
import tarfile
import tempfile
from pathlib import Path

import pytest
from hypothesis import settings
from hypothesis.internal.conjecture import providers
from hypothesis.internal.constants_ast import Constants

from cuspid import cli

ROOT = Path(__file__).parents[1]
EXTENSION = "bl_ext.user_default.cuspid"

# Both are read when a library loads, which is before any fixture runs.
PROFILE = tempfile.TemporaryDirectory(prefix="cuspid-tests-")
os.environ["BLENDER_USER_RESOURCES"] = PROFILE.name
cli.limit_threads()

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")
# Hypothesis also draws constants from whichever modules have loaded, which varies with the tests that ran before.
pytest.MonkeyPatch().setattr(providers, "_get_local_constants", Constants)


@pytest.fixture(scope="session")
def sample_result(tmp_path_factory):
    """The folder that `cuspid demo` writes. Do not change it."""
    folder = tmp_path_factory.mktemp("sample") / "result"
    assert cli.main(["demo", "-o", str(folder), "--texture-size", "512"]) == 0
    return folder


@pytest.fixture
def result_copy(sample_result, tmp_path):
    return shutil.copytree(sample_result, tmp_path / "résultat 歯")


@pytest.fixture
def released(tmp_path):
    """A folder with the sample's `result` (less its exported meshes) and `mouth.blend`, both of format 1."""
    with tarfile.open(ROOT / "tests" / "fixtures" / "format-1.tar.xz") as archive:
        archive.extractall(tmp_path / "released", filter="data")
    return tmp_path / "released"


@pytest.fixture(scope="session")
def addon():
    """The checkout's `teeth_addon` package, enabled as an extension."""
    import bpy

    (Path(bpy.utils.user_resource("EXTENSIONS", path="user_default", create=True)) / "cuspid").symlink_to(ROOT)
    bpy.ops.preferences.addon_enable(module=EXTENSION)
    yield importlib.import_module(f"{EXTENSION}.teeth_addon")
    bpy.ops.preferences.addon_disable(module=EXTENSION)


@pytest.fixture
def scene(addon):
    """An empty scene, set to bake small textures."""
    import bpy

    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.context.scene.cuspid.texture_size = "512"
    return bpy.context.scene
