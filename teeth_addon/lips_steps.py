"""What the Lips panel's button does."""

from dataclasses import replace
from pathlib import Path

from ..core.errors import InputError
from ..core.result.reading import read_result
from . import stored
from .lips_mesh import show_lips
from .paths import on_disk
from .plates import plays, slip
from .worker import Job, Steps


def lips(job: Job) -> Steps:
    """A mouth that has no track of the sidebar's clip is tracked first."""
    from .tracking import track  # Which imports this.

    if not _is_tracked(job):
        yield from track(job)
    yield from find_lips(job)


def find_lips(job: Job) -> Steps:
    mouth, settings, given = stored.active(job.scene), job.scene.cuspid.footage, job.folder / "tracked"
    folder = on_disk(settings.output) if settings.output else job.folder / "lips"
    stored.export(mouth, given, textures=bool(settings.output))
    revision, options = mouth.cuspid.revision, [] if settings.output else ["--no-movie"]
    yield ["lips", str(on_disk(settings.clip.filepath)), f"--track={given}", f"--output={folder}", *options]
    mouth, found = stored.active(job.scene), read_result(folder, textures=False).track
    if not found or mouth.cuspid.revision != revision:
        raise InputError("the mouth was changed while its lips were found", "find them again")
    now = stored.read(mouth)
    stored.save(mouth, replace(now, track=replace(found, movie=bool(now.track and now.track.movie))))
    clip = job.scene.cuspid.footage.clip
    show_lips(mouth, found.played_at(clip.fps) if clip.source == "MOVIE" else found, slip(clip))
    job.scene.frame_set(job.scene.frame_current)


def _is_tracked(job: Job) -> bool:
    mouth, clip = job.scene.cuspid.mouth, job.scene.cuspid.footage.clip
    track = stored.read(mouth).track if mouth else None
    return bool(track and (plays(clip, track) or not Path(track.clip).exists()))
