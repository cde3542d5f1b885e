"""What the buttons of the Restore and Uncertainty panels do."""

from dataclasses import replace

from bpy.types import Collection

from ..core.errors import InputError
from ..core.restore import ALTERNATIVES_PICTURE, COMPARISONS
from ..core.result import TEXTURES, read_result
from . import images, meshes, parts, stand_ins, stored
from .paths import on_disk
from .restore import PICTURE
from .worker import Job, Steps


def restore(job: Job) -> Steps:
    mouth = stored.active(job.scene)
    settings, given = mouth.cuspid_restore, job.folder / "given"
    folder = on_disk(settings.output) if settings.output else job.folder / "restored"
    options = [f"--teeth={settings.teeth}", f"--shade={settings.shade:g}"]
    if settings.teeth.strip():
        options += [f"--width={settings.width:g}", f"--length={settings.length:g}", f"--pick={settings.pick}"]
    is_textured = parts.find(mouth, parts.TEXTURE, "teeth_colour")
    options.append(f"--texture-size={job.scene.cuspid.texture_size}" if is_textured else "--no-textures")
    stored.export(mouth, given)
    yield ["restore", str(given), f"--output={folder}", *options]
    mouth, result = stored.active(job.scene), read_result(folder, textures=False)
    stand_ins.show_restored(mouth, result.mouth, folder / TEXTURES)
    _forget_pictures(mouth)
    for path in [*sorted(folder.glob(f"{COMPARISONS}/*.jpg")), *folder.glob(ALTERNATIVES_PICTURE)]:
        key = path.stem if path.parent == folder else f"{path.stem} before and after"
        images.replace(mouth, PICTURE, key, path.read_bytes())
    mouth.cuspid_restore.remarks = "\n".join(result.restoration.remarks if result.restoration else ())


def discard_restoration(mouth: Collection) -> None:
    stand_ins.withdraw(mouth)
    stand_ins.discard(mouth, stand_ins.RESTORED)
    _forget_pictures(mouth)
    mouth.cuspid_restore.remarks = ""


def sample_posterior(job: Job) -> Steps:
    mouth, given, folder = stored.active(job.scene), job.folder / "given", job.folder / "sampled"
    stored.export(mouth, given)
    revision = mouth.cuspid.revision
    yield ["posterior", str(given), f"--output={folder}"]
    mouth, sampled = stored.active(job.scene), read_result(folder, textures=False)
    if mouth.cuspid.revision != revision:
        raise InputError("the mouth was changed while it was sampled; sample it again")
    errors = {name: getattr(sampled, name) for name in ("uncertainty", "uncertainty_mm", "confidence")}
    had_heat = mouth.cuspid_restore.shown == stand_ins.HEAT
    stored.save(mouth, replace(stored.read(mouth), **errors))
    for fdi, tooth in parts.find_all(mouth, parts.TOOTH).items():
        tooth["uncertainty_mm"] = sampled.uncertainty_mm[int(fdi)]
    if had_heat:
        show_heat(mouth)


def show_heat(mouth: Collection) -> None:
    result, now = stored.read(mouth), meshes.read_mouth(mouth)
    now = replace(now, teeth={fdi: tooth for fdi, tooth in now.teeth.items() if fdi in result.mouth.teeth})
    stand_ins.show_heat(mouth, now, {fdi: result.heat_mm(fdi) for fdi in now.teeth})


def _forget_pictures(mouth: Collection) -> None:
    for key, image in parts.find_all(mouth, PICTURE).items():
        parts.forget(mouth, PICTURE, key)
        images.discard(image)
