"""Exact mattes of known mouths, so that the fit is tested apart from the detector."""

from functools import cache
from pathlib import Path

import numpy as np
import trimesh
from scipy.ndimage import binary_dilation
from scipy.spatial import cKDTree

from cuspid.detect.matte import COVER, Matte
from cuspid.detect.observation import Observation
from cuspid.fit import fit_mouth
from cuspid.fit.constraints.collisions import resolve_collisions
from cuspid.geometry.arrays import dot, unit
from cuspid.geometry.cameras import Camera, intrinsics, look_at, pixel_grid, towards_eye
from cuspid.geometry.mesh import vertex_normals
from cuspid.geometry.transforms import apply, rigid
from cuspid.media.photo import Photo
from cuspid.model import template
from cuspid.model.hints import Hints
from cuspid.model.jaw import upper_from_lower
from cuspid.model.mouth import Mouth
from cuspid.model.numbers import ROWS, TEETH, WISDOM_TEETH, row_of
from cuspid.model.prior import load_prior
from cuspid.model.wisdom import seated, usual_wisdom_tooth
from cuspid.render.visibility import MouthCaster
from cuspid.surface.gums import with_gums

SIZE = (480, 360)
PRIOR = load_prior()
MEAN = PRIOR.instance(PRIOR.mean())
WISDOM = {fdi: seated(fdi, usual_wisdom_tooth(fdi, PRIOR, PRIOR.mean()), MEAN) for fdi in sorted(WISDOM_TEETH)}


@cache
def person(seed, missing=()):
    return PRIOR.instance(PRIOR.sample(np.random.default_rng(seed)), [fdi for fdi in TEETH if fdi not in missing])


def camera(yaw, pitch=0, opening=0, distance=250):
    """Angles are in degrees."""
    yaw, pitch = np.radians([yaw, pitch])
    heading = towards_eye(yaw, pitch)
    pose = look_at(distance * heading, np.zeros(3))
    poses = {"upper": pose, "lower": pose @ upper_from_lower(np.radians(opening))}
    return Camera(intrinsics(SIZE[0] * distance / 85, SIZE), np.zeros(5), poses)


def labels_of(teeth, through, rows=ROWS):
    mouth = with_gums(teeth)
    shown = Mouth({f: t for f, t in mouth.teeth.items() if row_of(f) in rows}, {r: mouth.gums[r] for r in rows})
    return MouthCaster(shown).see(through, pixel_grid(*SIZE))[0]


def observed(name, labels, drawn=False):
    return Observation(Photo(name, Path(f"{name}.png"), SIZE), Matte(labels, np.eye(3)), drawn=drawn)


def behind_lips(labels, top, bottom):
    covered = labels.copy()
    covered[:top] = covered[bottom:] = COVER
    return covered


def renumbered(labels, changes):
    table = np.arange(256, dtype=np.uint8)
    table[list(changes)] = list(changes.values())
    return table[labels]


def five_views(teeth, distance=250):
    level = {"front": 0, "left": 50, "right": -50}
    views = {name: labels_of(teeth, camera(yaw, distance=distance)) for name, yaw in level.items()}
    for row, pitch in (("upper", -65), ("lower", 65)):
        views[row] = labels_of(teeth, camera(0, pitch, distance=distance), [row])
    return views


def fitted(views, hints=None, **more):
    return fit_mouth([observed(name, labels) for name, labels in views.items()], PRIOR, hints or Hints(), **more)


def overlap(a, b):
    """Of the pixels on or around the teeth of `b` that either calls a tooth, the share on whose number both agree."""
    return ((a == b) & (a > 10)).sum() / (((a > 10) | (b > 10)) & binary_dilation(b > 10, iterations=15)).sum()


def error_mm(fitted, true, teeth=None):
    """The mean distance from true crown vertices to the nearest fitted ones, once each row is aligned."""
    errors = []
    for row in ROWS:
        if own := [fdi for fdi in teeth or true if row_of(fdi) == row]:
            a, b = (np.vstack([mouth[fdi][template.IS_CROWN] for fdi in own]) for mouth in (fitted, true))
            errors.append(
                cKDTree(apply(trimesh.registration.procrustes(a, b, reflection=False)[0], a)).query(b)[0].mean()
            )
    return np.mean(errors)


@cache
def unusual_person(seed):
    """Teeth that the prior cannot draw: one of its mouths, with each tooth knocked out of line, and then warped by
    waves as long as the arch, a tooth and a cusp."""
    rng = np.random.default_rng(seed)
    knocks = [rigid(rng.normal(0, 0.06, 3), rng.normal(0, 0.3, 3), centre) for centre in PRIOR.centres]
    points = np.array(list(map(apply, knocks, person(seed).values())))
    for wavelength_mm, height_mm in ((90, 0.7), (14, 0.2), (6, 0.08)):
        waves = 2 * np.pi / wavelength_mm * unit(rng.normal(size=(12, 3)))
        phases = points @ waves.T + rng.uniform(0, 2 * np.pi, len(waves))
        points = points + np.sin(phases) @ rng.normal(0, height_mm * np.sqrt(2 / len(waves)), waves.shape)
    return resolve_collisions(dict(zip(TEETH, points, strict=True)))


def surface_error_mm(fitted, true, teeth=TEETH):
    """The mean distance from the true crowns to the fitted ones' surfaces, once each row is aligned by ICP."""
    errors = []
    for own in filter(None, ([fdi for fdi in teeth if row_of(fdi) == row] for row in ROWS)):
        surface, points = (np.vstack([mouth[fdi][template.IS_CROWN] for fdi in own]) for mouth in (fitted, true))
        normals = np.vstack([vertex_normals(fitted[fdi], template.QUADS)[template.IS_CROWN] for fdi in own])
        points, tree = trimesh.registration.procrustes(points, surface, reflection=False)[1][::5], cKDTree(surface)
        for _ in range(5):
            nearest = tree.query(points)[1]
            normal = normals[nearest]
            misses = dot(surface[nearest] - points, normal)
            step = np.linalg.lstsq(np.c_[np.cross(points, normal), normal, dot(points, normal)], misses, rcond=None)[0]
            points = apply(rigid(step[:3], step[3:6]), np.exp(step[6]) * points)
        errors.append(np.abs(misses).mean())
    return np.mean(errors)
