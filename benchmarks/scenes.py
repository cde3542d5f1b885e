"""Photos of scanned people: real teeth and gums, behind our own lips and under our own light."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.random import Generator
from PIL import ExifTags, Image
from scipy.spatial.transform import Rotation

from cuspid.geometry.arrays import Array, smoothstep
from cuspid.geometry.cameras import intrinsics, look_at, towards_eye
from cuspid.geometry.transforms import apply, rigid
from cuspid.model.jaw import upper_from_lower
from cuspid.model.numbers import ROWS, Row
from training.synthetic.flesh import Complexion, Opening, lips, surroundings, throat, tongue
from training.synthetic.shading import Part, render

from .people import Person, Scan

COLOURS = Complexion(*np.array([[0.85, 0.63, 0.54], [0.75, 0.4, 0.42], [0.86, 0.5, 0.5], [0.76, 0.38, 0.4]]))
SIZE = (720, 480)
RIG = [(yaw, pitch) for yaw in (-50, -18, 18, 50) for pitch in (-16, 16)]
"""Eight cameras, by their yaw and pitch in degrees."""
EXPRESSIONS = ((10, -10, 0), (7, -5, 2), (11, -4, 0), (6, -10, 6), (7, -7, 12))
"""The heights of the upper and lower lip in mm, and the jaw's opening in degrees."""


@dataclass(frozen=True, eq=False)
class Sitter:
    person: Person
    enamel: Array
    rng: Generator

    def row(self, row: Row, matrix: Array) -> Part:
        """Return one row to render. Scans bridge the crevices between teeth, so those are painted in."""
        scan: Scan = self.person[row]
        seam = np.sort(scan.shares[:, 1:], axis=1)[:, -2:-1]
        enamel = self.enamel * (1 - smoothstep(seam, 0.15, 0.5) * np.array([0.2, 0.28, 0.36]))
        colour = enamel + smoothstep(scan.shares[:, :1], 0.35, 0.65) * (COLOURS.gum - enamel)
        return Part(apply(matrix, scan.vertices), scan.triangles[:, [0, 1, 2, 2]], 11, colour, mottle=0.5)

    def crowns(self, row: Row) -> Array:
        return self.person[row].vertices[self.person[row].labels > 0][::10]

    def face(self, opening: Opening, jaw_deg: float, yaw_deg: float) -> list[Part]:
        jaw = upper_from_lower(np.radians(jaw_deg), jaw_deg * np.array([0, -0.35, -0.12]))
        crowns = np.vstack([self.crowns("upper"), apply(jaw, self.crowns("lower"))])
        flesh = lips(opening, crowns, COLOURS), throat(np.radians(yaw_deg), COLOURS)
        lying = tongue(apply(jaw, np.array([0, 20, -8.0])), np.array([18, 28, 8]), COLOURS)
        return [self.row("upper", np.eye(4)), self.row("lower", jaw), *flesh, lying]

    def aimed(self, yaw_deg: float, pitch_deg: float, distance_mm: float, target: Array) -> Array:
        """Return the pose of a hand-held camera, which is off by a few degrees."""
        yaw, pitch, roll = np.radians([yaw_deg, pitch_deg, 0] + self.rng.normal(0, [6, 5, 3]))
        heading = towards_eye(yaw, pitch)
        return rigid(np.array([0, 0, roll]), np.zeros(3)) @ look_at(target + distance_mm * heading, target)

    def save(self, parts: list[Part], pose: Array, focal_px: float, path: Path, exif: bool = False) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        tags = Image.Exif()
        if exif:
            equivalent = round(focal_px * np.hypot(36, 24) / np.hypot(*SIZE))
            tags.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.FocalLengthIn35mmFilm] = equivalent
        pixels = render(parts, pose, intrinsics(focal_px, SIZE), SIZE, self.rng)[0]
        Image.fromarray(pixels).save(path, quality=92, exif=tags)


def sitter(person: Person, seed: int) -> Sitter:
    rng = np.random.default_rng(seed)
    return Sitter(person, 0.92 - rng.uniform(0.2, 0.8) * np.array([0.02, 0.11, 0.32]), rng)


def five_views(sitter: Sitter, folder: Path) -> None:
    """Render a dentist's set, without EXIF: the bite from the front and each side, and both biting surfaces."""
    distance = np.exp(sitter.rng.uniform(np.log(100), np.log(350)))
    for name, yaw in (("front", 0), ("left", 55), ("right", -55)):
        parts = sitter.face(Opening(46, 15, -15, 0, 0.6, yaw / 4, 6, 4), 0, yaw)
        pose = sitter.aimed(yaw, 0, distance, np.array([yaw / 5, -6, 0]))
        sitter.save(parts, pose, SIZE[0] * distance / 84, folder / f"{name}.jpg")
    for row, pitch in zip(ROWS, (-66, 66), strict=True):
        crowns = sitter.crowns(row)
        parts = [sitter.row(row, np.eye(4)), *surroundings(row, crowns, COLOURS, sitter.rng)]
        parts += [tongue(np.array([0, 30, -10.0]), np.array([17, 28, 9]), COLOURS)] * (row == "lower")
        pose = sitter.aimed(0, pitch, distance, (crowns.min(axis=0) + crowns.max(axis=0)) / 2)
        sitter.save(parts, pose, SIZE[0] * distance / 100, folder / f"{row}.jpg")


def three_smiles(sitter: Sitter, folder: Path) -> None:
    """Render a phone's set, with EXIF: wide smiles from the front and about 40 degrees to each side."""
    rng = sitter.rng
    distance, jaw_deg, top, bottom = rng.uniform(250, 500), rng.choice([0, 0, 2, 4]), *rng.uniform([6, 4], [11, 9])
    for name, yaw in (("front", 0), ("left", 40), ("right", -40)):
        opened = jaw_deg * rng.uniform(0.6, 1.2)
        opening = Opening(rng.uniform(33, 39), top + rng.normal(0, 0.6), -bottom - 1.4 * opened, 4, clearance=0.5)
        pose = sitter.aimed(yaw, 0, distance, np.array([0, -12, 0]))
        sitter.save(sitter.face(opening, opened, yaw), pose, SIZE[0] * distance / 110, folder / f"{name}.jpg", True)


def rig_views(sitter: Sitter, folder: Path) -> None:
    """Render eight cameras and five expressions, between which the head moves, with a COLMAP model in metres."""
    poses = [sitter.aimed(yaw, pitch, 700, np.array([0, -12, 0])) for yaw, pitch in RIG]
    focal_px, images = SIZE[0] * 700 / 120, []
    for i, (top, bottom, jaw_deg) in enumerate(EXPRESSIONS):
        head = rigid(sitter.rng.normal(0, 0.04, 3), sitter.rng.normal(0, 3, 3)) if i else np.eye(4)
        opening = Opening(37, top, bottom - 1.5 * jaw_deg, 3 - jaw_deg / 2, clearance=0.5)
        for j, pose in enumerate(poses):
            name = f"take{i}/camera{j}.jpg"
            sitter.save(sitter.face(opening, jaw_deg, RIG[j][0]), pose @ head, focal_px, folder / name)
            numbers = [*np.roll(Rotation.from_matrix(pose[:3, :3]).as_quat(), 1), *pose[:3, 3] / 1000]
            images.append(f"{len(images) + 1} {' '.join(map(str, numbers))} 1 {name}\n\n")
    (folder / "images.txt").write_text("".join(images))
    (folder / "cameras.txt").write_text(
        f"1 SIMPLE_PINHOLE {SIZE[0]} {SIZE[1]} {focal_px} {SIZE[0] / 2} {SIZE[1] / 2}\n"
    )
