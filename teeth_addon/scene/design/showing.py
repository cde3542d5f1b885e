"""Making, showing and removing the designed teeth, and keeping them in step with the mouth."""

import json
import zlib
from collections.abc import Iterator
from contextlib import suppress

import bpy
import numpy as np
from bpy.types import Material

from ....core.bridge import KEYABLE, KINDS, Design
from ....core.bridge.design import BRACES, BRACES_ROUGHNESS, dentitions_of, save_textures
from ....core.bridge.scene import Array, Reconstruction
from ....core.errors import InputError
from ...blender.arrays import read_array, shape_keys
from ...blender.borrowed import assign, has_property
from ...blender.curves import add_driver, set_share
from ...blender.nodes import main_shader, set_inputs
from ...state import parts
from ...state.mouth import Collection
from ...state.paths import scratch_folder
from ...state.settings import Scene
from .. import stand_ins
from ..character.binding import FIT
from ..stand_ins import Key
from . import designing

STILL_MM = 1e-3
"""A mesh that moves less than this as a treatment grows gets no shape key."""


def apply(mouth: Collection, design: Design) -> None:
    """Apply a design, and show its teeth in place of the mouth's own. An empty one removes them."""
    if design:
        take(mouth, design, designing.designed(mouth, design))
    else:
        discard(mouth)


def take(mouth: Collection, design: Design, result: Reconstruction) -> None:
    """Show a result that this design has made of the mouth."""
    assert result.designed
    state, before, rig = mouth.cuspid_design, _amounts(mouth), parts.root(mouth)
    growing = {name: (each, designing.growth_of(result, i)) for name, i, each in _growing(design)}
    stand_ins.hide(mouth)
    with scratch_folder() as folder:
        if result.textures:
            save_textures(result.textures, folder)
        materials = stand_ins.dress(mouth, parts.DESIGNED, folder)
    keys = {name: Key(_moving(offsets), built_in=amount) for name, (amount, offsets) in growing.items()} | _fit_key(
        mouth
    )
    is_joined = mouth.cuspid_delivery.joined
    built = stand_ins.build(mouth, parts.DESIGNED, result.mouth, materials, keys, is_joined)
    for row, mesh in result.braces.items():
        stand_ins.add_rigid(mouth, parts.DESIGNED, f"{parts.BRACES} {row}", mesh, _steel(mouth))
    for name in before.keys() - growing.keys():
        rig.pop(name, None)
    for name, (amount, _) in growing.items():
        if amount != before.get(name) or not has_property(rig, name):
            set_share(rig, name, "How far they have grown", amount)
            rig.update_tag()  # A driver that once misses the property stays invalid.
        for key in (key for part in built.values() for key in shape_keys(part.data) if key.name == name):
            driver = assign(add_driver(key, "value"), type="SUM")  # An expression would need trusted scripts.
            assign(driver.variables.new().targets[0], id=rig, data_path=f'["{name}"]')
    stand_ins.show(mouth, parts.DESIGNED)
    after = dentitions_of(result)[1]
    state.finish = json.dumps({"teeth": sorted(after.restored), "shades": dict(after.shades)})
    state.applied, state.made_from = json.dumps(design.to_json()), _made_from(mouth)
    state.remarks, state.fault, state.is_shown = "\n".join(result.designed.remarks), "", True


def discard(mouth: Collection) -> None:
    """Remove the designed teeth. The list of treatments stays."""
    for name in _amounts(mouth):
        parts.root(mouth).pop(name, None)
    _remove_teeth(mouth)
    assign(mouth.cuspid_design, applied="", made_from="", remarks="", fault="", is_shown=False)


def keep_up(scene: Scene) -> None:
    """Show the design unless something else is in the way, and apply it again first if the mouth has changed."""
    settings, mouth = scene.cuspid, scene.cuspid.mouth
    state, shown = mouth.cuspid_design, mouth.cuspid_restore.shown
    if shown not in ("", parts.DESIGNED) or bpy.context.mode not in ("OBJECT", "POSE"):
        return
    if not state.is_shown or (settings.showing != "NONE" and not settings.previewed):
        stand_ins.hide(mouth)
    elif state.made_from != _made_from(mouth):
        try:
            apply(mouth, state.applied_design())
        except InputError as error:
            _remove_teeth(mouth)
            state.made_from, state.fault = _made_from(mouth), str(error)
    elif not (shown or state.fault):
        stand_ins.show(mouth, parts.DESIGNED)


def _remove_teeth(mouth: Collection) -> None:
    if mouth.cuspid_restore.shown == parts.DESIGNED:
        stand_ins.hide(mouth)
    stand_ins.discard(mouth, parts.DESIGNED)
    stand_ins.undress(mouth, parts.DESIGNED)


def _steel(mouth: Collection) -> Material:
    if not (made := parts.find(mouth, parts.MATERIAL, key := f"{parts.DESIGNED} {parts.BRACES}")):
        made = assign(bpy.data.materials.new("Cuspid Steel"), diffuse_color=(*BRACES, 1), metallic=1)
        set_inputs(main_shader(made), {"Base Color": (*BRACES, 1), "Metallic": 1, "Roughness": BRACES_ROUGHNESS})
        parts.remember(mouth, parts.MATERIAL, key, made)
    return made


def _made_from(mouth: Collection) -> str:
    """Return text that also changes with whatever moves the meshes: their keys, and the character that drives them."""
    delivery, gum = mouth.cuspid_delivery, parts.find(mouth, parts.GUM, "lower")
    keys = [(key.name, zlib.crc32(read_array(key.data, "co").tobytes())) for key in shape_keys(gum.data)] if gum else []
    has_bones = bool(parts.root(mouth).data.bones)
    return f"{designing.digest_of(mouth)} {delivery.joined} {delivery.attached.links.keys()} {keys} {has_bones}"


def _growing(design: Design) -> Iterator[tuple[str, int, float]]:
    """Yield the name, index and amount of each treatment that can be keyed."""
    counts = dict.fromkeys(KEYABLE, 0)
    for index, each in enumerate(design.treatments):
        if each.kind in counts:
            counts[each.kind] += 1
            yield f"{KINDS[each.kind].label} {counts[each.kind]}".removesuffix(" 1"), index, each["amount"]


def _amounts(mouth: Collection) -> dict[str, float]:
    """Return the amounts of those that were last applied, by name."""
    with suppress(InputError):
        return {name: amount for name, _, amount in _growing(mouth.cuspid_design.applied_design())}
    return {}


def _moving(offsets: dict[int | str, Array]) -> dict[int | str, Array]:
    return {part: own for part, own in offsets.items() if np.abs(own).max() > STILL_MM}


def _fit_key(mouth: Collection) -> dict[str, Key]:
    """Return the key that fits the mouth's own roots and gums into a character, if they have one."""
    offsets: dict[int | str, Array] = {}
    for name, part in (parts.find_all(mouth, parts.TOOTH) | parts.find_all(mouth, parts.GUM)).items():
        for key in (key for key in shape_keys(part.data) if key.name == FIT):
            change = read_array(key.data, "co") - read_array(key.relative_key.data, "co")
            offsets[int(name) if name.isdecimal() else name] = change / mouth.cuspid.units_per_mm
    return {FIT: Key(offsets, value=1)} if offsets else {}
