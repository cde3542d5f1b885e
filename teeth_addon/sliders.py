"""The sliders. They hold nothing themselves, but show and set the `edits` of the scene's mouth."""

import json
from collections.abc import Mapping

import bpy
from bpy.props import FloatProperty
from bpy.types import Collection, PropertyGroup, Scene

from ..core.errors import InputError
from ..core.model.edits import MOUTH_SLIDERS, TOOTH_SLIDERS, Edits, Slider
from ..core.model.numbers import TEETH, partner
from . import refit, viewport


def edits_of(mouth: Collection | None) -> Edits:
    return Edits.from_json(json.loads(mouth.cuspid.edits)) if mouth else Edits()


def set_edits(scene: Scene, edits: Edits) -> None:
    from .correcting import settle_gums, slide

    if scene.cuspid.mouth:
        slide(scene, edits)
        viewport.redraw(bpy.context, "WINDOW")
        if bpy.app.background:
            settle_gums(scene)
        else:
            refit.after_pause(refit.settle)


def _property(name: str, slider: Slider, of_tooth: bool) -> object:
    def get(group: PropertyGroup) -> float:
        edits = edits_of((scene := group.id_data).cuspid.mouth)
        return (edits.teeth.get(scene.cuspid.tooth, {}) if of_tooth else edits.mouth).get(name, 0.0)

    def put(group: PropertyGroup, value: float) -> None:
        edits, change = edits_of((scene := group.id_data).cuspid.mouth), {name: round(value, 3)}
        fdi, both = scene.cuspid.tooth, scene.cuspid.symmetric
        chosen = [fdi, *[partner(fdi)] * both] if of_tooth and fdi in TEETH else []
        teeth = {each: {**edits.teeth.get(each, {}), **change} for each in chosen}
        try:
            set_edits(scene, Edits({**edits.mouth, **({} if of_tooth else change)}, {**edits.teeth, **teeth}))
        except InputError as error:
            scene.cuspid.error = str(error)

    return FloatProperty(
        name=f"{slider.label} ({slider.unit})" if slider.unit else slider.label,
        description=slider.about,
        min=-slider.reach,
        max=slider.reach,
        precision=2 if slider.reach < 20 else 1,
        options=set(),
        get=get,
        set=put,
    )


def _group(name: str, sliders: Mapping[str, Slider], of_tooth: bool) -> type:
    annotations = {key: _property(key, slider, of_tooth) for key, slider in sliders.items()}
    return type(name, (PropertyGroup,), {"__annotations__": annotations})


CuspidSliders = _group("CuspidSliders", MOUTH_SLIDERS, of_tooth=False)
CuspidToothSliders = _group("CuspidToothSliders", TOOTH_SLIDERS, of_tooth=True)
