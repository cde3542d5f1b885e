"""The helper scene's render engine."""

import traceback
from typing import TYPE_CHECKING, Any, ClassVar, cast

from bpy.types import Depsgraph, RenderEngine

from ....core.cli import explained
from ....core.errors import InputError
from . import ENGINE, NAME

if TYPE_CHECKING:
    from .render import Patch


class CUSPID_RENDER_replacement(RenderEngine):
    bl_idname = ENGINE
    bl_label = f"{NAME} (Internal)"
    bl_use_eevee_viewport = True
    bl_use_shading_nodes_custom = False

    fault: ClassVar = ""
    """Why the last frame could not be made, for the panel. A render may not write to the scene."""

    def render(self, depsgraph: Depsgraph) -> None:
        from .render import alarm, render_layer

        size, fault = (self.resolution_x, self.resolution_y), ""
        try:
            patch = render_layer(depsgraph, size)
        except Exception as error:  # Blender would go on, and save the bare plate as if all were well.
            if isinstance(error, InputError | OSError):
                fault = explained(error)
            else:
                traceback.print_exc()
                fault = f"Cuspid failed; see the console. {error!r}"
            self.report({"ERROR"}, f"{NAME}: {fault}")
            self.error_set(fault)
            patch = alarm(f"{NAME}: {fault}", size)
        type(self).fault = fault
        if patch:
            self._show(patch, cast(Any, depsgraph.scene.background_set or depsgraph.scene).render)

    def _show(self, patch: "Patch", settings: Any) -> None:
        """Hand Blender the part of a patch that is in the render region, from whose corner it counts pixels."""
        picture, left, top = patch
        picture, bottom = picture[::-1], self.resolution_y - top - len(picture)
        if settings.use_border:
            left -= int(settings.border_min_x * self.resolution_x)
            bottom -= int(settings.border_min_y * self.resolution_y)
        picture = picture[max(-bottom, 0) :, max(-left, 0) :]
        whole = self.begin_result(0, 0, self.resolution_x, self.resolution_y)
        room_x, room_y = whole.resolution_x - max(left, 0), whole.resolution_y - max(bottom, 0)
        self.end_result(whole, cancel=True)
        picture = picture[: max(room_y, 0), : max(room_x, 0)]
        if picture.size:
            result: Any = self.begin_result(max(left, 0), max(bottom, 0), picture.shape[1], picture.shape[0])
            result.layers[0].passes["Combined"].rect.foreach_set(picture.ravel())
            self.end_result(result)
