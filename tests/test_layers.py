"""Imports run one way, and each folder holds little that is loose."""

import ast
from collections import defaultdict
from functools import cache
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
LAYERS = {
    "core": [
        "__main__ api bridge cli",
        "commands batch",
        "jobs",
        "result stl composite design delivery",
        "track lips scans",
        "fit",
        "surface render detect model media solve",
        "geometry storage",
        "runtime",
        "errors",
    ],
    "teeth_addon": ["__main__", "command", "features", "ui", "scene", "state", "blender"],
}
"""Each package's parts, from the top down. None imports one from a higher line."""
UPWARDS = {("batch", "cli"), ("batch", "commands")}
"""The one cycle: a batch is a command, and each of its shots is a command line."""
CORE_FOR_THE_ADDON = {"bridge", "cli", "errors", "stl"}


@cache
def imports(package):
    return list(_imports(package))


def _imports(package):
    """Yield (module, the module that it imports) as tuples of names, wherever in the module the statement stands."""
    for path in sorted((ROOT / package).rglob("*.py")):
        module = path.relative_to(ROOT).with_suffix("").parts
        importer = module[:-1] if module[-1] == "__init__" else module
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                yield from ((importer, tuple(alias.name.split("."))) for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                source = (*(module[: -node.level] if node.level else ()), *filter(None, (node.module or "").split(".")))
                for alias in node.names:
                    named = ROOT.joinpath(*source, alias.name)
                    is_module = named.with_suffix(".py").exists() or (named / "__init__.py").exists()
                    yield importer, (*source, alias.name) if is_module else source


def inner_imports(package, depth):
    """Return the pairs of different parts of a package, down to this depth, of which the first imports the second."""
    pairs = {(a[1 : 1 + depth], b[1 : 1 + depth]) for a, b in imports(package) if b[0] == package}
    return {(a, b) for a, b in pairs if a != b and (*a[:1], *b[:1]) not in UPWARDS}


@pytest.mark.parametrize(("package", "depth"), [("core", 1), ("core", 9), ("teeth_addon", 2), ("teeth_addon", 9)])
def test_no_folder_or_module_imports_one_that_imports_it(package, depth):
    needs = defaultdict(set)
    for importer, imported in inner_imports(package, depth):
        needs[importer].add(imported)
    assert len(list(TopologicalSorter(needs).static_order())) >= len(LAYERS[package])


@pytest.mark.parametrize("package", LAYERS)
def test_imports_run_down_the_layers(package):
    level = {name: index for index, line in enumerate(LAYERS[package]) for name in line.split()}
    assert not {(*a, *b) for a, b in inner_imports(package, 1) if a and b and level[a[0]] > level[b[0]]}


def test_the_add_on_reaches_core_only_through_its_bridge_and_uses_all_of_that():
    assert {source[1] for _, source in imports("teeth_addon") if source[0] == "core"} == CORE_FOR_THE_ADDON
    used = {alias.name for path in (ROOT / "teeth_addon").rglob("*.py") for alias in _aliases(path)}
    for path in (ROOT / "core" / "bridge").glob("*.py"):
        own = {node.id for node in ast.walk(ast.parse(path.read_bytes())) if isinstance(node, ast.Name)}
        assert {alias.asname or alias.name.partition(".")[0] for alias in _aliases(path)} <= used | own, path


def _aliases(path):
    return [node for node in ast.walk(ast.parse(path.read_bytes())) if isinstance(node, ast.alias)]


def test_core_knows_nothing_of_blender_and_nothing_shipped_of_what_is_not():
    unshipped = {"training", "benchmarks", "tests", "build", "cuspid", "torch"}
    assert not {source[0] for _, source in imports("core")} & {"bpy", "bmesh", "mathutils", "teeth_addon", *unshipped}
    assert not {source[0] for _, source in imports("teeth_addon")} & unshipped


@pytest.mark.parametrize("folder", ["core", "teeth_addon", "tests"])
def test_at_most_eight_files_lie_loose(folder):
    assert 0 < len(list((ROOT / folder).glob("*.py"))) <= 8
