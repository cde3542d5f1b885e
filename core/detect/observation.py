"""What the fit is told about one photo."""

from dataclasses import dataclass

from ..media.photo import Photo
from .likeness import Face
from .matte import Matte


@dataclass(frozen=True, eq=False)
class Observation:
    """A photo and the mouth found in it, or the `reason` why there is none to fit.

    `drawn` says that an artist gave the tooth numbers, so that the fit may not change them.
    """

    photo: Photo
    matte: Matte | None
    reason: str | None = None
    drawn: bool = False
    face: Face | None = None
