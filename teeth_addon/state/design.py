"""A mouth's design as a .blend keeps it: a list of treatments, whose fields are made from core's KINDS."""

import json
from typing import Any

from bpy.types import PropertyGroup

from ...core.bridge import KINDS, Design, Setting, Treatment, listed
from ...core.errors import within
from ..blender import props
from ..blender.borrowed import assign
from .preferences import notation


def field_name(kind: str, setting: str) -> str:
    return f"{kind}_{setting}"


def _field(name: str, setting: Setting) -> object:
    """Declare a field that keeps no value: it shows and sets one of the row's `settings`."""

    def read(row: "CuspidTreatment") -> object:
        value = json.loads(row.settings).get(name, setting.default)
        return setting.choices.index(value if value in setting.choices else setting.default) if choices else value

    def write(row: "CuspidTreatment", value: Any) -> None:
        value = setting.choices[value] if choices else round(value, 3) if isinstance(value, float) else value
        row.settings = json.dumps(json.loads(row.settings) | {name: value})

    choices, (low, high) = setting.choices, setting.limits
    label = f"{setting.label} ({setting.unit})" if setting.unit else setting.label
    common = {"name": label, "description": setting.about, "options": set(), "get": read, "set": write}
    common["default"] = setting.default
    if choices:
        return props.enum(items=[(choice, choice[0].upper() + choice[1:], "") for choice in choices], **common)
    if isinstance(setting.default, bool):
        return props.boolean(**common)
    if isinstance(setting.default, str):
        return (props.folder if name == "like" else props.string)(**common)
    if isinstance(setting.default, int):
        return props.integer(min=int(low), max=int(high), **common)
    return props.real(min=low, max=high, step=10, **common)


Fields = type(
    "Fields",
    (),
    {field_name(kind, name): _field(name, each) for kind in KINDS for name, each in KINDS[kind].settings.items()},
)


class CuspidTreatment(Fields, PropertyGroup):  # type: ignore[misc, valid-type]
    kind = props.string()
    teeth = props.string(name="Teeth", description="As 13-23, #6-#11, UR3-UL3 or upper")
    settings = props.string(description="Its settings, as JSON", default="{}")

    def hold(self, treatment: Treatment) -> None:
        values = {name: treatment[name] for name in KINDS[treatment.kind].settings}
        assign(self, kind=treatment.kind, teeth=listed(treatment.teeth, notation()), settings=json.dumps(values))


class CuspidDesign(PropertyGroup):
    treatments = props.collection(CuspidTreatment)
    active = props.integer(name="Treatment", min=0)
    output = props.folder(name="Result Folder", description="For the designed mouth and its previews")
    applied = props.string(description="The design that was last applied, as JSON")
    is_shown = props.boolean(description="The designed teeth are to be shown in place of the mouth's own")
    made_from = props.string(description="Identifies the mouth that the designed teeth were made from")
    finish = props.string(description="The teeth that have a new surface, and the shades of all, as JSON", default="{}")
    remarks = props.string()
    fault = props.string(description="Why the design could not be applied again")

    @property
    def chosen(self) -> CuspidTreatment | None:
        return self.treatments[min(self.active, len(self.treatments) - 1)] if self.treatments else None

    def listed_design(self) -> Design:
        """Return the design that the list holds. Raises InputError for a row that cannot be read."""
        treatments = []
        for number, row in enumerate(self.treatments, 1):
            with within(f"treatment {number}"):
                treatments.append(Treatment(row.kind, row.teeth, **json.loads(row.settings)))
        return Design(treatments)

    def applied_design(self) -> Design:
        return Design.from_json(json.loads(self.applied or "[]"))

    def fill(self, design: Design) -> None:
        """Put a design in place of the list's."""
        self.treatments.clear()
        for treatment in design.treatments:
            self.treatments.add().hold(treatment)
