"""The Uncertainty panel, in real Blender."""

import json

import bpy
import numpy as np
import pytest

from cuspid import api
from tests.addon.design.test_restore import points, shown


def test_the_heat_map_holds_each_vertexs_error_and_goes_when_the_mouth_changes(addon, mouth, sample_result):
    own, result = shown(mouth), api.read_result(sample_result, textures=False)
    bpy.ops.cuspid.toggle_heat_map()
    assert shown(mouth) == {"Heat upper", "Heat lower"}
    data = bpy.data.objects["Heat upper"].data
    errors = np.array([each.value for each in data.attributes["uncertainty_mm"].data])
    ramp = np.reshape(bpy.data.images["Cuspid Uncertainty"].pixels, (4, -1, 4))
    colours = np.zeros((len(errors), 4))
    for loop, uv in zip(data.loops, data.uv_layers[0].uv, strict=True):
        colours[loop.vertex_index] = ramp[int(4 * uv.vector.y), int(ramp.shape[1] * uv.vector.x)]
    expected = np.concatenate([result.heat_mm(fdi) for fdi in result.mouth.teeth if fdi < 30])
    assert np.sort(errors[: len(expected)]) == pytest.approx(np.sort(expected))
    assert colours[errors.argmax(), 0] > 0.6 > colours[errors[: len(expected)].argmin(), 0]
    bpy.ops.cuspid.toggle_heat_map()
    assert shown(mouth) == own
    bpy.ops.cuspid.toggle_heat_map()
    bpy.ops.cuspid.open_result(directory=str(sample_result))
    assert shown(mouth) == own and "Heat upper" not in bpy.data.objects


def test_sampling_replaces_the_errors_and_moves_no_tooth(addon, mouth):
    tooth = addon.state.parts.find(mouth, "tooth", 11)
    before, expected_mm = points(tooth), tooth["uncertainty_mm"]
    bpy.ops.cuspid.sample_posterior()
    assert json.loads(mouth.cuspid.record)["posterior"]["method"] == "metropolis-hastings"
    assert tooth["uncertainty_mm"] != expected_mm and tooth["uncertainty_mm"] == pytest.approx(expected_mm, rel=0.5)
    assert (points(tooth) == before).all()
