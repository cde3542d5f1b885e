"""Fits to single photos, kept on disk so that they can be counted again quickly."""

from dataclasses import dataclass
from pathlib import Path
from unittest.mock import patch

import numpy as np

from cuspid import api
from cuspid.detect import observe
from cuspid.detect.box import crop_labels
from cuspid.detect.matte import UNKNOWN
from cuspid.fit import Fit, fit_mouth
from cuspid.fit.posterior import doubt
from cuspid.geometry.arrays import Array
from cuspid.media.photo import open_photo
from cuspid.model.numbers import TEETH

from .accuracy import PRIOR
from .sitters import kept


@dataclass(frozen=True, eq=False)
class Outcome:
    """One photo's fit, with the `symptoms` of its view and the pixels (n, 2) and `numbers` of its detected teeth."""

    fit: Fit
    symptoms: Array
    pixels: Array
    numbers: Array

    @property
    def missing(self) -> set[int]:
        return set(TEETH) - set(self.fit.teeth)


def outcome_of(path: Path, out: Path) -> Outcome | None:
    """Return None if the photo is refused."""

    def fit() -> Outcome | None:
        with patch.object(doubt, "symptoms", wraps=doubt.symptoms) as symptoms:
            try:
                found = fit_mouth([observe(open_photo(path))], PRIOR, api.Hints())
            except api.InputError:
                return None
        matte = found.mattes[0]
        assert matte
        labels = crop_labels(matte.labels, np.linalg.inv(matte.photo_from_matte), found.views[0].size, 0)
        pixels = np.argwhere(labels > UNKNOWN)[::7]
        return Outcome(found, doubt.symptoms(*symptoms.call_args.args), pixels[:, ::-1], labels[*pixels.T])

    return kept(out.parent / "outcomes" / " ".join(path.parts[-3:]), fit)
