"""Sampling the posterior, and showing the errors as a heat map."""

from dataclasses import replace

import bpy
import numpy as np
from bpy.types import Material

from ....core.bridge import row_of
from ....core.bridge.scene import Array, Mesh, Mouth, read_result
from ....core.errors import InputError
from ...blender.arrays import attribute, fill_image, write_array
from ...blender.nodes import main_shader
from ...scene import meshes, results, stand_ins
from ...scene.materials import connect_map
from ...state import parts
from ...state.mouth import Collection
from ...state.stored import active_mouth
from ...ui.jobs import Job, Steps
from . import HEAT_SCALE

RAMP = (128, 4)
"""The size of the heat map's picture, which has the errors' colours along its top half and the gum's grey below."""
GUM_GREY = 0.45


def sample_posterior(job: Job) -> Steps:
    mouth = active_mouth(job.scene)
    if not (results.read(mouth).mattes or results.read(mouth).scans):
        raise InputError("has no photos to sample against", "add some and reconstruct", mouth.name)
    given, folder = job.folder / "given", job.folder / "sampled"
    results.write_folder(mouth, given)
    revision = mouth.cuspid.revision
    yield ["posterior", str(given), f"--output={folder}"]
    mouth, sampled = active_mouth(job.scene), read_result(folder, textures=False)
    if mouth.cuspid.revision != revision:
        raise InputError("the mouth was changed while it was sampled", "sample it again")
    errors = {name: getattr(sampled, name) for name in ("uncertainty", "uncertainty_mm", "confidence")}
    had_heat = mouth.cuspid_restore.shown == parts.HEAT
    results.save(mouth, replace(results.read(mouth), **errors))
    for fdi, tooth in parts.find_all(mouth, parts.TOOTH).items():
        tooth["uncertainty_mm"] = sampled.uncertainty_mm[int(fdi)]
    if had_heat:
        show_heat(mouth)


def show_heat(mouth: Collection) -> None:
    """Show the heat map. Solid shading shows textures, so each vertex's error becomes its UV in a colour ramp."""
    result, now = results.read(mouth), meshes.read_mouth(mouth)
    errors_mm = {fdi: result.heat_mm(fdi) for fdi in now.teeth if fdi in result.mouth.teeth}
    stand_ins.hide(mouth)

    def ramped(mesh: Mesh, errors: Array, v: float) -> Mesh:
        uv = np.dstack([errors[mesh.quads] / HEAT_SCALE[-1][0], np.full(mesh.quads.shape, v)])
        return replace(mesh, uv=uv.clip(0, 0.99))

    teeth = {fdi: ramped(now.teeth[fdi], errors, 0.75) for fdi, errors in errors_mm.items()}
    gums = {row: ramped(gum, np.full(len(gum.vertices), 0.1), 0.25) for row, gum in now.gums.items()}
    for row, stand_in in stand_ins.build(mouth, parts.HEAT, Mouth(teeth, gums), [_heat_material(mouth)] * 2).items():
        errors = np.concatenate([np.zeros(0), *(errors_mm[fdi] for fdi in teeth if row_of(fdi) == row)])
        values = attribute(stand_in.data, "uncertainty_mm", "FLOAT")
        write_array(values, "value", np.pad(errors, (0, len(values) - len(errors))))
    stand_ins.show(mouth, parts.HEAT)


def _heat_material(mouth: Collection) -> Material:
    if not (made := parts.find(mouth, parts.HEAT_MATERIAL)):
        made = bpy.data.materials.new("Cuspid Uncertainty")
        shader = main_shader(made)
        connect_map(shader, shader.inputs["Base Color"], "colour", _ramp(), 0)
        parts.remember(mouth, parts.HEAT_MATERIAL, "", made)
    return made


def _ramp() -> bpy.types.Image:
    errors_mm, *channels = np.array([[mm, *colour] for mm, _, colour in HEAT_SCALE]).T
    pixels = np.full((*RAMP[::-1], 4), [GUM_GREY] * 3 + [1], np.float32)
    along = np.linspace(0, errors_mm[-1], RAMP[0])
    pixels[RAMP[1] // 2 :, :, :3] = np.transpose([np.interp(along, errors_mm, channel) for channel in channels])
    return fill_image(bpy.data.images.new("Cuspid Uncertainty", *RAMP), pixels)
