"""The sidebar's Options as arguments of a command. An option that a job cannot use is refused, never dropped."""

import numpy as np

from ....core.bridge.scene import Reconstruction, load_prior
from ....core.errors import InputError
from ...state.paths import on_disk
from ...state.settings import Scene


def prior_option(scene: Scene) -> list[str]:
    return [f"--prior={on_disk(scene.cuspid.prior)}"] if scene.cuspid.prior else []


def check_same_prior(scene: Scene, held: Reconstruction, remedy: str) -> None:
    """Refuse a Prior other than the one that these teeth were fitted with, for a job that holds them as they are."""
    if scene.cuspid.prior:
        prior, own = load_prior(path := on_disk(scene.cuspid.prior)), held.statistics
        pairs = (prior.means, own.means), (prior.covariance, own.covariance)
        if not all(np.allclose(given, used, rtol=1e-3, atol=1e-6) for given, used in pairs):
            raise InputError("is not the prior of these teeth, which are kept as they are", remedy, path)


def check_no_photo_options(scene: Scene, source: str) -> None:
    """Refuse Labels and Calibration in a job that reads another `source`, unless there are photos for them."""
    settings = scene.cuspid
    if (settings.labels or settings.cameras) and not settings.photos:
        raise InputError(f"Labels and Calibration are for photos, not for {source}", "clear them under Options")
