"""Synthetic scans of one person, as files."""

import json
from functools import cache

import numpy as np
import trimesh
from scipy.spatial.transform import Rotation

from cuspid.geometry.transforms import apply, rigid
from cuspid.model.prior import load_prior
from training.scans.rows import random_jaws, scanned


@cache
def jaws(seed=7):
    return {jaw.row: jaw for jaw in random_jaws(load_prior(), np.random.default_rng(seed), disorder=0)}


@cache
def scan_of(row, seed=7):
    return scanned(jaws(seed)[row], np.random.default_rng(0))


def pose(seed):
    return rigid(Rotation.random(random_state=seed).as_rotvec(), np.random.default_rng(seed).normal(0, 200, 3))


def write(path, scan, matrix=None, labelled=False):
    vertices, triangles, labels = scan
    path.parent.mkdir(parents=True, exist_ok=True)
    trimesh.Trimesh(vertices if matrix is None else apply(matrix, vertices), triangles, process=False).export(path)
    if labelled:
        path.with_suffix(".json").write_text(json.dumps({"labels": labels.tolist()}))
    return path


def mean_iou(labels, true):
    labels = np.array(labels)
    return np.mean([np.sum((true == n) & (labels == n)) / np.sum((true == n) | (labels == n)) for n in set(true) - {0}])
