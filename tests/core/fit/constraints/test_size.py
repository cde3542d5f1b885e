"""Sizes from measurements and calibrations."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cuspid.errors import InputError
from cuspid.fit.constraints.size import calibrated_scale, measured_scale
from cuspid.fit.shape import Shape
from cuspid.model.hints import Measurement
from cuspid.model.numbers import TEETH
from tests.support.drawn import PRIOR

MEAN = Shape(PRIOR, PRIOR.mean(), TEETH)


@pytest.mark.parametrize(
    ("teeth", "mm", "words"),
    [
        ((11, 21), 17.2, r"tip of tooth 11 to the tip of 21 \(FDI\), about 9\.6 mm.* arch 117 mm wide in place of 65"),
        ((11, 21), 14, "arch 95 mm wide"),
        ((12, 22), 31, "arch 85 mm wide"),
        ((11,), 11.5, r"width of tooth 11 \(FDI\)"),
        ((11,), 6, "arch 45 mm wide"),
    ],
)
def test_a_size_that_no_person_has_is_refused_with_its_meaning(teeth, mm, words):
    with pytest.raises(InputError, match=words):
        measured_scale(MEAN, Measurement(teeth, mm))


@pytest.mark.parametrize(("teeth", "small_mm", "large_mm"), [((11,), 7.2, 10.2), ((13, 23), 30, 43)])
def test_small_and_large_people_are_accepted(teeth, small_mm, large_mm):
    small, large = (measured_scale(MEAN, Measurement(teeth, mm)) for mm in (small_mm, large_mm))
    assert small < 0.85 and large / small == pytest.approx(large_mm / small_mm)


def test_a_tooth_that_is_gone_cannot_be_measured():
    with pytest.raises(InputError, match=r"no tooth 12 \(FDI\)"):
        measured_scale(MEAN.lacking([12]), Measurement((12,), 7))


@given(st.floats(-3, 5), st.sampled_from([-1, 1]))
def test_no_calibration_gives_an_inhuman_size(exponent, sign):
    scale = calibrated_scale(sign * 10**exponent)
    assert scale is None or 0.8 < scale < 1.25


@given(st.floats(0.82, 1.2), st.sampled_from([1, 10, 1000]))
def test_a_calibration_in_a_real_unit_gives_the_size(scale, unit_mm):
    assert calibrated_scale(unit_mm / scale) == pytest.approx(scale)
