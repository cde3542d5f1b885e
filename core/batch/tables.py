"""Read a TOML file of shots into each shot's name and keys."""

import re
import tomllib
from collections import ChainMap
from pathlib import Path
from typing import Any

from ..errors import InputError, within
from ..media.files import fold_name
from ..storage.versions import NAME
from .arguments import commands, is_meant_for, keys_of, suggestion

MOST_BYTES = 5_000_000
"""This allows some 30,000 shots."""
SECTIONS = ("output", "defaults", "shot")
RESULT_OF = "@"


def read_document(file: Path) -> dict[str, Any]:
    try:
        if file.stat().st_size > MOST_BYTES:
            raise InputError(f"over {MOST_BYTES // 10**6} MB", "give a TOML file of shots, or split it")
        text = file.read_text("utf-8-sig")
        return tomllib.loads(text)
    except OSError as error:
        raise InputError(f"{error.strerror}", "give a TOML file of shots") from None
    except UnicodeDecodeError:
        raise InputError("not UTF-8 text", "save the shots as plain text in UTF-8") from None
    except tomllib.TOMLDecodeError as error:
        place = re.search(r"line (\d+)", str(error))
        line = text.split("\n")[int(place[1]) - 1].strip(" \t") if place else text.rstrip().rpartition("\n")[2]
        raise InputError(f"not valid TOML: {error} in {line[:80]!r}", f"{_remedy(line)}") from None


def _remedy(line: str) -> str:
    if re.search("[\u2018-\u201f\u00ab\u00bb]", line):
        return 'write straight quotes, as "anna"'
    if "\\" in line:
        return "write / instead of a backslash, or use 'single quotes'"
    if not line.isprintable():
        return "retype the line, which has an invisible character, and save as UTF-8"
    return 'start each shot with [[shot]], and write its keys once each, as name = "anna"'


def tables_of(document: dict[str, Any]) -> dict[str, ChainMap[str, Any]]:
    """Return each shot's keys by its name: its own, then the defaults that its command takes."""
    for key in document:
        if key not in SECTIONS:
            raise InputError(
                f"{key}: not known here", f"put it under [[shot]] or [defaults], or {suggestion(key, SECTIONS)}"
            )
    listed, defaults = document.get("shot"), document.get("defaults", {})
    if not (isinstance(listed, list) and listed and all(isinstance(table, dict) for table in listed)):
        raise InputError("has no list of shots", "start each with the line [[shot]]")
    with within("defaults"):
        if not isinstance(defaults, dict):
            raise InputError("start them with the line [defaults]")
        defaults = _hyphenated(defaults)
        shared = sorted({"command", *(key for command in commands() for key in keys_of(command))} - {"output"})
        for key in sorted(defaults.keys() - shared):
            remedy = "put it above [defaults]" if key == "output" else suggestion(key, shared)
            raise InputError(f"{key}: not a key that shots can share", remedy)
    tables, taken = {}, set()
    for number, table in enumerate(listed, 1):
        with within(f"shot number {number}: name"):
            name = str(given) if type(given := table.pop("name", None)) in (str, int) else ""
            if not NAME.fullmatch(name):
                cause = f"{name!r} cannot name a folder" if name else "is missing"
                raise InputError(cause, 'give up to 60 letters or digits, as name = "anna"')
            if fold_name(name) in taken:
                raise InputError(f"another shot is also named {name}", "rename one")
            taken.add(fold_name(name))
        with within(f"shot {name}"):
            table, command = _hyphenated(table), table.get("command", defaults.get("command", ""))
            if str(command) not in commands():
                raise InputError(f"command: {command!r} is not one", f"{suggestion(str(command), commands())}")
        tables[name] = table | {"command": command}
    used = {table["command"] for table in tables.values()}
    return {name: ChainMap(table, _inherited(name, table, defaults, used)) for name, table in tables.items()}


def _inherited(name: str, table: dict[str, Any], defaults: dict[str, Any], used: set[str]) -> dict[str, Any]:
    """Return the defaults that a shot takes up, in a file whose shots have `used` these commands."""
    command = table["command"]
    unset = keys_of(command).keys() - table.keys()
    return {
        key: value
        for key, value in defaults.items()
        if key in unset and value != RESULT_OF + name and is_meant_for(command, key, value, used)
    }


def _hyphenated(table: dict[str, Any]) -> dict[str, Any]:
    for key in table:
        if "_" in key and key.replace("_", "-") in table:
            raise InputError(f"{key}: is also given with hyphens", "keep one")
    return {key.replace("_", "-"): value for key, value in table.items()}
