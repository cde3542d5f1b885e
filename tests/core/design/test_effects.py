"""Effects on mouths of the prior, and on the sample's photo."""

from dataclasses import replace
from functools import cache
from itertools import pairwise

import numpy as np
import pytest
import trimesh
from hypothesis import given, settings
from hypothesis import strategies as st

from cuspid import api
from cuspid.api import Design, InputError, Treatment
from cuspid.composite.change import Change
from cuspid.composite.materials import Dentition, sample_atlas
from cuspid.design.draft import Draft, Person
from cuspid.design.measures import CROWN, size_of, tooth_of
from cuspid.design.treating import treated
from cuspid.geometry.transforms import apply
from cuspid.model import gum_template, template
from cuspid.model.contact import contacts
from cuspid.model.numbers import ALL_TEETH, ARCH, row_of
from cuspid.model.treatments import KINDS
from cuspid.render.caster import Caster
from cuspid.surface.gums import with_gums
from cuspid.surface.textures import Maps, Textures
from tests.support.drawn import MEAN, PRIOR, WISDOM
from tests.support.gltf import complaints, materials_of

EFFECTS = [kind for kind, each in KINDS.items() if each.is_effect]
ENAMEL, GUM = (226, 213, 190), (205, 120, 120)
FACE = template.RINGS[8, 0]


@cache
def mouth():
    return with_gums(MEAN | WISDOM)


def plain(colour, kind=np.uint8):
    step = np.iinfo(kind).max // 255
    pictures = (np.full((512, 512, 3), step * np.array(each), kind) for each in (colour, (128, 128, 255)))
    return Maps(*pictures, np.full((512, 512), 64 * step, kind))


def with_effect(kind, teeth=None, painted=None, **settings):
    """The draft of the mean mouth, with plain maps of the type `painted`, or with none."""
    textures = painted and Textures(plain(ENAMEL, painted), plain(GUM, painted))
    person = Person(mouth(), PRIOR, frozenset(ALL_TEETH), [], {}, {})
    return treated(Draft(person, mouth(), textures), Design([Treatment(kind, teeth, **settings)]))


def texels(picture, mesh, vertices):
    """A map's values at the corners of the quads that have these vertices."""
    return sample_atlas(picture.astype(np.float32), mesh.uv[np.isin(mesh.quads, vertices)])


def solid(mesh):
    return trimesh.Trimesh(mesh.vertices, mesh.triangles, process=False)


def sunk_mm(points, mesh):
    """How far the deepest point is inside a closed mesh, by the shortest of its ways out along the axes."""
    ways = np.vstack([np.eye(3), -np.eye(3)])
    hits = Caster(mesh.vertices, mesh.triangles).cast(points[:, None], ways)
    is_inside = (hits.found & (np.einsum("pwi,wi->pw", solid(mesh).face_normals[hits.triangle], ways) > 0)).all(axis=1)
    return hits.distance.min(axis=1)[is_inside].max(initial=0)


def moved(draft):
    old = mouth().tooth_vertices
    return {fdi for fdi, vertices in draft.mouth.tooth_vertices.items() if not np.array_equal(vertices, old[fdi])}


@settings(max_examples=10)
@given(st.sampled_from(ALL_TEETH), st.floats(0, 1), st.floats(0, 25), st.floats(-1, 1), st.floats(0, 1))
def test_a_fang_grows_exactly_linearly_and_its_neck_stays(fdi, amount, length, curve, sharpness):
    form = {"length": length, "curve": curve, "sharpness": sharpness}
    part, whole = (with_effect("fangs", fdi, amount=each, **form) for each in (amount, 1))
    old, grown = mouth().teeth[fdi].vertices, whole.mouth.teeth[fdi].vertices
    assert np.allclose(part.mouth.teeth[fdi].vertices, old + amount * (grown - old), atol=1e-9, rtol=0)
    assert moved(whole) == {fdi} and (grown[template.RINGS[12:]] == old[template.RINGS[12:]]).all()


@pytest.mark.parametrize("fdi", [13, 21, 24])
def test_an_upper_fang_is_as_much_longer_as_asked_and_never_sinks_into_the_lower_row(fdi):
    opposite = [mesh for other, mesh in mouth().teeth.items() if other > 30 and other % 10 < 6]
    old = mouth().teeth[fdi].vertices
    grown = with_effect("fangs", fdi, length=7, curve=0.6).mouth.teeth[fdi].vertices
    assert np.ptp(grown[:, 2]) - np.ptp(old[:, 2]) == pytest.approx(7, abs=0.4)
    for amount in (0.3, 0.6, 1):
        points = (old + amount * (grown - old))[CROWN]
        assert all(sunk_mm(points, mesh) <= sunk_mm(old[CROWN], mesh) + 0.1 for mesh in opposite)


def test_a_lower_fang_stands_upright_and_says_that_it_enters_the_closed_bite():
    draft = with_effect("fangs", "13,43", length=6)
    grown = draft.mouth.teeth[43].vertices
    assert grown.max(axis=0) - MEAN[43].max(axis=0) == pytest.approx([0, 0, 6], abs=0.5)
    assert draft.remarks == ("With the bite closed, lower fangs enter the upper row: 43",)


def test_sharpness_narrows_a_fang_and_curve_hooks_it():
    def fang(**form):
        return with_effect("fangs", 11, length=8, **form).mouth.teeth[11].vertices

    blunt, sharp = (np.ptp(each[each[:, 2] < each[:, 2].min() + 3, 0]) for each in (fang(sharpness=0), fang()))
    hooked, flared = (fang(curve=each)[template.TOP[6, 6], 1] for each in (1, -1))
    assert sharp < 0.7 * blunt and hooked > flared + 1.5


@settings(max_examples=15)
@given(st.sampled_from(ALL_TEETH), st.floats(0.1, 0.7), st.integers(0, 9999))
def test_a_larger_chip_takes_more_and_adds_nothing(fdi, amount, seed):
    old = mouth().teeth[fdi]
    small, large = (
        with_effect("chip", fdi, amount=each, seed=seed).mouth.teeth[fdi] for each in (amount, amount + 0.3)
    )
    assert solid(old).volume > solid(small).volume > solid(large).volume
    assert (large.vertices[template.GUM_LINE] == old.vertices[template.GUM_LINE]).all()
    assert (np.ptp(large.vertices, axis=0) <= np.ptp(old.vertices, axis=0) + 0.3).all()


def test_a_stump_shows_matt_dentine_and_keeps_its_neck():
    draft = with_effect("chip", 11, np.uint8, amount=1)
    stump, maps = draft.mouth.teeth[11], draft.textures.teeth
    assert size_of(11, stump.vertices).length_mm < 0.65 * size_of(11, MEAN[11]).length_mm
    red, _, blue = texels(maps.colour, stump, template.TOP).mean(axis=0)
    assert blue / red < 0.9 * ENAMEL[2] / ENAMEL[0] and texels(maps.roughness, stump, template.TOP).min() > 128
    assert np.allclose(texels(maps.colour, stump, template.GUM_LINE), ENAMEL, atol=1)


@pytest.mark.parametrize("pair", [(11, 21), (34, 35), (43, 42)])
def test_a_gap_opens_as_far_as_asked_and_the_other_contacts_hold(pair):
    arch, teeth = ARCH[row_of(pair[0])], with_effect("gap", pair, amount=0.5).mouth.tooth_vertices
    pairs = list(pairwise(arch))
    for old, new in zip(contacts(MEAN, pairs), contacts(teeth, pairs), strict=True):
        assert new.gap_mm - old.gap_mm == pytest.approx(2 * (old.teeth == pair), abs=0.3)


@pytest.mark.parametrize("fdi", [11, 35])
def test_a_socket_is_deep_and_dark_and_heals_to_a_plain_ridge(fdi):
    row = row_of(fdi)
    floor = gum_template.FLOORS[ARCH[row].index(fdi)][3:-3, 3:-3].ravel()
    fresh, healed = (with_effect("remove", fdi, np.uint8, amount=each) for each in (1, 0))
    assert fresh.mouth.teeth.keys() == set(ALL_TEETH) - {fdi}
    depths = [abs(each.mouth.gums[row].vertices[floor, 2].mean()) for each in (fresh, healed)]
    colours = [texels(each.textures.gums.colour, mouth().gums[row], floor).mean(axis=0) for each in (fresh, healed)]
    assert depths[0] > depths[1] + 1 and colours[0][1] < GUM[1] / 2 and np.allclose(colours[1], GUM, atol=6)


def test_the_last_tooth_cannot_be_knocked_out():
    with pytest.raises(InputError, match="no tooth would be left"):
        with_effect("remove", "upper,lower")


@pytest.mark.parametrize(("kind", "swells"), [("decay", False), ("tartar", True)])
def test_neglect_marks_the_necks_and_reddens_only_their_own_gum(kind, swells):
    draft = with_effect(kind, [11, 41], np.uint8, amount=1)
    assert moved(draft) == {11, 41}
    for fdi in (11, 41):
        tooth, row = draft.mouth.teeth[fdi], row_of(fdi)
        neck, edge = (texels(draft.textures.teeth.colour, tooth, template.RINGS[ring])[:, 2].mean() for ring in (15, 1))
        assert neck < edge - 15 and (solid(tooth).volume > solid(mouth().teeth[fdi]).volume) == swells
        margins = gum_template.COLLARS[[6, 12], gum_template.ROLL]
        own, far = (texels(draft.textures.gums.colour, draft.mouth.gums[row], each).mean(axis=0) for each in margins)
        assert own[1] / own[0] < 0.9 * GUM[1] / GUM[0] and np.allclose(far, GUM, atol=1)
    assert np.allclose(texels(draft.textures.teeth.colour, mouth().teeth[21], CROWN), ENAMEL, atol=1)


@pytest.mark.parametrize(("kind", "depth"), [("gold", np.uint8), ("silver", np.uint16)])
def test_a_cap_of_metal_covers_its_share_of_its_own_tooth(kind, depth):
    maps, top = with_effect(kind, 31, depth, amount=0.4).textures.teeth, np.iinfo(depth).max
    tooth, other = mouth().teeth[31], mouth().teeth[41]
    assert all(each.dtype == depth for each in maps.pictures.values())
    assert texels(maps.metallic, tooth, template.TOP).min() > 0.95 * top
    assert not texels(maps.metallic, tooth, template.GUM_LINE).any() and not texels(maps.metallic, other, CROWN).any()
    red, _, blue = texels(maps.colour, tooth, template.TOP).mean(axis=0)
    assert (blue < 0.7 * red) == (kind == "gold")


def test_braces_are_closed_solids_on_the_faces_of_the_chosen_teeth():
    draft = with_effect("braces", "13-23,36")
    assert not moved(draft) and all(solid(mesh).is_volume for mesh in draft.braces.values())
    for fdi in (*ARCH["upper"], 36):
        tooth, braces = tooth_of(fdi, MEAN[fdi]), draft.braces[row_of(fdi)]
        middle = tooth.local[CROWN] * [0, 0.2, 1] @ tooth.axes + tooth.centre
        reach = Caster(braces.vertices, braces.triangles).cast(middle, tooth.axes[0])
        assert (reach.distance.min() < 7) == (fdi == 36 or fdi % 10 <= 3)


def test_a_wire_spans_a_missing_tooth_but_not_a_bare_one():
    person = Person(mouth(), PRIOR, frozenset(), [], {}, {})
    for first, spans in (([Treatment("remove", 11)], True), ([], False)):
        draft = treated(Draft(person, mouth(), None), Design([*first, Treatment("braces", "12,21")]))
        pieces = trimesh.graph.connected_components(solid(draft.braces["upper"]).edges)
        assert (max(np.ptp(draft.braces["upper"].vertices[each, 0]) for each in pieces) > 14) == spans


@pytest.mark.parametrize("kind", ["gap", "fangs", "chip", "decay", "tartar", "braces"])
def test_a_seed_gives_one_shape_and_another_gives_another(kind):
    def shape(seed):
        draft = with_effect(kind, "27,28,31", amount=0.9, seed=seed)
        return np.vstack([each.vertices for each in (*draft.mouth.teeth.values(), *draft.braces.values())])

    first = shape(1)
    assert np.isfinite(first).all() and (first == shape(1)).all() and (first != shape(2)).any()


@pytest.mark.parametrize("kind", sorted(set(EFFECTS) - {"remove", "braces"}))
def test_an_amount_of_zero_changes_nothing(kind):
    draft = with_effect(kind, painted=np.uint8, amount=0)
    assert not moved(draft) and (draft.textures.teeth.colour == ENAMEL).all()


def test_without_textures_metal_is_refused_and_decay_says_what_it_leaves_out():
    with pytest.raises(InputError, match="Gold is painted on textures"):
        with_effect("gold")
    assert with_effect("decay", 11).remarks == ("Decay changes only the shape, as there are no textures",)


def test_effects_reach_the_preview_and_every_file(sample_result, tmp_path):
    sample = api.read_result(sample_result)
    front = next(view for view in sample.views if view.name == "front")
    sample = replace(sample, views=[front], photos={"front": sample.photos["front"]})
    effects = [Treatment("braces", "upper"), Treatment("remove", 12), Treatment("gold", 22), Treatment("fangs")]
    api.write_result(api.design(sample, Design(effects)), folder := tmp_path / "out", without=["tongue", "lining"])
    result = api.read_result(folder)
    assert result.braces.keys() == {"upper"} and not result.undesigned.braces
    assert len(trimesh.load(folder / "braces/upper.ply", process=False).vertices) == len(
        result.braces["upper"].vertices
    )
    assert not (folder / "teeth/12.ply").exists() and not complaints(folder / "mouth.glb")
    materials = materials_of(folder / "mouth.glb")
    assert all(materials[name]["pbrMetallicRoughness"]["metallicFactor"] == 1 for name in ("teeth", "steel"))

    before, after = sample.photos["front"].pixels().astype(int), api.preview(result, front).astype(int)

    def at(picture, points):
        x, y = front.camera.project(apply(front.camera.camera_from_row["upper"], points)).round().astype(int).T
        return picture[y, x]

    steel, teeth = result.braces["upper"].vertices, sample.mouth.tooth_vertices
    bracket = steel[np.linalg.norm(steel - teeth[11][FACE], axis=1) < 2.5]
    assert at(after, bracket)[:, 0].mean() < at(before, bracket)[:, 0].mean() - 15
    edge = template.RINGS[3, :2]
    assert at(after, teeth[22][edge])[:, 2].mean() < 0.7 * at(before, teeth[22][edge])[:, 2].mean()
    assert at(after, teeth[12][template.RINGS[11, :2]])[:, 1].mean() < 0.6 * at(before, teeth[12][edge])[:, 1].mean()


def test_braces_are_not_taken_for_a_fang_where_the_back_teeth_rise():
    braces = with_effect("braces", "lower").braces["lower"]
    rising = replace(braces, vertices=braces.vertices + np.outer(braces.vertices[:, 1] > 10, [0, 0, 8]))
    fanged = Dentition(with_effect("fangs").mouth)
    assert Change(Dentition(mouth()), fanged.wearing({"lower": rising})).in_front == {13, 23}
