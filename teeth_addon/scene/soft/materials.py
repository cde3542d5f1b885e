"""Mucosa and saliva. Exporters and EEVEE get plain Principled shaders, and Cycles an output of its own."""

from dataclasses import replace

import bpy
from bpy.types import Material

from ...blender.borrowed import assign
from ...blender.nodes import Builder, main_shader, mix_for_cycles, set_inputs
from ...state import parts
from ...state.mouth import Collection
from ..materials import CORNER, ENAMEL, GUM, Tissue, apply_shades, material

TONGUE = replace(
    GUM,
    name="Tongue",
    atlas="tongue",
    colour=(0.54, 0.16, 0.16, 1),
    scatter_mm=(3.5, 1.4, 1.1),
    lighter=(0.07, 0.17, 0.16),
    darker=(-0.4, -0.35, -0.3),
)
LINING = replace(GUM, name="Lining", atlas="lining", colour=(0.48, 0.11, 0.11, 1), roughness=0.3)
"""It scatters and takes a shade as the gum does, so that no seam shows between them."""
TISSUES = {tissue.atlas: tissue for tissue in (TONGUE, LINING)}

WHITE, FILM_ROUGHNESS, FILM_ALPHA = (1, 1, 1, 1), 0.08, 0.04
"""A film of water is a faint mirror. Drawn as one, it is the same in every renderer and format, and casts no shade."""
WATER_IOR = 1.34
CHEEK = "cuspid_cheek"
"""An attribute of the lining: 1 where it lets light in if it is cut away."""


def soft_tissues(mouth: Collection) -> list[Tissue]:
    return [tissue for name, tissue in TISSUES.items() if parts.find(mouth, parts.MATERIAL, name)]


def tissues_of(mouth: Collection) -> list[Tissue]:
    """Return every tissue that the mouth has a material for."""
    return [ENAMEL, GUM, *soft_tissues(mouth)]


def soft_material(mouth: Collection, name: str) -> Material:
    """Return the material of "tongue", "lining" or "saliva", making it if need be."""
    if existing := parts.find(mouth, parts.MATERIAL, name):
        return existing
    if name not in TISSUES:
        parts.remember(mouth, parts.MATERIAL, name, made := _saliva())
        return made
    made = material(mouth, TISSUES[name])
    apply_shades(mouth, [TISSUES[name]])
    if (attached := mouth.cuspid_delivery.attached).is_bound:
        main_shader(made).inputs["Subsurface Scale"].default_value *= attached.scale
    if name == "lining":
        _cut_away(made)
    return made


def _saliva() -> Material:
    made = assign(bpy.data.materials.new("Cuspid Saliva"), diffuse_color=(*WHITE[:3], FILM_ALPHA))
    assign(made, roughness=FILM_ROUGHNESS, surface_render_method="BLENDED", use_backface_culling=True)
    set_inputs(
        main_shader(made), {"Base Color": WHITE, "Metallic": 1, "Roughness": FILM_ROUGHNESS, "Alpha": FILM_ALPHA}
    )
    b = Builder(made.node_tree, CORNER)
    from_outside = b.math("SUBTRACT", 1, b.node("ShaderNodeNewGeometry").outputs["Backfacing"])
    reflected = b.math("MULTIPLY", b.output("ShaderNodeFresnel", WATER_IOR), from_outside)
    mirror = b.output("ShaderNodeBsdfAnisotropic", WHITE, FILM_ROUGHNESS)
    mix_for_cycles(b, made, reflected, b.output("ShaderNodeBsdfTransparent"), mirror)
    return made


def _cut_away(lining: Material) -> None:
    """Hide the lining's outside, so that a camera anywhere sees the teeth against its far wall.

    The cheek that is hidden lets light in too. The throat never does, and so stays dark.
    """
    lining.use_backface_culling = True
    b = Builder(lining.node_tree, CORNER)
    geometry, is_seen = b.node("ShaderNodeNewGeometry").outputs, b.node("ShaderNodeLightPath").outputs["Is Camera Ray"]
    place, normal = (
        b.output("ShaderNodeVectorTransform", geometry[name], vector_type=kind, convert_to="CAMERA")
        for name, kind in (("Position", "POINT"), ("True Normal", "VECTOR"))
    )
    # The normal is turned to face each ray, so a face's own direction needs Backfacing too.
    turned_away = b.math(
        "GREATER_THAN", b.node("ShaderNodeVectorMath", place, normal, operation="DOT_PRODUCT").outputs[1], 0
    )
    is_outside = b.math("ABSOLUTE", b.math("SUBTRACT", turned_away, geometry["Backfacing"]))
    cheek = b.node("ShaderNodeAttribute", attribute_name=CHEEK).outputs[2]
    to_light = b.math("MULTIPLY", b.math("MULTIPLY", is_outside, cheek), b.math("SUBTRACT", 1, is_seen))
    gone = b.math("MULTIPLY_ADD", is_seen, geometry["Backfacing"], to_light)
    mix_for_cycles(b, lining, gone, main_shader(lining).outputs[0], b.output("ShaderNodeBsdfTransparent"))
