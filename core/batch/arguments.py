"""Turn a shot's keys into a command line. The commands' own parsers say what the keys are and may hold."""

import os
import re
from argparse import SUPPRESS, Action, ArgumentTypeError, Namespace
from collections import ChainMap
from collections.abc import Callable, Collection, Iterable, Mapping
from difflib import get_close_matches
from functools import cache
from pathlib import Path
from typing import Any, NoReturn

from .. import cli
from ..commands.parser import Condition, Parser
from ..errors import InputError, within

INPUT = "input"
"""The key for what a command takes without a flag."""
HOMONYMS = {"keep": "replace", "tint": "replace"}
"""Each of these keys means one thing to this command, and another to the rest."""
NOT_FOR_SHOTS = {"help", "progress"}


class _Parser(Parser):
    """Raises InputError in the words of a shot's keys."""

    def refuse_idle(self, condition: Condition) -> None:
        """Leave that to `parse_shot`, which knows whether the key is only a default."""

    def error(self, message: str) -> NoReturn:
        message = re.sub(r"^argument (?:-\w/)?--([\w-]+)", r"\1", message).replace("argument --", "")
        if re.match("the following arguments are required: [^-]|unrecognized arguments", message):
            wanted = " ".join(f"{each.metavar}{'...' if each.nargs == '+' else ''}" for each in _positionals(self))
            message = f"{INPUT}: give {wanted}"
        raise InputError(re.sub("the following arguments are required: --(.*)", r"\1: this key is needed", message))


@cache
def commands() -> Mapping[str, Parser]:
    return {name: parser for name, parser in cli.add_commands(_Parser()).choices.items() if name != "batch"}


@cache
def keys_of(command: str) -> dict[str, Action]:
    parser = commands()[command]
    flags = {flag[2:]: action for action in parser.options for flag in action.option_strings if flag[:2] == "--"}
    named = {key: action for key, action in flags.items() if key not in NOT_FOR_SHOTS and action.help != SUPPRESS}
    return {INPUT: _positionals(parser)[0]} | named if _positionals(parser) else named


def is_meant_for(command: str, key: str, default: Any, used: Collection[str]) -> bool:
    """Return whether a default is for this command. If it has two meanings to those `used`, its value tells which."""
    takers = {each for each in used if key in keys_of(each)}
    if (owner := HOMONYMS.get(key)) not in takers or len(takers) == 1:
        return True
    parse = keys_of(owner)[key].type
    assert callable(parse)
    try:
        parse(",".join(map(str, _listed(default))))
    except ArgumentTypeError:
        return command != owner
    return command == owner


def parse_shot(
    command: str, keys: ChainMap[str, Any], output: str, paths: Callable[[str], list[str]]
) -> tuple[list[str], Namespace]:
    """Return a shot's command line, and that parsed. `paths` expands a path as it is written in the file.

    `keys` are the shot's own and then the defaults. A default that could have no effect on this shot is left out.
    """
    parser = commands()[command]
    arguments = [*_command_line(command, keys, paths), f"--output={output}"]
    options = parser.parse_args(arguments[1:])
    for condition in parser.idle(options):
        if (key := condition.option.option_strings[-1][2:]) in keys.maps[0]:
            raise InputError(f"{key}: {condition.reason}")
        defaults = {name: value for name, value in keys.maps[1].items() if name != key}
        return parse_shot(command, ChainMap(keys.maps[0], defaults), output, paths)
    if measure := getattr(options, "measure", ""):  # The job would only read it hours into the batch.
        from ..jobs.hints import gather_hints

        gather_hints(measure=measure)
    return arguments, options


def _command_line(command: str, keys: Mapping[str, Any], paths: Callable[[str], list[str]]) -> list[str]:
    actions, inputs, options = keys_of(command), [], []
    for key, value in keys.items():
        with within(key):
            if key not in actions:
                raise InputError(f"{command} has no such key", suggestion(key, actions))
            if key == INPUT:
                inputs = _words(actions[key], value, paths)
            else:
                options += _option(f"--{key}", actions[key], commands()[command], value, paths)
    return [command, *(f"./{path}" if path.startswith("-") else path for path in inputs), *options]


def inputs_of(command: str, options: Namespace) -> dict[str, str]:
    """Return each path that the command reads, with the word for it in the help."""
    found = {}
    for action in commands()[command].options:
        for value in _listed(getattr(options, action.dest, None)):
            if isinstance(value, Path) and action.dest != "output":
                found[value.as_posix()] = str(action.metavar)
    return found


def path_of(value: object) -> str:
    """Return a path in a form that every system reads."""
    if not isinstance(value, str) or not value.strip():
        raise InputError('give a path in quotes, as "photos/anna"')
    if re.search("[\0-\x1f]", value):
        raise InputError(
            f"{value!r} has a backslash that TOML took for an escape", "write / instead, or use 'single quotes'"
        )
    return os.path.expanduser(value.replace("\\", "/"))


def suggestion(word: str, known: Iterable[str]) -> str:
    close = get_close_matches(word.lower(), known := list(known), 1, 0.7)
    return f"did you mean {close[0]}?" if close else f"choose from {', '.join(known[:30])}"


def _option(flag: str, action: Action, parser: Parser, value: Any, paths: Callable[[str], list[str]]) -> list[str]:
    if action.nargs == 0:
        if not isinstance(value, bool):
            raise InputError("write true or false, without quotes")
        return [flag] if value else []
    if not (words := _words(action, value, paths)):
        return []
    if action in parser.repeatable:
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


def _positionals(parser: Parser) -> list[Action]:
    return [action for action in parser.options if not action.option_strings]
