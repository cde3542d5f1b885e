"""What belongs to the user and not to a .blend."""

from typing import cast

import bpy
from bpy.types import Addon, AddonPreferences, Context

from ...core.bridge import NOTATIONS
from ..blender import props


class CuspidPreferences(AddonPreferences):
    bl_idname = __package__.rsplit(".", 2)[0]

    notation = props.enum(
        name="Tooth Numbers",
        description="How the sidebar numbers teeth. Any of these can be typed",
        items=[(name, name, example) for name, example in NOTATIONS.items()],
    )

    def draw(self, context: Context) -> None:
        self.layout.prop(self, "notation")


def preferences() -> CuspidPreferences | None:
    """A checkout that was registered by a script has none."""
    entry: Addon | None = bpy.context.preferences.addons.get(CuspidPreferences.bl_idname)
    return cast(CuspidPreferences, entry.preferences) if entry else None


def notation() -> str:
    return own.notation if (own := preferences()) else "FDI"
