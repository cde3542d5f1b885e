"""Mirrors and strangers among a person's photos: `python -m benchmarks.company OUT`."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import combinations
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from cuspid import api
from cuspid.detect import observe
from cuspid.detect.observation import Observation
from cuspid.fit import fit_mouth
from cuspid.fit.numbering.people import has_majority
from cuspid.fit.numbering.readings import first_reading
from cuspid.fit.numbering.search import search
from cuspid.fit.posterior.doubt import RIVAL_DOUBTFUL
from cuspid.media.photo import open_photo
from training.detector.camera import photographed

from .accuracy import MEAN, PRIOR, Line, run_parts
from .measures import DATA, score, surface_errors, surface_figures


@cache
def seen_in(path: Path) -> Observation:
    return observe(open_photo(path))


def mirrors(out: Path, _: bool) -> Iterator[Line]:
    """Fit `data/mouth` with neither, one or both of its biting surfaces flipped."""
    reference, photos = score.read_reference(DATA / "mouth" / "scan"), sorted((DATA / "mouth" / "photos").iterdir())
    (copies := out.parent / "flipped").mkdir(exist_ok=True)
    for path in photos:
        ImageOps.mirror(Image.open(path)).save(copies / path.name, compress_level=1)
    for flipped in (), ("upper",), ("lower",), ("upper", "lower"):
        fit = fit_mouth([seen_in(copies / p.name if p.stem in flipped else p) for p in photos], PRIOR, api.Hints())
        right = sum(view.mirrored == (view.name in flipped) and bool(view.camera) for view in fit.views)
        yield (
            " and ".join(flipped) or "neither",
            surface_figures(surface_errors(fit.teeth, reference)) | {"views right": right},
        )


def people(out: Path, tuning: bool) -> Iterator[Line]:
    """Group sets of real photos. A mixed set is blended if the group that would be fitted has two people in it."""
    split, rng = "train" if tuning else "val", np.random.default_rng(0)
    portraits = [sorted(folder.iterdir()) for folder in sorted(DATA.glob(f"portraits/{split}/[pw]*"))][:8]
    sittings = [sorted(folder.glob("*.jpg")) for folder in sorted(DATA.glob(f"clinic/{split}/*"))]
    arches = [sorted(folder.iterdir()) for folder in (DATA / "mouth" / "photos", DATA / "five-views")]
    arches += [each for each in sittings if len(each) > 2][:4]
    sides = defaultdict(list)
    for path in sorted(DATA.glob(f"sides/{split}/*.json")):
        sides[json.loads(path.read_text())["person"]].append(path.with_suffix(".jpg"))
    smiles = [[path] for path in sorted(DATA.glob(f"smiles/{split}/*.jpg"))[:48] if seen_in(path).matte]
    (relit := out.parent / "relit").mkdir(exist_ok=True)

    def elsewhere(path: Path) -> Path:
        copy = relit / f"{path.parent.name} {path.name}"
        Image.fromarray(photographed(open_photo(path).pixels()[450:962, 420:932].copy(), rng, 0.6)).save(
            copy, quality=92
        )
        return copy

    for kind, sets in ("portraits", portraits), ("intra-oral", arches), ("sides", [*sides.values()][:10]):
        others = sets[1:] + sets[:1]
        yield f"{kind}, one person", _tally([[own] for own in sets])
        yield (
            f"{kind}, with one of another's",
            _tally([[own, [other[i % len(other)]]] for i, (own, other) in enumerate(zip(sets, others, strict=True))]),
        )
        yield f"{kind}, two people's sets", _tally(list(zip(sets, others, strict=True)))
    yield "portraits, one person in five lights", _tally([[list(map(elsewhere, own))] for own in portraits])
    yield "smiles, six strangers", _tally([smiles[i : i + 6] for i in range(0, len(smiles) - 5, 6)])
    yield "smiles, two strangers", _tally([smiles[i : i + 2] for i in range(0, len(smiles) - 1, 2)])


def looks(out: Path, tuning: bool) -> Iterator[Line]:
    """Give the cosines between the looks of one person's portraits, and between two people's."""
    paths = sorted(DATA.glob(f"portraits/{'train' if tuning else 'val'}/[pw]*/*.jpg"))
    faces = [(path.parent, face.look) for path in paths if (face := seen_in(path).face)]
    for name, same in ("one person", True), ("two people", False):
        cosines = [a @ b for (one, a), (other, b) in combinations(faces, 2) if (one == other) == same]
        yield name, {f"{share}%": float(np.percentile(cosines, share)) for share in (5, 25, 50, 75, 95)}


def _tally(trials: Sequence[Sequence[Sequence[Path]]]) -> dict[str, float]:
    """Each trial has the photos of one person or more."""
    counts = Counter[str](
        dict.fromkeys(("sets", "blended", "blended, unflagged", "flagged", "refused", "own photos", "own rejected"), 0)
    )
    for trial in trials:
        whose = {seen_in(path): person for person, own in enumerate(trial) for path in own}
        readings = [reading for seen in whose if (reading := first_reading(seen, api.Hints(), {}))]
        taken, *others = search(readings, MEAN, api.Hints())
        refused = bool(others) and not has_majority(len(taken), list(map(len, others)))
        blended = not refused and len({whose[seen] for seen in taken}) > 1
        flagged = not refused and any(verdict.stranger > RIVAL_DOUBTFUL for verdict in taken.values())
        counts.update(
            {"sets": 1, "refused": refused, "blended": blended, "blended, unflagged": blended and not flagged}
        )
        counts.update({"flagged": flagged})
        if len(trial) == 1:
            counts.update({"own photos": len(readings), "own rejected": sum(map(len, others))})
    return dict(counts)


if __name__ == "__main__":
    run_parts({part.__name__: part for part in (mirrors, people, looks)}, __doc__)
