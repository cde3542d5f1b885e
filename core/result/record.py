"""Convert between a Reconstruction and `result.json`, which has all of it that is not a mesh, a map or a picture."""

from pathlib import Path
from typing import Any

from ..media.photo import Photo
from ..model.footage import Track
from ..model.mouth import Mouth, View
from ..model.numbers import ROWS
from .reconstruction import Reconstruction
from .schema import Record, ViewEntry

FORMAT = 1


def record_of(result: Reconstruction) -> dict[str, Any]:
    record = {
        "format": FORMAT,
        "teeth": {fdi: _tooth_record(result, fdi) for fdi in sorted(result.mouth.teeth)},
        "bite_inferred": bool(result.bite_inferred),
        "size_from": result.size_from,
        "rig_from_mouth": None if result.rig_from_mouth is None else result.rig_from_mouth.tolist(),
        "views": [_view_record(view) | _lens_record(result, view) for view in result.views],
        "hints": result.hints.to_json(),
        "coefficients": result.coefficients.tolist(),
        "posterior": result.uncertainty.to_json(),
    }
    if result.scans:
        scans = [
            {
                "row": s.row,
                "name": s.name,
                "scan_from_mouth": s.scan_from_mouth.tolist(),
                "error_mm": round(s.error_mm, 4),
            }
            | ({} if s.worst_mm is None else {"worst_mm": s.worst_mm})
            for s in result.scans
        ]
        record |= {"scan_from_mouth": scans[0]["scan_from_mouth"], "scans": scans}
    if result.without:
        record["without"] = sorted(result.without)
    if result.restoration:
        record["restoration"] = result.restoration.to_json()
    if designed := result.designed:
        outcome = {"fresh": sorted(designed.fresh), "shades": designed.shades, "remarks": designed.remarks}
        record["design"] = designed.design.to_json() | outcome
    if result.track:
        record |= {"stills": record["views"], **_track_record(result.track)}
    return record


def reconstruction_of(record: Record, mouth: Mouth, folder: Path) -> Reconstruction:
    """Return as much of a result as its record gives, with these meshes. A damaged record raises ValueError."""
    return Reconstruction(
        mouth=mouth,
        views=[entry.view() for entry in record.views],
        photos={entry.name: _photo(folder, entry) for entry in record.views if entry.status != "rejected"},
        mattes={},
        seen=frozenset(fdi for fdi, tooth in record.teeth.items() if tooth.seen),
        uncertainty_mm={fdi: tooth.uncertainty_mm for fdi, tooth in record.teeth.items()},
        confidence={fdi: tooth.confidence for fdi, tooth in record.teeth.items()},
        bite_inferred=record.bite_inferred,
        size_from=record.size_from,
        rig_from_mouth=record.rig_from_mouth,
        coefficients=record.coefficients,
        hints=record.hints,
        track=record.track.track() if record.track else None,
        uncertainty=record.posterior.uncertainty(),
        restoration=record.restoration.restoration() if record.restoration else None,
        without=frozenset(record.without),
    )


def background_path(folder: Path, name: str) -> Path:
    """Return the path of a fitted photo's upright sRGB copy, which any program can show and later bakes read."""
    return folder / "backgrounds" / f"{name}.jpg"


def _view_record(view: View) -> dict[str, Any]:
    camera = view.camera
    return {
        "name": view.name,
        "source": view.source,
        "frame": None,
        "size": list(map(int, view.size)),
        "status": view.status,
        "reason": view.reason,
        "confidence": round(float(view.confidence), 3),
        "doubtful": view.doubtful,
        **({"doubt": view.doubt} if view.doubt else {}),
        **({"face": vars(view.face)} if view.face else {}),
        "mirrored": view.mirrored,
        "K": camera.K.tolist() if camera else None,
        "distortion": camera.distortion.tolist() if camera else None,
        **{row: camera.camera_from_row[row].tolist() if camera else None for row in ROWS},
    }


def _track_record(track: Track) -> dict[str, Any]:
    views = [
        _view_record(track.view(frame))
        | {"frame": frame, "status": "fitted" if moment.confidence else "interpolated", "jaw": moment.jaw.tolist()}
        | ({"lips": "held" if moment.lips.held else "estimated"} if moment.lips else {})
        | ({"fingerprint": moment.fingerprint} if moment.fingerprint else {})
        for frame, moment in track.moments.items()
    ]
    entry = {name: getattr(track, name) for name in ("clip", "fps", "faults", "movie", "labels")}
    return {"track": entry | ({"space": vars(track.space)} if track.space else {}), "views": views}


def _tooth_record(result: Reconstruction, fdi: int) -> dict[str, Any]:
    return {
        "seen": fdi in result.seen,
        "uncertainty_mm": round(float(result.uncertainty_mm[fdi]), 3),
        "confidence": round(float(result.confidence[fdi]), 3),
    }


def _lens_record(result: Reconstruction, view: View) -> dict[str, Any]:
    """Return what the EXIF told the fit. Cameras are numbered, as their own names and serial numbers are private."""
    photo, lenses = result.photos.get(view.name), [each.lens for each in result.photos.values()]
    return {
        "exif_focal_px": photo and photo.focal_px,
        "lens": lenses.index(photo.lens) if photo and photo.lens else None,
    }


def _photo(folder: Path, entry: ViewEntry) -> Photo:
    lens = None if entry.lens is None else str(entry.lens)
    return Photo(entry.name, background_path(folder, entry.name), entry.size, entry.exif_focal_px, lens)
