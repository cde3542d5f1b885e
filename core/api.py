"""Cuspid for scripts.

from cuspid import api

result = api.reconstruct(["photos/"], hints=api.Hints(missing=frozenset({12})))
api.write_result(result, "out")
"""

from .errors import InputError
from .jobs.bake import bake_textures
from .jobs.gums import deform_gums
from .jobs.reconstruct import reconstruct
from .jobs.track import track
from .model.footage import FootageHints
from .model.hints import Hints, Measurement
from .model.prior import load_prior
from .outputs import write_result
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
    "read_result",
    "reconstruct",
    "track",
    "write_result",
]
