"""Views and tracks, as `result.json` holds them."""

from pathlib import Path
from typing import Any

import numpy as np

from ..geometry.arrays import Array
from ..media.photo import MAX_PIXELS
from ..media.spaces import ColourSpace
from ..model.footage import Moment, Track
from ..model.mouth import Camera, View
from ..model.numbers import ROWS
from ..storage.archives import finite, require

DISTORTION_TERMS = (4, 5, 8, 12, 14)


def view_record(view: View) -> dict[str, Any]:
    camera = view.camera
    return {
        "name": view.name,
        "source": view.source,
        "frame": None,
        "size": list(map(int, view.size)),
        "status": view.status,
        "reason": view.reason,
        "confidence": round(float(view.confidence), 3),
        "mirrored": view.mirrored,
        "K": camera.K.tolist() if camera else None,
        "distortion": camera.distortion.tolist() if camera else None,
        **{row: camera.camera_from_row[row].tolist() if camera else None for row in ROWS},
    }


def view_of(entry: dict[str, Any]) -> View:
    name, (width, height), camera = entry["name"], map(int, entry["size"]), None
    require(name and Path(name).name == name and "\0" not in name, "a view's name can be a file's")
    if entry["status"] != "rejected":
        camera = Camera(
            finite(entry["K"], 3, 3), finite(entry["distortion"], -1), {row: pose_of(entry[row]) for row in ROWS}
        )
        require(
            min(width, height, *camera.K.diagonal()) > 0 and width * height <= MAX_PIXELS, "a camera sees a picture"
        )
        require(len(camera.distortion) in DISTORTION_TERMS, "a lens is one of OpenCV's")
    reason = None if entry["reason"] is None else _text(entry["reason"])
    return View(name, _text(entry["source"]), (width, height), camera, reason, float(finite(entry["confidence"])))


def track_record(track: Track) -> dict[str, Any]:
    views = [
        view_record(track.view(frame))
        | {"frame": frame, "status": "fitted" if moment.confidence else "interpolated", "jaw": moment.jaw.tolist()}
        | ({"lips": "held" if moment.lips.held else "estimated"} if moment.lips else {})
        for frame, moment in track.moments.items()
    ]
    entry = {name: getattr(track, name) for name in ("clip", "fps", "faults", "movie", "labels")}
    return {"track": entry | ({"space": vars(track.space)} if track.space else {}), "views": views}


def track_of(entry: dict[str, Any], views: list[dict[str, Any]]) -> Track:
    moments = {
        int(view["frame"]): Moment(
            _text(view["source"]), pose_of(view["upper"]), finite(view["jaw"], 3), float(finite(view["confidence"]))
        )
        for view in views
    }
    first = view_of(views[0])
    assert first.camera
    require(_text(entry["clip"]) and finite(entry["fps"]) > 0, "a clip has a file and a rate")
    entry = entry | {"fps": float(entry["fps"]), "faults": list(map(_text, entry["faults"]))}
    entry["space"] = ColourSpace(**{key: _text(words) for key, words in entry.get("space", {}).items()})
    return Track(**entry, size=first.size, K=first.camera.K, distortion=first.camera.distortion, moments=moments)


def pose_of(values: Any) -> Array:
    pose = finite(values, 4, 4)
    require(0.5 < abs(np.linalg.det(pose)) < 2, "a pose only turns, shifts or mirrors")
    return pose


def _text(value: Any) -> str:
    require(isinstance(value, str), "words are text")
    return str(value)
