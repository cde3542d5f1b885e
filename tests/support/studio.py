"""Flat photos of the mean mouth to bake from, and the means to read a bake."""

import cv2
import numpy as np
from PIL import Image

from cuspid.detect.matte import GUM, Matte
from cuspid.geometry.arrays import unit
from cuspid.geometry.cameras import Camera, intrinsics, look_at, pixel_grid
from cuspid.geometry.transforms import apply
from cuspid.media.photo import open_photo
from cuspid.model import template
from cuspid.model.jaw import upper_from_lower
from cuspid.model.mouth import View
from cuspid.render.visibility import MouthCaster
from cuspid.surface.bake import bake
from cuspid.surface.texels import to_pixels

SIZE = (640, 400)
TEXELS = 512
ENAMEL, GINGIVA, LIP = np.array([0.7, 0.6, 0.42]), np.array([0.5, 0.19, 0.18]), np.array([0.6, 0.05, 0.1])
PINK = np.array([1, -1.6, 0.6])
"""Blind to brightness, and to the yellow of a tooth's neck."""
FACE = template.RINGS[3:14, np.arange(-6, 7)]
MIDDLE = template.RINGS[8, 0]


class Studio:
    """Flat-coloured photos of a mouth, which darken towards its back. A test changes `light` and `labels`."""

    def __init__(self, mouth, folder, eye=(0, -200, 0), rows=("upper", "lower"), target=(0, -10, 0)):
        pose = look_at(np.array(eye, float), np.array(target, float))
        self.mouth, self.folder = mouth, folder
        self.camera = Camera(
            intrinsics(1900, SIZE), np.zeros(5), {"upper": pose, "lower": pose @ upper_from_lower(0.05)}
        )
        self.labels, distance = MouthCaster(mouth).see(self.camera, pixel_grid(*SIZE), rows)
        self.points = unit(self.camera.rays(pixel_grid(*SIZE))) * np.minimum(distance, 1000)[..., None]
        self.shade = np.exp((distance.min() - distance) / 22)[..., None]
        self.light = np.where((self.labels == GUM)[..., None], GINGIVA, ENAMEL) * self.shade

    def pixel(self, fdi, vertex):
        point = apply(self.camera.camera_from_row["upper"], self.mouth.teeth[fdi].vertices[vertex])
        return self.camera.project(point)

    def disc(self, fdi, vertex, radius_px):
        return np.linalg.norm(pixel_grid(*SIZE) - self.pixel(fdi, vertex), axis=2) < radius_px

    def ball(self, label, centre, radius_mm):
        """The pixels of one tooth or the upper gum that lie within this distance of a point of the mouth."""
        centre = apply(self.camera.camera_from_row["lower" if label > 30 else "upper"], centre)
        return (self.labels == label) & (np.linalg.norm(self.points - centre, axis=2) < radius_mm)

    def shot(self, name="photo"):
        path = self.folder / f"{name}.png"
        Image.fromarray((255 * np.clip(self.light, 0, 1) ** (1 / 2.2)).round().astype(np.uint8)).save(path)
        return View(name, str(path), SIZE, self.camera), open_photo(path, name), Matte(self.labels, np.eye(3))

    def baked(self, *others, size=TEXELS, deep=False):
        return bake(self.mouth, *zip(self.shot(), *others, strict=True), size=size, deep=deep)


def colours(picture, mesh, vertices):
    """The picture's colours at these vertices, (n, 3)."""
    uv = np.zeros((len(mesh.vertices), 2))
    uv[mesh.quads] = mesh.uv
    at = to_pixels(uv[np.ravel(vertices)], len(picture)).astype(np.float32)
    return cv2.remap(picture, at[None], None, cv2.INTER_LINEAR)[0].astype(float)


def tooth_change(mouth, first, second, fdi, vertices=FACE):
    return np.subtract(*(colours(each.teeth.colour, mouth.teeth[fdi], vertices) for each in (first, second)))
