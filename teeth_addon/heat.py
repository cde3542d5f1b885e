"""What the buttons of the Uncertainty panel do."""

from dataclasses import replace

import bpy
import numpy as np
from bpy.types import Collection, Material

from ..core.errors import InputError
from ..core.geometry.arrays import Array
from ..core.geometry.mesh import Mesh
from ..core.model.mouth import Mouth
from ..core.model.numbers import row_of
from ..core.result.reading import read_result
from . import meshes, parts, stand_ins, stored
from .anchors import put
from .uncertainty import HEAT, HEAT_SCALE
from .worker import Job, Steps

HEAT_MATERIAL = "heat material"
RAMP = (128, 4)
"""The size of the heat map's picture: errors along its top half, and the gum's grey below."""
GUM_GREY = 0.45


def sample_posterior(job: Job) -> Steps:
    mouth, given, folder = stored.active(job.scene), job.folder / "given", job.folder / "sampled"
    stored.export(mouth, given)
    revision = mouth.cuspid.revision
    yield ["posterior", str(given), f"--output={folder}"]
    mouth, sampled = stored.active(job.scene), read_result(folder, textures=False)
    if mouth.cuspid.revision != revision:
        raise InputError("the mouth was changed while it was sampled", "sample it again")
    errors = {name: getattr(sampled, name) for name in ("uncertainty", "uncertainty_mm", "confidence")}
    had_heat = mouth.cuspid_restore.shown == HEAT
    stored.save(mouth, replace(stored.read(mouth), **errors))
    for fdi, tooth in parts.find_all(mouth, parts.TOOTH).items():
        tooth["uncertainty_mm"] = sampled.uncertainty_mm[int(fdi)]
    if had_heat:
        show_heat(mouth)


def show_heat(mouth: Collection) -> None:
    """Each vertex's error is its UV in a ramp, since solid shading shows textures; and its `uncertainty_mm`."""
    result, now = stored.read(mouth), meshes.read_mouth(mouth)
    errors_mm = {fdi: result.heat_mm(fdi) for fdi in now.teeth if fdi in result.mouth.teeth}
    stand_ins.withdraw(mouth)

    def ramped(mesh: Mesh, errors: Array, v: float) -> Mesh:
        uv = np.dstack([errors[mesh.quads] / HEAT_SCALE[-1][0], np.full(mesh.quads.shape, v)])
        return replace(mesh, uv=uv.clip(0, 0.99))

    teeth = {fdi: ramped(now.teeth[fdi], errors, 0.75) for fdi, errors in errors_mm.items()}
    gums = {row: ramped(gum, np.full(len(gum.vertices), 0.1), 0.25) for row, gum in now.gums.items()}
    for row, stand_in in stand_ins.lay(mouth, HEAT, Mouth(teeth, gums), [_heat_material(mouth)] * 2).items():
        errors = np.concatenate([np.zeros(0), *(errors_mm[fdi] for fdi in teeth if row_of(fdi) == row)])
        attribute = stand_in.data.attributes.new("uncertainty_mm", "FLOAT", "POINT")
        put(attribute.data, "value", np.pad(errors, (0, len(attribute.data) - len(errors))))
    stand_ins.show(mouth, HEAT)


def _heat_material(mouth: Collection) -> Material:
    if not (made := parts.find(mouth, HEAT_MATERIAL)):
        made = bpy.data.materials.new("Cuspid Uncertainty")
        if made.node_tree is None:
            made.use_nodes = True
        tree = made.node_tree
        shader = next(node for node in tree.nodes if node.type == "BSDF_PRINCIPLED")
        ramp = tree.nodes.new("ShaderNodeTexImage")
        ramp.image, ramp.location, tree.nodes.active = _ramp(), (shader.location.x - 300, shader.location.y), ramp
        tree.links.new(ramp.outputs["Color"], shader.inputs["Base Color"])
        parts.remember(mouth, HEAT_MATERIAL, "", made)
    return made


def _ramp() -> bpy.types.Image:
    errors_mm, *channels = np.array([[mm, *colour] for mm, _, colour in HEAT_SCALE]).T
    pixels = np.full((*RAMP[::-1], 4), [GUM_GREY] * 3 + [1], np.float32)
    along = np.linspace(0, errors_mm[-1], RAMP[0])
    pixels[RAMP[1] // 2 :, :, :3] = np.transpose([np.interp(along, errors_mm, channel) for channel in channels])
    image = bpy.data.images.new("Cuspid Uncertainty", *RAMP)
    image.pixels.foreach_set(pixels.ravel())
    image.pack()
    return image
