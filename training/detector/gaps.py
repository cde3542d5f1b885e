"""Lost teeth, and what follows: the ridge heals, neighbours drift, and the opposite teeth grow into the gap."""

from collections.abc import Collection

import cv2
import numpy as np
from numpy.random import Generator

from cuspid.geometry.arrays import Array, smoothstep
from cuspid.solve.arch import FDI_AT

from .dentistry import Bounds, behind_teeth, teeth_of
from .examples import (
    GAP,
    MAY_BEHIND,
    MAY_GUM,
    MAY_OUTSIDE,
    MAY_TOOTH,
    NO,
    REGIONS,
    UNPLACED,
    UNSURE,
    YES,
    gaps_between,
    is_upper,
)
from .scene import Scene, grid, noise, over, soft

ROOT = np.float32([0.15, 0.27, 0.55])
"""How much of each colour a bare root absorbs, beside enamel."""


def knock_out(scene: Scene, occlusal: bool, rng: Generator) -> None:
    """Take out single teeth, runs of them, or all of a quadrant's back ones."""
    teeth = teeth_of(scene)
    if not (inner := [fdi for fdi in teeth if fdi < 50 and fdi % 10 < 7 and fdi + 1 in teeth]):
        return
    gone = set[int]()
    for fdi in rng.choice(inner, rng.choice([1, 1, 2, 2, 3])).tolist():
        length = 8 if fdi % 10 > 3 and rng.random() < 0.25 else rng.choice([1, 1, 1, 2, 2, 3])
        gone |= set(range(fdi, min(fdi + length, fdi - fdi % 10 + 9)))
    place = np.isin(scene.teeth, list(gone))
    ground = _ground(scene, teeth, occlusal, rng)
    _clear(scene, gone, ground)
    scene.maps[place, GAP] = UNSURE
    lost, moves = {fdi: teeth[fdi] for fdi in gone if fdi in teeth}, dict[int, Array]()
    if not occlusal:
        moves |= _grown_into(lost, teeth, rng) if rng.random() < 0.7 else {}
    for fdi in lost if rng.random() < 0.55 else ():
        if fdi + 1 in teeth and fdi + 1 not in gone:
            step = (_centre(teeth[fdi]) - _centre(teeth[fdi + 1])) * rng.uniform(0.1, 0.55)
            moves |= _slid(teeth, range(fdi + 1, fdi - fdi % 10 + 9), step * [1, occlusal], rng)
    _move(scene, {label: move for label, move in moves.items() if label not in gone}, ground)
    gaps = gaps_between(scene.teeth, scene.maps[..., REGIONS], gone)
    scene.maps[gaps > 0, GAP] = gaps[gaps > 0]


def space_out(scene: Scene, rng: Generator) -> None:
    """Part some neighbours, and leave some teeth longer than the rest, though none is missing."""
    teeth = teeth_of(scene)
    row = [fdi for fdi in FDI_AT[rng.integers(2)].tolist() if fdi in teeth]
    if len(row) < 5 or (scene.maps[..., GAP] == YES).any():
        return
    spaces = np.array([teeth[fdi][2] for fdi in row]) * rng.uniform(0.08, 0.45, len(row))
    offsets = np.cumsum(spaces * (rng.random(len(row)) < rng.uniform(0.1, 0.5)))
    moves = dict[int, Array]()
    for fdi, offset in zip(row, offsets - offsets[len(row) // 2], strict=True):
        if offset:
            moves |= _slid(teeth, [fdi], np.array([offset, 0]), rng)
    for fdi in rng.choice(row, rng.integers(3)).tolist():
        moves.setdefault(fdi, _stretch(teeth[fdi], bool(is_upper(fdi)), rng.uniform(1.1, 1.4)))
    _move(scene, moves, _ground(scene, teeth, False, rng))


def recede(scene: Scene, rng: Generator) -> None:
    """Bare the roots of some teeth, which are then as long as two that meet in the bite."""
    share, before = rng.uniform(0.15, 0.9), scene.teeth.copy()
    teeth = {label: box for label, box in teeth_of(scene).items() if label < UNPLACED and rng.random() < share}
    moves = {label: _stretch(box, not is_upper(label), rng.uniform(1.1, 1.7)) for label, box in teeth.items()}
    _move(scene, moves)
    root = soft((scene.teeth > 0) & (before == 0), rng.uniform(0.7, 3)) * (scene.teeth > 0)
    scene.pixels *= np.exp(-root[..., None] * ROOT * rng.uniform(0, 1.5))


def _centre(box: Bounds) -> Array:
    return np.add(box[:2], np.divide(box[2:], 2))


def _stretch(box: Bounds, downwards: bool, factor: float) -> Array:
    """Return the move (2, 3) that lengthens a tooth, and holds its other end."""
    held = box[1] if downwards else box[1] + box[3]
    return np.array([[1, 0, 0], [0, factor, (1 - factor) * held]])


def _slid(teeth: dict[int, Bounds], labels: Collection[int], step: Array, rng: Generator) -> dict[int, Array]:
    """Return the moves that shift these teeth and tip each a little."""
    turns = {n: cv2.getRotationMatrix2D(_centre(teeth[n]).tolist(), rng.normal(0, 4), 1) for n in labels if n in teeth}
    return {label: turn + np.c_[np.zeros((2, 2)), step] for label, turn in turns.items()}


def _grown_into(lost: dict[int, Bounds], teeth: dict[int, Bounds], rng: Generator) -> dict[int, Array]:
    """Return the moves that lengthen the teeth opposite those that are lost."""
    reach = rng.uniform(0.15, 0.9)
    return {
        label: _stretch(box, bool(is_upper(label)), 1 + reach * rng.uniform(0.6, 1))
        for label, box in teeth.items()
        for fdi, (x, _, width, _) in lost.items()
        if label < UNPLACED and is_upper(label) != is_upper(fdi) and x - 2 < _centre(box)[0] < x + width + 2
    }


def _ground(scene: Scene, teeth: dict[int, Bounds], occlusal: bool, rng: Generator) -> tuple[Array, Array]:
    """Return the pixels and the regions that would show if there were no teeth: a ridge of gum, and what is behind."""
    regions = scene.maps[..., REGIONS]
    gum = _gum(scene, rng)
    if occlusal:
        return gum, np.full_like(regions, MAY_GUM)
    rows, width = np.arange(len(regions), dtype=np.float32)[:, None], regions.shape[1]
    behind, region = behind_teeth(scene, rng)
    if (kind := rng.random()) < 0.45:
        behind, region = _nearest(scene, MAY_BEHIND, behind[0, 0]), MAY_BEHIND
    elif kind < 0.65:  # The cheek or the far side's gum.
        behind, region = gum * np.float32([1, 0.8, 0.8]) * rng.uniform(0.35, 0.9), MAY_BEHIND | MAY_GUM
    ridge, shade = np.zeros((2, *regions.shape), np.float32)
    for upper, way in (True, 1), (False, -1):
        if boxes := sorted(box for label, box in teeth.items() if is_upper(label) == upper):
            x, y, w, h = np.transpose(boxes)
            reach = rng.uniform(0, 0.45 if rng.random() < 0.7 else 0.95) + rng.normal(0, 0.07, len(x))
            line = np.interp(np.arange(width), x + w / 2, y + h * (reach if upper else 1 - reach))
            past_mm = way * (rows - cv2.GaussianBlur(line[None], (0, 0), 4)).astype(np.float32) / scene.px_per_mm
            ridge = np.maximum(ridge, smoothstep(past_mm / rng.uniform(0.15, 0.8), 1, -1))
            shade = np.maximum(shade, smoothstep(abs(past_mm), 2.5, 0) * rng.uniform(0, 0.35))
    pixels = over(behind, gum, ridge) * (1 - shade[..., None])
    return pixels, np.where(ridge > 0.5, MAY_GUM, region).astype(np.uint8)


def _nearest(scene: Scene, regions: int, otherwise: Array) -> Array:
    """Return at every pixel the colour of the nearest ones that are known to be of these regions."""
    known = (scene.maps[::4, ::4, REGIONS] | regions == regions).astype(np.float32)
    total, weight = (cv2.GaussianBlur(each, (0, 0), 2.5) for each in (scene.pixels[::4, ::4] * known[..., None], known))
    return cv2.resize((total + 0.001 * otherwise) / (weight[..., None] + 0.001), scene.x.shape[::-1])


def _gum(scene: Scene, rng: Generator) -> Array:
    """Return gum for every pixel, which is wet and paler in patches."""
    usual = scene.colour_of(MAY_GUM, (190, 105, 105))
    near = _nearest(scene, MAY_GUM, usual)
    pale = rng.uniform(0, 0.7) ** 2 * smoothstep(noise(scene.x / 2, scene.y / 2, rng), -1, 1)
    near = over(near, near[..., :1] * np.float32([1.05, 0.95, 0.88]), pale)
    near *= (rng.uniform(0.8, 1.05) * np.exp(rng.uniform(0.01, 0.06) * noise(scene.x * 2, scene.y * 2, rng)))[..., None]
    wet = noise(scene.x * 6, scene.y * 6, rng) + noise(scene.x, scene.y, rng) - rng.uniform(2.3, 5)
    return over(near, np.float32([1.3 * usual[0]] * 3), smoothstep(wet, 0, 1))


def _clear(scene: Scene, labels: Collection[int], ground: tuple[Array, Array]) -> None:
    """Paint the ground over these teeth, and fade it into the gum round them."""
    own = np.isin(scene.teeth, list(labels))
    regions = scene.maps[..., REGIONS]
    free = own | (scene.teeth == 0) & (regions | MAY_OUTSIDE != MAY_OUTSIDE)
    papillae = cv2.morphologyEx(np.sign(scene.teeth), cv2.MORPH_CLOSE, np.ones((1, round(5 * scene.px_per_mm) | 1)))
    rim = cv2.dilate(own.view(np.uint8), np.ones((5, 5))) | papillae & cv2.dilate(own.view(np.uint8), np.ones((1, 15)))
    rim *= free
    fade = np.minimum(2.5 * soft(rim, 0.6 * scene.px_per_mm), 1) * (ground[1] == MAY_GUM) * (regions == MAY_GUM)
    scene.paint(ground[0], np.maximum(soft(rim, 0.5), soft(fade)))
    scene.maps[rim > 0] = 0, 0, NO, NO
    regions[rim > 0] = ground[1][rim > 0]


def _move(scene: Scene, moves: dict[int, Array], ground: tuple[Array, Array] | None = None) -> None:
    """Lift teeth off the `ground` and put them back elsewhere, behind the lips and the teeth that stay."""
    if not moves:
        return
    pixels, teeth = scene.pixels.copy(), scene.teeth.copy()
    if ground:
        _clear(scene, moves, ground)
    free = np.isin(scene.teeth, [0, *moves]) & (scene.maps[..., REGIONS] | MAY_OUTSIDE != MAY_OUTSIDE)
    source, alpha = np.zeros((*free.shape, 2), np.float32), np.zeros(free.shape, np.float32)
    for label, move in moves.items():
        x, y, width, height = cv2.boundingRect(cv2.warpAffine((teeth == label).view(np.uint8), move, free.shape[::-1]))
        window = np.s_[max(y - 2, 0) : y + height + 2, max(x - 2, 0) : x + width + 2]
        places = cv2.transform(grid(free.shape[::-1])[window], cv2.invertAffineTransform(move))
        moved = soft(cv2.remap(teeth, places, None, cv2.INTER_NEAREST) == label, 0.6) * free[window]
        source[window][moved > alpha[window]] = places[moved > alpha[window]]
        alpha[window] = np.maximum(alpha[window], moved)
        scene.maps[window][moved > 0.5] = label, MAY_TOOTH, UNSURE, NO
    scene.paint(cv2.remap(pixels, source, None, cv2.INTER_LINEAR), alpha)
