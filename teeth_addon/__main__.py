"""`python teeth_addon ...` is `blender --command cuspid ...` for a checkout, with the bpy wheel as Blender."""

import importlib.util
import sys
from pathlib import Path

spec = importlib.util.spec_from_file_location("cuspid_extension", Path(__file__).resolve().parents[1] / "__init__.py")
assert spec and spec.loader
extension = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
spec.loader.exec_module(extension)
extension.register()
code = extension.teeth_addon.command.main(sys.argv[1:])
extension.unregister()
raise SystemExit(code)
