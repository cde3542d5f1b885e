"""How close the fit comes, always beside teeth that were never fitted: `python -m benchmarks.accuracy OUT`.

Prints Markdown tables, and leaves them in OUT with a contact sheet of overlays per part and every result folder.
"""

import argparse
import json
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps
from scipy.stats import spearmanr

from cuspid import api
from cuspid.detect import observe
from cuspid.detect.observation import Observation
from cuspid.fit import fit_mouth
from cuspid.fit.initialise import first_guess
from cuspid.fit.matching import match
from cuspid.fit.numbering.readings import first_reading
from cuspid.fit.shape import Shape
from cuspid.fit.solver import place
from cuspid.fit.unseen import with_other_row_hidden
from cuspid.geometry.arrays import Array
from cuspid.geometry.cameras import Camera
from cuspid.media.photo import open_photo
from cuspid.model.numbers import TEETH
from cuspid.surface.gums import with_gums

from . import scenes
from .measures import DATA, crown_points, half_of_scans, other_figures, score, surface_errors, surface_figures
from .people import load_person

Line = tuple[str, dict[str, float]]

PRIOR = api.load_prior()
MEAN = Shape(PRIOR, PRIOR.mean(), TEETH)
MEAN_TEETH = MEAN.by_tooth(MEAN.vertices)
RIG_PEOPLE = 4
"""The rig takes 40 renders a person, so only the first few sit for it."""
COUNTS = ("absent", "absent found", "wrongly left out", "rejected photos")
THUMBNAIL, ACROSS = (320, 220), 6


def fitted(
    photos: Sequence[Path], out: Path, labels: Path | None = None, cameras: Path | None = None
) -> api.Reconstruction:
    result = api.reconstruct(photos, labels=labels, cameras=cameras, texture_size=None)
    api.write_result(result, out)
    return result


def teeth_of(result: api.Reconstruction) -> dict[int, Array]:
    return {fdi: mesh.vertices for fdi, mesh in result.mouth.teeth.items()}


def mouth(out: Path, _: bool) -> Iterator[Line]:
    """Compare the fit to one real person's five photos with their scan."""
    reference = score.read_reference(DATA / "mouth" / "scan")
    yield "unfitted", surface_figures(surface_errors(MEAN_TEETH, reference))
    for name, labels in (("photos", None), ("labels", DATA / "mouth" / "labels")):
        result = fitted([DATA / "mouth" / "photos"], out / name, labels)
        yield f"from {name}", surface_figures(surface_errors(teeth_of(result), reference))
    observations = [observe(open_photo(path)) for path in sorted((DATA / "mouth" / "photos").iterdir())]
    start = time.process_time()
    fit_mouth(observations, PRIOR, api.Hints())
    yield "the fit alone", {"CPU s": time.process_time() - start}


def scans(out: Path, tuning: bool) -> Iterator[Line]:
    """Fit rendered photos of scanned people, whom the prior never saw. Renders are kept for the next run."""
    figures, teeth, views = defaultdict(list), [], []
    for i, folder in enumerate(half_of_scans(tuning)):
        person, photos = load_person(folder), out.parent / "renders" / folder.name
        reference, sitter = crown_points(person), scenes.sitter(person, int(folder.name))
        shoots = {"five": scenes.five_views, "smiles": scenes.three_smiles, "rig": scenes.rig_views}
        cases = {"five views": "five", "three smiles": "smiles", "one smile": "smiles/front.jpg", "rig": "rig"}
        if i >= RIG_PEOPLE:
            del shoots["rig"], cases["rig"]
        for name, shoot in shoots.items():
            if not (photos / name).exists():
                shoot(sitter, photos / name)
        unfitted = surface_figures(surface_errors(MEAN_TEETH, reference))
        figures["unfitted"].append(unfitted | other_figures(MEAN_TEETH, person, reference))
        for case, source in cases.items():
            rig = photos / source if case == "rig" else None
            result = fitted(
                sorted(rig.glob("take*")) if rig else [photos / source], out / f"{folder.name} {case}", None, rig
            )
            errors = surface_errors(teeth_of(result), reference)
            rejected = {"rejected photos": len(result.views) - len(result.fitted_views)}
            figures[case].append(
                surface_figures(errors) | other_figures(teeth_of(result), person, reference) | rejected
            )
            teeth += [(result.confidence[fdi], error) for fdi, error in errors.items()]
            for view in result.fitted_views:
                shown = set(np.unique(result.mattes[view.name].labels)) & set(errors)
                views.append((view.confidence, np.mean([errors[fdi] for fdi in shown])))
    for case, people in figures.items():
        yield case, {key: (np.sum if key in COUNTS else np.mean)([one[key] for one in people]) for key in people[0]}
    for case, people in figures.items():
        whole = [one for one in people if not one["absent"]]
        yield (
            f"{case}, no tooth absent",
            {key: np.mean([one[key] for one in whole]) for key in ("surface mm", "front mm")},
        )
    for name, pairs in (("teeth", teeth), ("views", views)):
        yield f"confidence of {name}", {"rank correlation with error": spearmanr(pairs).statistic}


def outlines(out: Path, tuning: bool) -> Iterator[Line]:
    """Fit each real close-up alone, and compare it with the polygons drawn on it."""
    ious, rejected = defaultdict(list), 0
    for photo in sorted((DATA / "photos" / ("train" if tuning else "val")).glob("*.jpg")):
        polygons = photo.with_suffix(".json")
        try:
            result = fitted([photo], out / photo.stem)
        except api.InputError:
            rejected += 1
            for name in ("unfitted", "fitted"):
                ious[name] += [0] * len(json.loads(polygons.read_text())["teeth"])
            continue
        camera = placed(observe(open_photo(photo)), MEAN)[0]
        unfitted = replace(result, mouth=with_gums(MEAN_TEETH), views=[replace(result.views[0], camera=camera)])
        api.write_result(unfitted, out.parent / "unfitted")
        for name, folder in (("unfitted", out.parent / "unfitted"), ("fitted", out / photo.stem)):
            view = json.loads((folder / "result.json").read_text())["views"][0]
            ious[name] += list(score.outline_ious(folder, view, polygons))
    for name, values in ious.items():
        yield name, {"per-tooth IoU": float(np.mean(values)), "rejected photos": rejected}


def portraits(out: Path, tuning: bool) -> Iterator[Line]:
    """Count the real portraits that are fitted, and measure how well two views predict the outlines of a third."""
    people, misses = defaultdict(list), defaultdict(list)
    for folder in sorted((DATA / "portraits" / ("train" if tuning else "val")).iterdir()):
        try:
            people[folder.name.split("-")[0]].append(len(fitted([folder], out / folder.name).fitted_views))
        except api.InputError:
            people[folder.name.split("-")[0]].append(0)
            continue
        three = [observe(open_photo(path)) for path in sorted(folder.glob("*.jpg")) if "profile" not in path.name]
        for third in three if all(first_reading(seen, api.Hints(), {}) for seen in three) else []:
            fit = fit_mouth([seen for seen in three if seen is not third], PRIOR, api.Hints())
            detail = np.array([fit.teeth.get(fdi, MEAN_TEETH[fdi]) for fdi in TEETH]) - MEAN.vertices
            misses["unfitted"].append(placed(third, MEAN)[1])
            misses["fitted to two views"].append(placed(third, replace(MEAN, detail=detail))[1])
    for kind, views in people.items():
        yield kind, {"people": len(views), "people fitted": np.count_nonzero(views), "photos fitted": sum(views)}
    for name, values in misses.items():
        yield name, {"third view's outline mm": float(np.mean(values))}


def placed(observation: Observation, shape: Shape) -> tuple[Camera | None, float]:
    """Return the best camera on teeth that stay as they are, and how far their outlines then miss the detected ones."""
    if not (evidence := first_reading(observation, api.Hints(), {})):
        return None, np.nan
    shot = with_other_row_hidden(place(first_guess(evidence, shape), shape, [0.7] * 8), shape)
    return shot.camera, match(shot.contours, shape, shot.pose).misfit_mm


def table(lines: Sequence[Line]) -> str:
    columns = list(dict.fromkeys(key for _, figures in lines for key in figures))
    rows = [
        [name, *(f"{round(figures[key], 3):g}" if key in figures else "" for key in columns)] for name, figures in lines
    ]
    return "\n".join(f"| {' | '.join(row)} |" for row in (["", *columns], ["---"] * (len(columns) + 1), *rows))


def contact_sheet(folder: Path) -> Image.Image:
    """Tile up to five overlays of each result."""
    paths = [path for result in sorted(folder.iterdir()) for path in sorted(result.glob("overlays/*.jpg"))[:5]]
    sheet = Image.new("RGB", (ACROSS * THUMBNAIL[0], -(-len(paths) // ACROSS) * THUMBNAIL[1]))
    for i, path in enumerate(paths):
        sheet.paste(ImageOps.pad(Image.open(path), THUMBNAIL), (i % ACROSS * THUMBNAIL[0], i // ACROSS * THUMBNAIL[1]))
    return sheet


PARTS: dict[str, Callable[[Path, bool], Iterator[Line]]] = {
    part.__name__: part for part in (mouth, outlines, portraits, scans)
}


def run_parts(parts: Mapping[str, Callable[[Path, bool], Iterator[Line]]], about: str | None) -> None:
    """Each part gets a folder of its own in OUT, and leaves a table and a contact sheet of any results beside it."""
    parser = argparse.ArgumentParser(description=about)
    parser.add_argument("out", type=Path)
    parser.add_argument("--only", nargs="+", choices=parts, default=list(parts))
    parser.add_argument("--tuning", action="store_true", help="use the data that settings may be tuned on")
    arguments = parser.parse_args()
    arguments.out.mkdir(parents=True, exist_ok=True)
    for name in arguments.only:
        text = table(list(parts[name](arguments.out / name, arguments.tuning)))
        print(f"## {name}\n\n{text}\n", flush=True)
        (arguments.out / f"{name}.md").write_text(text + "\n")
        if (arguments.out / name).is_dir():
            contact_sheet(arguments.out / name).save(arguments.out / f"{name}.jpg")


if __name__ == "__main__":
    run_parts(PARTS, __doc__)
