"""The soft parts' switches, and giving the mouths of an earlier .blend their soft parts."""

from bpy.app.handlers import persistent
from bpy.types import UILayout

from ....core.bridge import SOFT_PARTS
from ...state import parts
from ...state.mouth import Collection, all_mouths, soft_switched


@soft_switched.connect
def _switch(mouth: Collection) -> None:
    from .actions import switch

    switch(mouth)


@persistent
def after_load(*_: object) -> None:
    for mouth in all_mouths():
        if not (mouth.cuspid_soft.is_laid or mouth.library or mouth.override_library):
            from .actions import gain

            gain(mouth)


def draw_soft_parts(layout: UILayout, mouth: Collection) -> None:
    row = layout.row(align=True)
    for name in SOFT_PARTS:
        row.prop(mouth.cuspid_soft, name, toggle=True)
    tongue = parts.find(mouth, parts.SOFT, "tongue") if mouth.cuspid_soft.tongue else None
    if tongue and (keys := tongue.data.shape_keys) and parts.TONGUE_OUT in keys.key_blocks:
        layout.prop(keys.key_blocks[parts.TONGUE_OUT], "value", text="Tongue Out", slider=True)
