"""What Cuspid 0.2.0 stored of the sample's front teeth, with hints, a track of four frames and tooth 12 restored."""

import tarfile
from functools import cache
from pathlib import Path


@cache
def unpacked(base):
    """A folder with `result` (less the files that are only for other programs) and `mouth.blend`. Do not change it."""
    with tarfile.open(Path(__file__).parents[1] / "fixtures" / "format-1-0.2.0.tar.xz") as archive:
        archive.extractall(base / "0.2.0", filter="data")
    return base / "0.2.0"
