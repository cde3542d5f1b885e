"""Labelling along an arch."""

from itertools import combinations, combinations_with_replacement, pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cuspid.solve.arch import label_along_arch


@given(st.integers(0, 10_000), st.integers(1, 4), st.sampled_from([None, 1, 2]))
def test_no_labelling_that_runs_forwards_scores_more(seed, count, reach):
    rng = np.random.default_rng(seed)
    usable = np.sort(rng.choice(16, 5, replace=False)).tolist()
    gains = np.full((count, 16), -np.inf)
    gains[:, usable] = rng.normal(1, 2, (count, 5))
    costs = rng.uniform(0, 2, (count, count, 16, 16))

    def score(kept):
        steps = sum(costs[a, b, at, to] for (a, at), (b, to) in pairwise(kept))
        return sum(gains[pair] for pair in kept) - steps

    every = [
        list(zip(candidates, positions, strict=True))
        for size in range(1, count + 1)
        for candidates in combinations(range(count), size)
        for positions in combinations_with_replacement(usable, size)
        if reach is None or np.all(np.diff(candidates) <= reach)
    ]
    found = list(label_along_arch(gains, lambda a, b: costs[a, b], reach).items())
    assert found in every and score(found) == pytest.approx(max(map(score, every)))
