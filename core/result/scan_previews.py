"""What a design adds to a scan's result folder: a mock-up of each row, and a picture where there is no photo."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image

from ..composite.materials import Dentition
from ..composite.studio import studio_camera, studio_picture
from ..composite.surfaces import crown_of
from ..design import MOCK_UP
from ..design.mock_up import mock_up
from ..model.numbers import ROWS, row_of
from ..runtime.threads import in_pairs
from ..stl import write_solid
from .reconstruction import Reconstruction

VIEWS = ((0.0, 0.03), (-0.75, 0.03))
"""The yaw and pitch in radians of the views from the front and the side."""
BITING_PITCH = {"upper": -1.15, "lower": 1.15}
PANEL_PX, MARGIN_MM = (800, 480), 4.0
FINER = 1.3
"""A picture is drawn this much larger and then reduced, which smooths its edges."""


def write_mock_ups(result: Reconstruction, folder: Path) -> None:
    for scan in result.scans:
        if result.designed and not result.why_no_mock_up(scan):
            scanned = result.designed.before.photographed or result.designed.before.mouth
            folder.mkdir(exist_ok=True)
            write_solid(folder / MOCK_UP.format(scan.row), mock_up(scan, scanned, result.mouth, result.designed.design))


def scan_pictures(result: Reconstruction, before: Dentition, after: Dentition) -> Iterator[Image.Image]:
    """Yield the scanned rows before and after: from the front and the side, and the more changed one from the bite.

    A row that was only inferred is drawn if the design changes no other.
    """
    old, new = before.mouth.tooth_vertices, after.mouth.tooth_vertices
    changed = [row_of(fdi) for fdi in {*old, *new} if not np.array_equal(old.get(fdi, ()), new.get(fdi, ()))]
    scanned = {scan.row for scan in result.scans}
    rows = [row for row in ROWS if row in scanned or (changed and scanned.isdisjoint(changed))]
    fine = round(FINER * PANEL_PX[0]), round(FINER * PANEL_PX[1])
    most = max(rows, key=changed.count)
    for yaw, pitch, shown in (*((*view, rows) for view in VIEWS), (0.0, BITING_PITCH[most], [most])):
        teeth = [tooth for each in (before, after) for fdi, tooth in each.mouth.teeth.items() if row_of(fdi) in shown]
        crowns = np.vstack(list(map(crown_of, teeth)))
        axes = studio_camera(np.zeros(3), yaw, pitch, 1, (1, 1)).camera_from_row[most][:3, :3]
        low, high = np.quantile(crowns @ axes.T, [0, 1], axis=0)
        px_per_mm = (fine / ((high - low)[:2] + 2 * MARGIN_MM)).min()
        camera = studio_camera((low + high) / 2 @ axes, yaw, pitch, px_per_mm, fine)
        for pixels in in_pairs(partial(studio_picture, camera=camera, rows=shown), (before, after)):
            yield Image.fromarray(pixels).resize(PANEL_PX, Image.Resampling.LANCZOS)
