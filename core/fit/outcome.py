"""What the fit gives back."""

from dataclasses import dataclass, replace
from typing import Literal

from ..detect.matte import Matte
from ..geometry.arrays import Array
from ..geometry.transforms import with_scaled_shift
from ..model.mouth import View
from ..model.prior import Coefficients, Prior
from ..model.uncertainty import Uncertainty
from .belief import resized
from .posterior.confidence import confidence_of

SizeFrom = Literal["prior", "measurement", "cameras"]


@dataclass(frozen=True, eq=False)
class Fit:
    """`teeth` holds the vertices of each tooth that the person has. `views` and `mattes` have one entry per photo.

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
        """Scale the mouth and its distance from every camera alike, so that each photo looks the same."""
        return replace(
            self,
            teeth={fdi: factor * vertices for fdi, vertices in self.teeth.items()},
            views=[resized_view(view, factor) for view in self.views],
            coefficients=resized(self.coefficients, factor, prior),
            rig_from_mouth=None if self.rig_from_mouth is None else with_scaled_shift(self.rig_from_mouth, factor),
            size_from=size_from,
        )


def resized_view(view: View, factor: float) -> View:
    if view.camera is None:
        return view
    poses = {row: with_scaled_shift(pose, factor) for row, pose in view.camera.camera_from_row.items()}
    return replace(view, camera=replace(view.camera, camera_from_row=poses))
