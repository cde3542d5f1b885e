"""The Blender add-on. Its imports run one way: features, ui, scene, state, blender.

Enabling it loads only Blender and the standard library. So each feature's `ui` imports its `actions`, and anything else
that needs numpy, when an operator runs.
"""

from contextlib import ExitStack
from typing import Any, cast

import bpy
from bpy.app import handlers

from . import command
from .blender import colour_spaces
from .features import sidebar
from .features.character import ui as character
from .features.correct import mouse, refit, sliders, tools
from .features.correct import ui as correct
from .features.design import panel as design_panel
from .features.design import tools as design_tools
from .features.design import ui as design
from .features.export import ui as export
from .features.footage import ui as footage
from .features.photos import ui as photos
from .features.replacement import engine
from .features.replacement import ui as replacement
from .features.restore import ui as restore
from .features.scan import ui as scan
from .features.soft import ui as soft
from .features.uncertainty import ui as uncertainty
from .state import attachment, mouth, paths, preferences, settings
from .state import design as treatments
from .ui import jobs

MODULES = (
    *(preferences, attachment, treatments, mouth, settings, photos, tools, correct, uncertainty),
    *(footage, engine, replacement, scan, design, design_tools, design_panel, restore, character, export, sidebar),
)
"""The classes of these modules whose names begin with CUSPID or Cuspid are registered, in the order of the source."""
GROUPS = (
    (bpy.types.Scene, "cuspid", settings.CuspidSettings),
    (bpy.types.Scene, "cuspid_replacement", settings.CuspidReplacement),
    (bpy.types.Collection, "cuspid", mouth.CuspidMouth),
    (bpy.types.Collection, "cuspid_design", treatments.CuspidDesign),
    (bpy.types.Collection, "cuspid_restore", mouth.CuspidRestore),
    (bpy.types.Collection, "cuspid_delivery", mouth.CuspidDelivery),
    (bpy.types.Collection, "cuspid_soft", mouth.CuspidSoft),
)
"""Everything that a .blend keeps is under one of these names."""
HANDLERS = (
    (handlers.save_pre, paths.note_home),
    (handlers.load_pre, refit.before_history),
    (handlers.load_pre, jobs.cancel_before_load),
    (handlers.load_post, paths.follow_move),
    (handlers.load_post, soft.after_load),
    (handlers.undo_pre, refit.before_history),
    (handlers.redo_pre, refit.before_history),
    (handlers.undo_post, refit.after_undo),
    (handlers.redo_post, refit.after_redo),
    (handlers.undo_post, sliders.after_history),
    (handlers.redo_post, sliders.after_history),
)

_undo = ExitStack()
"""The steps that `unregister` takes."""


def register() -> None:
    colour_spaces.expose_libraries()
    for module in MODULES:
        for name, cls in vars(module).items():
            if name.lower().startswith("cuspid") and cls.__module__ == module.__name__:
                bpy.utils.register_class(cls)
                _undo.callback(bpy.utils.unregister_class, cls)
    for owner, name, group in GROUPS:
        setattr(owner, name, cast(Any, bpy.props).PointerProperty(type=group))
        _undo.callback(delattr, owner, name)
    bpy.types.TOPBAR_MT_file_import.append(scan.draw_import_entry)
    _undo.callback(bpy.types.TOPBAR_MT_file_import.remove, scan.draw_import_entry)
    for event, handler in HANDLERS:
        event.append(handler)
        _undo.callback(event.remove, handler)
    _undo.callback(bpy.utils.unregister_cli_command, cast(Any, bpy.utils).register_cli_command("cuspid", command.main))
    if not bpy.app.background:
        for each in (tools, design_tools):
            mouse.take_over(each.KEYS, each.draw_overlay, _undo)


def unregister() -> None:
    refit.stop()
    jobs.Job.cancel_running()
    _undo.close()
