"""USD, with the translucency that Blender's exporter leaves out of a preview surface, or in Blender 5 overstates."""

import re
from pathlib import Path
from typing import Any, cast

import bpy
from bpy.types import Material

from ....core.bridge.scene import remove
from ...blender.nodes import nodes_of, source_of
from ...scene.materials import TRANSLUCENCY
from .export_scene import ExportScene

OUR_TILE = re.compile(r"(_maps[/\\]mouth_\w+)\.10\d\d\.")


def write_usd(path: Path, copy: ExportScene) -> None:
    """Deep maps are for film renderers, which also get a MaterialX network, as only that scatters under the surface."""

    class Finish(bpy.types.USDHook):  # Some builds of Blender lack this class.
        bl_idname = "cuspid_finish"
        bl_label = "Cuspid"

        @staticmethod
        def on_material_export(context: Any, material: Material, exported: Any) -> bool:
            _set_opacity(context, material, exported)
            return True

        @staticmethod
        def on_export(context: Any) -> bool:
            _name_udim_sets(context.get_stage())
            return True

    bpy.utils.expose_bundled_modules()
    bpy.utils.register_class(cast(Any, Finish))
    try:
        bpy.ops.wm.usd_export(
            filepath=str(path),
            export_animation=copy.moves,
            export_textures_mode="KEEP",
            convert_world_material=False,
            generate_materialx_network=copy.has_deep_maps,
        )
    finally:
        bpy.utils.unregister_class(cast(Any, Finish))
    remove(path.with_name("textures"))  # Blender copies a MaterialX network's maps there, and links to the originals.


def _set_opacity(context: Any, material: Material, exported: Any) -> None:
    """A preview surface's opacity lets light through and keeps the reflections, just as Blender's transmission does."""
    from pxr import Sdf, Tf, UsdShade

    kinds, surface = Sdf.ValueTypeNames, exported.ComputeSurfaceSource()[0]
    for shader in nodes_of(material, "BSDF_PRINCIPLED")[:1] if surface else ():
        transmission = shader.inputs["Transmission Weight"]
        amount = source_of(transmission)
        if amount is None and transmission.default_value:
            surface.CreateInput("opacity", kinds.Float).Set(1 - transmission.default_value)
        picture = source_of(amount.inputs[0]) if amount and amount.name == TRANSLUCENCY else None
        if not getattr(picture, "image", None):
            continue
        shaders = map(UsdShade.Shader, exported.GetPrim().GetChildren())
        readers = [each for each in shaders if each and each.GetShaderId() == "UsdPrimvarReader_float2"]
        place = exported.GetPath().AppendChild(Tf.MakeValidIdentifier(picture.name))
        texture = UsdShade.Shader.Define(context.get_stage(), place)
        texture.CreateIdAttr("UsdUVTexture")
        for name, kind, value in (
            ("file", kinds.Asset, context.export_texture(picture.image)),
            ("sourceColorSpace", kinds.Token, "raw"),
            ("wrapS", kinds.Token, "repeat"),
            ("wrapT", kinds.Token, "repeat"),
            ("scale", kinds.Float4, (-amount.inputs[1].default_value,) * 4),
            ("bias", kinds.Float4, (1, 1, 1, 1)),
        ):
            texture.CreateInput(name, kind).Set(value)
        for reader in readers[:1]:
            texture.CreateInput("st", kinds.Float2).ConnectToSource(reader.GetOutput("result"))
        (opacity := surface.CreateInput("opacity", kinds.Float)).Set(1)
        opacity.ConnectToSource(texture.CreateOutput("r", kinds.Float))


def _name_udim_sets(stage: Any) -> None:
    """Put the token in place of each tile's number. Blender would write a set of its own with an absolute path."""
    from pxr import Sdf

    for file in filter(None, (prim.GetAttribute("inputs:file") for prim in stage.Traverse())):
        if (asset := file.Get()) and OUR_TILE.search(asset.path):
            # Without the dot, a path that names no one file is not taken as relative to the layer.
            file.Set(Sdf.AssetPath("./" + OUR_TILE.sub(r"\1.<UDIM>.", asset.path.removeprefix("./"))))
