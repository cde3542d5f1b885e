"""What a .blend keeps of a mouth's place in a character."""

from bpy.types import Object, PropertyGroup

from ..blender import props
from ..blender.types import MeshObject, RigObject

TONGUES = [
    ("AUTO", "Automatic", "Keep the character's if it has controls of its own and is not one piece with its gums"),
    ("CHARACTER", "Character's", "Keep the character's tongue, and hide ours"),
    ("OURS", "Ours", "Hide the character's tongue, and move ours by its controls"),
]


class CuspidHidden(PropertyGroup):
    """A mesh that Attach hid, wholly or in part, and whether it was hidden before."""

    mesh = props.pointer(MeshObject)
    hide_viewport = props.boolean()
    hide_render = props.boolean()


class CuspidLink(PropertyGroup):
    """The character's shape key that does what ours of this `name` does."""

    theirs = props.string()
    is_added = props.boolean(description="Ours was made only to follow it")


class CuspidCut(PropertyGroup):
    """The teeth that cut the lips in the jaw's pose of this `name`, and where the worst of them does."""

    teeth = props.string()
    place = props.reals()


class CuspidAttachment(PropertyGroup):
    """What Attach bound the mouth to, what it found, and everything that Detach puts back."""

    is_bound = props.boolean()
    root = props.pointer(RigObject)
    keyed = props.pointer(MeshObject)
    upper = props.string()
    lower = props.string()
    links = props.collection(CuspidLink)
    keys_character = props.boolean(description="The keys on the character's jaw came from the mouth's track")

    summary = props.string()
    fitting = props.string()
    verdict = props.string()
    cuts = props.collection(CuspidCut)

    hidden = props.collection(CuspidHidden)
    switched_tongue = props.string(description="ON or OFF, if Attach switched our tongue so")
    parent = props.pointer(Object)
    parent_bone = props.string()
    parent_inverse = props.matrix()
    basis = props.matrix()
    scale = props.real(default=1, description="The rig's scale over what it was before")
