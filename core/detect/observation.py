"""What the fit is told about one photo."""

from dataclasses import dataclass

from ..media.photo import Photo
from .face import Face
from .matte import Matte


@dataclass(frozen=True, eq=False)
class Observation:
    """A photo and the mouth found in it, or the `reason` why there is none to fit.

    `drawn` says that an artist gave the tooth numbers, so that the fit may not change them. `certainty` is the
    detector's own chance that its teeth and their numbers are right. If the way up is in doubt, `turned` is the matte
    the other way up, against which the log odds are `upright_odds`.
    """

    photo: Photo
    matte: Matte | None
    reason: str | None = None
    drawn: bool = False
    face: Face | None = None
    certainty: float = 1.0
    turned: Matte | None = None
    upright_odds: float = 0.0
