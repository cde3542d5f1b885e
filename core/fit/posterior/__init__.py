"""How well a fit is known: its expected errors, the photo that would help most, and samples of its posterior."""

from .sampling import MOST_SWEEPS, sampled_uncertainty

__all__ = ["MOST_SWEEPS", "sampled_uncertainty"]
