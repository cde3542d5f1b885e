"""Comparing faces, and reading the head's turn. In a portrait the teeth are too small to give either.

Faces are compared by embeddings that change little with the light or the view. These are never stored.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np
from scipy.ndimage import center_of_mass

from ..geometry.arrays import Array, smoothstep, unit
from ..geometry.cameras import pixel_grid
from ..geometry.transforms import apply
from ..media.colour import is_grey
from ..model.numbers import TEETH, is_left, place_of, row_of
from ..model.prior import INDEX, load_prior
from ..storage.archives import read_asset
from .box import crop, size_of
from .matte import Matte
from .network import run

SIZE = 128, 160
PX_PER_MM = 0.85
MIDDLE_MM = np.array([0.0, 20, 35])
"""The middle of the face, in the mouth's frame."""
TURN_PER_PLACE = np.radians(38)
"""A camera sees more of the teeth on its own side, so their mean place from the midline gives the head's turn."""
MIN_PLACES = 3
"""Fewer teeth side by side do not give the size of the face well enough to recognise it."""
CROWDING = np.radians([40, 60]), (1.0, 0.73)
"""The spacing of the teeth at two turns of the head. In profile, their visible parts lie closer than their centres."""
FROM_BELOW_MM = 14.0
"""A row whose teeth spread this far up the picture is seen from above or below, and the face with it."""
IN_PICTURE = 0.9
LAYERS = "at4", "at8", "at16"
BANDS = 3
SKIN = np.array([160.0, 120.0, 100.0])
"""Every face is brought to this mean colour, which takes out exposure and white balance."""

NO_FACE = 1.75
"""A limit on the RMS of the whitened features. Real faces stay below 1.6, and other things round a mouth pass 2."""
UNLIKE, LESS_THAN_REST = 0.12, 0.14
"""A face is another person's if its cosine to the rest is under the first, and the second below theirs to each other.

One sitting's cosines are about 0.28 and two people's 0.03. Photos of many sittings all agree less.
"""

ANOTHER_FACE = "its face is unlike those in the other photos; if it is the same person, box its mouth to keep it"

_FROM_MIDDLE = pixel_grid(*SIZE) / SIZE * 2 - 1
INSIDE = smoothstep(np.linalg.norm(_FROM_MIDDLE, axis=2), 1.0, 0.6).astype(np.float32)
"""The weight of each pixel. Hair, clothes and the room count for little."""


@dataclass(frozen=True, eq=False)
class Face:
    """The head is about `turn` radians from facing the camera, to either side.

    `embedding` is the face's embedding, a unit vector. It is None in a picture that is too poor to compare.
    """

    turn: float
    embedding: Array | None


def find_other_people(looks: Mapping[str, Array]) -> set[str]:
    """Return the names of the few faces that are unlike the rest, where the rest are like each other."""
    kept = dict(looks)
    while 2 * (len(kept) - 1) > len(looks):
        vectors = np.array(list(kept.values()))
        likeness = np.where(np.eye(len(kept)), np.nan, vectors @ vectors.T)
        odd = np.nanmean(likeness, axis=1).argmin()
        among_rest = np.nanmean(np.delete(np.delete(likeness, odd, 0), odd, 1))
        if np.nanmean(likeness[odd]) > min(UNLIKE, among_rest - LESS_THAN_REST):
            break
        del kept[list(kept)[odd]]
    return set(looks) - set(kept)


def face_of(pixels: Array, matte: Matte) -> Face | None:
    """Return the face round a mouth, or None if the picture does not hold a whole one."""
    if (photo_from_face := face_frame(matte)) is None:
        return None
    shown = apply(photo_from_face, pixel_grid(*SIZE))
    if np.average(((shown >= 0) & (shown < size_of(pixels))).all(axis=2), weights=INSIDE) < IN_PICTURE:
        return None
    face = crop(pixels, photo_from_face, SIZE)
    learnt = _face_statistics()
    own = features(face) - learnt["mean"]
    look = own @ learnt["metric"]
    if np.sqrt(np.mean(look**2)) > NO_FACE:
        return None
    comparable = not is_grey(face) and len(set(_places(_tooth_areas(matte)))) >= MIN_PLACES
    turn = np.clip(np.r_[own, 1] @ learnt["turn"], 0, np.pi / 2)
    return Face(float(turn), unit(look) if comparable else None)


def face_frame(matte: Matte) -> Array | None:
    """Return the 3x3 `photo_from_face` of an upright crop, or None if the teeth do not say where the face is.

    The crop is flipped so that every head is turned the same way.
    """
    teeth = _tooth_areas(matte)
    if len(set(places := _places(teeth))) < 2:
        return None
    centres = np.array(center_of_mass(matte.labels, matte.labels, list(teeth)))[:, ::-1]
    weights = np.array(list(teeth.values()))
    turn = np.clip(TURN_PER_PLACE * np.average(places, weights=weights), -np.pi / 2, np.pi / 2)
    usual_mm = load_prior().centres[[INDEX[fdi] for fdi in teeth]]
    across_mm = (usual_mm[:, :2] - MIDDLE_MM[:2]) @ [np.cos(turn), np.sin(turn)]
    px_per_mm = np.polyfit(across_mm, centres[:, 0], 1, w=np.sqrt(weights))[0]
    upper = np.array([row_of(fdi) == "upper" for fdi in teeth])
    if max(np.ptp(centres[row, 1]) for row in (upper, ~upper) if row.any()) >= FROM_BELOW_MM * px_per_mm:
        return None
    seen_mm = np.average(across_mm, weights=weights)
    px_per_mm /= np.interp(abs(turn), *CROWDING)
    middle = np.average(centres, axis=0, weights=weights) - px_per_mm * np.array([seen_mm, MIDDLE_MM[2]])
    steps = np.array([np.copysign(1, turn), 1]) * px_per_mm / PX_PER_MM
    return matte.photo_from_matte @ np.c_[np.eye(3, 2) * steps, [*(middle - steps * (np.array(SIZE) - 1) / 2), 1]]


def features(face: Array) -> Array:
    """Return the means of a general image network's channels over the brow, the nose and the mouth."""
    balanced = face * SKIN / (np.tensordot(INSIDE**8, face) / np.sum(INSIDE**8) + 1)
    pooled = []
    for layer in run("faces", balanced.clip(0, 255).astype(np.uint8), *LAYERS):
        inside = cv2.resize(INSIDE, size_of(layer), interpolation=cv2.INTER_AREA)
        for band, weights in zip(np.array_split(layer, BANDS), np.array_split(inside, BANDS), strict=True):
            pooled.append(np.tensordot(weights / weights.sum(), band))
    return np.concatenate(pooled)


def _tooth_areas(matte: Matte) -> dict[int, int]:
    """Return the area in pixels of each tooth that shows."""
    counts = np.bincount(matte.labels.ravel(), minlength=max(TEETH) + 1)
    return {fdi: counts[fdi] for fdi in TEETH if counts[fdi]}


def _places(teeth: Iterable[int]) -> list[float]:
    """Return each tooth's distance from the midline in teeth, positive towards the person's left."""
    return [(place_of(fdi) - 0.5) * (1 if is_left(fdi) else -1) for fdi in teeth]


@cache
def _face_statistics() -> dict[str, Array]:
    with read_asset("faces") as arrays:
        return {name: values.astype(np.float32) for name, values in arrays.items()}
