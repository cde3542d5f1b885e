"""Reading a file of shots. All of it is checked here, before any work; only the inputs wait for their own shot."""

import hashlib
import json
import os
import re
import tomllib
import unicodedata
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from graphlib import CycleError, TopologicalSorter
from pathlib import Path
from typing import Any

from .. import __version__
from ..errors import InputError
from .arguments import command_line, commands, inputs_of, keys_of, matching, parsed, path_of, suggestion
from .shot import STATE, TRACKED, Shot

SUMMARY, SHEET = "summary.json", "summary.html"
"""In the batch's output folder."""

MOST_BYTES = 5_000_000
"""Some 30,000 shots."""
SECTIONS = ("output", "defaults", "shot")
NAME = re.compile(r'(?![. ]|(?i:con|prn|aux|nul|com\d|lpt\d)(\.|$))[^\0-\x1f/\\:*?"<>|]{1,60}(?<![. ])')
"""What every system takes as a file's name."""
RESULT_OF = "@"
NOTHING = f"{STATE}/nothing"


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
        """That shot and all that it depends on."""
        if name not in self.shots:
            raise InputError(f"{self.file}: no shot is named {name}; {suggestion(name, self.shots)}")
        names, new = set(), {name}
        while new:
            names |= new
            new = {need for each in new for need in self.shots[each].needs} - names
        return replace(self, shots={each: shot for each, shot in self.shots.items() if each in names})


def read_plan(file: Path | str) -> Plan:
    """Raises InputError, naming the shot and the key."""
    with _within(str(file)):
        file = Path(os.path.abspath(file))
        document = _document(file)
        with _within("output"):
            results = path_of(document.get("output", f"{file.stem}-results"))
        tables, outputs = _tables(document), {}
        for name, table in tables.items():
            with _within(f"shot {name}: output"):
                suffix = ".npz" if keys_of(table["command"])["output"].metavar == "PRIOR" else ""
                outputs[name] = Path(path_of(table.get("output", f"{results}/{name}{suffix}"))).as_posix()
        shots = {}
        for name, table in tables.items():
            with _within(f"shot {name}"):
                shots[name] = _shot(name, table, file.parent, results, outputs)
        return _linked(Plan(file, file.parent / results, shots))


def _document(file: Path) -> dict[str, Any]:
    try:
        if file.stat().st_size > MOST_BYTES:
            raise InputError(f"over {MOST_BYTES // 10**6} MB; give a TOML file of shots, or split it")
        text = file.read_text("utf-8-sig")
        return tomllib.loads(text)
    except OSError as error:
        raise InputError(f"{error.strerror}; give a TOML file of shots") from None
    except UnicodeDecodeError:
        raise InputError("not UTF-8 text; save the shots as plain text in UTF-8") from None
    except tomllib.TOMLDecodeError as error:
        place = re.search(r"line (\d+)", str(error))
        line = text.split("\n")[int(place[1]) - 1].strip(" \t") if place else text.rstrip().rpartition("\n")[2]
        raise InputError(f"not valid TOML: {error} in {line[:80]!r}; {_remedy(line)}") from None


def _remedy(line: str) -> str:
    if re.search("[\u2018-\u201f\u00ab\u00bb]", line):
        return 'write straight quotes, as "anna"'
    if "\\" in line:
        return "write / instead of a backslash, or use 'single quotes'"
    if not line.isprintable():
        return "retype the line, which has an invisible character, and save as UTF-8"
    return 'start each shot with [[shot]], and write its keys once each, as name = "anna"'


def _tables(document: dict[str, Any]) -> dict[str, dict[str, Any]]:
    """Each shot's keys by its name, with the defaults that its command takes."""
    for key in document:
        if key not in SECTIONS:
            raise InputError(
                f"{key}: not known here; put it under [[shot]] or [defaults], or {suggestion(key, SECTIONS)}"
            )
    listed, defaults = document.get("shot"), document.get("defaults", {})
    if not (isinstance(listed, list) and listed and all(isinstance(table, dict) for table in listed)):
        raise InputError("has no list of shots; start each with the line [[shot]]")
    with _within("defaults"):
        if not isinstance(defaults, dict):
            raise InputError("start them with the line [defaults]")
        defaults = _hyphenated(defaults)
        shared = sorted({"command", *(key for command in commands() for key in keys_of(command))} - {"output"})
        for key in sorted(defaults.keys() - shared):
            remedy = "put it above [defaults]" if key == "output" else suggestion(key, shared)
            raise InputError(f"{key}: not a key that shots can share; {remedy}")
    tables, taken = {}, set()
    for number, table in enumerate(listed, 1):
        with _within(f"shot number {number}: name"):
            name = str(given) if type(given := table.pop("name", None)) in (str, int) else ""
            if not NAME.fullmatch(name):
                cause = f"{name!r} cannot name a folder" if name else "is missing"
                raise InputError(f'{cause}; give up to 60 letters or digits, as name = "anna"')
            if _folded(name) in taken:
                raise InputError(f"another shot is also named {name}; rename one")
            taken.add(_folded(name))
        with _within(f"shot {name}"):
            table, command = _hyphenated(table), table.get("command", defaults.get("command", ""))
            if str(command) not in commands():
                raise InputError(f"command: {command!r} is not one; {suggestion(str(command), commands())}")
        inherited = {key: value for key, value in defaults.items() if key in keys_of(command) and key not in table}
        tables[name] = inherited | table | {"command": command}
    return tables


def _hyphenated(table: dict[str, Any]) -> dict[str, Any]:
    for key in table:
        if "_" in key and key.replace("_", "-") in table:
            raise InputError(f"{key}: is also given with hyphens; keep one")
    return {key.replace("_", "-"): value for key, value in table.items()}


def _shot(name: str, table: dict[str, Any], folder: Path, results: str, outputs: Mapping[str, str]) -> Shot:
    def paths(text: str) -> list[str]:
        if not text.startswith(RESULT_OF):
            return matching(text, folder)
        other, slash, inside = text[1:].partition("/")
        if "*" in other and (names := [each for each in outputs if _matches(other, each) and each != name]):
            return [outputs[each] + slash + inside for each in names]
        if other not in outputs:
            raise InputError(f"no shot is named {other}; {suggestion(other, outputs)}")
        return [outputs[other] + slash + inside]

    command, given = table["command"], {key: value for key, value in table.items() if key not in ("command", "output")}
    arguments = [*command_line(command, given, paths), f"--output={outputs[name]}"]
    options = parsed(arguments)
    inputs = inputs_of(command, options)
    for path, kind in inputs.items():
        if (
            kind == "RESULT"
            and path in outputs
            and outputs[path] != path
            and not (folder / path / "result.json").exists()
        ):
            key = next(key for key, value in given.items() if path in str(value))
            raise InputError(f'{key}: {path} is not a result folder; for the shot of that name write "@{path}"')
    # These two commands would otherwise build on what their output holds, from inputs and options since changed.
    if getattr(options, "frames", None) and getattr(options, "keep", "") is None:
        arguments.append(f"--keep={results}/{NOTHING}")
    if not getattr(options, "retrack", True) and not options.track:
        arguments.append("--retrack")
    if getattr(options, "clip", "") is None:
        inputs[options.result.as_posix()] = TRACKED
    ocio = os.environ.get("OCIO", "") if "colour-space" in keys_of(command) else ""
    ocio = os.path.abspath(ocio) if os.path.isfile(ocio) else ocio
    settings = {key: value for key, value in vars(options).items() if not callable(value)}
    recipe = hashlib.sha256(json.dumps([__version__, command, settings], sort_keys=True, default=str).encode())
    return Shot(name, arguments, str(folder), results, outputs[name], inputs, recipe.hexdigest(), ocio)


def _matches(pattern: str, name: str) -> bool:
    return bool(re.fullmatch(".*".join(map(re.escape, pattern.split("*"))), name))


def _linked(plan: Plan) -> Plan:
    """A shot needs any other in whose output one of its inputs lies, however that path was written."""
    owners: dict[Path, str] = {}
    for name, shot in plan.shots.items():
        if (other := owners.setdefault(_place(shot.output_path), name)) != name:
            raise InputError(f"shot {name}: output: {shot.output} is also that of {other}; give each its own")

    def holders(path: Path) -> list[str]:
        place = _place(path)
        return [owners[each] for each in (place, *place.parents) if each in owners]

    for own in (plan.file, *(plan.results / name for name in (SUMMARY, SHEET, STATE))):
        for name in holders(own):
            raise InputError(f"shot {name}: output: would hold the batch's own {own.name}; choose another")
    shots = {}
    for name, shot in plan.shots.items():
        for other in holders(shot.output_path)[1:]:
            raise InputError(f"shot {name}: output: {shot.output} is inside that of {other}; give each its own")
        needs = {other: path for path in shot.inputs for other in holders(Path(shot.folder, path))}
        if name in needs:
            raise InputError(f"shot {name}: output: holds its own input {needs[name]}; choose another")
        shots[name] = replace(shot, needs=list(needs))
    plan = replace(plan, shots=shots)
    try:
        plan.sorter().prepare()
    except CycleError as error:
        raise InputError(f"shot {' needs '.join(reversed(error.args[1]))}, so none can start; correct one") from None
    return plan


def _place(path: Path) -> Path:
    return Path(_folded(os.path.realpath(path)))


def _folded(text: str) -> str:
    return unicodedata.normalize("NFC", text).casefold()


@contextmanager
def _within(place: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from None
