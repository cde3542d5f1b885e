"""No option of the sidebar is dropped: each changes the command that a job runs, or is refused.

That the command then heeds each of its arguments and hints is tested with the command.
"""

import re
from dataclasses import replace
from functools import partial
from pathlib import Path

import bpy
import pytest

from cuspid import api
from tests.support import filmed

FIT, TRACK = ("reconstruct", "fit", "refit"), ("track", "track anew")
OPTIONS = {
    "cuspid.missing": ("17", *FIT, *TRACK, "scan"),
    "cuspid.measure": ("11=9", *FIT, *TRACK, "scan"),
    "cuspid.texture_size": ("1024", "reconstruct", "bake", "track anew", "scan", "restore"),
    "cuspid.labels": ("//labels", *FIT, *TRACK, "scan"),
    "cuspid.cameras": ("//colmap", *FIT, *TRACK, "scan"),
    "cuspid.prior": ("//prior.npz", *FIT, *TRACK, "scan", "restore"),
    "cuspid.output": ("//out", "reconstruct", "fit", *TRACK, "lips", "scan"),
    "cuspid.colour_space": ("ACEScg", *FIT),
    "photo.mirror": ("MIRRORED", *FIT),
    "photo.colour_space": ("ACEScg", *FIT),
    "photo.pins_only": (True, *FIT),
    "photo.use_focal": (False, *FIT),
    "photo.focal_mm": (85, *FIT),
    "photo.camera": (lambda: bpy.data.objects["Theirs"], *FIT),
    "photo.bake": (False, "bake"),
    "footage.colour_space": ("ACEScg", *TRACK),
    "footage.camera": ("FIXED", *TRACK),
    "footage.head": (lambda: bpy.data.objects["Cuspid Rig"], *TRACK),
    "footage.person": ("Nobody", *TRACK),
    "footage.use_mouth": (False, "track"),
    "footage.use_range": (False, "track", "replace"),
    "footage.start": (1002, "track", "replace"),
    "footage.end": (1001, "track", "replace"),
    "footage.output": ("//out", *TRACK, "lips"),
    "cuspid_restore.teeth": ("11", "restore"),
    "cuspid_restore.width": (1, "restore"),
    "cuspid_restore.length": (1, "restore"),
    "cuspid_restore.shade": (1, "restore"),
    "cuspid_restore.pick": (1, "restore"),
    "cuspid_restore.output": ("//out", "restore"),
    "cuspid_design.output": ("//elsewhere", "design"),
    "cuspid_replacement.output": ("//out", "replace"),
    "cuspid_replacement.original": ("//absent", "replace"),
    "cuspid_replacement.matte": ("//matte.1001.png", "replace"),
    "cuspid_replacement.mask": (lambda: bpy.data.masks.new("Lips"), "replace"),
}
"""For each option: a value to try, and the jobs that it is for."""
OTHERS = {
    "cuspid": "footage photos active_photo ocio mouth error present waiting correction unfitted home showing viewer "
    "previewed tool opacity show_outlines show_handles auto_fit tooth symmetric sliders tooth_sliders",
    "photo": "path view status reason marks",
    "footage": "clip set_scene has_untracked untracked",
    "cuspid_design": "treatments active applied is_shown made_from finish remarks fault",
    "cuspid_restore": "remarks design shown hidden",
    "cuspid_replacement": "studio stages shading compositing before remarks made_from matte_use version passes "
    "keep replace remove in_front behind choice healed exposure tint softness grain light",
}
"""Inputs, state, and settings that act in Blender itself and are tested with their features."""


def owners():
    scene = bpy.context.scene
    return {
        "cuspid": scene.cuspid,
        "photo": scene.cuspid.photos[0] if scene.cuspid.photos else None,
        "footage": scene.cuspid.footage,
        "cuspid_design": scene.cuspid.mouth.cuspid_design,
        "cuspid_restore": scene.cuspid.mouth.cuspid_restore,
        "cuspid_replacement": scene.cuspid_replacement,
    }


@pytest.fixture(scope="module")
def project(sample_result, tmp_path_factory):
    """A folder with a tracked result and a prior that is not its own."""
    folder = tmp_path_factory.mktemp("options")
    plate = filmed.write_sequence(folder / "plate", {n: filmed.picture(n) for n in (1001, 1002)})
    api.track(plate, folder / "tracked", mouth=api.read_result(sample_result), movie=False)
    prior = api.load_prior()
    api.write_prior(replace(prior, covariance=1.1 * prior.covariance), folder / "prior.npz")
    return folder


def steps_of(addon, job):
    features = addon.features
    return {
        "reconstruct": features.photos.actions.reconstruct,
        "fit": features.photos.actions.fit,
        "bake": features.photos.actions.bake_textures,
        "refit": features.correct.actions.apply_corrections,
        "track": features.footage.actions.track,
        "track anew": features.footage.actions.track,
        "lips": features.footage.actions.lips,
        "scan": partial(features.scan.actions.import_scan, files=[Path("upper.stl")], row="AUTO", missing=""),
        "design": features.design.actions.write_result,
        "restore": features.restore.actions.restore,
        "replace": features.replacement.actions.set_up_replacement,
    }[job]


def request_of(addon, job):
    """Return the job's first command with its hints, or its refusal."""
    running = addon.ui.jobs.Job(bpy.context.scene, steps_of(addon, job))
    try:
        words = [word.replace(str(running.folder), "") for word in next(running._steps)]
        return words, [path.read_text() for path in running.folder.glob("hints.json")]
    except addon.ui.jobs.InputError as error:
        return str(error)
    finally:
        running.close()


def test_every_property_is_listed_here(opened):
    for name, owner in owners().items():
        listed = {key.partition(".")[2] for key in OPTIONS if key.startswith(f"{name}.")} | set(OTHERS[name].split())
        assert set(owner.bl_rna.properties.keys()) - {"rna_type", "name"} == listed


@pytest.mark.parametrize("job", sorted({job for _, *jobs in OPTIONS.values() for job in jobs}))
def test_each_option_changes_the_command_or_is_refused(addon, scene, project, job):
    bpy.ops.cuspid.open_result(directory=str(project / "tracked"))
    bpy.ops.wm.save_as_mainfile(filepath=str(project / "shot.blend"))
    scene.camera = bpy.data.objects.new("Theirs", bpy.data.cameras.new("Theirs"))
    scene.collection.objects.link(scene.camera)
    footage, scene.cuspid.photos[0].use_focal = scene.cuspid.footage, True
    scene.cuspid.mouth.cuspid_design.output = "//designed"
    footage.camera, footage.start, footage.end = "SCENE", 1001, 1002
    footage.use_mouth = footage.use_range = job != "track anew"
    if job in (*TRACK, "lips", "scan"):
        scene.cuspid.photos.clear()
    plain = request_of(addon, job)
    assert not isinstance(plain, str), plain
    for key, (value, *jobs) in OPTIONS.items():
        if job in jobs:
            group, _, name = key.partition(".")
            with addon.blender.borrowed.borrowed([(owners()[group], name, value() if callable(value) else value)]):
                assert request_of(addon, job) != plain, key
    assert job in TRACK or request_of(addon, job) == plain


def test_track_fits_new_teeth_with_the_prior_and_refuses_it_for_teeth_that_are_kept(scene, project, tmp_path):
    bpy.ops.cuspid.add_footage(filepath=str(project / "plate"))
    scene.cuspid.prior, scene.cuspid.output = str(project / "prior.npz"), str(tmp_path / "out")
    bpy.ops.cuspid.track()
    used = api.read_result(tmp_path / "out").prior
    assert used.covariance[0, 0] == pytest.approx(1.1 * api.load_prior().covariance[0, 0])
    scene.cuspid.missing = "UR7;#2-3"
    bpy.ops.cuspid.track()
    assert {17, 16}.isdisjoint(each.get("fdi") for each in scene.objects if not each.hide_render)
    api.write_prior(api.load_prior(), tmp_path / "other.npz")
    scene.cuspid.prior = str(tmp_path / "other.npz")
    with pytest.raises(RuntimeError, match="not the prior of these teeth"):
        bpy.ops.cuspid.track()


IDLE = {
    "--render-view": ["front"],
    "--render-width": ["64"],
    "--export-frames": ["1", "2", "--export", "a.stl"],
    "--export-maps": ["png", "--export", "a.stl"],
    "--export-levels": ["--export", "a.stl"],
    "--export-map-size": ["512", "--export", "a.glb"],
    "--export-udim": ["--export", "a.glb"],
    "--stl-row": ["upper", "--export", "a.glb"],
    "--join-rows": ["--export", "a.stl"],
    "--shape-keys": [],
    "--old-teeth": ["Teeth"],
    "--bones": ["Head", "Jaw"],
    "--tongue": ["ours"],
    "--corners": ["1"] * 6,
}
"""The extra options of `blender --command cuspid`, each with arguments under which it could do nothing."""
HEEDED_ALONE = {"--help", "--render", "--blend", "--export", "--attach", "--without"}


def test_an_extra_option_of_the_command_that_could_do_nothing_is_refused(addon, scene, tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(SystemExit):
        addon.command.main(["open", "--help"])
    assert set(re.findall(r"--[-a-z]+", capsys.readouterr().out)) - {"--command"} == {*IDLE, *HEEDED_ALONE}
    for flag, arguments in IDLE.items():
        assert addon.command.main(["demo", "-o", "out", flag, *arguments]) == 2
        assert f"{flag} would change nothing" in capsys.readouterr().err
    assert not list(tmp_path.iterdir())


def test_each_extra_option_of_the_command_changes_what_is_written(addon, scene, project, tmp_path):
    def written(suffix, *arguments):
        (path := tmp_path / f"a{suffix}").unlink(missing_ok=True)
        flag = "--render" if suffix == ".png" else "--export"
        assert addon.command.main(["open", str(project / "tracked"), flag, str(path), *arguments]) == 0
        return path.read_bytes()

    plain = written(".glb")
    assert written(".glb") == plain
    for arguments in (["--join-rows"], ["--shape-keys"], ["--export-frames", "1001", "1001"], ["--without=saliva"]):
        assert written(".glb", *arguments) != plain, arguments
    assert written(".stl", "--stl-row=upper") != written(".stl", "--stl-row=lower")
    assert written(".png", "--render-width=32") != written(".png", "--render-width=32", "--render-view=left")
