"""Why the fit cannot use a photo or a frame. Each reason reads "cause; remedy"."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from ..detect.observation import Observation
from ..errors import InputError

Reasons = dict[Observation, str]

OFF_RIG = (
    "by its calibration the head is turned another way than in the photos taken with it",
    "check the calibration, and put each moment's photos in a folder of their own",
)
OTHER_TEETH = "its teeth do not match those of the other photos"
KEEP = "if it is the same person, box its mouth to keep it"
ANOTHER_FACE = f"its face is unlike those in the other photos; {KEEP}"
MOST_LISTED = 3
"""A refusal lists at most this many causes, and this many files for each."""


def too_few_teeth(observation: Observation) -> str:
    if observation.drawn:
        return "too few teeth are numbered; give FDI numbers to at least two that are not said to be missing"
    if is_frame(observation):
        return "too few teeth show; use frames of a wide smile"
    return "too few teeth show; use a photo of a wide smile"


def no_row(observation: Observation) -> str:
    if observation.drawn:
        return "the numbered teeth do not form a row; check that the numbers are FDI, and were drawn on this picture"
    if is_frame(observation):
        return "what shows does not fit a row of teeth; use sharper frames, or give a mouth that is already fitted"
    return "what shows does not fit a row of teeth; use a sharper photo, or number its teeth with labels"


def stranger(observation: Observation) -> str:
    if is_frame(observation):
        return "its teeth do not match those of the other frames; it may show someone else"
    if observation.drawn:
        return f"{OTHER_TEETH}; check its FDI numbers, or whether it shows someone else"
    if observation.face and observation.face.look is not None:
        return ANOTHER_FACE
    return f"{OTHER_TEETH}, so it may show someone else; {KEEP}"


def several_people(groups: Sequence[Sequence[Observation]]) -> InputError:
    names = [" + ".join(seen.photo.path.name for seen in group) for group in groups]
    cause = f"the pictures seem to show {len(groups)} people, and none has most of them: {', '.join(names)}"
    return InputError(cause, "give one person's, or box the mouth in each if they are one person's")


def nothing_to_fit(reasons: Mapping[Observation, str]) -> InputError:
    """Return one error for all the pictures, which gives each cause and each remedy once."""
    names = defaultdict(list)
    for observation, reason in reasons.items():
        photo = observation.photo
        names[reason.rstrip(".")].append(f"frame {photo.name}" if is_frame(observation) else photo.path.name)
    causes = defaultdict(list)
    for reason in list(names)[:MOST_LISTED]:
        cause, separator, remedy = reason.partition("; ")
        causes[separator + remedy].append(f"{_listed(names.pop(reason))}: {cause}")
    sentences = [". ".join(own) + remedy for remedy, own in causes.items()]
    if names:
        sentences.append(f"{sum(map(len, names.values()))} more cannot be used either")
    return InputError(". ".join(sentences))


def _listed(names: list[str]) -> str:
    shown = ", ".join(names[:MOST_LISTED])
    return f"{shown} and {len(names) - MOST_LISTED} more" if len(names) > MOST_LISTED else shown


def is_frame(observation: Observation) -> bool:
    return observation.photo.lens == "plate"
