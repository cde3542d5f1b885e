"""What the fit says of photos that it cannot use."""

from collections.abc import Mapping

from ..detect.observation import Observation
from ..errors import InputError

FEW_TEETH = "too few teeth show; use a wider smile"
NO_ROW = "what shows does not fit a row of teeth; use a sharper photo, or number its teeth with labels"
STRANGER = "its teeth do not match those of the other photos; it may show someone else"
OFF_RIG = (
    "by its calibration the head is turned another way than in the photos taken with it;"
    " check the calibration, and put each moment's photos in a folder of their own"
)

GOOD_PHOTO = "Cuspid needs a sharp photo of a wide smile, or of the lips held back, with the front teeth in plain view"
REASONS_SHOWN = 3


def nothing_to_fit(reasons: Mapping[Observation, str]) -> InputError:
    lines = [f"{seen.photo.path.name}: {reason.rstrip('.')}" for seen, reason in reasons.items()]
    if others := len(lines[REASONS_SHOWN:]):
        lines[REASONS_SHOWN:] = [f"{others} more cannot be used either"]
    return InputError(". ".join([*lines, GOOD_PHOTO]))
