"""`result.json`: all of a result that is not a mesh, a map or a picture."""

from pathlib import Path
from typing import Any

from ..media.photo import Photo
from ..model.hints import Hints
from ..model.mouth import View
from ..model.numbers import TEETH
from ..model.prior import PER_TOOTH
from ..model.restoration import Restoration
from ..model.uncertainty import Uncertainty
from ..storage.archives import finite, require
from .reconstruction import SIZE_FROM, Reconstruction
from .scan_records import scans_record
from .view_records import pose_of, track_of, track_record, view_of, view_record

FORMAT = 1


def record_of(result: Reconstruction) -> dict[str, Any]:
    record = {
        "format": FORMAT,
        "teeth": {fdi: _tooth_record(result, fdi) for fdi in sorted(result.mouth.teeth)},
        "bite_inferred": bool(result.bite_inferred),
        "size_from": result.size_from,
        "rig_from_mouth": None if result.rig_from_mouth is None else result.rig_from_mouth.tolist(),
        "views": [view_record(view) | _lens_record(result, view) for view in result.views],
        "hints": result.hints.to_json(),
        "coefficients": result.coefficients.tolist(),
        "posterior": result.uncertainty.to_json(),
    }
    if result.scans:
        record |= scans_record(result.scans)
    if result.restoration:
        record["restoration"] = result.restoration.to_json()
    if result.track:
        record |= {"stills": record["views"], **track_record(result.track)}
    return record


def fields_of(record: dict[str, Any], folder: Path) -> dict[str, Any]:
    """The fields of a Reconstruction that the record alone gives. If it is unsound, this may raise any error."""
    teeth, entries = {int(fdi): tooth for fdi, tooth in record["teeth"].items()}, record.get("stills", record["views"])
    views, rig_from_mouth = list(map(view_of, entries)), record["rig_from_mouth"]
    photos = {view.name: _photo(folder, view, entry) for view, entry in zip(views, entries, strict=True) if view.camera}
    require(record["format"] == FORMAT, "the format is known")
    require(teeth and teeth.keys() <= set(TEETH), "teeth have FDI numbers")
    require(record["size_from"] in SIZE_FROM, "the size has a known source")
    require(len({view.name for view in views}) == len(views), "each view has a name of its own")
    require(photos or record.get("scans"), "a view or a scan was fitted")
    require(("track" in record) == ("stills" in record), "frames come with their track")
    return {
        "views": views,
        "photos": photos,
        "seen": frozenset(fdi for fdi, tooth in teeth.items() if tooth["seen"]),
        "uncertainty_mm": {fdi: float(finite(tooth["uncertainty_mm"])) for fdi, tooth in teeth.items()},
        "confidence": {fdi: float(finite(tooth["confidence"])) for fdi, tooth in teeth.items()},
        "bite_inferred": bool(record["bite_inferred"]),
        "size_from": record["size_from"],
        "rig_from_mouth": None if rig_from_mouth is None else pose_of(rig_from_mouth),
        "coefficients": finite(record["coefficients"], len(TEETH), PER_TOOTH),
        "hints": Hints.from_json(record["hints"]),
        "track": track_of(record["track"], record["views"]) if "track" in record else None,
        "uncertainty": Uncertainty.from_json(record["posterior"]) if "posterior" in record else Uncertainty(),
        "restoration": Restoration.from_json(record["restoration"]) if "restoration" in record else None,
    }


def background_path(folder: Path, name: str) -> Path:
    """A fitted photo's upright sRGB copy, which any program can show and later bakes read."""
    return folder / "backgrounds" / f"{name}.jpg"


def _tooth_record(result: Reconstruction, fdi: int) -> dict[str, Any]:
    return {
        "seen": fdi in result.seen,
        "uncertainty_mm": round(float(result.uncertainty_mm[fdi]), 3),
        "confidence": round(float(result.confidence[fdi]), 3),
    }


def _lens_record(result: Reconstruction, view: View) -> dict[str, Any]:
    """What the EXIF told the fit. Cameras are numbered, as their own names and serial numbers are private."""
    photo, lenses = result.photos.get(view.name), [each.lens for each in result.photos.values()]
    return {
        "exif_focal_px": photo and photo.focal_px,
        "lens": lenses.index(photo.lens) if photo and photo.lens else None,
    }


def _photo(folder: Path, view: View, entry: dict[str, Any]) -> Photo:
    focal_px, lens = entry.get("exif_focal_px"), entry.get("lens")
    require(focal_px is None or finite(focal_px) > 0, "a focal length is positive")
    path = background_path(folder, view.name)
    return Photo(view.name, path, view.size, focal_px and float(focal_px), None if lens is None else str(lens))
