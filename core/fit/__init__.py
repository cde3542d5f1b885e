"""From observations to cameras and teeth."""

from .method import Fit, fit_mouth

__all__ = ["Fit", "fit_mouth"]
