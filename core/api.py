"""Cuspid for scripts.

from cuspid import api

result = api.reconstruct(["photos/"], hints=api.Hints(missing=frozenset({12})))
api.write_result(result, "out")
"""

from .batch.schedule import batch
from .composite.look import Look
from .errors import InputError
from .jobs.correct import locks
from .jobs.design import design, read_design
from .jobs.export import export
from .jobs.gums import deform_gums
from .jobs.landmarks import discover_landmarks, write_landmarks
from .jobs.learn import learn, write_prior
from .jobs.lips import lips
from .jobs.posterior import sample_posterior
from .jobs.reconstruct import reconstruct
from .jobs.replace import replace_teeth
from .jobs.scan import scan
from .jobs.track import drive, track
from .jobs.under_design import bake_textures, edit, restore, texture
from .media.environment import read_environment
from .model.corrections import KnownCamera, Numbering, Pin, ViewHints
from .model.design import Design, Treatment
from .model.edits import Edits
from .model.footage import FootageHints
from .model.hints import Hints, Measurement
from .model.prior import load_prior
from .result.handout import write_handout
from .result.previews import preview, previews
from .result.reading import read_result
from .result.reconstruction import Reconstruction
from .result.soft import soft_parts
from .result.writing import write_result
from .runtime.limits import limited

bake_textures = limited(bake_textures)
deform_gums = limited(deform_gums)
design = limited(design)
discover_landmarks = limited(discover_landmarks)
drive = limited(drive)
edit = limited(edit)
export = limited(export)
learn = limited(learn)
lips = limited(lips)
locks = limited(locks)
preview = limited(preview)
previews = limited(previews)
reconstruct = limited(reconstruct)
replace_teeth = limited(replace_teeth)
restore = limited(restore)
sample_posterior = limited(sample_posterior)
scan = limited(scan)
soft_parts = limited(soft_parts)
texture = limited(texture)
track = limited(track)
write_handout = limited(write_handout)
write_result = limited(write_result)

__all__ = [
    "Design",
    "Edits",
    "FootageHints",
    "Hints",
    "InputError",
    "KnownCamera",
    "Look",
    "Measurement",
    "Numbering",
    "Pin",
    "Reconstruction",
    "Treatment",
    "ViewHints",
    "bake_textures",
    "batch",
    "deform_gums",
    "design",
    "discover_landmarks",
    "drive",
    "edit",
    "export",
    "learn",
    "lips",
    "load_prior",
    "locks",
    "preview",
    "previews",
    "read_design",
    "read_environment",
    "read_result",
    "reconstruct",
    "replace_teeth",
    "restore",
    "sample_posterior",
    "scan",
    "soft_parts",
    "texture",
    "track",
    "write_handout",
    "write_landmarks",
    "write_prior",
    "write_result",
]
