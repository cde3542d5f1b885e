"""Named versions of an output. Each is a folder with a manifest of its own, so no run can touch another's files."""

import re
from pathlib import Path

from ..errors import InputError

VERSIONS = "versions"
NAME = re.compile(r'(?![. ]|(?i:con|prn|aux|nul|com\d|lpt\d)(\.|$))[^\0-\x1f/\\:*?"<>|]{1,60}(?<![. ])')
"""Every system takes such a name for a file."""


def version_name(text: str) -> str:
    if not NAME.fullmatch(text):
        raise InputError(f"{text!r} cannot name a folder", "give up to 60 letters or digits, as v002")
    return text


def version_folder(output: Path | str, version: str | None) -> Path:
    return Path(output) if version is None else Path(output, VERSIONS, version_name(str(version)))
