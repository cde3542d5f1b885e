"""A photo's first camera."""

from dataclasses import replace

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from cuspid.fit.initialise import first_guess
from cuspid.fit.numbering.readings import first_reading
from cuspid.fit.shape import Shape
from cuspid.geometry.cameras import eye_of
from cuspid.model.hints import Hints
from cuspid.model.numbers import TEETH
from tests.support.drawn import (
    PRIOR,
    camera,
    labels_of,
    observed,
    person,
)

TRUE = person(3)


@settings(max_examples=8)
@given(st.floats(-70, 70), st.floats(-20, 20), st.integers(0, 3))
def test_the_first_guess_finds_the_direction_of_a_turned_photo(yaw, pitch, quarter_turns):
    through = camera(yaw, pitch, opening=2)
    seen = observed("photo", np.rot90(labels_of(TRUE, through)[:, 60:420], quarter_turns))
    seen = replace(seen, photo=replace(seen.photo, size=(360, 360)))
    eye = first_guess(first_reading(seen, Hints(), {}), Shape(PRIOR, PRIOR.mean(), TEETH)).pose.eyes[0]
    true = eye_of(through.camera_from_row["upper"])
    assert eye @ true / np.linalg.norm(eye) / np.linalg.norm(true) > np.cos(np.radians(15))
