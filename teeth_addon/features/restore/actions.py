"""Restoring teeth, which are shown in place of the mouth's own."""

import json

from ....core.bridge import ALTERNATIVES_PICTURE, COMPARISONS
from ....core.bridge.scene import TEXTURES, read_result
from ...scene import images, results, stand_ins
from ...state import parts
from ...state.mouth import Collection
from ...state.paths import on_disk
from ...state.stored import active_mouth
from ...ui.jobs import Job, Steps
from ..photos.options import prior_option


def restore(job: Job) -> Steps:
    mouth = active_mouth(job.scene)
    settings, given = mouth.cuspid_restore, job.folder / "given"
    folder = on_disk(settings.output) if settings.output else job.folder / "restored"
    options = [f"--teeth={settings.teeth}", f"--shade={settings.shade:g}", f"--pick={settings.pick}"]
    options += [f"--width={settings.width:g}", f"--length={settings.length:g}", *prior_option(job.scene)]
    is_textured = parts.find(mouth, parts.TEXTURE, "teeth_colour")
    options.append(f"--texture-size={job.scene.cuspid.texture_size}" if is_textured else "--no-textures")
    # Without photos to bake from, the person's colours can only come from the maps.
    results.write_folder(mouth, given, textures=not parts.find_all(mouth, parts.BACKGROUND))
    yield ["restore", str(given), f"--output={folder}", *options]
    mouth, result = active_mouth(job.scene), read_result(folder, textures=False)
    discard_restoration(mouth)
    stand_ins.build(mouth, parts.RESTORED, result.mouth, stand_ins.dress(mouth, parts.RESTORED, folder / TEXTURES))
    stand_ins.show(mouth, parts.RESTORED)
    for path in [*sorted(folder.glob(f"{COMPARISONS}/*.jpg")), *folder.glob(ALTERNATIVES_PICTURE)]:
        key = path.stem if path.parent == folder else f"{path.stem} before and after"
        images.pack_part(mouth, parts.PICTURE, key, path.read_bytes())
    if done := result.restoration:
        mouth.cuspid_restore.remarks = "\n".join(done.remarks)
        mouth.cuspid_restore.design = json.dumps({"teeth": list(done.teeth), "shades": done.shades})


def discard_restoration(mouth: Collection) -> None:
    stand_ins.hide(mouth)
    stand_ins.discard(mouth, parts.RESTORED)
    for image in parts.find_all(mouth, parts.PICTURE).values():
        images.discard(image)
    parts.forget_all(mouth, parts.PICTURE)
    mouth.cuspid_restore.remarks, mouth.cuspid_restore.design = "", "{}"
