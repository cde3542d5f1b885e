"""How the new teeth should look in one picture, settled by a coarse survey of the whole mouth."""

from dataclasses import dataclass

import numpy as np

from ..geometry.arrays import Array
from .donors import Stock, donor_for, matched_level, stock_of
from .finish import Gloss, gloss_of
from .light import EDGE_MM, Light, agreed, light_of
from .surfaces import edges_of
from .take import Take


@dataclass(frozen=True, eq=False)
class Look:
    """Each new tooth that shows has a donor or None, and a level: the log colour of its body."""

    light: Light
    gloss: Gloss
    donors: dict[int, int | None]
    levels: dict[int, Array]


def look_of(take: Take) -> Look | None:
    """None if the picture shows too little of any tooth to learn its light from."""
    window, visible, mouth, albedo = take.window, take.visible, take.replacement.mouth, take.replacement.albedo
    middles = {fdi: take.replacement.crown(fdi).mean(axis=0) for fdi in sorted(take.replacement.new)}
    near = np.array(list(middles.values()))
    # Where every tooth that shows is replaced, the old ones give the light.
    light = light_of(window, take.staying, albedo, take.kept, near) or light_of(
        window, take.coming, albedo, middles, near
    )
    if not light:
        return None
    stock, edge_mm = stock_in(take, light, 0.5), visible.edge_mm(window)
    lit = light.on(window, visible, albedo, edge_mm)
    levels = {
        fdi: matched_level(fdi, lit[own], middle, stock, take.staying)
        for fdi, middle in middles.items()
        if (own := (visible.labels == fdi) & (edge_mm > EDGE_MM)).any()
    }
    donors = {fdi: donor_for(fdi, visible, stock, mouth, take.camera) for fdi in levels}
    return Look(light, gloss_of(stock, take.staying), donors, levels)


def stock_in(take: Take, light: Light, blur_px: float) -> Stock:
    window = take.window
    lit = light.on(window, take.staying, take.replacement.albedo, window.mm_from(edges_of(window.labels)))
    return stock_of(window, agreed(window, take.staying, take.kept), lit, blur_px)
