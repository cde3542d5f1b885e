"""What a mean of many crowns has lost or never had, for each kind of tooth: fissures, papillae and roots.

Lengths are in mm. Fissures and the roots' taper were read off the Dundee teeth; necks and root lengths are Wheeler's.
"""

from dataclasses import dataclass

Path2D = tuple[tuple[float, float], ...]

ROOT_TAPER = ((0.0, 1.0), (0.17, 0.95), (0.33, 0.9), (0.5, 0.8), (0.67, 0.66), (0.83, 0.46), (1.0, 0.12))
"""This is a single root's width over the neck's, against the fraction of its length."""


@dataclass(frozen=True)
class Kind:
    """Points on the biting surface, and root tips, are (mesial, outward) as fractions of the half widths."""

    facing_deg: float
    """The angle from straight ahead to the direction that the tooth faces."""
    papilla_mm: tuple[float, float]
    """How far the gum lies below the top of the crown, mesially and distally."""
    neck_mm: tuple[float, float]
    """The neck's mesiodistal and buccolingual widths."""
    root_mm: float
    fissures: tuple[Path2D, ...] = ()
    root_tips: Path2D = ()
    """A tooth with a single root has none."""


def _pit(side: float, at: float, out: float) -> Path2D:
    """Return the fork in which a central fissure ends, inside a marginal ridge."""
    return (side * (at + 0.12), out + 0.26), (side * at, out), (side * (at + 0.12), out - 0.24)


UPPER_PREMOLAR = (((0.45, -0.05), (0.0, -0.08), (-0.45, -0.05)), _pit(1, 0.45, -0.05), _pit(-1, 0.45, -0.05))
LOWER_PREMOLAR = (((0.42, -0.18), (0.0, -0.33), (-0.42, -0.22)), _pit(1, 0.42, -0.18), _pit(-1, 0.42, -0.22))
UPPER_MOLAR = (
    ((0.62, 0.08), (0.35, 0.0), (0.08, 0.05), (-0.2, 0.02)),
    ((0.08, 0.05), (0.03, 0.4), (0.02, 0.85)),
    ((-0.62, 0.18), (-0.5, -0.05), (-0.3, -0.4), (-0.22, -0.88)),
    ((-0.5, -0.05), (-0.7, -0.22)),
    _pit(1, 0.62, 0.08),
)
LOWER_CENTRAL = ((0.62, -0.1), (0.25, -0.05), (0.0, -0.17), (-0.3, -0.08), (-0.62, -0.15))
LOWER_MOLAR = (LOWER_CENTRAL, ((0.0, -0.17), (-0.02, -0.9)), _pit(1, 0.62, -0.1), _pit(-1, 0.62, -0.15))
FIVE_CUSPS = (*LOWER_MOLAR, ((0.15, -0.1), (0.17, 0.4), (0.18, 0.9)), ((-0.3, -0.08), (-0.45, 0.3), (-0.55, 0.68)))
FOUR_CUSPS = (*LOWER_MOLAR, ((0.0, -0.17), (0.03, 0.35), (0.02, 0.9)))
THREE_ROOTS = ((0.6, 0.65), (-0.7, 0.65), (-0.05, -1.0))
TWO_ROOTS = ((0.6, 0.0), (-0.9, 0.0))

KINDS = {
    21: Kind(10, (4.4, 4.2), (6.4, 6.0), 12.5),
    22: Kind(35, (3.9, 3.8), (4.7, 5.4), 12.5),
    23: Kind(55, (4.6, 4.7), (5.4, 7.0), 15.5),
    24: Kind(68, (3.9, 3.7), (4.8, 8.0), 13.0, UPPER_PREMOLAR, ((0.0, 0.6), (0.0, -0.6))),
    25: Kind(72, (3.1, 3.0), (4.8, 8.0), 13.0, UPPER_PREMOLAR),
    26: Kind(75, (3.0, 3.0), (7.8, 10.0), 12.0, UPPER_MOLAR, THREE_ROOTS),
    27: Kind(78, (3.0, 3.9), (7.2, 9.8), 11.0, UPPER_MOLAR, THREE_ROOTS),
    31: Kind(6, (3.7, 3.7), (3.5, 5.3), 12.0),
    32: Kind(24, (3.8, 3.9), (3.8, 5.7), 13.0),
    33: Kind(48, (4.4, 4.8), (5.2, 6.9), 15.0),
    34: Kind(62, (3.9, 3.7), (4.8, 6.5), 13.5, LOWER_PREMOLAR),
    35: Kind(68, (3.1, 3.0), (5.0, 7.0), 14.0, (*LOWER_PREMOLAR, ((0.0, -0.33), (-0.2, -0.85)))),
    36: Kind(73, (3.0, 3.0), (8.8, 8.8), 13.0, FIVE_CUSPS, TWO_ROOTS),
    37: Kind(75, (3.0, 3.6), (8.2, 8.6), 12.0, FOUR_CUSPS, TWO_ROOTS),
}
"""These are the left teeth. The right ones are their mirror images."""
