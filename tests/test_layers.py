"""Imports run one way."""

import ast
from collections import defaultdict
from functools import cache
from graphlib import TopologicalSorter
from pathlib import Path

ROOT = Path(__file__).parents[1]
UPWARDS = ("batch",), ("cli",)
"""The one exception: a batch is a command, and each of its shots is a command line."""


@cache
def imports(package):
    return list(_imports(package))


def _imports(package):
    """(module, what it imports) as tuples of names from the root, wherever in the module the statement stands."""
    for path in sorted((ROOT / package).rglob("*.py")):
        module = path.relative_to(ROOT).with_suffix("").parts
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                yield from ((module, tuple(alias.name.split("."))) for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                source = (*(module[: -node.level] if node.level else ()), *filter(None, (node.module or "").split(".")))
                yield from ((module, (*source, alias.name)) for alias in node.names)


def in_order(depth):
    """Core's parts down to this depth, each after all that it imports. Raises CycleError if there is no such order."""
    needs = defaultdict(set)
    for module, source in imports("core"):
        is_module = ROOT.joinpath(*source).with_suffix(".py").exists() or ROOT.joinpath(*source).is_dir()
        importer = tuple(name for name in module if name != "__init__")[1 : 1 + depth]
        target = (source if is_module else source[:-1])[1 : 1 + depth]
        if source[0] == "core" and target != importer and (importer[:1], target) != UPWARDS:
            needs[importer].add(target)
    return list(TopologicalSorter(needs).static_order())


def test_no_package_of_core_imports_one_that_imports_it():
    road = ["geometry", "model", "detect", "fit", "jobs", "commands", "cli"]
    assert [part[0] for part in in_order(1) if part and part[0] in road] == road


def test_no_module_of_core_imports_one_that_imports_it():
    assert len(in_order(3)) > 100


def test_core_knows_nothing_of_blender_and_nothing_shipped_of_what_is_not():
    unshipped = {"training", "benchmarks", "tests", "build", "cuspid", "torch"}
    assert not {source[0] for _, source in imports("core")} & {"bpy", "bmesh", "mathutils", "teeth_addon", *unshipped}
    assert not {source[0] for _, source in imports("teeth_addon")} & unshipped
