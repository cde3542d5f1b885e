"""Photos that are mirrored, misnumbered or of someone else."""

from cuspid.model.hints import Hints
from cuspid.model.numbers import ARCH, ROWS, TEETH, partner
from tests.support.drawn import (
    camera,
    error_mm,
    fitted,
    labels_of,
    overlap,
    person,
    renumbered,
)


def test_an_occlusal_photo_through_a_mirror_is_recognised(views):
    flipped = renumbered(views["upper"], {fdi: partner(fdi) for fdi in TEETH})[:, ::-1]
    fit = fitted(views | {"upper": flipped})
    assert [view.name for view in fit.views if view.mirrored] == ["upper"]
    assert overlap(labels_of(fit.teeth, fit.views[3].camera), views["upper"][:, ::-1]) > 0.88


def test_a_lone_photo_is_mirrored_only_when_told(views):
    flipped = renumbered(views["front"], {fdi: partner(fdi) for fdi in TEETH})[:, ::-1]
    told = fitted({"front": flipped}, Hints(mirrored=frozenset({"front"})))
    assert not fitted({"front": flipped}).views[0].mirrored
    assert error_mm(told.teeth, fitted({"front": views["front"]}).teeth) < 0.1


def test_a_photo_numbered_one_tooth_off_is_renumbered(views):
    off = {a: b for row in ROWS for a, b in zip(ARCH[row][1:], ARCH[row], strict=False)}
    fit = fitted(views | {"left": renumbered(views["left"], off)})
    assert overlap(fit.mattes[1].labels, views["left"]) > 0.97


def test_a_stranger_is_rejected(views):
    fit = fitted(views | {"stranger": labels_of(person(8), camera(15))})
    assert [view.name for view in fit.views if view.camera is None] == ["stranger"]
    assert "someone else" in fit.views[-1].reason
