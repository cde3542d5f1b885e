"""Turn a file of shots into command lines and their order. All of it is checked before any work."""

import hashlib
import json
import os
import re
from collections import ChainMap
from collections.abc import Mapping
from dataclasses import dataclass, replace
from graphlib import CycleError, TopologicalSorter
from pathlib import Path
from typing import Any

from .. import __version__
from ..commands.common import expand_wildcards
from ..errors import InputError, within
from ..media.files import PHOTO_SUFFIXES, fold_name
from ..storage.versions import version_folder
from .arguments import inputs_of, keys_of, parse_shot, path_of, suggestion
from .shot import STATE, TRACKED, Shot
from .tables import RESULT_OF, read_document, tables_of

SUMMARY, SHEET = "summary.json", "summary.html"
"""Both are in the batch's output folder."""
NOT_OPTIONS = ("command", "output")


@dataclass(frozen=True)
class Plan:
    """The `shots` of a `file` by name, in its order, and the folder for the `results` and their summary."""

    file: Path
    results: Path
    shots: dict[str, Shot]

    def sorter(self) -> TopologicalSorter[str]:
        sorter: TopologicalSorter[str] = TopologicalSorter(dict.fromkeys(self.shots, ()))
        for name, shot in self.shots.items():
            sorter.add(name, *shot.needs)
        return sorter

    def leading_to(self, name: str) -> "Plan":
        """Return the plan of that shot and of all that it depends on."""
        if name not in self.shots:
            raise InputError(f"no shot is named {name}", f"{suggestion(name, self.shots)}", self.file)
        names, new = set(), {name}
        while new:
            names |= new
            new = {need for each in new for need in self.shots[each].needs} - names
        return replace(self, shots={each: shot for each, shot in self.shots.items() if each in names})


def read_plan(file: Path | str) -> Plan:
    """Read and check a file of shots. An InputError names the shot and the key."""
    try:
        return _read_plan(Path(os.path.abspath(file)))
    except InputError as error:
        raise error.in_file(file) from None


def _read_plan(file: Path) -> Plan:
    document = read_document(file)
    with within("output"):
        results = path_of(document.get("output", f"{file.stem}-results"))
    tables, outputs = tables_of(document), {}
    for name, table in tables.items():
        with within(f"shot {name}: output"):
            suffix = ".npz" if keys_of(table["command"])["output"].metavar == "PRIOR" else ""
            outputs[name] = Path(path_of(table.get("output", f"{results}/{name}{suffix}"))).as_posix()
    shots = {}
    for name, table in tables.items():
        with within(f"shot {name}"):
            shots[name] = _shot(name, table, file.parent, results, outputs)
    return _linked(Plan(file, file.parent / results, shots))


def _shot(name: str, table: ChainMap[str, Any], folder: Path, results: str, outputs: Mapping[str, str]) -> Shot:
    def paths(text: str) -> list[str]:
        if not text.startswith(RESULT_OF):
            return expand_wildcards(text, folder)
        other, slash, inside = text[1:].partition("/")
        if "*" in other and (names := [each for each in outputs if _matches(other, each) and each != name]):
            return [outputs[each] + slash + inside for each in names]
        if other not in outputs:
            raise InputError(f"no shot is named {other}", f"{suggestion(other, outputs)}")
        return [outputs[other] + slash + inside]

    command, own = table["command"], {key: value for key, value in table.maps[0].items() if key not in NOT_OPTIONS}
    given = ChainMap(own, table.maps[1])
    arguments, options = parse_shot(command, given, outputs[name], paths)
    inputs = inputs_of(command, options)
    for path, kind in inputs.items():
        names_a_shot = kind == "RESULT" and outputs.get(path, path) != path
        if names_a_shot and not (folder / path / "result.json").exists():
            key = next(key for key, value in given.items() if path in str(value))
            raise InputError(f"{key}: {path} is not a result folder", f'for the shot of that name write "@{path}"')
    # These would otherwise build on what their output holds, from inputs and options that have since changed.
    has_range = bool(getattr(options, "frames", None))
    if (command == "track" and has_range and not options.keep) or (command == "lips" and not options.track):
        arguments.append("--retrack")
    if command == "replace" and has_range:
        arguments.append("--clear")
    if getattr(options, "clip", "") is None:
        inputs[options.result.as_posix()] = TRACKED
    ocio = os.environ.get("OCIO", "") if "colour-space" in keys_of(command) else ""
    ocio = os.path.abspath(ocio) if os.path.isfile(ocio) else ocio
    settings = {key: value for key, value in vars(options).items() if not callable(value)}
    recipe = hashlib.sha256(json.dumps([__version__, command, settings], sort_keys=True, default=str).encode())
    output = version_folder(outputs[name], getattr(options, "version", None)).as_posix()
    return Shot(name, arguments, str(folder), results, output, inputs, recipe.hexdigest(), ocio)


def _matches(pattern: str, name: str) -> bool:
    return bool(re.fullmatch(".*".join(map(re.escape, pattern.split("*"))), name))


def _linked(plan: Plan) -> Plan:
    """A shot needs any other in whose output one of its inputs lies, however that path was written."""
    owners: dict[Path, str] = {}
    for name, shot in plan.shots.items():
        if (other := owners.setdefault(_place(shot.output_path), name)) != name:
            raise InputError(f"shot {name}: output: {shot.output} is also that of {other}", "give each its own")

    def holders(path: Path) -> list[str]:
        place = _place(path)
        return [owners[each] for each in (place, *place.parents) if each in owners]

    for own in (plan.file, *(plan.results / name for name in (SUMMARY, SHEET, STATE))):
        for name in holders(own):
            raise InputError(f"shot {name}: output: would hold the batch's own {own.name}", "choose another")
    shots = {}
    for name, shot in plan.shots.items():
        for other in holders(shot.output_path)[1:]:
            raise InputError(f"shot {name}: output: {shot.output} is inside that of {other}", "give each its own")
        made = {path: holders(Path(shot.folder, path)) for path in shot.inputs}
        needs = {other: path for path, others in made.items() for other in others}
        if name in needs:
            raise InputError(f"shot {name}: output: holds its own input {needs[name]}", "choose another")
        absent = [path for path in shot.inputs if not made[path] and not _is_there(shot, path)]
        shots[name] = replace(shot, needs=list(needs), absent=absent)
    plan = replace(plan, shots=shots)
    try:
        plan.sorter().prepare()
    except CycleError as error:
        raise InputError(f"shot {' needs '.join(reversed(error.args[1]))}, so none can start", "correct one") from None
    return plan


def _is_there(shot: Shot, given: str) -> bool:
    """A sequence may be named by a frame that it lacks, or with ####."""
    path = Path(shot.folder, given)
    is_sequence = shot.inputs[given] == "CLIP" and path.suffix.lower() in PHOTO_SUFFIXES
    return os.path.exists(path.parent if is_sequence else path)


def _place(path: Path) -> Path:
    return Path(fold_name(os.path.realpath(path)))
