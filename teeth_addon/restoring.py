"""What the buttons of the Restore panel do."""

from pathlib import Path

import bpy
from bpy.types import Collection, Material

from ..core.design import ALTERNATIVES_PICTURE, COMPARISONS
from ..core.result.reading import TEXTURES, read_result
from ..core.surface.textures import texture_path
from . import images, parts, stand_ins, stored
from .materials import ENAMEL, GUM, SOCKETS, Tissue, material
from .paths import on_disk
from .restore import PICTURE, RESTORED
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
    stand_ins.withdraw(mouth)
    stand_ins.lay(
        mouth, RESTORED, result.mouth, [_retextured(mouth, each, folder / TEXTURES) for each in (ENAMEL, GUM)]
    )
    stand_ins.show(mouth, RESTORED)
    _forget_pictures(mouth)
    for path in [*sorted(folder.glob(f"{COMPARISONS}/*.jpg")), *folder.glob(ALTERNATIVES_PICTURE)]:
        key = path.stem if path.parent == folder else f"{path.stem} before and after"
        images.replace(mouth, PICTURE, key, path.read_bytes())
    mouth.cuspid_restore.remarks = "\n".join(result.restoration.remarks if result.restoration else ())


def discard_restoration(mouth: Collection) -> None:
    stand_ins.withdraw(mouth)
    stand_ins.discard(mouth, RESTORED)
    _forget_pictures(mouth)
    mouth.cuspid_restore.remarks = ""


def _retextured(mouth: Collection, tissue: Tissue, folder: Path) -> Material:
    """A copy of the mouth's material, which takes its maps from this folder if there is one."""
    if old := parts.find(mouth, parts.MATERIAL, key := f"{RESTORED} {tissue.atlas}"):
        bpy.data.materials.remove(old)
    copy = material(mouth, tissue).copy()
    copy.name = f"Cuspid Restored {tissue.name}"
    parts.remember(mouth, parts.MATERIAL, key, copy)
    for channel in SOCKETS if folder.is_dir() else ():
        name = f"{tissue.atlas}_{channel}"
        data = texture_path(folder, tissue.atlas, channel).read_bytes()
        image = images.replace(mouth, parts.TEXTURE, f"{RESTORED}_{name}", data)
        if channel != "colour":
            image.colorspace_settings.is_data = True
        for node in copy.node_tree.nodes:
            if node.type == "TEX_IMAGE" and node.image and node.image == parts.find(mouth, parts.TEXTURE, name):
                node.image = image
    return copy


def _forget_pictures(mouth: Collection) -> None:
    for key, image in parts.find_all(mouth, PICTURE).items():
        parts.forget(mouth, PICTURE, key)
        images.discard(image)
