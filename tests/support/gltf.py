"""What a glTF file holds, and what Khronos's validator says of it."""

import json
import shutil
import struct
import subprocess
from pathlib import Path

import pytest

VALIDATOR = Path(__file__).parents[1] / "validator"


def materials_of(path):
    """A .glb's materials, by name."""
    data = path.read_bytes()
    tree = json.loads(data[20 : 20 + struct.unpack_from("<I", data, 12)[0]])
    return {material["name"]: material for material in tree["materials"]}


def complaints(path):
    """The errors and warnings of Khronos's validator."""
    if not (VALIDATOR / "node_modules").is_dir():
        if not shutil.which("npm"):
            pytest.skip("Khronos's validator needs Node.js")
        subprocess.run([shutil.which("npm"), "install", "--no-package-lock"], cwd=VALIDATOR, check=True)
    printed = subprocess.run(["node", VALIDATOR / "validate.js", path], check=True, capture_output=True).stdout
    return {message["code"] for message in json.loads(printed)["issues"]["messages"] if message["severity"] < 2}
