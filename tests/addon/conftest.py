"""Fixtures for the add-on's tests, which run in real Blender."""

import importlib
import pkgutil

import bpy
import pytest

from cuspid import api


@pytest.fixture(scope="session")
def addon(addon):
    """The add-on with all its modules imported, so that a test can reach any as `addon.scene.meshes`."""
    for module in pkgutil.walk_packages(addon.__path__, f"{addon.__name__}."):
        importlib.import_module(module.name)
    return addon


@pytest.fixture(scope="session")
def result(sample_result):
    return api.read_result(sample_result)


@pytest.fixture
def opened(scene, sample_result):
    """The scene, with the sample's mouth in it."""
    bpy.ops.cuspid.open_result(directory=str(sample_result))
    return scene


@pytest.fixture
def mouth(opened):
    return opened.cuspid.mouth
