"""How well is the present shade read? On the sample, recoloured to known shades, with a drawn tab and grey card.

python -m benchmarks.shades OUT
"""

import argparse
from collections import defaultdict
from itertools import product
from pathlib import Path

import numpy as np

from cuspid import api
from cuspid.design.draft import Person
from cuspid.design.present import body_colours, maps_of, nearest_tab, present_shade
from cuspid.jobs import SAMPLE
from cuspid.media.colour import to_lab
from cuspid.model.shades import TABS
from tests.support.shade_photos import CARD, LAMPS, TAB, with_references

SHADES = ("BL3", "B1", "A2", "A3.5", "C2", "B4")
CAMERAS = {"exact": {}, "20% more contrast, and references 15% brighter": {"contrast": 1.2, "nearer": 1.15}}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path)
    (folder := parser.parse_args().output).mkdir(parents=True, exist_ok=True)
    sample, errors = api.reconstruct([SAMPLE / "front.jpg"], texture_size=None), defaultdict(list)
    for camera, shade, lamp in product(CAMERAS, SHADES, LAMPS.values()):
        result = with_references(sample, shade, lamp, folder, **CAMERAS[camera])
        person = Person(result.mouth, result.statistics, result.seen, result.views, result.mattes, result.photos)
        baked = body_colours(person.mouth, maps_of(person))
        for name, settings in (("none", {}), ("grey card", CARD), ("tab", TAB)):
            colour = present_shade(person, api.Treatment("shade", **settings), baked).colour
            errors[camera, name].append(
                (np.linalg.norm(to_lab(np.exp(colour)) - TABS[shade]), nearest_tab(colour) == shade)
            )
    for (camera, name), rows in errors.items():
        distance, is_right = np.transpose(rows)
        found = (
            f"mean delta E {distance.mean():.1f}, worst {distance.max():.1f}, {is_right.sum():.0f} of {len(rows)} named"
        )
        print(f"{camera}; reference {name}: {found}")


if __name__ == "__main__":
    main()
