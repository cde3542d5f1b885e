"""The helper scene, which has our render engine. It sees the artist's scene as its background."""

import bpy

from ....core.bridge.rendering import INDEX
from ...blender.borrowed import assign
from ...blender.nodes import clear_group, main_shader, set_inputs
from ...state.mouth import Collection
from ...state.settings import Scene, own_scenes
from . import ENGINE, NAME

STAGES = "stages"
OFFSET = "cuspid_shift"
"""A property of the helper scene: what is added to a plate's number to get the scene's frame."""
ALARM = (1.0, 0.0, 1.0, 1.0)
"""A frame that cannot be made has this colour, as Blender neither stops nor fails for a helper scene.

So has the helper's world, which is what a Blender without the add-on renders.
"""
FOREIGN = "cuspid_foreign"
"""Version 0.3.0 put this property on the artist's meshes."""


def build_studio(scene: Scene, mouth: Collection, folder: str, offset: int) -> None:
    """`folder` holds the stages, and is as Blender is to hold it."""
    remove_studio(scene)
    settings = scene.cuspid_replacement
    studio = settings.studio = assign(bpy.data.scenes.new(NAME), background_set=scene, camera=scene.camera)
    assign(studio.render, engine=ENGINE, use_compositing=False, use_simplify=True, simplify_subdivision_render=0)
    assign(studio.render, fps=scene.render.fps, fps_base=scene.render.fps_base)
    # The artist may exclude the mouth, to keep it out of their own render.
    studio.collection.children.link(mouth)
    studio[OFFSET] = offset
    studio.eevee.taa_render_samples = 1
    studio.world = bpy.data.worlds.new(f"{NAME} Needs the Add-on")
    set_inputs(main_shader(studio.world), {"Color": ALARM})
    settings.stages = assign(bpy.data.images.new(f".{NAME}", 1, 1), source="FILE")
    settings.stages.filepath_raw = f"{folder}/{STAGES}/{INDEX}"


def output_folder(scene: Scene) -> str:
    """Return the folder that holds the stages, as Blender now has it."""
    return scene.cuspid_replacement.stages.filepath_raw[: -len(f"/{STAGES}/{INDEX}")]


def remove_studio(scene: Scene) -> None:
    """Remove the helper scene, unless this scene is a copy and the helper is its original's."""
    settings = scene.cuspid_replacement
    if (studio := settings.studio) and studio.background_set in own_scenes() and studio.background_set != scene:
        settings.studio = settings.stages = settings.compositing = None
    elif studio:
        for each in studio.objects:
            each.pop(FOREIGN, None)
        action = studio.animation_data and studio.animation_data.action
        world = studio.world if studio.world and studio.world.name.startswith(NAME) else None
        bpy.data.batch_remove([each for each in (action, world, settings.stages, studio) if each])
    if settings.shading:
        for tree in (material.node_tree for material in bpy.data.materials if material.node_tree):
            for node in [node for node in tree.nodes if getattr(node, "node_tree", None) == settings.shading]:
                tree.nodes.remove(node)
        bpy.data.node_groups.remove(clear_group(settings.shading))
