"""Importing a scan."""

from collections.abc import Sequence
from pathlib import Path

from ....core.bridge import parse_teeth
from ....core.errors import InputError
from ...scene.opening import open_result
from ...state.paths import on_disk
from ...ui.jobs import Job, Steps
from ..photos.options import check_no_photo_options, prior_option


def import_scan(job: Job, files: Sequence[Path], row: str, missing: str) -> Steps:
    """Fit a new mouth to the scan, so that no earlier work is written over. `missing` adds to the sidebar's teeth."""
    settings = job.scene.cuspid
    check_no_photo_options(job.scene, "a scan")
    if settings.measure.strip():
        raise InputError("a scan has its own size", "clear Known Size under Options")
    folder = on_disk(settings.output) if settings.output else job.folder / "scan"
    gone = ",".join(str(fdi) for text in (missing, settings.missing) for fdi in parse_teeth(text, wisdom=True))
    options = [f"--output={folder}", f"--texture-size={settings.texture_size}", f"--missing={gone}"]
    if row != "AUTO":
        options.append(f"--row={row.lower()}")
    yield ["scan", *map(str, files), *options, *prior_option(job.scene)]
    job.scene.cuspid.mouth = None
    open_result(job.scene, folder, "job")
