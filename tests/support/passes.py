"""The small shot replaced once with every kind of output, and the means to read its passes."""

import json
from functools import cache

import numpy as np
import OpenImageIO as oiio

from cuspid import api
from tests.support import replaced

LIFTED, REMOVED = [11, 12], 22


@cache
def delivered(sample_result):
    """The shot's result, the new teeth, and the folder of their frames."""
    result, folder = api.read_result(replaced.shot(sample_result)), sample_result.parent / "delivered"
    new, look = replaced.lifted(result, LIFTED), api.Look({REMOVED: "remove"}, grain=4)
    api.replace_teeth(result, new, folder, look=look, passes=True, plate_space=True, movie=True)
    return result, new, folder


class Passes:
    def __init__(self, folder, frame):
        self.path = folder / "passes" / f"{frame:06d}.exr"
        file = oiio.ImageInput.open(str(self.path))
        self.spec, self.values = file.spec(), file.read_image("float")
        file.close()

    def __call__(self, layer, channels="RGB"):
        return self.values[..., [self.spec.channelindex(f"{layer}.{each}".lstrip(".")) for each in channels]]

    @property
    def manifest(self):
        return json.loads(next(each.value for each in self.spec.extra_attribs if each.name.endswith("/manifest")))

    def matte(self, name):
        ranks = np.dstack([self(f"CryptoObject0{pair}", "RGBA") for pair in (0, 1)])
        return (ranks[..., 1::2] * (ranks.view(np.uint32)[..., ::2] == int(self.manifest[name], 16))).sum(axis=2)

    def summed(self):
        """The manual's sum."""
        return self("clean") * self("shadow") * (1 - self("teeth", "A")) + self("teeth") + self("grain")
