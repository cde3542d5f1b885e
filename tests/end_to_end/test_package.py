"""What users install: the Blender extension and the wheel. These tests download from the package registry."""

import importlib.metadata
import json
import os
import platform
import re
import shutil
import subprocess
import sys
import sysconfig
import tomllib
import venv
import zipfile
from pathlib import Path

import bpy
import pytest
from packaging.requirements import Requirement
from packaging.utils import parse_wheel_filename

import build
import cuspid
from benchmarks.savers import SAVERS
from cuspid.jobs import SAMPLE
from cuspid.media.photo import read_srgb

HERE = {"Linux": "linux", "Windows": "windows", "Darwin": "macos"}[platform.system()] + (
    "-arm64" if platform.machine() == "arm64" else "-x64"
)
PIP = sys.executable, "-m", "pip", "--quiet"

LOADED_BY_BLENDER_5 = "typing-extensions==4.14.1"
"""Blender imports its own copy as it starts, so pydantic gets that and not the newer one in our zip."""

RECONSTRUCT = """
import importlib.util, sys
import bpy
assert not any(map(importlib.util.find_spec, ["scipy", "cv2", "PIL", "trimesh", "OpenImageIO", "pytest", "cuspid"]))
bpy.ops.extensions.package_install_files(filepath=sys.argv[1], repo="user_default", enable_on_install=True)
bpy.ops.cuspid.add_sample()
bpy.context.scene.cuspid.photos[0].path = sys.argv[3]
bpy.context.scene.cuspid.colour_space = "ACEScg"
assert not {"scipy", "cv2", "PIL", "trimesh", "bl_ext.user_default.cuspid.core.result.reading"} & sys.modules.keys()
bpy.context.scene.cuspid.texture_size = "512"
bpy.ops.cuspid.reconstruct()
assert all(photo.status == "FITTED" for photo in bpy.context.scene.cuspid.photos)
bpy.ops.cuspid.deform_gums()
bpy.ops.wm.save_as_mainfile(filepath=sys.argv[2])
"""


def requirements(name):
    """A distribution and all that it needs."""
    distribution = importlib.metadata.distribution(name)
    yield distribution
    for requirement in map(Requirement, distribution.requires or []):
        if not requirement.marker or requirement.marker.evaluate({"extra": ""}):
            yield from requirements(requirement.name)


def python_with_only(folder, *names):
    """A Python that has these of our installed distributions, linked to save a gigabyte, and nothing else."""
    venv.create(folder, symlinks=True)
    packages = Path(sysconfig.get_path("purelib", "venv", {"base": folder}))
    distributions = [distribution for name in names for distribution in requirements(name)]
    for top in {Path(d.locate_file(file.parts[0])) for d in distributions for file in d.files if file.parts[0] != ".."}:
        (packages / top.name).symlink_to(top)
    return Path(sysconfig.get_path("scripts", "venv", {"base": folder})) / "python"


def run(*command, cwd, **variables):
    subprocess.run(command, cwd=cwd, env=os.environ | variables, check=True)


@pytest.fixture(scope="module")
def extension(tmp_path_factory):
    path = build.make_zip(HERE, tmp_path_factory.mktemp("dist"))
    yield path
    path.unlink()


def test_notice_covers_each_wheel_in_its_version_and_the_zip_has_the_licences_that_it_names(extension):
    archive = zipfile.ZipFile(extension)
    notice = archive.read("NOTICE").decode()
    wheels = [name for name in archive.namelist() if name.endswith(".whl")]
    # A new version may bundle other libraries, so look inside it on each platform before NOTICE names it.
    shipped = {"{} {}".format(*parse_wheel_filename(Path(name).name)) for name in wheels}
    assert shipped == set(re.split(r",\s+", re.search(r"its own code\.\s+(.*?)\n\n", notice, re.DOTALL)[1]))
    for name in wheels:
        assert any("dist-info/" in own and "LICENSE" in own for own in zipfile.ZipFile(archive.open(name)).namelist())
    texts = {name for name in archive.namelist() if name.startswith("licences/")}
    assert texts == set(re.findall(r"licences/\S+\.txt", notice))
    headings = set(re.findall(r"={80}\n(.+)\n={80}", archive.read("licences/libraries.txt").decode()))
    assert set(re.findall(r"([\w-]+(?: [\d.]+)?)\*", notice)) == {name for name in headings if ":" not in name}


def test_the_zip_reconstructs_the_sample_in_a_clean_blender(extension, tmp_path):
    wheels = [name for name in zipfile.ZipFile(extension).namelist() if name.endswith(".whl")]
    assert not any(name in wheel.lower() for wheel in wheels for name in [*build.IN_BLENDER, "dask", "distributed"])
    assert all(any(f"-{tag}-" in wheel for wheel in wheels) for tag in ("cp311", "cp313"))
    python = python_with_only(tmp_path / "blender", "bpy")
    profile = tmp_path / "prófile 歯"
    blend = tmp_path / "a.blend"
    validator = next(Path(bpy.utils.system_resource("SCRIPTS")).rglob("blender_ext.py"))
    run(python, validator, "validate", extension, cwd=tmp_path)
    profile.mkdir()
    plate = SAVERS["EXR, ACEScg"].save(tmp_path / "front é", read_srgb(SAMPLE / "front.jpg"))
    variables = {"BLENDER_USER_RESOURCES": str(profile), "PYTHONPATH": str(tmp_path / "bundled")}
    if bpy.app.version >= (5, 0):
        run(*PIP, "install", "--no-deps", "--target=bundled", LOADED_BY_BLENDER_5, cwd=tmp_path)
    run(python, "-c", RECONSTRUCT, extension, blend, plate, cwd=tmp_path, **variables)
    bpy.ops.wm.open_mainfile(filepath=str(blend))
    assert sum("fdi" in each for each in bpy.data.objects) == 28
    assert bpy.data.images["teeth_colour.jpg"].size[0] == 512
    shutil.rmtree(profile)


def test_the_wheel_fits_the_sample_with_only_its_declared_dependencies(tmp_path):
    source = tmp_path / "source"
    for name in ("core", "licences"):
        shutil.copytree(build.ROOT / name, source / name)
    for name in ("pyproject.toml", "LICENSE", "NOTICE"):
        shutil.copy(build.ROOT / name, source)
    declared = tomllib.loads((source / "pyproject.toml").read_text())["project"]["dependencies"]
    python = python_with_only(tmp_path / "venv", *(Requirement(line).name for line in declared))
    run(*PIP, "wheel", "--no-deps", source, cwd=tmp_path)
    run(*PIP, "--python", python, "install", "--no-deps", *tmp_path.glob("*.whl"), cwd=tmp_path)
    run(python.with_name("cuspid"), "demo", "-o", "out", "--texture-size=512", cwd=tmp_path, PYTHONPATH="")
    views = json.loads((tmp_path / "out/result.json").read_text())["views"]
    assert all(view["status"] == "fitted" and Path(view["source"]).is_relative_to(tmp_path) for view in views)


def test_the_extension_and_the_package_have_one_version():
    assert tomllib.loads((build.ROOT / "blender_manifest.toml").read_text())["version"] == cuspid.__version__
