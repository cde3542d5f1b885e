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
    delivery_settings,
    export_panel,
    footage,
    lips,
    mouse,
    operators,
    panels,
    paths,
    photos,
    properties,
    refit,
    replace,
    restore,
    scans,
    tools,
    uncertainty,
    workbench,
    worker,
)
from .character import panel as character_panel

MODULES = (
    *(properties, photos, operators, panels),
    *(tools, correct_operators, workbench, uncertainty),
    *(footage, lips, replace, scans, restore),
    *(delivery_settings, delivery, character_panel, export_panel),
)
"""Each has the CLASSES to register."""
GROUPS = (
    (bpy.types.Scene, "cuspid", properties.CuspidSettings),
    (bpy.types.Scene, "cuspid_replacement", replace.CuspidReplacement),
    (bpy.types.Collection, "cuspid", properties.CuspidMouth),
    (bpy.types.Collection, "cuspid_restore", restore.CuspidRestore),
    (bpy.types.Collection, "cuspid_delivery", delivery_settings.CuspidDelivery),
)
"""All that a .blend keeps, and under which names."""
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
    for owner, name, group in GROUPS:
        setattr(owner, name, bpy.props.PointerProperty(type=group))
        _undo.callback(delattr, owner, name)
    bpy.types.TOPBAR_MT_file_import.append(scans.draw_import_entry)
    _undo.callback(bpy.types.TOPBAR_MT_file_import.remove, scans.draw_import_entry)
    for event, handler in HANDLERS:
        event.append(handler)
        _undo.callback(event.remove, handler)
    _undo.callback(bpy.utils.unregister_cli_command, bpy.utils.register_cli_command("cuspid", command.main))
    if not bpy.app.background:
        mouse.take_over(tools.KEYS, _undo)


def unregister() -> None:
    refit.stop()
    worker.Job.cancel_running()
    _undo.close()
