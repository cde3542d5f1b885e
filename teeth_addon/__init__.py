"""The Blender add-on: panels call operators, operators run steps, and steps build the scene from core's results.

Only what is imported here loads when the add-on is enabled. Anything that needs numpy waits for an operator.
"""

import bpy

from . import command, footage, operators, panels, photos, properties, worker

CLASSES = (*properties.CLASSES, *photos.CLASSES, *operators.CLASSES, *panels.CLASSES, *footage.CLASSES)
_register_classes, _unregister_classes = bpy.utils.register_classes_factory(CLASSES)
_commands: list[object] = []


def register() -> None:
    _register_classes()
    bpy.types.Scene.cuspid = bpy.props.PointerProperty(type=properties.CuspidSettings)
    bpy.types.Collection.cuspid = bpy.props.PointerProperty(type=properties.CuspidMouth)
    _commands.append(bpy.utils.register_cli_command("cuspid", command.main))


def unregister() -> None:
    worker.Job.cancel_running()
    bpy.utils.unregister_cli_command(_commands.pop())
    del bpy.types.Collection.cuspid, bpy.types.Scene.cuspid
    _unregister_classes()
