"""A Nuke script that sums the passes."""

from ...model.footage import Track

SCRIPT = r"""#! nuke -nx
version 12.2 v1
add_layer {clean clean.red clean.green clean.blue}
add_layer {teeth teeth.red teeth.green teeth.blue teeth.alpha}
add_layer {shadow shadow.red shadow.green shadow.blue}
add_layer {grain grain.red grain.green grain.blue}
Root {
 inputs 0
 project_directory "\[python \{nuke.script_directory()\}]"
 frame %(first)d
 first_frame %(first)d
 last_frame %(last)d
 fps %(fps).6g
 format "%(format)s"
}
Read {
 inputs 0
 file_type exr
 file "%(folder)s/######.exr"
 format "%(format)s"
 first %(first)d
 last %(last)d
 origfirst %(first)d
 origlast %(last)d
 origset true
 raw true
 name Passes
 xpos 0
 ypos 0
}
set passes [stack 0]
%(sum)s"""
SHUFFLE = "push $passes\nShuffle {\n in %s\n name %s\n xpos %d\n ypos %d\n}\n"
MERGE = "Merge2 {\n inputs 2\n operation %s\n output rgb\n name %s\n xpos 0\n ypos %d\n}\n"
SUM = (("shadow", "multiply", "Shaded"), ("teeth", "over", "WithTeeth"), ("grain", "plus", "Composite"))
"""Each layer in turn is a Merge's A input, and what has been summed so far its B."""


def nuke_script(track: Track, pixel_aspect: float, folder: str) -> str:
    """Return a script to lie beside the `folder` of passes. It holds no other path, so the two can be moved."""
    # A node takes its inputs off a stack, B first. So the A inputs go on in reverse, and the clean plate last.
    nodes = [SHUFFLE % (layer, layer.title(), 150, 200 + 100 * i) for i, (layer, _, _) in enumerate(SUM)][::-1]
    nodes += [SHUFFLE % ("clean", "Clean", 0, 120)]
    nodes += [MERGE % (operation, name, 200 + 100 * i) for i, (_, operation, name) in enumerate(SUM)]
    width, height = track.size
    return SCRIPT % {
        "first": min(track.moments),
        "last": max(track.moments),
        "fps": track.fps,
        "format": f"{width} {height} 0 0 {width} {height} {pixel_aspect:.6g} plate",
        "folder": folder,
        "sum": "".join(nodes),
    }
