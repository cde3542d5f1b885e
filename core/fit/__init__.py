"""From observations to cameras and teeth."""

from .method import fit_mouth
from .outcome import Fit

__all__ = ["Fit", "fit_mouth"]
