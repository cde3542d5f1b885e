"""What released versions of Cuspid stored, made from the sample and from our own renders.

The archives leave out the files that are only for other programs: .glb, .ply, overlays and depth maps.

0.2.0: `result` has the sample's front teeth, hints, a track of four frames and tooth 12 restored. `mouth.blend` has
the same.

0.3.0: all lack the molars, and all were made in a folder `/tmp/project`, which their paths name.
- `result` is fitted to `photos` with `hints.json`: a pin, a box, a mask, a lock, sliders and a measurement.
- `shot.mp4` is frames 1 to 6 of `filmed.picture`.
- `track` follows it, with lips, and with a mouth that was fitted to its frames 1, 2, 5 and 6.
- `track-of-mouth` follows it with the teeth of `result`, without textures or a review movie.
- `track.blend` is `track` in Blender 4.5.
- `prior.npz` is learnt from three upper rows of `casts.scan_of`.

0.3.0-replacement belongs in that folder. `replaced.blend` is `track.blend` under the view AgX, with tooth 11 hidden and
a replacement set up for frame 3. `replaced.png` is its render.
"""

import shutil
import tarfile
from functools import cache
from pathlib import Path


@cache
def unpacked(base, release="0.2.0"):
    """The release's files in a folder under `base`, which all tests share. Do not change them."""
    with tarfile.open(Path(__file__).parents[1] / "fixtures" / f"format-1-{release}.tar.xz") as archive:
        archive.extractall(base / release, filter="data")
    return base / release


def copied(tmp_path_factory, release):
    """A copy of the release's files that a test may change."""
    return shutil.copytree(
        unpacked(tmp_path_factory.getbasetemp(), release), tmp_path_factory.mktemp("released") / "project"
    )
