"""Displacement, thickness and occlusion agree with shapes whose answers are known, and their files read back."""

import numpy as np
import pytest
import trimesh
from hypothesis import given, settings
from hypothesis import strategies as st

from cuspid.delivery import MAP_FORMATS
from cuspid.delivery.displacement import displacement_mm
from cuspid.delivery.map_files import KINDS, meaning, tinted, write_map
from cuspid.delivery.probing import occlusion, thickness_mm
from cuspid.delivery.raster import as_16_bits, rasterise
from cuspid.geometry.arrays import unit
from cuspid.geometry.mesh import triangulate
from cuspid.geometry.surface import Surface
from cuspid.media.colour import to_linear
from tests.support.replaced import read_layer

SIDE_MM, COUNT = 50, 121
"""The sheet has about as many mm and quads across its atlas as the teeth do."""


def sheet(z_mm=0.0):
    """A square that faces up, and that fills its atlas."""
    uv = np.dstack(np.meshgrid(*[np.linspace(0, 1, COUNT)] * 2)).reshape(-1, 2)
    first = np.arange(COUNT**2).reshape(COUNT, -1)[:-1, :-1].reshape(-1, 1)
    triangles = triangulate(first + np.array([0, 1, COUNT + 1, COUNT]))
    return Surface(np.c_[SIDE_MM * uv, np.full(len(uv), z_mm)], triangles, uv[triangles])


@settings(max_examples=5)
@given(st.floats(0, np.pi), st.floats(0.6, 3))
def test_displacement_has_the_slopes_of_the_normal_map(angle, wavelength_mm):
    x, y = np.meshgrid(steps := (np.arange(512) + 0.5) / 512 * SIDE_MM, steps[::-1])
    phase, way = 2 * np.pi * (x * np.cos(angle) + y * np.sin(angle)) / wavelength_mm, [np.cos(angle), np.sin(angle)]
    heights = 0.2 * wavelength_mm / (2 * np.pi) * np.sin(phase)
    normals = unit(np.dstack([-0.2 * np.cos(phase)[..., None] * way, np.ones_like(x)]))
    found = displacement_mm(rasterise(sheet(), 512), as_16_bits(np.float32(normals + 1) / 2))
    assert np.std((found - heights)[64:-64, 64:-64]) < 0.35 * np.std(heights)


def test_a_slabs_thickness_is_its_own():
    slab = trimesh.creation.box((30, 30, 2)).subdivide_to_size(2)
    middle = np.abs(slab.vertices[:, :2]).max(axis=1) < 8
    found = thickness_mm(Surface(slab.vertices, slab.faces, np.zeros((len(slab.faces), 3, 2))))
    assert middle.any() and found[middle] == pytest.approx(2, abs=0.3)


def test_a_floor_is_dark_under_a_low_roof_and_lit_without_it():
    floor, roof = sheet(), sheet(1.0)
    roof = Surface(roof.vertices, roof.triangles[:, ::-1], roof.uv)
    assert occlusion([floor], [floor])[0] == pytest.approx(1)
    assert occlusion([floor], [floor, roof])[0][COUNT**2 // 2] < 0.1


@pytest.mark.parametrize("file_format", MAP_FORMATS)
@pytest.mark.parametrize(
    ("kind", "values"), [("displacement", (-0.3, 0.01)), ("thickness", (0.5, 12)), ("id", (0, 48))]
)
def test_a_map_reads_back_in_its_unit_by_the_records_formula(tmp_path, file_format, kind, values):
    write_map(path := tmp_path / f"a.{file_format}", kind, np.float32([values]))
    read_as = meaning(kind, file_format)
    found = (read_layer(path).ravel() - read_as["mid_level"]) * read_as["scale"]
    assert found == pytest.approx(values, rel=1e-3, abs=KINDS[kind].scale / 65535)


def test_colour_keeps_16_bits_in_a_png_and_is_linear_in_an_exr(tmp_path):
    codes = np.random.default_rng(0).integers(0, 65536, (300, 4, 3), np.uint16)
    for file_format in MAP_FORMATS:
        write_map(tmp_path / f"a.{file_format}", "colour", codes)
    assert np.array_equal(np.rint(65535 * read_layer(tmp_path / "a.png")), codes)
    assert read_layer(tmp_path / "a.exr") == pytest.approx(to_linear(codes), rel=1e-3, abs=1e-6)
    assert to_linear(tinted(codes, (1, 0.5, 0.25))) == pytest.approx(to_linear(codes) * [1, 0.5, 0.25], abs=1e-4)
