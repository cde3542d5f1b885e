"""Estimate the prior from the crown statistics in CUSPID_DATA, and write it among the core's assets."""

import os
from pathlib import Path

import numpy as np

from cuspid.geometry.arrays import Array
from cuspid.geometry.transforms import apply
from cuspid.model import template
from cuspid.model.numbers import TEETH, row_of
from cuspid.model.prior import LEFT, Prior, both_sides, save_prior

from .bite import bite_pose
from .covariance import covariance
from .crowns import left_tooth

ASSET = Path(__file__).parents[2] / "core" / "assets" / "prior.npz"


def estimate(source: dict[str, Array]) -> Prior:
    teeth = {fdi: left_tooth(source, fdi) for fdi in LEFT}
    pose = {"upper": np.eye(4), "lower": bite_pose({fdi: tooth.mean for fdi, tooth in teeth.items()})}
    biting_plane = np.array([0, 0, teeth[25].mean[:, 2].min() + 0.5])
    means, modes, axes, fissures = [], [], [], []
    for fdi, tooth in teeth.items():
        matrix = pose[row_of(fdi)]
        means.append(apply(matrix, tooth.mean) - biting_plane)
        fissures.append(apply(matrix, tooth.fissures) - biting_plane)
        modes.append(matrix[:3, :3] @ tooth.modes)
        axes.append(tooth.axes @ matrix[:3, :3].T)
    all_means, all_axes = np.array(both_sides(means, per_vertex=True)), np.array(both_sides(axes))
    return Prior(
        means=all_means,
        modes=np.array(both_sides(modes, vector_axis=1, per_vertex=True)),
        axes=all_axes,
        covariance=covariance(source, all_means[:, template.IS_CROWN].mean(axis=1), all_axes),
        fissures=dict(zip(TEETH, both_sides(fissures), strict=True)),
    )


if __name__ == "__main__":
    save_prior(estimate(dict(np.load(Path(os.environ["CUSPID_DATA"]) / "crowns" / "statistics.npz"))), ASSET)
