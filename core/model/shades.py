"""The tabs of a dentist's shade guide. Standard library only, as the sidebar and the command list them."""

from collections.abc import Sequence

Shift = float | Sequence[float]
"""A change of shade: so many steps lighter along the guide, or the log gain of red, green and blue."""

TABS: dict[str, tuple[float, float, float]] = {
    "BL1": (89.0, -1.0, 4.5),
    "BL2": (86.6, -1.2, 6.5),
    "BL3": (84.3, -1.4, 8.4),
    "BL4": (81.9, -1.6, 10.4),
    "A1": (79.57, -1.61, 13.05),
    "A2": (76.04, -0.08, 16.73),
    "A3": (75.36, 1.36, 19.61),
    "A3.5": (72.31, 1.48, 21.81),
    "A4": (68.56, 1.58, 21.00),
    "B1": (79.60, -1.76, 12.33),
    "B2": (76.66, -1.62, 16.62),
    "B3": (74.13, 0.47, 22.34),
    "B4": (71.81, 0.50, 22.15),
    "C1": (74.21, -1.26, 12.56),
    "C2": (70.95, -0.22, 16.72),
    "C3": (68.83, -0.01, 16.68),
    "C4": (64.78, 1.59, 18.66),
    "D2": (75.27, -0.54, 13.47),
    "D3": (72.55, 0.62, 16.14),
    "D4": (71.86, -1.03, 17.77),
}
"""Each tab's CIE L*, a* and b*. "Shades" in docs/design.md says where they are from, and how sure they are."""

ESTIMATE, NO_REFERENCE, GREY_CARD = "estimate", "none", "grey card"
OF_PRESENT = ("present", "reference", "photo", "at", "card")
"""These settings of a shade tell of the person's present one."""


def is_bleach(name: str) -> bool:
    return name.startswith("BL")
