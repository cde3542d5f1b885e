"""Cuspid for scripts.

from cuspid import api

result = api.reconstruct(["photos/"], hints=api.Hints(missing=frozenset({12})))
api.write_result(result, "out")
"""

from .errors import InputError
from .jobs.bake import bake_textures
from .jobs.gums import deform_gums
from .jobs.posterior import sample_posterior
from .jobs.reconstruct import reconstruct
from .jobs.restore import restore
from .jobs.track import track
from .model.footage import FootageHints
from .model.hints import Hints, Measurement
from .model.prior import load_prior
from .outputs import write_result
from .previews import preview
from .result import Reconstruction, read_result

__all__ = [
    "FootageHints",
    "Hints",
    "InputError",
    "Measurement",
    "Reconstruction",
    "bake_textures",
    "deform_gums",
    "load_prior",
    "preview",
    "read_result",
    "reconstruct",
    "restore",
    "sample_posterior",
    "track",
    "write_result",
]
