"""The kinds of file that Export writes."""

FORMATS = {
    ".glb": "glTF",
    ".gltf": "glTF",
    ".fbx": "FBX",
    ".usdc": "USD",
    ".usda": "USD",
    ".usd": "USD",
    ".usdz": "USD",
    ".abc": "Alembic",
    ".stl": "STL",
}
SELF_CONTAINED = (".glb", ".fbx", ".usdz")
"""Files of these kinds hold their maps. The others have them in a folder beside them."""
TAKE_DEEP_MAPS = (".fbx", ".usdc", ".usda", ".usd", ".abc")
"""Files of these kinds go with 16-bit maps where those are asked for. Viewers of the others read only 8 bits."""
