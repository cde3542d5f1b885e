"""Hints as users type them."""

import json
from dataclasses import replace
from pathlib import Path

from ..errors import InputError
from ..model.hints import Hints


def gather_hints(file: Path | None, missing: str) -> Hints:
    """The hints in a JSON file, with more missing teeth given as text such as "12, 22"."""
    hints = _read_hints(file) if file else Hints()
    try:
        return replace(hints, missing=hints.missing | set(map(int, missing.replace(",", " ").split())))
    except ValueError:
        raise InputError(f"missing teeth: {missing!r} is not a list of FDI numbers; write it as 12,22") from None
    except InputError as error:
        raise InputError(f"missing teeth: {error}") from None


def _read_hints(file: Path) -> Hints:
    try:
        return Hints.from_json(json.loads(file.read_bytes()))
    except OSError as error:
        raise InputError(f"{file}: {error.strerror}; give a JSON file of hints") from None
    except ValueError as error:
        raise InputError(f"{file}: not valid JSON ({error}); correct it") from None
    except InputError as error:
        raise InputError(f"{file}: {error}") from None
