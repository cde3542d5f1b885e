"""Print the detector's figures on the pictures under CUSPID_DATA that it was not trained on."""

import json
import os
from collections import Counter
from pathlib import Path

import cv2
import numpy as np
from scipy.optimize import linear_sum_assignment

from cuspid.detect import observe
from cuspid.detect.box import crop_labels
from cuspid.detect.matte import UNKNOWN
from cuspid.geometry.arrays import Array
from cuspid.media.photo import open_photo


def detected(path: Path) -> Array:
    """Return the matte at the photo's size, or all 0 if the photo is refused."""
    photo = open_photo(path)
    if (matte := observe(photo).matte) is None:
        return np.zeros(photo.size[::-1], np.uint8)
    return crop_labels(matte.labels, np.linalg.inv(matte.photo_from_matte), photo.size, 0)


def matched(labels: Array, teeth: list[Array]) -> tuple[Array, Array]:
    """Match the true teeth's masks one to one, and return the IoU and the number found for each."""
    areas = np.bincount(labels.ravel(), minlength=50)
    shared = np.array([np.bincount(labels[tooth], minlength=50) for tooth in teeth])
    ious = shared / (areas + shared.sum(axis=1, keepdims=True) - shared) * (np.arange(50) > UNKNOWN)
    rows, numbers = linear_sum_assignment(-ious)
    return ious[rows, numbers], numbers


def main() -> None:
    data, ious = Path(os.environ["CUSPID_DATA"]), []
    for path in sorted(data.glob("photos/val/*.jpg")):
        labels, polygons = detected(path), json.loads(path.with_suffix(".json").read_text())["teeth"]
        corners = (np.round(16 * np.array(polygon)).astype(np.int32) for polygon in polygons)
        ious.extend(matched(labels, [cv2.fillPoly(labels * 0, [c], (1,), shift=4) > 0 for c in corners])[0])
    print(f"photos/val: IoU {np.mean(ious):.3f}; {np.sum(np.less(ious, 0.5))} of {len(ious)} teeth below 0.5")

    for path in sorted(data.glob("mouth/photos/*")):
        truth = cv2.imread(str(data / "mouth/labels" / path.name), cv2.IMREAD_GRAYSCALE)
        teeth = np.unique(truth[truth > 0])
        overlaps, numbers = matched(detected(path), [truth == fdi for fdi in teeth])
        print(f"mouth/{path.stem}: IoU {overlaps.mean():.3f}; {np.sum(numbers == teeth)} of {len(teeth)} numbers agree")

    found, total = Counter[str](), Counter[str]()
    for path in sorted(data.glob("portraits/val/*/*.jpg")):
        kind = f"{path.parent.name.partition('-')[0]} {path.stem.rpartition('_')[2]}"
        found[kind] += bool(detected(path).any())
        total[kind] += 1
    for kind in total:
        print(f"portraits/val {kind}: teeth found in {found[kind]} of {total[kind]}")


if __name__ == "__main__":
    main()
