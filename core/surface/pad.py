"""The pad of gum behind a second molar, drawn out round a wisdom tooth, for which the template has no socket.

Teeth are given as an upper row. Wisdom teeth are at the sockets -1 and SOCKET_COUNT.
"""

import numpy as np

from ..geometry.arrays import Array, smoothstep, unit
from ..geometry.laplacian import harmonic
from ..model import gum_template as gum
from ..model.gum_template import ACROSS, LENGTH, OUTER, WALL
from ..model.numbers import Row
from ..model.template import COLUMNS, GRID, GUM_LINE
from .collar import root_axis

ENDS = {-1: OUTER[0] + np.arange(ACROSS + 1), gum.SOCKET_COUNT: -np.arange(ACROSS + 1)}
"""The places of a wall ring that cross each end of the arch, from the cheek to the tongue."""
STRETCHED_COLUMNS = np.clip(1.5 * np.arange(gum.WALL_RINGS + 1), 1, 20)[:, None]
"""Each ring stretches over this many columns from the end. Those near the crest would fold over the molar's margin."""
MARGIN_MM = 0.35
"""The margin has few vertices, which stand this far off the gum line so that the edges between them clear it."""
DOME_MM = 1.5
"""Inside the tooth the pad rises by this much, and so crosses the enamel at the gum line."""
BEHIND_MM = 3.0
"""The pad stays level for this far behind the tooth."""


def drawn_out(row: Row, rest: Array, wisdom_teeth: dict[int, Array]) -> Array:
    """Return the ridge at rest with each end that has a wisdom tooth moved back to beyond it."""
    if not wisdom_teeth:
        return rest
    rest, ring = rest.copy(), np.arange(gum.WALL_RINGS + 1)[:, None]
    for socket, tooth in wisdom_teeth.items():
        last = 0 if socket < 0 else -1
        shift = (tooth[GUM_LINE].mean(axis=0) - rest[gum.COLLARS[last, gum.SHOULDER]].mean(axis=0)) * [1, 1, 0.5]
        along, across = gum.LAYOUT[WALL[0]].T
        share = np.minimum(ring / 3, 1) * smoothstep((LENGTH - along if last else along) / STRETCHED_COLUMNS, 1, 0)
        if row == "upper":
            share *= 1 - across / ACROSS * smoothstep(ring, 6, gum.WALL_RINGS)
        rest[WALL] += share[..., None] * shift
    return harmonic(gum.GUMS[row].quads, rest, np.arange(WALL.max() + 1, len(rest)))


def place_margins(wisdom_teeth: dict[int, Array]) -> tuple[Array, Array]:
    """Return the vertices of the pads that these teeth fix, and their positions.

    The first ring lies along a tooth's front, the second passes through it, and the next two lie behind it.
    """
    handles, targets = [np.zeros(0, int)], [np.zeros((0, 3))]
    for socket, tooth in wisdom_teeth.items():
        line, forward = tooth[GUM_LINE], 1 if socket > 0 else -1
        line = line + MARGIN_MM * unit(line - line.mean(axis=0))
        columns = forward * np.linspace(GRID // 3, COLUMNS // 2 - GRID // 3, ACROSS + 1).astype(int)
        dome = -DOME_MM * np.sin(np.linspace(0, np.pi, ACROSS + 1))[:, None] * root_axis(tooth)
        front, through, back = line[columns], np.linspace(line[0], line[COLUMNS // 2], ACROSS + 1), line[-columns]
        behind = back + BEHIND_MM * unit((back - front).mean(axis=0) * [1, 1, 0]) + root_axis(tooth)
        handles += [*WALL[1:4, ENDS[socket]], WALL[4, ENDS[socket][2:-2]]]
        targets += [front + dome / 2, through + dome, back, behind[2:-2]]
    return np.concatenate(handles), np.vstack(targets)
