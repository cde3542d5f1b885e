"""How the new teeth should be shaded in one picture, estimated from the whole mouth at a coarse scale."""

from dataclasses import dataclass

import numpy as np

from ..geometry.arrays import Array
from ..render.labels import label_edges
from .detail_transfer import ToothDetail, matched_level, source_for, tooth_detail
from .finish import Gloss, gloss_of
from .light import EDGE_MM, Light, agreed, light_of
from .view import ToothView


@dataclass(frozen=True, eq=False)
class Shading:
    """The light and gloss. Each new tooth that shows has a source of detail or None, and its body's log colour."""

    light: Light
    gloss: Gloss
    sources: dict[int, int | None]
    levels: dict[int, Array]


def estimate_shading(view: ToothView) -> Shading | None:
    """Return None if the picture shows too little of any tooth to learn its light from."""
    window, visible, mouth, albedo = view.window, view.visible, view.replacement.mouth, view.replacement.albedo
    middles = {fdi: view.replacement.crown(fdi).mean(axis=0) for fdi in sorted(view.replacement.new)}
    near = np.array(list(middles.values()))
    # Where every tooth that shows is replaced, the old ones give the light.
    light = light_of(window, view.staying, albedo, view.kept, near) or light_of(
        window, view.coming, albedo, middles, near
    )
    if not light:
        return None
    details, edge_mm = detail_in(view, light, 0.5), visible.edge_mm(window)
    lit = light.on(window, visible, albedo, edge_mm)
    levels = {
        fdi: matched_level(fdi, lit[own], middle, details, view.staying)
        for fdi, middle in middles.items()
        if (own := (visible.labels == fdi) & (edge_mm > EDGE_MM)).any()
    }
    sources = {fdi: source_for(fdi, visible, details, mouth, view.camera) for fdi in levels}
    return Shading(light, gloss_of(details, view.staying), sources, levels)


def detail_in(view: ToothView, light: Light, blur_px: float) -> ToothDetail:
    window = view.window
    lit = light.on(window, view.staying, view.replacement.albedo, window.mm_from(label_edges(window.labels)))
    return tooth_detail(window, agreed(window, view.staying, view.kept), lit, blur_px)
