"""Each option of each command changes the result or is refused. None is dropped in silence."""

import json
import shutil
from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from PIL import Image

from cuspid import api, cli
from cuspid.jobs import SAMPLE, posterior
from cuspid.media.exr import write_rgb
from tests.support import casts, faults, filmed, replaced, stored

REFUSED = "refused"
FIT = "fit front.jpg --no-textures"
TRACK_MOUTH = "track shot.mp4 --mouth result --no-movie"
TRACK_ALONE = "track short --no-textures --no-movie"
TRACK_RANGE = "track shot.mp4 --frames 2 --keep track --no-movie"
DRIVE = "track shot.mp4 --mouth result --motion track-of-mouth --no-movie"
LIPS = "lips shot.mp4 --track track-of-mouth"
WHITEN = "restore result --shade 2"
RESTORE = "restore result --teeth 12 --alternatives 0 --no-textures"
DESIGN = "design front --veneers 11 --no-textures"
REPLACE = "replace track --clip shot.mp4 --mouth track --frames 2"
REDRAW = "replace with-lips --mouth longer --frames 1003 --remove 13"
SCAN = "scan upper.ply --no-textures"

CASES = {
    "demo": ["--texture-size 512", "--without tongue"],
    FIT: [
        *("--missing 12", "--measure 11=9,2", "--mirrored front", "--colour-space Rec.1886", "--hints edits.json"),
        *("--prior prior.npz", "--mouth result", "--labels labels", "--texture-size 512"),
        *("--present 18", "--without lining"),
        *(f"{option} {REFUSED}" for option in ("--cameras labels", "--unmirrored typo")),
    ],
    f"{FIT} --missing 12": ["--missing 22"],
    f"{FIT} --measure 11=9": [f"--measure 21=8 {REFUSED}"],
    f"{FIT} --hints edits.json": [f"--hints result/result.json {REFUSED}"],
    f"{FIT} --mouth result": ["--missing 12", "--hints edits.json", f"--measure 11=9 {REFUSED}"],
    "fit front.jpg --texture-size 512": ["--no-textures"],
    TRACK_MOUTH: [
        *("--missing 12", "--frames 2", "--hints edits.json", "--colour-space Rec.1886", "--save-labels"),
        *("--texture-size 1024", "--no-textures", "--without saliva", f"--present 18 {REFUSED}"),
        *(
            f"{option} {REFUSED}"
            for option in ("--measure 11=9", "--prior prior.npz", "--keep track", "--hints box.json")
        ),
    ],
    TRACK_ALONE: ["--mouth result", "--missing 12", "--present 18", "--measure 11=9", "--prior prior.npz"],
    TRACK_RANGE: ["--missing 12", *(f"{option} {REFUSED}" for option in ("--prior prior.npz", "--retrack"))],
    "track shot.mp4 --mouth result --frames 2": ["--no-movie", "--motion track " + REFUSED],
    DRIVE: [
        *("--missing 12", "--colour-space Rec.1886", "--save-labels", "--texture-size 1024", "--no-textures"),
        *(f"{option} {REFUSED}" for option in ("--measure 11=9", "--hints edits.json")),
    ],
    LIPS: [
        "--texture-size 512",
        *(f"{option} {REFUSED}" for option in ("--hints edits.json", "--retrack", "--colour-space Rec.1886")),
    ],
    "lips shot.mp4 --track track": ["--no-movie", "--no-textures", f"--track result {REFUSED}"],
    "bake result --texture-size 512": ["--view front", "--without tongue", f"--texture-size 1024 {REFUSED}"],
    "posterior result": ["--seed 1", "--texture-size 1024"],
    WHITEN: [
        *("--texture-size 1024", "--no-textures"),
        *(f"{option} {REFUSED}" for option in ("--alternatives 2", "--pick 1", "--prior prior.npz", "--width 1")),
    ],
    RESTORE: ["--teeth 22", "--width -0,5", "--length 0,5", "--shade 2", "--prior prior.npz"],
    DESIGN: [
        *("--veneers 21", "--additive", "--straighten", "--restore 12", "--mend 21", "--remove 12", "--gum 1"),
        *("--fangs 3", "--shade A1", "--design design.json", "--handout", "--texture-size 512"),
        *(f"{option} {REFUSED}" for option in ("--gold 21", "--shade-teeth upper", "--present-shade A3")),
        *(f"{option} {REFUSED}" for option in ("--shade-tab A2", "--grey-card 18", "--reference-at 1,2")),
    ],
    "design front --shade A1": ["--shade-teeth upper", "--present-shade C4", "--gold 21", "--no-textures"],
    REPLACE: [
        *("--passes", "--plate-space", "--movie", "--version v2"),
        *(f"{option} {REFUSED}" for option in ("--frames 3", "--clip short", "--mouth result", "--stages")),
        *(f"{option} {REFUSED}" for option in ("--healed", "--exposure 1", "--keep upper", "--add-matte short")),
    ],
    REDRAW: [
        *("--redraw 12", "--keep 21", "--remove 22", "--healed", "--behind 11", "--in-front 21", "--hdri sky.exr"),
        *("--exposure -0,5", "--tint 1,0.9,0.8", "--softness 2", "--grain 3"),
        *(f"{option} {REFUSED}" for option in ("--keep 13", "--tint 1,2", "--grain 9", "--hdri front.jpg", "--stages")),
    ],
    SCAN: ["--missing 14", "--prior prior.npz", "--texture-size 512", "--without saliva", f"--row lower {REFUSED}"],
    "scan upper.ply --texture-size 512": ["--no-textures"],
}
TESTED_ELSEWHERE = {
    *(("replace", option) for option in ("--clear", "--lip-matte")),
    *(("export", option) for option in ("--maps", "--map-size", "--udim", "--levels")),
    *(("export", option) for option in ("--tint", "--view", "--stored", "--without")),
}
"""The tests of ranges, of what `replace` writes and of a delivery check these."""


@pytest.fixture(scope="module")
def project(tmp_path_factory, sample_result):
    folder = stored.copied(tmp_path_factory, "0.3.0")
    shutil.copy(SAMPLE / "front.jpg", folder)
    labels = np.asarray(Image.open(sample_result / "labels/front.png"))
    (folder / "labels").mkdir()
    Image.fromarray(np.roll(labels, 4, axis=0)).save(folder / "labels/front.png")
    filmed.write_sequence(folder / "short", {frame: filmed.picture(frame) for frame in (1, 2)})
    casts.write(folder / "upper.ply", casts.scan_of("upper"))
    shot = api.read_result(shutil.copytree(replaced.shot(sample_result), folder / "with-lips"))
    api.write_result(replaced.lifted(replaced.lifted(shot, [11], -7), [21], -1.5), folder / "longer")
    sample = api.read_result(sample_result)
    front = {"photos": {"front": sample.photos["front"]}, "mattes": {"front": sample.mattes["front"]}}
    api.write_result(replace(sample, views=sample.views[:1], **front), folder / "front")
    (folder / "design.json").write_text('[{"kind": "gap"}]')
    write_rgb(folder / "sky.exr", np.ones((8, 16, 3)))
    (folder / "edits.json").write_text('{"edits": {"overjet": 2}}')
    (folder / "box.json").write_text('{"views": {"000002": {"box": [[0, 0], [9, 9]]}}}')
    return folder


def outcome(command, folder):
    """The files that a command writes, less the hints in its record: to be stored is not to have an effect."""
    try:
        code = cli.main([*command.split(), "-o", str(folder)])
    except SystemExit as stop:
        code = stop.code
    if code == 2:
        return REFUSED
    assert code == 0
    files = faults.snapshot(folder)
    if "result.json" in files:
        files["result.json"] = json.loads(files["result.json"]) | {"hints": None}
    shutil.rmtree(folder)
    return files


@pytest.mark.parametrize("command", CASES)
def test_an_option_changes_the_result_or_is_refused(project, command, tmp_path, monkeypatch):
    monkeypatch.chdir(project)
    monkeypatch.setattr(posterior, "sample_posterior", partial(posterior.sample_posterior, most_sweeps=10))
    plain = outcome(command, tmp_path / "out")
    assert plain != REFUSED
    for case in CASES[command]:
        found = outcome(f"{command} {case.removesuffix(REFUSED)}", tmp_path / "out")
        assert (found == REFUSED, found == plain) == (case.endswith(REFUSED), False), case


def test_every_option_has_a_case():
    tried = {(command.split()[0], case.split()[0]) for command, cases in CASES.items() for case in cases}
    options = {
        (name, option.option_strings[0])
        for name, parser in cli.add_commands(cli.Parser()).choices.items()
        for option in parser.options
        if name != "batch"
        and option.option_strings
        and option.dest not in ("help", "output", "progress", "exit_with_stdin")
    }
    assert not options - tried - TESTED_ELSEWHERE
