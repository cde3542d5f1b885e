"""Names that are written as strings, and what enabling the add-on costs."""

import ast
import re
import subprocess
import sys
from importlib.metadata import files
from pathlib import Path

import bpy

ENABLE = """
import runpy, sys
import bpy
before = set(sys.modules)
extension = runpy.run_path(sys.argv[1])["enable"]()
print("loaded", *{name.partition(".")[0] for name in sys.modules.keys() - before} - sys.stdlib_module_names)
extension.unregister()
"""


def sources(addon):
    return {path: path.read_text("utf-8") for path in Path(addon.__file__).parent.rglob("*.py")}


def test_every_operator_and_class_that_is_named_in_a_string_is_registered(addon):
    text = "".join(sources(addon).values())
    assert set(re.findall(r'(?:"|bpy\.ops\.)cuspid\.(\w+)', text)) == set(dir(bpy.ops.cuspid))
    engines = {getattr(each, "bl_idname", "") for each in bpy.types.RenderEngine.__subclasses__() if each.is_registered}
    assert set(re.findall(r'"(CUSPID_\w+)"', text)) <= {*dir(bpy.types), *engines}


def test_every_property_that_a_panel_draws_exists(addon):
    owners = [cls for cls in bpy.types.PropertyGroup.__subclasses__() if cls.__name__.startswith("Cuspid")]
    owners.append(addon.state.preferences.CuspidPreferences)
    known = {
        prop.identifier
        for cls in (*owners, bpy.types.Object, bpy.types.ShapeKey, bpy.types.View3DShading)
        for prop in cls.bl_rna.properties
    }
    known |= set(bpy.ops.cuspid.export.get_rna_type().properties.keys())
    drawn = set(addon.features.photos.ui.OPTIONS).union(*addon.features.correct.panels.TOOTH_GROUPS)
    for text in sources(addon).values():
        for call in (node for node in ast.walk(ast.parse(text)) if isinstance(node, ast.Call)):
            if re.search(r"\.prop(_search|_enum)?$|^draw_sliders$", name := ast.unparse(call.func)):
                named = call.args[2 if name == "draw_sliders" else 1]
                drawn |= {node.value for node in ast.walk(named) if isinstance(node, ast.Constant)}
    assert len(drawn) > 40 and drawn <= known


def test_enabling_loads_only_blender_and_the_standard_library_and_python_can_then_exit(addon):
    command = [sys.executable, "-c", ENABLE, Path(addon.__file__).with_name("__main__.py")]
    printed = subprocess.run(command, check=True, capture_output=True, text=True, timeout=120).stdout
    loaded = next(line for line in printed.splitlines() if line.startswith("loaded")).split()[1:]
    assert set(loaded) <= {"cuspid_checkout", "bpy_extras", "blf", "mathutils"}


def test_the_type_stubs_cannot_be_imported_in_place_of_blender():
    assert not [file for file in files("fake-bpy-module-4.5") if not re.search(r"-stubs$|\.dist-info$", file.parts[0])]
