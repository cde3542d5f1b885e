"""Applying a design to the scene's mouth in memory. The last outcome is kept, for previews and handles."""

import zlib
from contextlib import ExitStack
from dataclasses import dataclass, field

import numpy as np

from ....core.bridge import KINDS, Design, Treatment
from ....core.bridge.design import design as apply_design
from ....core.bridge.design import preview as draw_preview
from ....core.bridge.scene import Array, Reconstruction, View, read_result
from ...blender.arrays import attribute, read_array
from ...state import parts
from ...state.mouth import Collection
from ...state.paths import on_disk, scratch_folder
from .. import images, results

ONLY_PAINTED = ("shade", "gold", "silver")
"""These kinds move no vertex, and the metals are refused without maps."""


@dataclass(eq=False)
class _Memory:
    """The mouth with this `digest` as a result, whose photos are in `files`, and what a design made of it."""

    digest: str = ""
    files: ExitStack = field(default_factory=ExitStack)
    source: Reconstruction | None = None
    design: Design | None = None
    designed: Reconstruction | None = None
    previews: dict[str, Array] = field(default_factory=dict)


_memory = _Memory()


def digest_of(mouth: Collection) -> str:
    """Return text that changes with the mouth's fit, sliders, sculpting and baked maps."""
    sums = [zlib.crc32(repr([each.get(images.DIGEST) for each in _own_maps(mouth)]).encode())]
    for part in (each for kind in (parts.TOOTH, parts.GUM) for each in parts.find_all(mouth, kind).values()):
        points = read_array(attribute(part.data, "position"), "vector")
        sums.append(zlib.crc32(points.tobytes() + np.array(part.matrix_basis).tobytes()))
    return f"{mouth.cuspid.revision} {zlib.crc32(repr(sums).encode())}"


def forget() -> None:
    """Let go of what is kept, so that the next design reads the mouth anew."""
    _memory.files.close()
    vars(_memory).update(vars(_Memory()))


def source_of(mouth: Collection) -> Reconstruction:
    """Return the mouth as it is now, with its photos and maps."""
    if not (_memory.source and _memory.digest == digest_of(mouth)):
        forget()
        folder = _memory.files.enter_context(scratch_folder()) / "source"
        results.write_folder(mouth, folder, textures=True)
        _memory.source, _memory.digest = read_result(folder), digest_of(mouth)
    return _memory.source


def designed(mouth: Collection, design: Design | None = None) -> Reconstruction:
    """Return the mouth with this design, or else with the one that was last applied."""
    source, design = source_of(mouth), mouth.cuspid_design.applied_design() if design is None else design
    if not (_memory.designed and _memory.design == design):
        _memory.designed, _memory.design, _memory.previews = apply_design(source, with_paths(design)), design, {}
    return _memory.designed


def preview(mouth: Collection, view: View) -> Array:
    """Return a fitted picture with the design that was last applied, as 8-bit sRGB."""
    result = designed(mouth)
    if view.name not in _memory.previews:
        _memory.previews[view.name] = draw_preview(result, view)
    return _memory.previews[view.name]


def with_paths(design: Design) -> Design:
    """Return the design with each path that starts at the .blend made absolute."""

    def resolved(treatment: Treatment) -> Treatment:
        texts = {name: each for name, each in treatment.settings.items() if isinstance(each, str)}
        return treatment.changed(**{name: str(on_disk(each)) for name, each in texts.items() if each.startswith("//")})

    return Design(map(resolved, design.treatments))


def growth_of(result: Reconstruction, index: int) -> dict[int | str, Array]:
    """Return how far each tooth's and gum's vertices move as a growing treatment's amount goes from 0 to 1."""
    assert result.designed
    treatments = list(result.designed.design.treatments)
    amount = treatments[index]["amount"]
    far = max(KINDS[treatments[index].kind].settings["amount"].limits, key=lambda end: abs(end - amount))
    treatments[index] = treatments[index].changed(amount=far)
    shaping = Design(each for each in treatments if each.kind not in ONLY_PAINTED)
    other = apply_design(result, shaping, texture_size=None)
    here, there = ({**each.mouth.teeth, **each.mouth.gums} for each in (result, other))
    return {key: (there[key].vertices - mesh.vertices) / (far - amount) for key, mesh in here.items()}


def _own_maps(mouth: Collection) -> list[images.Image]:
    return [each for key, each in parts.find_all(mouth, parts.TEXTURE).items() if key.startswith(("teeth", "gums"))]
