"""Telling people apart."""

import numpy as np

from cuspid.track.identity import IDENTITY, appearance_of
from tests.support import filmed
from tests.support.filmed import FACE_CAMERA, FACE_STATE


def test_people_of_the_same_colours_are_told_apart_and_one_is_known_in_other_light():
    face = filmed.face(0)
    stranger = face.copy()
    stranger[30:262] = face[30:262, ::-1]
    own, relit, other = (
        appearance_of(1, each.astype(np.uint8), FACE_CAMERA, FACE_STATE) for each in (face, face * 0.7, stranger)
    )
    assert own.colours @ relit.colours < IDENTITY.same_person < own.colours @ other.colours
    assert own.likeness(relit) > IDENTITY.same_person > own.likeness(other)
