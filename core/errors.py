"""The one error that users are meant to see, and the mark of a result that may be wrong."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

DOUBTFUL = "Doubtful: "
"""A line of a result's summary that starts with this is shown before all others."""


class InputError(Exception):
    """Input that Cuspid refuses. It reads as one line: "path: cause; remedy".

    `path` is the file or folder at fault, where there is one.
    """

    def __init__(self, cause: str, remedy: str = "", path: "str | os.PathLike[str] | None" = None) -> None:
        super().__init__(cause, remedy, path)
        self.cause, self.remedy, self.path = cause, remedy, path

    def __str__(self) -> str:
        return self.reason if self.path is None else f"{self.path}: {self.reason}"

    @property
    def reason(self) -> str:
        """The cause and the remedy, for a caller that names the file itself."""
        return f"{self.cause}; {self.remedy}" if self.remedy else self.cause

    def within(self, place: str) -> "InputError":
        """Return this error as one about a part of a larger input, such as a key or a shot."""
        return InputError(f"{place}: {self.cause}", self.remedy, self.path)

    def in_file(self, path: "str | os.PathLike[str]") -> "InputError":
        """Return this error as one about `path`. A file that it named already becomes part of the cause."""
        inner = self if self.path in (None, path) else self.within(str(self.path))
        return InputError(inner.cause, inner.remedy, path)


@contextmanager
def within(place: str) -> Iterator[None]:
    """Name the key or the shot that any InputError raised meanwhile is about."""
    try:
        yield
    except InputError as error:
        raise error.within(place) from None
