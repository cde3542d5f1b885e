"""The bake of rendered photos, against the known albedo. Each limit is about 10% above what the bake achieves.

Errors are in log colour, so 0.05 is about 5% of the light.
"""

from dataclasses import replace

import cv2
import numpy as np
import pytest
from PIL import Image

from cuspid.detect.matte import Matte
from cuspid.geometry.cameras import Camera, intrinsics, look_at, towards_eye
from cuspid.geometry.transforms import apply
from cuspid.media.photo import open_photo
from cuspid.model import gum_template, template
from cuspid.model.jaw import upper_from_lower
from cuspid.model.mouth import View
from cuspid.model.numbers import ARCH, ROWS, place_of
from cuspid.surface.bake import bake
from cuspid.surface.gums import with_gums
from cuspid.surface.pattern import LOG_OF_SRGB, solid_noise
from cuspid.surface.texels import to_pixels
from tests.support.unusual import unusual_mouth
from training.sample.truth import true_teeth
from training.synthetic.flesh import Opening, lips, throat
from training.synthetic.people import painted
from training.synthetic.shading import GAMMA, render

SIZE, DISTANCE_MM, PX_PER_MM = (640, 360), 220, 9.5
YELLOWED = np.array([1, 0.98, 0.88])
JAW = upper_from_lower(np.radians(3))
WHITE_BALANCE = {0: (1, 1, 1), 35: (0.9, 0.85, 0.7), -35: (0.7, 0.74, 0.8)}
"""The gain of each channel, by the camera's yaw in degrees."""
FACE = template.RINGS[2 : template.GUM_RING - 1, np.arange(-9, 10)].ravel()
FRONT = [fdi for row in ROWS for fdi in ARCH[row] if place_of(fdi) <= 3]
PREMOLARS = [fdi for row in ROWS for fdi in ARCH[row] if place_of(fdi) in (4, 5)]
ATTACHED_GUM = gum_template.WALL[1:4, gum_template.OUTER[len(gum_template.OUTER) // 2 + np.arange(-30, 31)]].ravel()


@pytest.fixture(scope="module")
def person():
    """The wet, coloured parts of each row, with blotches that our own pattern does not have."""

    def blotched(part):
        blotches = solid_noise(part.vertices, 5.0, seed=20)[:, None] * [0.02, 0.028, 0.045]
        return replace(part, colour=part.colour * (YELLOWED + blotches), gloss=2.5, mottle=0)

    person = painted(unusual_mouth(), np.random.default_rng(1))
    return replace(person, rows={row: list(map(blotched, parts)) for row, parts in person.rows.items()})


@pytest.fixture(scope="module")
def photos(person, tmp_path_factory):
    """Each photo's view, file and matte, under its own lamps."""
    folder, photos = tmp_path_factory.mktemp("photos"), []
    lower = [replace(part, vertices=apply(JAW, part.vertices)) for part in person.rows["lower"]]
    teeth = [part for part in (*person.rows["upper"], *lower) if part.label > 10]
    crowns = np.vstack([part.vertices[template.IS_CROWN][::10] for part in teeth])
    for seed, (yaw, gains) in enumerate(WHITE_BALANCE.items()):
        target = np.array([yaw / 8, -12, -2])
        pose = look_at(target + DISTANCE_MM * towards_eye(np.radians(yaw), 0), target)
        camera = Camera(intrinsics(PX_PER_MM * DISTANCE_MM, SIZE), np.zeros(5), {"upper": pose, "lower": pose @ JAW})
        flesh = lips(Opening(42, 14, -15, 0, 0.7), crowns, person.colours), throat(np.radians(yaw), person.colours)
        pixels, labels = render(
            [*person.rows["upper"], *lower, *flesh], pose, camera.K, SIZE, np.random.default_rng(seed)
        )
        if yaw == 0:  # A scrap of food that the matte takes for enamel.
            cv2.circle(pixels, np.argwhere(labels == 12).mean(axis=0).astype(int)[::-1].tolist(), 16, (170, 90, 80), -1)
        Image.fromarray((pixels * np.array(gains)).round().astype(np.uint8)).save(path := folder / f"{seed}.png")
        photos.append((View(str(seed), str(path), SIZE, camera), open_photo(path), Matte(labels, np.eye(3))))
    return photos


def errors_of(person, photos):
    """Return the baked log colour less the true one at each vertex, by FDI number or by a gum's row.

    The bake is onto the teeth without their ripples, as a fit is never exact.
    """
    mouth = with_gums(true_teeth())
    textures = bake(mouth, *zip(*photos, strict=True), size=1024)

    def error(part, mesh, atlas):
        uv = np.zeros((len(mesh.vertices), 2))
        uv[mesh.quads] = mesh.uv
        baked = cv2.remap(atlas, to_pixels(uv, len(atlas)).astype(np.float32)[None], None, cv2.INTER_LINEAR)[0]
        return LOG_OF_SRGB[baked] - GAMMA * np.log(part.colour)

    errors = {}
    for row, (*teeth, gum) in person.rows.items():
        errors |= {part.label: error(part, mouth.teeth[part.label], textures.teeth.colour) for part in teeth}
        errors[row] = error(gum, mouth.gums[row], textures.gums.colour)
    return errors


@pytest.fixture(scope="module")
def errors(person, photos):
    return errors_of(person, photos)


def on_faces(errors, teeth):
    """Return the errors (teeth, vertices, 3) less the front teeth's mean, as a photo does not tell its exposure."""
    level = np.mean([errors[fdi][FACE] for fdi in FRONT], axis=(0, 1))
    return np.array([errors[fdi][FACE] for fdi in teeth]) - level


def rms(errors):
    return np.sqrt(np.square(errors).mean())


def test_the_front_teeth_get_their_own_pattern(errors):
    assert rms(on_faces(errors, FRONT)) < 0.067


def test_the_premolars_get_their_own_pattern(errors):
    assert rms(on_faces(errors, PREMOLARS)) < 0.094


def test_no_tooth_is_lighter_or_darker_than_its_neighbours(errors):
    assert rms(on_faces(errors, FRONT + PREMOLARS).mean(axis=1)) < 0.039


def test_highlights_leave_no_light_spots(errors):
    assert np.quantile(on_faces(errors, FRONT)[..., 2], 0.99) < 0.194


def test_what_the_matte_missed_is_not_baked(errors):
    assert rms(on_faces(errors, [12])) < 0.081


def test_the_teeth_get_their_own_hue(errors):
    level = np.mean([errors[fdi][FACE] for fdi in FRONT], axis=(0, 1))
    assert np.ptp(level) < 0.042


def test_the_gums_get_their_own_colour(errors):
    assert rms([errors[row][ATTACHED_GUM] for row in ROWS]) < 0.076
