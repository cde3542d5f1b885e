"""Views and tracks, as `result.json` holds them."""

from pathlib import Path
from typing import Any

import numpy as np

from .geometry.arrays import Array
from .model.footage import Moment, Track
from .model.mouth import Camera, View
from .model.numbers import ROWS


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
    if Path(name).name != name:
        raise ValueError("a view's name is part of file names")
    if entry["status"] != "rejected":
        poses = {row: finite(entry[row], 4, 4) for row in ROWS}
        camera = Camera(finite(entry["K"], 3, 3), finite(entry["distortion"], -1), poses)
    return View(name, entry["source"], (width, height), camera, entry["reason"], entry["confidence"])


def track_record(track: Track) -> dict[str, Any]:
    views = [
        view_record(track.view(frame))
        | {"frame": frame, "status": "fitted" if moment.confidence else "interpolated", "jaw": moment.jaw.tolist()}
        for frame, moment in track.moments.items()
    ]
    return {
        "track": {name: getattr(track, name) for name in ("clip", "fps", "faults", "movie", "labels")},
        "views": views,
    }


def track_of(entry: dict[str, Any], views: list[dict[str, Any]]) -> Track:
    moments = {
        int(view["frame"]): Moment(
            view["source"], finite(view["upper"], 4, 4), finite(view["jaw"], 3), float(view["confidence"])
        )
        for view in views
    }
    first = view_of(views[0])
    if first.camera is None:
        raise ValueError("every frame has a camera")
    return Track(**entry, size=first.size, K=first.camera.K, distortion=first.camera.distortion, moments=moments)


def finite(values: Any, *shape: int) -> Array:
    return np.asarray_chkfinite(values, float).reshape(shape)
