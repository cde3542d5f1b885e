"""The multi-layer EXR of each frame, and the Nuke script that sums it."""

import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from cuspid import api
from cuspid.composite.files import cryptomatte
from cuspid.geometry.transforms import apply
from cuspid.media.colour import to_linear, to_srgb
from cuspid.media.photo import read_srgb
from tests.support import filmed, replaced
from tests.support.passes import LIFTED, REMOVED, Passes, delivered
from tests.support.replaced import FRAMES, SHUT

OPEN = 1003


@pytest.fixture(scope="module")
def shot(sample_result):
    return delivered(sample_result)


@pytest.mark.parametrize("frame", FRAMES)
def test_the_documented_sum_gives_the_composite(shot, frame):
    passes, composite = Passes(shot[2], frame), read_srgb(shot[2] / "composites" / f"{frame:06d}.png")
    assert np.abs(to_srgb(passes.summed()).astype(int) - composite).max() <= 1
    assert np.abs(passes.summed() - passes("")).max() < 2e-3
    far = replaced.far_from_mouth(shot[0], frame)
    assert (to_srgb(passes("clean")) == replaced.plate(shot[0], frame))[far].all()


def test_each_layer_holds_its_own_part(shot):
    result, new, folder = shot
    passes, plate = Passes(folder, OPEN), to_linear(replaced.plate(result, OPEN))
    gone, drawn = replaced.shown(result, OPEN, [REMOVED]), replaced.shown(new, OPEN, LIFTED)
    kept = replaced.shown(result, OPEN, [21], inset_px=7)
    assert kept.sum() > 20
    assert passes("clean")[gone][:, 1].mean() < 0.5 * plate[gone][:, 1].mean()
    assert passes("teeth", "A")[drawn].mean() > 0.9 and not passes("teeth", "RGBA")[kept].any()
    assert passes("grain")[drawn].std() > 1e-3 and not passes("grain")[kept].any()
    assert passes("shadow").min() < 0.99 and (passes("shadow")[replaced.far_from_mouth(result, OPEN)] == 1).all()
    lips, opening = passes("lips", "A")[..., 0], result.track.lips[OPEN].opening(filmed.SIZE)
    assert lips[opening == 255].mean() < 0.02 and (lips[replaced.far_from_mouth(result, OPEN)] == 1).all()


def test_shut_lips_have_every_channel_and_hide_everything(shot):
    shut, others = Passes(shot[2], SHUT), Passes(shot[2], OPEN)
    assert (shut.spec.channelnames, shut.manifest) == (others.spec.channelnames, others.manifest)
    assert (shut("lips", "A") == 1).all() and not shut("CryptoObject00", "RGBA").any()


@pytest.mark.parametrize(("fdi", "row"), [(11, "upper"), (21, "upper"), (41, "lower")])
def test_the_geometry_is_the_tooths_own_and_moves_with_its_row(shot, fdi, row):
    result, new, folder = shot
    passes, tooth = Passes(folder, OPEN), new.mouth.teeth[fdi]
    own = (passes.matte(f"tooth_{fdi}") > 0.9) & replaced.shown(new, OPEN, [fdi])
    position, normal, uv = (passes(*each)[own] for each in (("position", "XYZ"), ("normal", "XYZ"), ("uv", "UV")))
    assert own.sum() > 20

    def pixels(frame):
        camera = result.track.view(frame).camera
        return camera.project(apply(camera.camera_from_row[row], position))

    assert np.abs(pixels(OPEN) - np.argwhere(own)[:, ::-1]).max() < 0.6
    for name, frame in (("forward", OPEN + 1), ("backward", OPEN - 1)):
        step = pixels(frame) - pixels(OPEN)
        assert np.abs(step).max() > 1 and passes(name, "uv")[own] == pytest.approx(step * [1, -1], abs=0.02)
    assert np.linalg.norm(normal, axis=1) == pytest.approx(1, abs=0.01) and normal[:, 2].mean() > 0.7
    assert np.corrcoef(normal[:, 0], position[:, 0])[0, 1] > 0.5
    middles = tooth.vertices[tooth.quads].mean(axis=1)
    nearest = np.linalg.norm(uv[:, None] - tooth.uv.mean(axis=1), axis=2).argmin(axis=1)
    assert np.linalg.norm(middles[nearest] - position, axis=1).max() < 1


def test_passes_of_the_plate_alone_give_mattes_of_its_own_teeth(shot, tmp_path):
    api.replace_teeth(shot[0], None, tmp_path, frames=range(OPEN, OPEN + 1), passes=True)
    passes = Passes(tmp_path, OPEN)
    assert (to_srgb(passes.summed()) == replaced.plate(shot[0], OPEN)).all()
    assert passes.matte(f"tooth_{REMOVED}")[replaced.shown(shot[0], OPEN, [REMOVED])].mean() > 0.9


def test_the_nuke_script_is_wired_as_the_sum(shot):
    """This follows the script's stack as Nuke documents it. It is not Nuke."""
    script, stack, kept = (shot[2] / "passes.nk").read_text(), [], {}
    merges = {
        "multiply": lambda a, b: a[..., :3] * b,
        "over": lambda a, b: a[..., :3] + b * (1 - a[..., 3:]),
        "plus": lambda a, b: a[..., :3] + b,
    }
    for kind, body, word, name in re.findall(r"(?ms)^(\w+) \{\n(.*?)^\}|^(set|push) \$?(\w+)", script):
        knobs = dict(line.strip().split(" ", 1) for line in body.splitlines())
        if word == "set":
            kept[name] = stack[-1]
        elif word == "push":
            stack.append(kept[name])
        elif kind == "Read":
            stack.append(passes := Passes(shot[2], OPEN))
            assert shot[2] / knobs["file"].strip('"').replace("######", f"{OPEN:06d}") == passes.path
            assert range(int(knobs["first"]), int(knobs["last"]) + 1) == FRAMES
        elif kind == "Shuffle":
            stack.append(stack.pop()(knobs["in"], "RGBA" if knobs["in"] == "teeth" else "RGB"))
        elif kind == "Merge2":
            under = stack.pop()
            stack.append(merges[knobs["operation"]](stack.pop(), under))
    assert np.allclose(stack[-1], passes.summed(), atol=1e-6)


def test_names_are_hashed_as_cryptomatte_specifies():
    assert [cryptomatte.murmur3(each) for each in (b"", b"test", b"Hello, world!")] == [0, 0xBA6BD213, 0xC0363E43]
    assert [cryptomatte.id_bits(name) for name in ("bunny", "default")] == [0x13851A76, 0x42C9679F]


@given(arrays(np.float32, (6, 2, 3), elements=st.sampled_from([0, 0.125, 0.25, 0.5, 1])))
def test_a_pixel_lists_what_covers_most_of_it_in_falling_order(shares):
    names = [f"tooth_{11 + i}" for i in range(len(shares))]
    ranks = cryptomatte.ranked(dict(zip(names, shares, strict=True)), shares.shape[1:])
    assert (ranks[..., 1::2] == np.dstack(np.sort(shares, axis=0)[::-1][:4])).all()
    for name, own in zip(names, shares, strict=True):
        is_listed = ranks.view(np.uint32)[..., ::2] == cryptomatte.id_bits(name)
        assert ((ranks[..., 1::2] * is_listed).sum(axis=2) == own * is_listed.any(axis=2)).all()
