"""A shot's keys as a command line. The commands' own parsers say which keys there are, and what each may hold."""

import glob
import os
import re
from argparse import SUPPRESS, Action, ArgumentParser, Namespace, _AppendAction
from collections.abc import Callable, Iterable, Mapping
from difflib import get_close_matches
from functools import cache
from pathlib import Path
from typing import Any, NoReturn

from .. import cli
from ..errors import InputError

INPUT = "input"
"""The key for what a command takes without a flag."""
NOT_FOR_SHOTS = {"help", "progress"}


class _Parser(cli.Parser):
    def error(self, message: str) -> NoReturn:
        message = re.sub(r"^argument (?:-\w/)?--([\w-]+)", r"\1", message).replace("argument --", "")
        if re.match("the following arguments are required: [^-]|unrecognized arguments", message):
            wanted = " ".join(f"{action.metavar}{'...' * (action.nargs == '+')}" for action in _positionals(self))
            message = f"{INPUT}: give {wanted}"
        raise InputError(re.sub("the following arguments are required: --(.*)", r"\1: this key is needed", message))


@cache
def commands() -> Mapping[str, ArgumentParser]:
    return {name: parser for name, parser in cli.add_commands(_Parser()).choices.items() if name != "batch"}


@cache
def keys_of(command: str) -> dict[str, Action]:
    parser = commands()[command]
    flags = {flag[2:]: action for action in parser._actions for flag in action.option_strings if flag[:2] == "--"}
    named = {key: action for key, action in flags.items() if key not in NOT_FOR_SHOTS and action.help != SUPPRESS}
    return {INPUT: _positionals(parser)[0]} | named if _positionals(parser) else named


def command_line(command: str, table: Mapping[str, Any], paths: Callable[[str], list[str]]) -> list[str]:
    """`paths` gives the paths that one written in the file stands for."""
    actions, inputs, options = keys_of(command), [], []
    for key, value in table.items():
        if key not in actions:
            raise InputError(f"{key}: {command} has no such key", f"{suggestion(key, actions)}")
        try:
            if key == INPUT:
                inputs = _words(actions[key], value, paths)
            else:
                options += _option(f"--{key}", actions[key], value, paths)
        except InputError as error:
            raise InputError(f"{key}: {error}") from None
    return [command, *(f"./{path}" if path.startswith("-") else path for path in inputs), *options]


def parsed(arguments: list[str]) -> Namespace:
    options = commands()[arguments[0]].parse_args(arguments[1:])
    # The jobs read these two themselves, which would be hours into a batch.
    missing, measure = getattr(options, "missing", ""), getattr(options, "measure", "")
    if missing or measure:
        from ..jobs.hints import gather_hints

        gather_hints(None, missing, measure, (), ())
    return options


def inputs_of(command: str, options: Namespace) -> dict[str, str]:
    """Each path that the command reads, with the word for it in the help."""
    found = {}
    for action in commands()[command]._actions:
        for value in _listed(getattr(options, action.dest, None)):
            if isinstance(value, Path) and action.dest != "output":
                found[value.as_posix()] = str(action.metavar)
    return found


def path_of(value: object) -> str:
    """A path as any system reads it."""
    if not isinstance(value, str) or not value.strip():
        raise InputError('give a path in quotes, as "photos/anna"')
    if re.search("[\0-\x1f]", value):
        raise InputError(
            f"{value!r} has a backslash that TOML took for an escape", "write / instead, or use 'single quotes'"
        )
    return os.path.expanduser(value.replace("\\", "/"))


def matching(pattern: str, folder: Path) -> list[str]:
    """What a shell would make of a path with * in it."""
    found = glob.glob(glob.escape(pattern).replace("[*]", "*"), root_dir=folder) if "*" in pattern else []
    return sorted(Path(path).as_posix() for path in found) or [pattern]


def suggestion(word: str, known: Iterable[str]) -> str:
    close = get_close_matches(word.lower(), known := list(known), 1, 0.7)
    return f"did you mean {close[0]}?" if close else f"choose from {', '.join(known[:30])}"


def _option(flag: str, action: Action, value: Any, paths: Callable[[str], list[str]]) -> list[str]:
    if action.nargs == 0:
        if not isinstance(value, bool):
            raise InputError("write true or false, without quotes")
        return [flag] * value
    if not (words := _words(action, value, paths)):
        return []
    if isinstance(action, _AppendAction):
        return [f"{flag}={word}" for word in words]
    if action.nargs not in (None, "?"):
        return [flag, *words]
    if action.type is Path and len(words) > 1:
        raise InputError(f"give one path, not {len(words)}")
    return [f"{flag}={','.join(words)}"]


def _words(action: Action, value: Any, paths: Callable[[str], list[str]]) -> list[str]:
    if action.type is Path:
        return [path for each in _listed(value) for path in paths(path_of(each))]
    if any(type(each) not in (str, int, float) or "\0" in str(each) for each in _listed(value)):
        raise InputError("give text, a number, or a list of those")
    return list(map(str, _listed(value)))


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _positionals(parser: ArgumentParser) -> list[Action]:
    return [action for action in parser._actions if not action.option_strings]
