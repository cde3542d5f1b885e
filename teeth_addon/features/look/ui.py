"""The sliders of the materials."""

from bpy.types import UILayout

from ...state import parts
from ...state.mouth import Collection, shade_changed, wetness_changed
from ...state.settings import Context
from ...ui.panels import draw_sliders


def draw_look(context: Context, layout: UILayout, mouth: Collection) -> None:
    """Teeth are whitened by a design. Their own slider shows only if a script or an earlier .blend has moved it."""
    draw_sliders(layout, mouth.cuspid_delivery, ("shade", "gum_shade", "wetness")[not mouth.cuspid_delivery.shade :])
    if context.space_data.shading.type in ("SOLID", "WIREFRAME"):
        layout.prop_enum(context.space_data.shading, "type", "MATERIAL", text="Show Materials")


@shade_changed.connect
def _apply_shades(mouth: Collection) -> None:
    from ...scene.materials import apply_shades
    from ...scene.soft.materials import tissues_of

    apply_shades(mouth, tissues_of(mouth))
    _pass_to_design(mouth)


@wetness_changed.connect
def _apply_wetness(mouth: Collection) -> None:
    from ...scene.materials import apply_wetness
    from ...scene.soft.materials import tissues_of

    apply_wetness(mouth, tissues_of(mouth))
    _pass_to_design(mouth)


def _pass_to_design(mouth: Collection) -> None:
    from ...scene.stand_ins import dress

    if parts.find_all(mouth, parts.DESIGNED):
        dress(mouth, parts.DESIGNED)
