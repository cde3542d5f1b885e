"""Applying the list of treatments, previewing it, and its files."""

import json
from pathlib import Path

from bpy.types import Area

from ....core.bridge.design import read_design, write_handout
from ....core.bridge.scene import saving
from ....core.errors import InputError
from ...scene import results, viewer
from ...scene.cameras import frontal_view
from ...scene.design import designing, showing
from ...state.mouth import Collection
from ...state.paths import on_disk
from ...state.settings import Scene
from ...state.stored import active_mouth
from ...ui.jobs import Job, Steps
from ...ui.operators import showing_refusal


def apply_listed(scene: Scene, area: Area | None) -> None:
    """Apply the list to the mouth as it is now. In a viewport, the first design also opens its preview."""
    mouth = active_mouth(scene)
    is_first = not mouth.cuspid_design.applied
    designing.forget()
    showing.apply(mouth, mouth.cuspid_design.listed_design())
    is_correcting = scene.cuspid.showing != "NONE" and not scene.cuspid.previewed
    if area and area.type == "VIEW_3D" and (is_first or is_correcting) and results.read(mouth).mattes:
        show_preview(scene, area, "")
    elif is_correcting:
        viewer.leave(scene)
    else:
        viewer.refresh(scene)


def keep_up(scene: Scene) -> None:
    """Bring the designed teeth and their preview up to date."""
    with showing_refusal(scene):
        showing.keep_up(scene)
        if scene.cuspid.previewed:
            viewer.refresh(scene)


def show_preview(scene: Scene, area: Area | None, name: str) -> None:
    result = results.read(active_mouth(scene))
    if not (result.mattes and (frontal := frontal_view(result))):
        raise InputError("has no photo to show the design in", "add some and reconstruct", scene.cuspid.mouth.name)
    viewer.show_photo(scene, area, results.fitted_view(scene.cuspid.mouth, name or frontal.name).name)


def save_design(mouth: Collection, path: Path, overwrite: bool) -> None:
    text = json.dumps(designing.with_paths(mouth.cuspid_design.listed_design()).to_json(), indent=1)
    with saving(path, overwrite) as draft:
        draft.write_text(text)


def load_design(scene: Scene, path: Path) -> None:
    state = scene.cuspid.mouth.cuspid_design
    state.fill(read_design(path))
    if not state.treatments:
        apply_listed(scene, None)


def save_handout(scene: Scene, path: Path, overwrite: bool) -> list[Path]:
    mouth = active_mouth(scene)
    return write_handout(designing.designed(mouth, mouth.cuspid_design.listed_design()), path, overwrite=overwrite)


def write_result(job: Job) -> Steps:
    mouth, given, file = active_mouth(job.scene), job.folder / "given", job.folder / "design.json"
    if not mouth.cuspid_design.output:
        raise InputError("no folder is named for the result", "choose one under Save and Load")
    save_design(mouth, file, overwrite=True)
    results.write_folder(mouth, given, textures=True)
    yield ["design", str(given), f"--design={file}", f"--output={on_disk(mouth.cuspid_design.output)}"]
