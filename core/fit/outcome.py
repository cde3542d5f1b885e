"""What the fit gives back."""

from dataclasses import dataclass, replace
from typing import Literal

from ..detect.matte import Matte
from ..geometry.arrays import Array
from ..model.mouth import View
from ..model.prior import Coefficients, Prior
from ..model.uncertainty import Uncertainty
from .belief import resized
from .confidence import confidence_of

SizeFrom = Literal["prior", "measurement", "cameras"]


@dataclass(frozen=True, eq=False)
class Fit:
    """`teeth` holds the template's vertices for each tooth that the person has; `views` and `mattes`, one per photo.

    `coefficients` are the part of the teeth that the prior explains. `rig_from_mouth` is in mm.
    """

    teeth: dict[int, Array]
    views: list[View]
    mattes: list[Matte | None]
    seen: frozenset[int]
    uncertainty_mm: dict[int, float]
    uncertainty: Uncertainty
    bite_inferred: bool
    coefficients: Coefficients
    rig_from_mouth: Array | None
    size_from: SizeFrom = "prior"

    @property
    def confidence(self) -> dict[int, float]:
        return {fdi: confidence_of(error_mm) for fdi, error_mm in self.uncertainty_mm.items()}

    def resized(self, factor: float, size_from: SizeFrom, prior: Prior) -> "Fit":
        """The mouth and its distance from every camera grow alike, so each photo looks the same."""
        return replace(
            self,
            teeth={fdi: factor * vertices for fdi, vertices in self.teeth.items()},
            views=[resized_view(view, factor) for view in self.views],
            coefficients=resized(self.coefficients, factor, prior),
            rig_from_mouth=None if self.rig_from_mouth is None else farther(self.rig_from_mouth, factor),
            size_from=size_from,
        )


def resized_view(view: View, factor: float) -> View:
    if view.camera is None:
        return view
    poses = {row: farther(pose, factor) for row, pose in view.camera.camera_from_row.items()}
    return replace(view, camera=replace(view.camera, camera_from_row=poses))


def farther(pose: Array, factor: float) -> Array:
    moved = pose.copy()
    moved[:3, 3] *= factor
    return moved
