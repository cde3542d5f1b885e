"""Estimate the prior from the crown statistics in CUSPID_DATA, and write it among the core's assets."""

import os
from pathlib import Path

import numpy as np
from scipy.linalg import block_diag

from cuspid.geometry.arrays import Array
from cuspid.model.numbers import TEETH
from cuspid.model.prior import LEFT, Prior, save_prior
from cuspid.scans.statistics import estimate_prior

from .crowns import MOUTH_FROM_SOURCE, left_tooth

ASSET = Path(__file__).parents[2] / "core" / "assets" / "prior.npz"
BITE = np.array([0.01, 0.3, -5.6])
"""The source centres each row, so the lower has about this far to go."""


def estimate(source: dict[str, Array]) -> Prior:
    order = [source["fdi"].tolist().index(fdi) for fdi in TEETH]
    to_mouth = block_diag(MOUTH_FROM_SOURCE, MOUTH_FROM_SOURCE)
    poses = to_mouth @ source["pose_covariance"][order] @ to_mouth.T
    sizes = source["size_covariance"][np.ix_(order, order)]
    return estimate_prior({fdi: left_tooth(source, fdi) for fdi in LEFT}, poses, sizes, BITE)


if __name__ == "__main__":
    save_prior(estimate(dict(np.load(Path(os.environ["CUSPID_DATA"]) / "crowns" / "statistics.npz"))), ASSET)
