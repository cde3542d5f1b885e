"""Read and write .npz files, and refuse any stored file that is damaged."""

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
"""It is above any stored length, pixel or rate, and far below where arithmetic overflows."""


def write_arrays(path: Path, arrays: Mapping[str, Any], compressed: bool = True) -> None:
    """The file is made in memory, because on a full disk numpy 1.26 leaves its archive open and prints a traceback."""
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
    """Open one of the .npz files that come with Cuspid."""
    with (
        as_file(files(__package__.rpartition(".")[0]) / "assets" / f"{name}.npz") as path,
        read_arrays(path, "install Cuspid again") as stored,
    ):
        yield stored


@contextmanager
def undamaged(path: Path | str, remedy: str = MAKE_AGAIN, cause: str = DAMAGED) -> Iterator[None]:
    """Report any error that is raised meanwhile as damage to this file."""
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
    """Raise ValueError, which `undamaged` reports as damage, unless a condition holds."""
    if not sound:
        raise ValueError(f"expected that {what}")
