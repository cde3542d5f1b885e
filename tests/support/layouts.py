"""Drawing the sidebar without a window: a layout that notes what is drawn, and refuses what Blender would."""

from dataclasses import dataclass, field
from types import SimpleNamespace

import bpy

PARAMETERS = {function.identifier: function.parameters for function in bpy.types.UILayout.bl_rna.functions}


@dataclass
class Drawn:
    """The `buttons` have their operator, their options and their properties."""

    texts: list = field(default_factory=list)
    fields: list = field(default_factory=list)
    buttons: list = field(default_factory=list)

    @property
    def text(self):
        return " ".join(self.texts)

    def of(self, operator):
        return [each for each in self.buttons if each.operator == f"cuspid.{operator}"]


class Layout:
    """Every section is open."""

    def __init__(self, drawn, context):
        vars(self).update(drawn=drawn, context=context)

    def __setattr__(self, name, value):
        assert name in bpy.types.UILayout.bl_rna.properties

    def __getattr__(self, name):
        def call(*arguments, **options):
            assert options.keys() <= set(PARAMETERS[name].keys())
            assert options.get("icon", "NONE") in PARAMETERS["label"]["icon"].enum_items
            self.drawn.texts += [options["text"]] if options.get("text") else []
            return getattr(type(self), f"_{name}", lambda *_, **__: self)(self, *arguments, **options)

        return call

    def _panel(self, name, **options):
        return self, self

    def _prop(self, owner, name, *others, **options):
        owner.path_resolve(name)
        self.drawn.fields.append(name)

    _prop_enum = _prop_search = _prop

    def _operator(self, name, **options):
        assert name.removeprefix("cuspid.") in dir(bpy.ops.cuspid)
        self.drawn.buttons.append(SimpleNamespace(operator=name, **options))
        return self.drawn.buttons[-1]

    def _menu(self, name, **options):
        getattr(bpy.types, name).draw(SimpleNamespace(layout=self), self.context)

    def _template_list(self, name, _, owner, items, *others, **options):
        for row in getattr(owner, items):
            getattr(bpy.types, name).draw_item(None, self.context, self, owner, row, 0, owner, "")


def panels():
    """Return the tab's panels by label, from the top down."""
    found = (getattr(bpy.types, name) for name in dir(bpy.types) if name.startswith("CUSPID_PT"))
    return {each.bl_label: each for each in sorted(found, key=lambda each: each.bl_order)}


def draw(panel, part="draw"):
    space = next(area for screen in bpy.data.screens for area in screen.areas if area.type == "VIEW_3D").spaces.active
    preferences = SimpleNamespace(system=SimpleNamespace(ui_scale=1), ui_styles=bpy.context.preferences.ui_styles)
    own = {name: getattr(bpy.context, name) for name in ("scene", "mode", "blend_data")}
    context = SimpleNamespace(**own, space_data=space, preferences=preferences, region=SimpleNamespace(width=280))
    bases = [each for each in reversed(panel.__mro__) if each.__module__.startswith("bl_ext")]
    stand_in = type(
        "Panel", (), {name: each for base in bases for name, each in vars(base).items() if name[0] != "_"}
    )()
    stand_in.layout = Layout(drawn := Drawn(), context)
    getattr(stand_in, part)(context)
    return drawn
