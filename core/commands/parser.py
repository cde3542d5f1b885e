"""The parser of every command. It drops no option in silence, and lists its options for batch files."""

import re
from argparse import Action, ArgumentError, ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, NoReturn, TypeVar

from ..errors import InputError

REFUSED, FAILED = 2, 1
"""Exit codes."""
ERROR_PREFIX = "cuspid: "
NEGATIVE = re.compile(r"[-\u2212](\d*),(\d\d?)")
"""argparse would take -0,5 for an option."""

Value = TypeVar("Value")


class StoreOnce(Action):
    """Store a value, and refuse another in the same command line."""

    stored_in: Namespace | None = None

    def __call__(self, parser: ArgumentParser, namespace: Namespace, value: Any, flag: str | None = None) -> None:
        if self.stored_in is namespace and getattr(namespace, self.dest) != value:
            raise ArgumentError(self, "is given twice, but takes one value")
        self.stored_in = namespace
        setattr(namespace, self.dest, value)


@dataclass(frozen=True)
class Condition:
    """The `option` could have no effect where `is_idle` holds for a command line, so it is refused with a `reason`."""

    option: Action
    is_idle: Callable[[Namespace], object]
    reason: str


class Parser(ArgumentParser):
    """Refuses bad arguments in one line, like any other bad input."""

    def __init__(self, *arguments: Any, **settings: Any) -> None:
        self.options: list[Action] = []
        self.repeatable: set[Action] = set()
        self.conditions: list[Condition] = []
        self.requirements: list[tuple[Callable[[Namespace], object], str]] = []
        super().__init__(*arguments, **settings)

    def add_argument(self, *flags: str, **settings: Any) -> Action:
        return self._listed(super().add_argument, flags, settings)

    def either(self, required: bool = False) -> Callable[..., Action]:
        """Return an `add_argument` for options that exclude each other."""
        group = self.add_mutually_exclusive_group(required=required)
        return lambda *flags, **settings: self._listed(group.add_argument, flags, settings)

    def refuse(self, option: Action, when: Callable[[Namespace], object], reason: str) -> None:
        self.conditions.append(Condition(option, when, reason))

    def require(self, holds: Callable[[Namespace], object], remedy: str) -> None:
        self.requirements.append((holds, remedy))

    def idle(self, options: Namespace) -> list[Condition]:
        """Return the conditions that a parsed command line breaks."""
        given = (each for each in self.conditions if getattr(options, each.option.dest) != each.option.default)
        return [each for each in given if each.is_idle(options)]

    def parse_known_args(self, args: Iterable[str] | None = None, namespace: Any = None) -> tuple[Any, list[str]]:
        words = args and [NEGATIVE.sub(r"-\1.\2", word) if NEGATIVE.fullmatch(word) else word for word in args]
        options, others = super().parse_known_args(words, namespace)
        for holds, remedy in self.requirements:
            if not holds(options):
                self.error(remedy)
        for condition in self.idle(options):
            self.refuse_idle(condition)
        return options, others

    def refuse_idle(self, condition: Condition) -> None:
        self.error(str(ArgumentError(condition.option, condition.reason)))

    def error(self, message: str) -> NoReturn:
        self.exit(REFUSED, f"{ERROR_PREFIX}{message}; see {self.prog} --help\n")

    def _listed(self, add: Callable[..., Action], flags: Iterable[str], settings: dict[str, Any]) -> Action:
        self.options.append(action := add(*flags, **{"action": StoreOnce} | settings))
        if settings.get("action") in ("append", "extend"):
            self.repeatable.add(action)
        return action


def typed(parse: Callable[[str], Value]) -> Callable[[str], Value]:
    """Return an argparse `type` that shows why `parse` refuses a word."""

    def read(word: str) -> Value:
        try:
            return parse(word)
        except InputError as error:
            raise ArgumentTypeError(str(error)) from None
        except ValueError:
            raise ArgumentTypeError(f"{word!r} is not a number") from None

    return read
