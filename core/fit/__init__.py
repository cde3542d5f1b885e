"""From observations to cameras and teeth."""

from .outcome import Fit
from .pipeline import fit_mouth

__all__ = ["Fit", "fit_mouth"]
