"""Named arrays in an .npz file, and the refusal of any file of ours that is not as we wrote it."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from importlib.resources import as_file, files
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import InputError
from ..geometry.arrays import Array

DAMAGED, MAKE_AGAIN = "damaged or cut short", "restore it from a copy, or make the result again"
LARGEST = 1e12
"""Above any length, pixel or rate that we store, and far below where arithmetic overflows."""


def write_arrays(path: Path, arrays: Mapping[str, Any], compressed: bool = True) -> None:
    """Made in memory, because on a full disk numpy 1.26 leaves its archive open and prints a traceback."""
    (np.savez_compressed if compressed else np.savez)(file := BytesIO(), **arrays)
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(file.getvalue())


@contextmanager
def read_arrays(path: Path, remedy: str = MAKE_AGAIN, cause: str = DAMAGED) -> Iterator[Mapping[str, Array]]:
    """Pickles are not loaded. Whatever is raised while the arrays are used counts as damage."""
    with undamaged(path, remedy, cause), path.open("rb") as file, np.load(file) as stored:
        yield stored


@contextmanager
def read_asset(name: str) -> Iterator[Mapping[str, Array]]:
    """One of those that come with Cuspid."""
    with (
        as_file(files(__package__.rpartition(".")[0]) / "assets" / f"{name}.npz") as path,
        read_arrays(path, "install Cuspid again") as stored,
    ):
        yield stored


@contextmanager
def undamaged(path: Path | str, remedy: str = MAKE_AGAIN, cause: str = DAMAGED) -> Iterator[None]:
    try:
        yield
    except (FileNotFoundError, PermissionError) as error:
        raise InputError(f"{error.strerror}", remedy, path) from error
    except Exception as error:  # Parsers of zip, JSON and JPEG raise errors of every kind.
        raise InputError(cause, remedy, path) from error


def finite(values: Any, *shape: int) -> Array:
    numbers = np.asarray(values, float).reshape(shape)
    require((np.abs(numbers) < LARGEST).all(), "numbers are finite")
    return numbers


def require(sound: object, what: str) -> None:
    """For use under `undamaged`."""
    if not sound:
        raise ValueError(f"expected that {what}")
