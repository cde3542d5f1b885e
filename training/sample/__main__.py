"""Render the sample's photos with Cycles, into the core's assets."""

import argparse
import tempfile
from pathlib import Path

import bpy
import numpy as np
from mathutils import Matrix
from PIL import ExifTags, Image

from cuspid.geometry.arrays import Array
from cuspid.geometry.cameras import look_at
from cuspid.geometry.transforms import apply
from cuspid.model.mouth import Mouth
from cuspid.model.numbers import row_of
from cuspid.surface.bake import bake
from cuspid.surface.gums import with_gums
from cuspid.surface.textures import save_textures, texture_path

from .face import Flesh, face, tongue
from .truth import ASSETS, DIRECTIONS_DEG, FOCAL_35MM, JAW, SIZE_PX, designed_teeth, store, true_camera, true_teeth

SAMPLES = 16
JPEG_QUALITY = 90
GRAIN = 1.6
"""This is the sensor's noise, in 8-bit levels."""

LAMPS = (((-0.3, -1, 0.17), 2.0, 17), ((0.8, -1, -0.05), 0.9, 40))
"""The lamps are a window and a pale wall. Each has a direction, a strength, and a width in degrees."""
SKY = (0.36, 0.37, 0.4, 1)
SALIVA = {"Coat Weight": 0.45, "Coat IOR": 1.34, "Coat Roughness": 0.07, "Specular IOR Level": 0.25}


def add_object(vertices: Array, quads: Array, material: bpy.types.Material) -> bpy.types.Object:
    mesh = bpy.data.meshes.new("Part")
    mesh.from_pydata(vertices.tolist(), [], quads.tolist(), shade_flat=False)
    mesh.materials.append(material)
    made = bpy.data.objects.new("Part", mesh)
    bpy.context.scene.collection.objects.link(made)
    return made


def tissue(subsurface: float, scatter_mm: tuple[float, float, float], **inputs: float) -> bpy.types.Node:
    """Return the shader of a new material."""
    material = bpy.data.materials.new("Tissue")
    material.use_nodes = True
    shader = material.node_tree.nodes["Principled BSDF"]
    shader.subsurface_method = "BURLEY"
    scatter = {"Subsurface Weight": subsurface, "Subsurface Radius": scatter_mm, "Subsurface Scale": 1}
    for name, value in (scatter | inputs).items():
        shader.inputs[name].default_value = value
    return shader


def feed(target: bpy.types.NodeSocket, kind: str, output: str, **settings: object) -> bpy.types.Node:
    """Add a node whose `output` drives `target`."""
    node = target.id_data.nodes.new(f"ShaderNode{kind}")
    for name, value in settings.items():
        setattr(node, name, value)
    target.id_data.links.new(node.outputs[output], target)
    return node


def material_of(shader: bpy.types.Node) -> bpy.types.Material:
    return next(material for material in bpy.data.materials if material.node_tree == shader.id_data)


def mapped(shader: bpy.types.Node, folder: Path, atlas: str) -> bpy.types.Material:
    normal = feed(shader.inputs["Normal"], "NormalMap", "Normal")
    shader.id_data.links.new(normal.outputs["Normal"], shader.inputs["Coat Normal"])
    sockets = {
        "colour": shader.inputs["Base Color"],
        "roughness": shader.inputs["Roughness"],
        "normal": normal.inputs["Color"],
    }
    if texture_path(folder, atlas, "metallic").exists():
        sockets["metallic"] = shader.inputs["Metallic"]
    for kind, socket in sockets.items():
        image = bpy.data.images.load(str(texture_path(folder, atlas, kind)))
        image.colorspace_settings.is_data = kind != "colour"
        feed(socket, "TexImage", "Color", image=image)
    return material_of(shader)


def add_mouth(mouth: Mouth, folder: Path, jaw: Array) -> None:
    """Add teeth and gums with the textures that are in `folder`. The 4x4 `jaw` moves the lower row."""
    enamel = mapped(tissue(0.65, (2.6, 2.2, 1.6), IOR=1.55, **SALIVA), folder, "teeth")
    gum = mapped(tissue(0.4, (2.0, 1.0, 0.8), IOR=1.4, **SALIVA), folder, "gums")
    parts = [(row_of(fdi), mesh, enamel) for fdi, mesh in mouth.teeth.items()]
    for row, mesh, material in parts + [(row, mesh, gum) for row, mesh in mouth.gums.items()]:
        made = add_object(mesh.vertices if row == "upper" else apply(jaw, mesh.vertices), mesh.quads, material)
        made.data.uv_layers.new().uv.foreach_set("vector", mesh.uv.ravel())
        made.modifiers.new("Smooth", "SUBSURF").render_levels = 1


def add_flesh(flesh: Flesh) -> None:
    shader = tissue(0.45, (1.8, 0.7, 0.45), IOR=1.4)
    feed(shader.inputs["Base Color"], "Attribute", "Vector", attribute_name="colour")
    feed(shader.inputs["Roughness"], "Attribute", "Fac", attribute_name="roughness")
    bump = feed(shader.inputs["Normal"], "Bump", "Normal")
    bump.inputs["Distance"].default_value = 0.13
    pores = feed(bump.inputs["Height"], "TexNoise", "Fac")
    pores.inputs["Scale"].default_value, pores.inputs["Detail"].default_value = 1.7, 1
    feed(pores.inputs["Vector"], "NewGeometry", "Position")
    attributes = add_object(flesh.vertices, flesh.quads, material_of(shader)).data.attributes
    attributes.new("colour", "FLOAT_VECTOR", "POINT").data.foreach_set("vector", flesh.colour.ravel())
    attributes.new("roughness", "FLOAT", "POINT").data.foreach_set("value", flesh.roughness)


def aimed(data: bpy.types.ID, pose: Array) -> bpy.types.Object:
    """Add a camera or lamp at an OpenCV pose. Blender's own look down -Z."""
    made = bpy.data.objects.new(data.name, data)
    made.matrix_world = Matrix(np.linalg.inv(pose) * [1, -1, -1, 1])
    bpy.context.scene.collection.objects.link(made)
    return made


def light(scene: bpy.types.Scene) -> None:
    scene.render.engine, scene.view_settings.view_transform = "CYCLES", "Standard"
    scene.cycles.samples, scene.cycles.max_bounces, scene.cycles.denoising_prefilter = SAMPLES, 5, "FAST"
    scene.cycles.caustics_reflective, scene.render.use_persistent_data = False, True
    scene.world = bpy.data.worlds.new("Room")
    scene.world.use_nodes = True
    scene.world.node_tree.nodes["Background"].inputs["Color"].default_value = SKY
    for direction, strength, width in LAMPS:
        sun = bpy.data.lights.new("Lamp", "SUN")
        sun.energy, sun.angle = strength, np.radians(width)
        aimed(sun, look_at(np.array(direction), np.zeros(3)))


def photograph(scene: bpy.types.Scene, name: str, scratch: Path, folder: Path) -> None:
    lens = bpy.data.cameras.new(name)
    lens.lens, lens.sensor_width = FOCAL_35MM, 36
    scene.camera = aimed(lens, true_camera(name).camera_from_row["upper"])
    scene.render.filepath = str(scratch / f"{name}.png")
    bpy.ops.render.render(write_still=True)
    with Image.open(scene.render.filepath) as render:
        pixels = np.asarray(render.convert("RGB"))
    pixels = pixels + np.random.default_rng(0).normal(0, GRAIN, (*pixels.shape[:2], 1))
    exif = Image.Exif()
    exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.FocalLengthIn35mmFilm] = FOCAL_35MM
    Image.fromarray(pixels.round().clip(0, 255).astype(np.uint8)).save(
        folder / f"{name}.jpg", quality=JPEG_QUALITY, exif=exif
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--preview", type=Path, metavar="FOLDER", help="render small, into this folder instead")
    preview = parser.parse_args().preview
    if not preview:
        store(designed_teeth())
    bpy.ops.wm.read_homefile(use_empty=True)
    scene = bpy.context.scene
    scene.render.resolution_x, scene.render.resolution_y = SIZE_PX
    scene.render.resolution_percentage = 40 if preview else 100
    light(scene)
    with tempfile.TemporaryDirectory() as scratch:
        mouth = with_gums(designed_teeth() if preview else true_teeth())
        save_textures(bake(mouth, [], [], []), Path(scratch))
        add_mouth(mouth, Path(scratch), JAW)
        for flesh in (face(), tongue()):
            add_flesh(flesh)
        for name in DIRECTIONS_DEG:
            photograph(scene, name, Path(scratch), preview or ASSETS)


if __name__ == "__main__":
    main()
