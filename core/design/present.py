"""The shade that a person's teeth have now: as stated, measured against a reference in a photo, or guessed."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache

import cv2
import numpy as np

from ..composite.images import distance_px, to_log
from ..composite.materials import sample_atlas
from ..composite.shade import gain_of
from ..composite.surfaces import HEIGHT
from ..errors import InputError
from ..geometry.arrays import Array
from ..geometry.transforms import apply
from ..media.colour import from_lab, to_lab, to_linear
from ..media.photo import Photo
from ..model import template
from ..model.design import Treatment
from ..model.mouth import Mouth
from ..model.numbers import place_of, row_of
from ..model.shades import ESTIMATE, GREY_CARD, NO_REFERENCE, TABS
from ..surface.bake import bake
from ..surface.texels import GRID
from ..surface.textures import Maps
from .draft import Person
from .measures import OUTWARD, mean_tooth
from .tissue import with_shades

USUAL = ("A1", "A2", "A3", "A3.5")
"""Without a reference only yellowness can be seen, so the guess is among these."""
YELLOWNESS = (0.06, 0.19, 0.29, 0.42)
"""Centrals of those shades are taken to have this log green over blue in a baked map."""
MIDDLE = (0.3, 0.7)
"""A shade is read between these heights of a crown, as the neck is yellower and the edge greyer."""
SPOT_MM = 1.5
"""A reference that is given as a pixel is read this far around it."""
LIKELY_LAB = ((58, -4, 2), (92, 6, 32))
"""No sound tooth lies outside this box, so a reading beyond it is the light's or the camera's doing."""
FAR_OFF_LAB = (20, 8, 12)
"""A reading this far outside it comes from pointing at something else."""
BURNT, BLACK = 253, 15
"""A reference with an 8-bit value as high or as low as this has lost its colour."""


@dataclass(frozen=True, eq=False)
class Present:
    """The log `colour` of the tooth numbered `fdi`, on the scale of the tabs, and a `remark` on how sure it is."""

    fdi: int
    colour: Array
    remark: str


def tab_colour(name: str) -> Array:
    return to_log(from_lab(np.array(TABS[name])))


def nearest_tab(colour: Array, names: tuple[str, ...] = tuple(TABS)) -> str:
    return min(names, key=lambda name: float(np.linalg.norm(to_lab(np.exp(colour)) - TABS[name])))


def frontmost(teeth: list[int], seen: frozenset[int]) -> list[int]:
    """Return the tooth, or the pair, by which a dentist would judge these teeth's shade."""

    def rank(fdi: int) -> tuple[bool, bool, bool, int]:
        return fdi not in seen, place_of(fdi) > 3, row_of(fdi) == "lower", place_of(fdi)

    return [fdi for fdi in teeth if rank(fdi) == min(map(rank, teeth))]


def maps_of(person: Person) -> Maps:
    """Return the maps of the person's own teeth. Small ones are baked if there are none."""
    if person.textures:
        return person.textures.teeth
    names = [view.name for view in person.views]
    photos, mattes = [person.photos[name] for name in names], list(map(person.mattes.get, names))
    baked = bake(person.mouth, person.views, photos, mattes, GRID)
    return with_shades(baked, person.mouth, person.shades).teeth


def body_colours(mouth: Mouth, maps: Maps) -> dict[int, Array]:
    """Return the log colour that a map gives the middle of each tooth's face."""
    at = {fdi: tooth.uv.mean(axis=1)[_middle_quads(fdi)] for fdi, tooth in mouth.teeth.items()}
    small = cv2.resize(maps.colour, (GRID, GRID), interpolation=cv2.INTER_NEAREST_EXACT)
    colours = to_log(to_linear(small))
    return {fdi: np.median(sample_atlas(colours, uv), axis=0) for fdi, uv in at.items()}


def present_shade(person: Person, treatment: Treatment, baked: Mapping[int, Array]) -> Present:
    """Return the shade of the lighter of the front pair. `baked` has each tooth's colour in the person's map."""
    fdi = max(frontmost(list(baked), person.seen), key=lambda each: baked[each].sum())
    if (name := treatment["present"]) != ESTIMATE:
        return Present(fdi, tab_colour(name), f"The present shade is {name}, as given")
    if (reference := treatment["reference"]) != NO_REFERENCE:
        fdi, colour = _measured(person, treatment, fdi)
        against = f"the {reference}" if reference == GREY_CARD else f"the {reference} tab"
        remark = f"The present shade is about {nearest_tab(colour)}, as measured against {against}"
        return Present(fdi, colour, remark)
    yellowness = baked[fdi][1] - baked[fdi][2]
    colour = np.array([np.interp(yellowness, YELLOWNESS, each) for each in np.transpose([*map(tab_colour, USUAL)])])
    name = nearest_tab(colour, USUAL)
    if not person.mattes:
        return Present(
            fdi, colour, f"The present shade is taken to be {name}, as no photo shows it; give it if you know it"
        )
    rough = "without a shade tab or a grey card in a photo, that can be several tabs out"
    return Present(fdi, colour, f"The present shade looks like {name}; {rough}")


@lru_cache
def _middle_quads(fdi: int) -> Array:
    height, outward = (each[template.QUADS].mean(axis=1) for each in (HEIGHT, mean_tooth(fdi).local[:, OUTWARD]))
    middle = np.flatnonzero((height > MIDDLE[0]) & (height < MIDDLE[1]))
    return middle[outward[middle] > np.quantile(outward[middle], 0.75)]


def _measured(person: Person, treatment: Treatment, fdi: int) -> tuple[int, Array]:
    """Return a front tooth of the reference's photo, and its colour. They are taken to be in the same light."""
    photo = _photo(person, treatment)
    matte, pixels = person.mattes[photo.name], photo.pixels()
    if not (shown := [each for each in np.unique(matte.labels).tolist() if each in person.mouth.teeth]):
        raise InputError(f"Shade: {photo.name} shows no teeth", "point at a reference beside the front teeth")
    fdi = fdi if fdi in shown else frontmost(shown, person.seen)[0]
    inside = distance_px(matte.labels != fdi)
    spots = apply(matte.photo_from_matte, np.argwhere(inside > 0.6 * inside.max())[:, ::-1])
    x, y = np.clip(np.rint(spots), 0, np.array(photo.size) - 1).astype(int).T
    tooth = np.median(to_log(to_linear(pixels[y, x][None]))[0], axis=0)

    px_per_mm = inside.max() * np.linalg.norm(matte.photo_from_matte[:2, 0]) / (mean_tooth(fdi).size.width_mm / 2)
    patch = pixels[_box(treatment["at"], photo, SPOT_MM * px_per_mm)]
    where = f"Shade: the reference at {treatment['at']} in {photo.name}"
    if (level := np.median(patch, axis=(0, 1))).max() >= BURNT or level.min() <= BLACK:
        raise InputError(f"{where} is burnt out or black", "point at a part of it that is evenly lit")
    is_card = treatment["reference"] == GREY_CARD
    known = to_log(np.full(3, treatment["card"] / 100)) if is_card else tab_colour(treatment["reference"])
    lab = _unclipped_lab(np.exp(known + tooth - np.median(to_log(to_linear(patch)), axis=(0, 1))))
    if (np.abs(lab - (likely := np.clip(lab, *LIKELY_LAB))) > FAR_OFF_LAB).any():
        remedy = "check where it is, and " + ("how much light the card reflects" if is_card else "which tab it is")
        raise InputError(f"{where} would give the teeth a colour that none has", remedy)
    return fdi, to_log(from_lab(likely)) + gain_of(person.shades.get(fdi, 0))


def _unclipped_lab(linear: Array) -> Array:
    """Return the L*a*b* of one colour, which may be brighter than white."""
    over = max(float(linear.max()), 1)
    return (to_lab(linear / over) + [16, 0, 0]) * np.cbrt(over) - [16, 0, 0]


def _photo(person: Person, treatment: Treatment) -> Photo:
    """Return the photo that the treatment names, with or without its suffix. A result's only one needs no name."""
    name, names = treatment["photo"], [each for each in person.photos if each in person.mattes]
    for each in (name, name.rpartition(".")[0], *(names if len(names) == 1 and not name else ())):
        if each in names:
            return person.photos[each]
    cause = f"no fitted photo is called {name!r}" if name else "the reference names no photo"
    raise InputError(f"Shade: {cause}", f"choose among {', '.join(names)}" if names else "give the present shade")


def _box(text: str, photo: Photo, radius_px: float) -> tuple[slice, slice]:
    """Return the part of a photo that "x,y" or "left,top,right,bottom" points at."""
    words = re.split(r"[\s,;]+", text.strip())
    if len(words) not in (2, 4) or not all(re.fullmatch(r"-?\d{1,9}(\.\d*)?", word) for word in words):
        raise InputError(f"Shade: the reference cannot be at {text!r}", "give a pixel as X,Y or a box as X,Y,X,Y")
    points = np.array(words, float).reshape(-1, 2)
    if not ((points >= 0) & (points <= photo.size)).all():
        size = "{} by {} pixels".format(*photo.size)
        raise InputError(f"Shade: {text} lies outside {photo.name}", f"point within its {size}, from the top left")
    margin = radius_px if len(points) == 1 else 0
    ends = np.clip([points.min(axis=0) - margin, points.max(axis=0) + margin], 0, np.array(photo.size) - 1)
    (left, top), (right, bottom) = np.rint(ends).astype(int)
    return np.s_[top : bottom + 1, left : right + 1]
