"""`python teeth_addon ...` is `blender --command cuspid ...` for a checkout, with the bpy wheel as Blender."""

import importlib.util
import sys
from pathlib import Path
from types import ModuleType


def enable() -> ModuleType:
    """Register the checkout as an add-on, whatever its folder is called."""
    spec = importlib.util.spec_from_file_location(
        "cuspid_checkout", Path(__file__).resolve().parents[1] / "__init__.py"
    )
    assert spec and spec.loader
    extension = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(extension)
    extension.register()
    return extension


if __name__ == "__main__":
    extension = enable()
    try:
        raise SystemExit(extension.teeth_addon.command.main(sys.argv[1:]))
    finally:
        extension.unregister()
