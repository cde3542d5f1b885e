"""The landmarks that registration looks for, discovered on teeth drawn from the prior."""

from pathlib import Path

import numpy as np

from cuspid.model.prior import LEFT, load_prior
from cuspid.scans.landmarks import discover_on_teeth

from .rows import random_jaws

MOUTHS = 16


def write_landmarks(path: Path) -> None:
    rng = np.random.default_rng(3)
    people = [random_jaws(load_prior(), rng, disorder=0) for _ in range(MOUTHS)]
    mouths = [{fdi: tooth.vertices for jaw in jaws for fdi, tooth in jaw.teeth.items()} for jaws in people]
    found = {left: vars(discover_on_teeth(mouths, left).landmarks) for left in LEFT}
    np.savez_compressed(path, **{f"{left}.{name}": value for left in LEFT for name, value in found[left].items()})
