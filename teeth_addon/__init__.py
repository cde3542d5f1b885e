"""The Blender add-on: panels call operators, operators run steps, and steps build the scene from core's results.

Only what is imported here loads when the add-on is enabled. Anything that needs numpy waits for an operator.
"""

from contextlib import ExitStack

import bpy
from bpy.app import handlers

from . import (
    colour,
    command,
    correct_operators,
    delivery,
    footage,
    lips,
    operators,
    panels,
    paths,
    photos,
    properties,
    refit,
    restore,
    scans,
    tools,
    workbench,
    worker,
)

MODULES = (properties, photos, operators, tools, correct_operators, panels, workbench, footage, lips, scans, restore)
"""Each has the CLASSES to register."""
HANDLERS = (
    (handlers.save_pre, paths.note_home),
    (handlers.load_pre, refit.before_history),
    (handlers.load_pre, worker.cancel_before_load),
    (handlers.load_post, paths.follow_move),
    (handlers.undo_pre, refit.before_history),
    (handlers.redo_pre, refit.before_history),
    (handlers.undo_post, refit.after_undo),
    (handlers.redo_post, refit.after_redo),
)

_undo = ExitStack()
"""What `unregister` has to do."""


def register() -> None:
    colour.expose_libraries()
    for cls in (cls for module in MODULES for cls in module.CLASSES):
        bpy.utils.register_class(cls)
        _undo.callback(bpy.utils.unregister_class, cls)
    for owner, group in ((bpy.types.Scene, properties.CuspidSettings), (bpy.types.Collection, properties.CuspidMouth)):
        owner.cuspid = bpy.props.PointerProperty(type=group)
        _undo.callback(delattr, owner, "cuspid")
    delivery.register()
    _undo.callback(delivery.unregister)
    bpy.types.TOPBAR_MT_file_import.append(scans.draw_import_entry)
    _undo.callback(bpy.types.TOPBAR_MT_file_import.remove, scans.draw_import_entry)
    for event, handler in HANDLERS:
        event.append(handler)
        _undo.callback(event.remove, handler)
    _undo.callback(bpy.utils.unregister_cli_command, bpy.utils.register_cli_command("cuspid", command.main))
    if not bpy.app.background:
        _take_the_mouse()


def unregister() -> None:
    refit.stop()
    worker.Job.cancel_running()
    _undo.close()


def _take_the_mouse() -> None:
    """Both do nothing except in a viewport that shows a picture for correction."""
    space = bpy.types.SpaceView3D
    _undo.callback(
        space.draw_handler_remove, space.draw_handler_add(tools.draw_overlay, (), "WINDOW", "POST_PIXEL"), "WINDOW"
    )
    for mode in ("Object Mode", "Pose"):
        items = bpy.context.window_manager.keyconfigs.addon.keymaps.new(name=mode).keymap_items
        for button, classes in tools.KEYS.items():
            for cls in classes:
                _undo.callback(items.remove, items.new(cls.bl_idname, button, "PRESS"))
