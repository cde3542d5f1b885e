"""What a job makes, and how a result folder records it. Nothing stored is a pickle or depends on where it lies."""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from io import BytesIO
from pathlib import Path
from typing import Any
from zipfile import BadZipFile
from zlib import error as ZlibError

import numpy as np

from .detect.matte import UNKNOWN, Matte
from .errors import InputError
from .folder import settle
from .geometry.arrays import Array
from .geometry.mesh import Mesh
from .media.photo import Photo
from .model.footage import Track
from .model.hints import Hints
from .model.mouth import Mouth, View
from .model.numbers import ROWS, TEETH
from .model.prior import Prior, load_prior, save_prior
from .model.restoration import Restoration
from .model.scan import STATE as SCANS
from .model.scan import Scan, read_scans, write_scans
from .model.template import VERTEX_COUNT
from .model.uncertainty import Uncertainty
from .surface.textures import Textures, load_textures
from .view_records import finite, track_of, track_record, view_of, view_record

FORMAT = 1

RECORD = "result.json"
MESHES = "state/meshes.npz"
MATTES = "state/mattes.npz"
HEAT = "state/uncertainty.npz"
CANDIDATES = "state/alternatives.npz"
PRIOR = "state/prior.npz"
TEXTURES = "textures"

HEAT_TYPE = np.float16

SIZE_FROM = {
    "prior": "The size is typical, not measured",
    "measurement": "The size is from your measurement",
    "cameras": "The size is from the calibrated cameras",
    "scan": "The size is from the scan",
}

DAMAGE = (OSError, EOFError, ValueError, LookupError, TypeError, AttributeError, BadZipFile, ZlibError, InputError)
"""What reading a file that is cut short, or has other contents than we wrote, can raise."""


@dataclass(frozen=True, eq=False)
class Reconstruction:
    """A person's mouth, and all that is needed to work on it further.

    `views` has one entry per photo given; `photos` and `mattes` hold those of the fitted views, by name.
    The fields from `seen` to `coefficients` are the fit's own account of itself: see `fit.Fit`.
    With a `track`, the views are still those that the mouth was fitted to, whether photos or frames.
    `prior` is the one that `coefficients` are in, if that is not Cuspid's own.
    """

    mouth: Mouth
    views: list[View]
    photos: dict[str, Photo]
    mattes: dict[str, Matte]
    seen: frozenset[int]
    uncertainty_mm: dict[int, float]
    confidence: dict[int, float]
    bite_inferred: bool
    size_from: str
    rig_from_mouth: Array | None
    coefficients: Array
    hints: Hints
    textures: Textures | None = None
    track: Track | None = None
    uncertainty: Uncertainty = field(default_factory=Uncertainty)
    prior: Prior | None = None
    restoration: Restoration | None = None
    scans: tuple[Scan, ...] = ()

    @property
    def fitted_views(self) -> list[View]:
        return [view for view in self.views if view.camera]

    @property
    def evidence(self) -> dict[str, Matte]:
        """The mattes, less what they show of teeth that have since been replaced."""
        table = np.arange(256, dtype=np.uint8)
        table[list(self.restoration.teeth) if self.restoration else []] = UNKNOWN
        return {name: replace(matte, labels=table[matte.labels]) for name, matte in self.mattes.items()}

    def heat_mm(self, fdi: int) -> Array:
        """The expected error at each of a tooth's vertices. Where no map was stored, the tooth's mean."""
        count, stored = len(self.mouth.teeth[fdi].vertices), self.uncertainty.vertex_mm.get(fdi, ())
        return np.asarray(stored) if len(stored) == count else np.full(count, round(self.uncertainty_mm[fdi], 3))

    @property
    def remarks(self) -> list[str]:
        """What a user should know before trusting the mouth, a line each."""
        restored, restoring = (self.restoration.teeth, self.restoration.remarks) if self.restoration else ({}, [])
        lists: dict[str, Sequence[object]] = {
            "Missing": sorted(set(TEETH) - self.mouth.teeth.keys()),
            f"Inferred, as no {'scan' if self.scans else 'photo'} shows them": sorted(
                self.mouth.teeth.keys() - self.seen - restored.keys()
            ),
            "Mirrored": [view.name for view in self.views if view.mirrored],
        }
        lines = [f"{title}: {', '.join(map(str, items))}" for title, items in lists.items() if items]
        of_track = [self.track.summary, *self.track.faults] if self.track else []
        lines += [*["The bite is inferred"] * self.bite_inferred, SIZE_FROM[self.size_from], *of_track]
        return [*restoring, *(line for scan in self.scans for line in scan.remarks), *lines, *self.uncertainty.remarks]


def background_path(folder: Path, name: str) -> Path:
    """A fitted photo's upright sRGB copy, which any program can show and later bakes read."""
    return folder / "backgrounds" / f"{name}.jpg"


def write_state(reconstruction: Reconstruction, folder: Path) -> None:
    """Write the record, quad meshes and mattes, which with the backgrounds are what `read_result` needs."""
    record = {
        "format": FORMAT,
        "teeth": {fdi: _tooth_record(reconstruction, fdi) for fdi in sorted(reconstruction.mouth.teeth)},
        "bite_inferred": bool(reconstruction.bite_inferred),
        "size_from": reconstruction.size_from,
        "rig_from_mouth": None if reconstruction.rig_from_mouth is None else reconstruction.rig_from_mouth.tolist(),
        "views": [view_record(view) | _lens_record(reconstruction, view) for view in reconstruction.views],
        "hints": reconstruction.hints.to_json(),
        "coefficients": reconstruction.coefficients.tolist(),
        "posterior": reconstruction.uncertainty.to_json(),
    }
    record |= write_scans(reconstruction.scans, folder)
    if reconstruction.restoration:
        record["restoration"] = reconstruction.restoration.to_json()
    if reconstruction.track:
        record |= {"stills": record["views"], **track_record(reconstruction.track)}
    (folder / RECORD).write_text(json.dumps(record, indent=1, allow_nan=False))
    write_meshes(reconstruction.mouth, folder)
    mattes = {
        str(i): reconstruction.mattes[view.name]
        for i, view in enumerate(reconstruction.views)
        if view.name in reconstruction.mattes
    }
    (folder / MATTES).write_bytes(_npz(np.savez_compressed, _fields(mattes)))
    heat = {str(fdi): errors.astype(HEAT_TYPE) for fdi, errors in reconstruction.uncertainty.vertex_mm.items()}
    (folder / HEAT).write_bytes(_npz(np.savez, heat))
    if reconstruction.restoration and (sets := reconstruction.restoration.alternatives):
        stacks = {str(fdi): np.array([teeth[fdi] for teeth in sets]) for fdi in sets[0]}
        (folder / CANDIDATES).write_bytes(_npz(np.savez, stacks))
    if reconstruction.prior:
        save_prior(reconstruction.prior, folder / PRIOR)


def write_meshes(mouth: Mouth, folder: Path) -> None:
    (folder / MESHES).parent.mkdir(exist_ok=True)
    (folder / MESHES).write_bytes(_npz(np.savez, _fields(mouth.teeth) | _fields(mouth.gums)))


def read_result(folder: Path | str, *, textures: bool = True) -> Reconstruction:
    """Open a result folder, or raise InputError. `textures=False` saves decoding them."""
    folder = Path(folder)
    settle(folder)
    if not (folder / RECORD).is_file():
        raise InputError(f"{folder}: holds no {RECORD}; choose a folder that Cuspid wrote")
    with _undamaged(folder / RECORD):
        record = json.loads((folder / RECORD).read_bytes())
        newer = record["format"] > FORMAT
    if newer:
        raise InputError(f"{folder}: made by a newer Cuspid (format {record['format']}); update Cuspid to open it")
    with _undamaged(folder / RECORD):
        entries = record.get("stills", record["views"])
        views, account = list(map(view_of, entries)), _account(record)
        photos = {v.name: _photo(folder, v, entry) for v, entry in zip(views, entries, strict=True) if v.camera}
        uncertainty = Uncertainty.from_json(record["posterior"]) if "posterior" in record else Uncertainty()
        restoration = Restoration.from_json(record["restoration"]) if "restoration" in record else None
        if "scans" not in record and not any(view.camera for view in views):
            raise ValueError("no view was fitted")
    with _undamaged(folder / SCANS):
        scans = read_scans(record, folder)
    return Reconstruction(
        mouth=_read_mouth(folder / MESHES),
        views=views,
        photos=photos,
        mattes=_read_mattes(folder / MATTES, views),
        textures=_read_textures(folder / TEXTURES) if textures else None,
        uncertainty=replace(uncertainty, vertex_mm=_read_by_tooth(folder / HEAT, -1)),
        prior=_read_prior(folder / PRIOR),
        restoration=restoration and replace(restoration, alternatives=_read_alternatives(folder / CANDIDATES)),
        scans=scans,
        **account,
    )


def _tooth_record(reconstruction: Reconstruction, fdi: int) -> dict[str, Any]:
    return {
        "seen": fdi in reconstruction.seen,
        "uncertainty_mm": round(float(reconstruction.uncertainty_mm[fdi]), 3),
        "confidence": round(float(reconstruction.confidence[fdi]), 3),
    }


def _account(record: dict[str, Any]) -> dict[str, Any]:
    """The fields of a Reconstruction that the record alone gives, other than the views."""
    teeth, rig_from_mouth = {int(fdi): tooth for fdi, tooth in record["teeth"].items()}, record["rig_from_mouth"]
    if record["size_from"] not in SIZE_FROM:
        raise ValueError("the size has no known source")
    return {
        "seen": frozenset(fdi for fdi, tooth in teeth.items() if tooth["seen"]),
        "uncertainty_mm": {fdi: float(tooth["uncertainty_mm"]) for fdi, tooth in teeth.items()},
        "confidence": {fdi: float(tooth["confidence"]) for fdi, tooth in teeth.items()},
        "bite_inferred": bool(record["bite_inferred"]),
        "size_from": record["size_from"],
        "rig_from_mouth": None if rig_from_mouth is None else finite(rig_from_mouth, 4, 4),
        "coefficients": finite(record["coefficients"], len(TEETH), -1),
        "hints": Hints.from_json(record["hints"]),
        "track": track_of(record["track"], record["views"]) if "track" in record else None,
    }


def _lens_record(reconstruction: Reconstruction, view: View) -> dict[str, Any]:
    """What the EXIF told the fit. Cameras are numbered, as their own names and serial numbers are private."""
    photo, lenses = reconstruction.photos.get(view.name), [each.lens for each in reconstruction.photos.values()]
    return {
        "exif_focal_px": photo and photo.focal_px,
        "lens": lenses.index(photo.lens) if photo and photo.lens else None,
    }


def _photo(folder: Path, view: View, entry: dict[str, Any]) -> Photo:
    focal_px, lens = entry.get("exif_focal_px"), entry.get("lens")
    path = background_path(folder, view.name)
    return Photo(view.name, path, view.size, focal_px and float(focal_px), None if lens is None else str(lens))


def _fields(parts: Mapping[Any, Mesh | Matte]) -> dict[str, Array]:
    return {f"{key}.{name}": array for key, part in parts.items() for name, array in vars(part).items()}


def _npz(save: Callable[..., None], arrays: Mapping[str, Array]) -> bytes:
    """Made in memory, because on a full disk numpy 1.26 leaves its archive open and prints a traceback."""
    save(file := BytesIO(), **arrays)
    return file.getvalue()


def _read_mouth(path: Path) -> Mouth:
    with _undamaged(path), path.open("rb") as file, np.load(file) as stored:
        teeth = {fdi: _mesh(stored, fdi) for fdi in TEETH if f"{fdi}.vertices" in stored}
        return Mouth(teeth, {row: _mesh(stored, row) for row in ROWS if f"{row}.vertices" in stored})


def _mesh(stored: Mapping[str, Array], key: int | str) -> Mesh:
    vertices, quads = finite(stored[f"{key}.vertices"], -1, 3), stored[f"{key}.quads"].reshape(-1, 4)
    if quads.min() < 0 or quads.max() >= len(vertices):
        raise ValueError("a quad lacks a vertex")
    return Mesh(vertices, quads, finite(stored[f"{key}.uv"], len(quads), 4, 2))


def _read_mattes(path: Path, views: list[View]) -> dict[str, Matte]:
    with _undamaged(path), path.open("rb") as file, np.load(file) as stored:
        return {
            view.name: Matte(stored[f"{i}.labels"], finite(stored[f"{i}.photo_from_matte"], 3, 3))
            for i, view in enumerate(views)
            if f"{i}.labels" in stored
        }


def _read_by_tooth(path: Path, *shape: int) -> dict[int, Array]:
    """Nothing, if the result has no such file."""
    if not path.exists():
        return {}
    with _undamaged(path), path.open("rb") as file, np.load(file) as stored:
        return {int(fdi): finite(values, *shape) for fdi, values in stored.items()}


def _read_alternatives(path: Path) -> list[dict[int, Array]]:
    stacks = _read_by_tooth(path, -1, VERTEX_COUNT, 3)
    return [dict(zip(stacks, teeth, strict=True)) for teeth in zip(*stacks.values(), strict=False)]


def _read_prior(path: Path) -> Prior | None:
    """Past the cache, as another result may have been written to the same folder."""
    with _undamaged(path):
        return load_prior.__wrapped__(path) if path.exists() else None


def _read_textures(folder: Path) -> Textures | None:
    with _undamaged(folder):
        return load_textures(folder) if folder.is_dir() else None


@contextmanager
def _undamaged(path: Path) -> Iterator[None]:
    try:
        yield
    except DAMAGE as error:
        raise InputError(f"{path}: missing or damaged; restore it from a copy, or fit the photos again") from error
