"""Heads to attach a mouth to: a face that Rigify really generates, and small ones built here. Sizes are in metres."""

import importlib
import subprocess
import sys

import bpy
import numpy as np
from mathutils import Matrix

from cuspid.geometry.transforms import apply, rigid
from cuspid.model.jaw import moved_jaw
from cuspid.model.numbers import row_of
from cuspid.model.prior import load_prior
from cuspid.model.template import QUADS, grid_quads

PRIOR = load_prior()
TEETH = PRIOR.instance(PRIOR.mean())
MOUTH = np.array([0, -0.06, 1.6])
"""Where the built heads have their teeth's origin."""
PIVOT = MOUTH + [0, 0.06, 0.04]
CORNERS = MOUTH + np.array([[0.025, -0.021, 0], [-0.025, -0.021, 0]])

RIGIFY = """
import os, sys, bpy
bpy.ops.preferences.addon_enable(module="rigify")
bpy.ops.object.armature_add(enter_editmode=True)
metarig = bpy.context.object.data
metarig.edit_bones.remove(metarig.edit_bones[0])
bpy.ops.armature.metarig_sample_add(metarig_type="faces.super_face")
bpy.ops.object.mode_set(mode="OBJECT")
(metarig.collections or [metarig.collections.new("Face")])[0].rigify_ui_row = 1
if sys.argv[2]:
    bpy.ops.pose.rigify_upgrade_face()
bpy.ops.pose.rigify_generate()
bpy.ops.wm.save_as_mainfile(filepath=sys.argv[1])
os._exit(0)
"""


def world(each):
    evaluated = each.evaluated_get(bpy.context.evaluated_depsgraph_get())
    points = np.empty((len(evaluated.data.vertices), 3), np.float32)
    evaluated.data.vertices.foreach_get("co", points.ravel())
    return apply(np.array(evaluated.matrix_world), points)


def tooth(fdi):
    return next(each for each in bpy.context.scene.objects if each.get("fdi") == fdi and "(old)" not in each.name)


def rigify_face(folder, upgraded):
    """Generated in another process: once Rigify has run, the bpy module can hang as Python exits."""
    path = str(folder / "face.blend")
    subprocess.run([sys.executable, "-c", RIGIFY, path, "upgraded" * upgraded], check=True, capture_output=True)
    with bpy.data.libraries.load(path) as (stored, loaded):
        loaded.objects = [name for name in stored.objects if name.startswith("RIG-")]
    bpy.context.scene.collection.objects.link(loaded.objects[0])
    return loaded.objects[0]


def mesh(name, *pieces):
    starts = np.cumsum([0, *(len(points) for points, _ in pieces)])
    data = bpy.data.meshes.new(name)
    faces = np.vstack([quads + start for (_, quads), start in zip(pieces, starts, strict=False)])
    data.from_pydata(np.vstack([points for points, _ in pieces]).tolist(), [], faces.tolist())
    bpy.context.scene.collection.objects.link(made := bpy.data.objects.new(name, data))
    return made


def face(lips_mm=10.0):
    """An upper and a lower sheet of skin, curved round the arch this far in front of the incisors."""
    front = TEETH[11][:, 1].min() - lips_mm
    sheets = []
    for low, high in ((0.2, 50), (-50, -0.2)):
        x, z = np.meshgrid(np.linspace(-55, 55, 23), np.linspace(low, high, 11), indexing="ij")
        points = MOUTH + np.dstack([x, front + x**2 / 70, z]).reshape(-1, 3) / 1000
        sheets.append((points, grid_quads(np.arange(x.size).reshape(x.shape))))
    return sheets


def row(name, tilt=0.0):
    turn = rigid(np.array([tilt, 0, 0]), np.zeros(3))
    return [(MOUTH + apply(turn, points) / 1000, QUADS) for fdi, points in TEETH.items() if row_of(fdi) == name]


def armature(bones):
    """From each bone's name to its head and its parent's name."""
    bpy.ops.object.armature_add()
    rig = bpy.context.object
    bpy.ops.object.mode_set(mode="EDIT")
    edited = rig.data.edit_bones
    edited.remove(edited[0])
    for number, (name, (head, parent)) in enumerate(bones.items()):
        bone = edited.new(name)
        bone.head, bone.tail, bone.roll = head, head + np.array([0.01, -0.05, 0.02 * number]), number
        bone.parent = edited.get(parent)
    bpy.ops.object.mode_set(mode="OBJECT")
    return rig


def skin(part, rig, upper, lower, count):
    """The first `count` vertices go to the upper bone."""
    part.vertex_groups.new(name=upper).add(range(count), 1, "REPLACE")
    part.vertex_groups.new(name=lower).add(range(count, len(part.data.vertices)), 1, "REPLACE")
    part.parent, part.modifiers.new("Armature", "ARMATURE").object = rig, rig
    return part


def two_bones(lips_mm=10.0):
    rig = armature({"Skull": (MOUTH + [0, 0.07, 0], ""), "Mandible": (PIVOT, "Skull")})
    sheets = face(lips_mm)
    skin(mesh("Head", *sheets), rig, "Skull", "Mandible", len(sheets[0][0]))
    return rig


def character_creator(tilt=0.0, lips_mm=10.0):
    """As its FBX arrives: in centimetres with Y up, under an armature that is turned and scaled back."""
    names = ("CC_Base_Head", "CC_Base_JawRoot", "CC_Base_Teeth01", "CC_Base_Teeth02")
    heads = (MOUTH + [0, 0.07, 0], PIVOT, MOUTH, MOUTH)
    rig = armature(dict(zip(names, zip(heads, ("", names[0], names[0], names[1]), strict=True), strict=True)))
    sheets, upper = face(lips_mm), row("upper", tilt)
    body = skin(mesh("CC_Base_Body", *sheets), rig, *names[:2], len(sheets[0][0]))
    teeth = skin(mesh("CC_Base_Teeth", *upper, *row("lower", tilt)), rig, *names[2:], len(upper) * len(upper[0][0]))
    imported = Matrix.Rotation(np.pi / 2, 4, "X") @ Matrix.Scale(0.01, 4)
    for each in (rig, body, teeth):
        each.data.transform(imported.inverted())
    rig.matrix_world = imported
    return rig


def keyed_head(with_teeth=False):
    """Its jaw is only shape keys. The chin, and any lower teeth, turn 0.3 radians about PIVOT."""
    upper, lower = face()
    uppers, lowers = [upper, *row("upper") * with_teeth], [lower, *row("lower") * with_teeth]
    head = mesh("Head", *uppers, *lowers)
    points, count = world(head), sum(len(piece) for piece, _ in uppers)
    if with_teeth:
        dental = np.r_[len(upper[0]) : count, count + len(lower[0]) : len(points)]
        head.vertex_groups.new(name="faceit_upper_teeth").add(dental.tolist(), 1, "REPLACE")
    head.shape_key_add(name="Basis")
    for name, motion in (
        ("Jaw_Open", rigid(np.array([0.3, 0, 0]), np.zeros(3), PIVOT)),
        ("jawLeft", rigid(np.zeros(3), np.array([0.006, 0, 0]))),
    ):
        key = head.shape_key_add(name=name, from_mix=False)
        key.value = 0
        key.data.foreach_set("co", np.vstack([points[:count], apply(motion, points[count:])]).ravel())
    return head


def key_a_track(addon, mouth, first=1001):
    """Five frames in which the head turns and the jaw opens and swings. Returns the frames."""
    rig, keys = (importlib.import_module(f"{addon.__name__}.scene.{name}") for name in ("rig", "keys"))
    frames, steps = range(first, first + 5), np.linspace(0, 1, 5)
    heads = [rig.in_units(mouth, rigid(np.array([0, 0, 0.4 * t]), np.array([30 * t, 0, 0]))) for t in steps]
    jaws = [rig.in_units(mouth, moved_jaw(np.array([0.25, 2, 4]) * t)) for t in steps]
    keys.key_rig(mouth, frames, heads, jaws, [1.0] * 5)
    return frames
