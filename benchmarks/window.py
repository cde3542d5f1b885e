"""Drives the add-on in a real Blender window with the mouse and keys, checks each step, and takes pictures.

    xvfb-run -s "-screen 0 1400x900x24" \\
        blender --enable-event-simulate -p 0 0 1400 900 --python benchmarks/window.py -- OUT

Cuspid and Rigify must be installed, and ImageMagick's `import`, as Blender's own screenshot is black under Xvfb.
"""

import importlib
import os
import statistics
import subprocess
import sys
import time
import traceback
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

import bpy
import numpy as np

EXTENSION = "bl_ext.user_default.cuspid"
BEAT = 0.05
"""Seconds for Blender to take in one event."""
PATIENCE = 300
IDLE_SHARE = 0.2
"""Idle threads use less than this share of a core."""
ROW_PX = 15
"""Less than a button's height."""

Script = Iterator[float]


def addon(module: str) -> Any:
    return importlib.import_module(f"{EXTENSION}.teeth_addon.{module}")


def window() -> bpy.types.Window:
    return bpy.context.window_manager.windows[0]


def settings() -> Any:
    return window().scene.cuspid


def region(kind: str) -> bpy.types.Region:
    return next(each for each in viewport().regions if each.type == kind)


def viewport() -> bpy.types.Area:
    return next(area for area in window().screen.areas if area.type == "VIEW_3D")


def inside(kind: str = "WINDOW") -> Any:
    return bpy.context.temp_override(window=window(), area=viewport(), region=region(kind))


def event(kind: str, value: str, at: Any, **keys: bool) -> Script:
    window().event_simulate(kind, value, x=round(at[0]), y=round(at[1]), **keys)
    yield BEAT


def click(at: Any, button: str = "LEFTMOUSE", **keys: bool) -> Script:
    yield from event("MOUSEMOVE", "NOTHING", at)
    for value in ("PRESS", "RELEASE"):
        yield from event(button, value, at, **keys)
    yield 4 * BEAT


def drag(path: Any, meanwhile: Iterable[float] = ()) -> Script:
    yield from event("MOUSEMOVE", "NOTHING", path[0])
    yield from event("LEFTMOUSE", "PRESS", path[0])
    for at in path[1:]:
        yield from event("MOUSEMOVE", "NOTHING", at)
    yield from meanwhile
    yield from event("LEFTMOUSE", "RELEASE", path[-1])


def hovered() -> str:
    """The Python for the sidebar's button under the mouse."""
    with inside("UI"):
        for copy in (bpy.ops.ui.copy_python_command_button, bpy.ops.ui.copy_data_path_button):
            if copy.poll() and "FINISHED" in copy():
                return str(bpy.context.window_manager.clipboard)
    return ""


def hover(words: str, found: list[Any], across: float = 0.7) -> Script:
    """Run the mouse down the sidebar to the first button whose Python has these words, whose place is `found`."""
    sidebar = region("UI")
    for y in range(sidebar.y + sidebar.height - ROW_PX, sidebar.y, -ROW_PX):
        yield from event("MOUSEMOVE", "NOTHING", at := (sidebar.x + across * sidebar.width, y))
        if words in hovered():
            # A busy Blender may answer for the place before.
            for back in (0, ROW_PX):
                for _ in range(4):
                    yield from event("MOUSEMOVE", "NOTHING", there := (at[0], y + back))
                if words in hovered():
                    found[:] = there
                    return
    raise LookupError(f"the sidebar shows no button for {words}")


def press(words: str, across: float = 0.7) -> Script:
    yield from hover(words, at := [], across)
    yield from click(at)


def until(condition: Callable[[], object]) -> Script:
    start = time.monotonic()
    while not condition():
        if settings().error or time.monotonic() > start + PATIENCE:
            raise TimeoutError(settings().error)
        yield 5 * BEAT


def fitted() -> Script:
    yield from until(lambda: settings().mouth and not (addon("ui.jobs").Job.running or settings().correction))
    yield 1.0  # The viewport takes on the new camera only when it is drawn.


def settled() -> Script:
    """Wait until Blender's other threads are idle, as nothing tells Python when the viewport's shaders are compiled."""
    for _ in range(PATIENCE // 5):
        start = time.process_time() - time.thread_time()
        yield 1.0
        if time.process_time() - time.thread_time() - start < IDLE_SHARE:
            return


def only_open(*opened: str) -> Script:
    """Open only these panels and sections. Python cannot fold one, so each gets a name that is new to Blender."""
    mark = time.monotonic_ns() % 10**9
    panels = [cls for name, cls in vars(addon("features.sidebar")).items() if name.startswith("CUSPID_PT")]
    for cls in panels:
        bpy.utils.unregister_class(cls)
    for cls in panels:
        cls.bl_idname, cls.bl_options = (
            f"{cls.__name__}_{mark}",
            set() if cls.bl_label in opened else {"DEFAULT_CLOSED"},
        )
        bpy.utils.register_class(cls)

    def section(layout: Any, title: str) -> Any:
        header, body = layout.panel(f"{title} {mark}", default_closed=title not in opened)
        header.label(text=title)
        return body

    for module in ("features.sidebar", "features.design.panel"):
        addon(module).section = section
    yield 6 * BEAT


def picture(name: str, mouse: Any = None) -> Script:
    area = viewport()
    yield from event("MOUSEMOVE", "NOTHING", (area.x + 90, area.y + 8) if mouse is None else mouse)
    area.tag_redraw()
    yield from settled()
    crop = f"{area.width}x{area.height}+{area.x}+{window().height - area.y - area.height}"
    path = Path(sys.argv[sys.argv.index("--") + 1]) / f"{name}.jpg"
    path.parent.mkdir(parents=True, exist_ok=True)
    subprocess.run(["import", "-window", "root", "-crop", crop, "-quality", "85", path], check=True)


def canvas() -> Any:
    with inside():
        return addon("ui.drawing").shown_canvas(bpy.context)


def vertex_of(point: str) -> int:
    return importlib.import_module(f"{EXTENSION}.core.model.corrections").POINTS[point]


def to_screen(pixel: Any) -> Any:
    return canvas().to_region(pixel) + np.array([region("WINDOW").x, region("WINDOW").y])


def on_screen(tooth: int, point: str = "edge") -> Any:
    return to_screen(canvas().picture.pixel_of(tooth, vertex_of(point)))


def vertices(fdi: int) -> Any:
    tooth = addon("state.parts").find(settings().mouth, "tooth", fdi)
    return 1000 * np.array([vertex.co for vertex in tooth.data.vertices])


def posed_mm(fdi: int) -> Any:
    tooth = (
        addon("state.parts").find(settings().mouth, "tooth", fdi).evaluated_get(bpy.context.evaluated_depsgraph_get())
    )
    return 1000 * (tooth.matrix_world @ tooth.data.vertices[0].co)


def timed(owner: Any, name: str) -> list[float]:
    """The CPU ms of each call from now on."""
    times, call = [], getattr(owner, name)

    def timing(*arguments: Any) -> Any:
        start = time.thread_time()
        outcome = call(*arguments)
        bpy.context.view_layer.update()
        times.append(1000 * (time.thread_time() - start))
        return outcome

    setattr(owner, name, timing)
    return times


def reconstruct() -> Script:
    bpy.context.preferences.view.show_tooltips = False
    bpy.data.batch_remove(list(bpy.data.objects))
    yield from click((200, 400), "ESC")
    with inside():
        bpy.ops.screen.screen_full_area()
    yield 1.0
    space = viewport().spaces.active
    space.show_region_ui, space.overlay.show_cursor, space.overlay.show_relationship_lines = True, False, False
    yield 1.0
    region("UI").active_panel_category = "Cuspid"
    region("UI").tag_redraw()
    yield from picture("start")
    yield from press("add_sample")
    yield from press("cuspid.reconstruct")
    yield from fitted()
    space.shading.type = "MATERIAL"
    yield from picture("sidebar")
    space.shading.type = "SOLID"


def pin_and_undo() -> Script:
    yield from press("active_photo", 0.4)
    assert settings().showing == "PHOTO"
    before, start, updates = vertices(11), on_screen(11), timed(addon("features.correct.actions").PinDrag, "move")
    end = start + (on_screen(11) - on_screen(11, "gum")) / 7
    # From just inside the edge, as a lower tooth's is beside it.
    yield from drag(np.linspace(start, end, 12) + [0, 3])
    yield from until(lambda: addon("ui.jobs").Job.running)
    yield from fitted()
    (pin,) = canvas().picture.marked.pins
    miss = np.linalg.norm(canvas().picture.pinned_points()[0] - pin.pixel)
    assert pin.tooth == 11 and miss < 1 and np.linalg.norm(on_screen(11) - end) < 5
    print(f"A pin's update: median {statistics.median(updates):.0f} ms, worst {max(updates[:-1]):.0f} ms")
    yield from picture("correct")
    pinned = vertices(11)
    for keys, expected, pins in (({}, before, 0), ({"shift": True}, pinned, 1), ({}, before, 0)):
        yield from click(end - 150, "Z", ctrl=True, **keys)
        yield 1.0
        assert np.abs(vertices(11) - expected).max() < 1e-3 and len(canvas().picture.marked.pins) == pins


def mask_and_renumber() -> Script:
    settings().auto_fit, settings().tool = False, "MASK"
    middle = on_screen(24, "face")
    yield from drag(middle + 50 * np.array([[np.cos(turn), np.sin(turn)] for turn in np.arange(0, 6)]))
    settings().tool = "NUMBER"
    yield from click(at := on_screen(12, "face"))
    yield from picture("number", mouse=at)
    assert not canvas().picture.marked.numbers
    yield from click(at - [0, 3], "RET")
    marked = canvas().picture.marked
    assert len(marked.masks) == 1 and marked.numbers
    yield from click(middle, "RIGHTMOUSE")
    assert not canvas().picture.marked.masks
    for _ in range(3):
        yield from click(at - 150, "Z", ctrl=True)
    assert not canvas().picture.marked and settings().auto_fit


def place_by_hand() -> Script:
    """A selfie: upright only by its EXIF, mirrored, and with the mouth low in a tall frame."""
    from PIL import Image, ImageOps

    front = canvas().picture
    points = [(13, "edge"), (23, "edge"), (11, "gum"), (31, "edge"), (44, "edge")]
    selfie, exif = Image.new("RGB", (1200, 1700), "tan"), Image.Exif()
    selfie.paste(ImageOps.mirror(Image.open(front.view.source)), (0, 900))
    exif[0x0112] = 6
    selfie.rotate(90, expand=True).save(Path(bpy.app.tempdir) / "selfie.jpg", exif=exif)

    def in_selfie(pixel: Any) -> Any:
        return to_screen(np.array([front.view.size[0] - 1 - pixel[0], pixel[1] + 900]))

    with inside():
        bpy.ops.cuspid.add_photos("INVOKE_DEFAULT", directory=bpy.app.tempdir, files=[{"name": "selfie.jpg"}])
        settings().photos[-1].pins_only, settings().photos[-1].mirror = True, "MIRRORED"
        settings().active_photo, settings().tool = len(settings().photos) - 1, "BOX"
    yield from fitted()
    yield from drag([in_selfie(corner) for corner in ((190, 230), (500, 300), (910, 490))])
    yield from fitted()
    settings().tool = "PIN"
    yield from picture("unfitted")
    yield from press("place_by_hand")
    for tooth, point in points:
        yield from drag(np.linspace(on_screen(tooth, point), in_selfie(front.pixel_of(tooth, vertex_of(point))), 3))
    yield from fitted()
    yield from picture("by-hand")
    assert settings().photos[-1].status == "FITTED" and canvas().picture.view.mirrored
    miss = on_screen(22) - in_selfie(front.pixel_of(22, vertex_of("edge")))
    assert np.linalg.norm(miss) < np.linalg.norm(on_screen(22) - on_screen(22, "gum")) / 8


def slide() -> Script:
    yield from press("cuspid.leave")
    viewport().spaces.active.shading.color_type = "TEXTURE"
    assert not settings().viewer
    yield from only_open("Design", "Move Teeth by Hand")
    before, updates = vertices(11), timed(addon("features.correct.actions"), "slide")
    yield from hover("overjet", at := [])
    yield from drag(np.linspace(at, np.add(at, (40, 0)), 10))
    yield 1.0
    assert settings().sliders.overjet > 0.5 and (vertices(11) - before)[:, 1].max() < -0.25
    print(f"A slider's update: median {statistics.median(updates):.0f} ms, worst {max(updates):.0f} ms")
    yield from picture("teeth")
    yield from click((200, 400), "Z", ctrl=True)
    assert settings().sliders.overjet == 0 and np.abs(vertices(11) - before).max() < 1e-3


def design() -> Script:
    state, sketching = settings().mouth.cuspid_design, addon("features.design.sketching")
    yield from only_open("Design", "Teeth to Treat")
    with inside():
        for kind in ("shade", "veneers"):
            bpy.ops.cuspid.add_treatment("EXEC_DEFAULT", True, kind=kind)
    yield from press("cuspid.apply_design")
    yield from until(lambda: sketching.shown_drawing(window().scene))
    updates, releases = timed(sketching, "drag"), timed(addon("features.design.tools").CUSPID_OT_move_handle, "release")
    for name, fdi in (("curve", None), ("midline", None), ("gum", 21), ("width", 12), ("length", 11)):
        yield from until(lambda: sketching.shown_drawing(window().scene))
        handles = sketching.shown_drawing(window().scene).handles
        handle = next(each for each in handles if (each.name, each.fdi) == (name, fdi))
        path = [to_screen(handle.pixel + mm * handle.per_mm) for mm in np.linspace(0, 0.8, 6)]
        yield from drag(path, picture("handle", mouse=path[-1]) if name == "length" else ())
        yield 1.0
        rows = [row for row in state.treatments if row.teeth == (str(fdi) if fdi else "13-23")]
        assert abs(getattr(rows[0], f"{rows[0].kind}_{name}") - 0.8) < 0.15
    print(f"A handle's update: median {statistics.median(updates):.0f} ms, worst {max(updates):.0f} ms")
    print(f"A handle's release: median {statistics.median(releases):.0f} ms")
    for _ in range(5):
        yield from click((200, 700), "Z", ctrl=True)
    state = settings().mouth.cuspid_design
    assert len(state.treatments) == 2 and state.chosen.veneers_curve == 0
    yield from until(lambda: sketching.shown_drawing(window().scene))
    yield from picture("design")
    state.active = 0
    state.chosen.shade_reference = "A2"
    yield from only_open("Design", "Present Shade", "Remarks", "Save and Load")
    yield from press("point_at_reference")
    yield from click(to_screen(np.array([500.0, 500.0])))
    assert np.abs(np.array(state.chosen.shade_at.split(","), float) - 500).max() < 3
    yield from until(lambda: sketching.shown_drawing(window().scene))
    yield from picture("shade")
    yield from press("cuspid.leave", 0.8)


def fangs() -> Script:
    state = settings().mouth.cuspid_design
    state.treatments.clear()
    with inside():
        for kind, teeth in (("braces", "lower"), ("gold", ""), ("fangs", "")):
            bpy.ops.cuspid.add_treatment(kind=kind, teeth=teeth)
    yield from only_open("Design")
    yield from press("cuspid.apply_design")
    yield from until(lambda: "fangs" in state.applied)
    viewport().spaces.active.shading.type = "MATERIAL"
    yield from picture("fangs")
    assert bpy.data.objects["Designed 13 upper right canine"].data.shape_keys.key_blocks["Fangs"].value == 1
    viewport().spaces.active.shading.type = "SOLID"
    yield from press("show_design", 0.25)
    assert not state.is_shown


def sections() -> Script:
    """Show the parts that no other step opens, with a clip whose rate is not the scene's."""
    import av

    with av.open(path := f"{bpy.app.tempdir}/clip.mp4", "w") as file:
        video = file.add_stream("libx264", 30)
        frame = av.VideoFrame(video.width, video.height, "yuv420p")
        file.mux([*video.encode(frame), *video.encode()])
    with inside():
        bpy.ops.cuspid.add_footage(filepath=path)
    for opened in (
        ("Mouth", "About This Fit"),
        ("Mouth", "Options"),
        ("Correct", "Missing and Locked Teeth", "This Photo's Camera", "Export"),
        ("Footage", "Tracking", "Lips", "Replacement's Files"),
        ("Footage", "Replacement's Look"),
    ):
        yield from only_open(*opened)
        yield from picture(f"section-{opened[1].split()[-1].lower()}")
    yield from only_open("Mouth")
    yield from press("use_clip_rate")
    assert window().scene.render.fps == 30


def attach() -> Script:
    with inside():
        bpy.ops.preferences.addon_enable(module="rigify")
        bpy.ops.object.armature_add(enter_editmode=True)
        metarig = bpy.context.view_layer.objects.active
        metarig.data.edit_bones.remove(metarig.data.edit_bones[0])
        bpy.ops.armature.metarig_sample_add(metarig_type="faces.super_face")
        bpy.ops.object.mode_set(mode="OBJECT")
        (metarig.data.collections or [metarig.data.collections.new("Face")])[0].rigify_ui_row = 1
        bpy.ops.pose.rigify_upgrade_face()
        bpy.ops.pose.rigify_generate()
        face = settings().mouth.cuspid_delivery.character = bpy.context.view_layer.objects.active
    for clutter in (metarig, *addon("state.parts").find_all(settings().mouth, "camera").values()):
        clutter.hide_set(True)
    yield from only_open("Character", "Jaw", "Soft Parts")
    yield from press("cuspid.attach")
    yield from until(lambda: settings().mouth.cuspid_delivery.attached.is_bound)
    shut = posed_mm(11), posed_mm(41)
    face.pose.bones["jaw_master"].rotation_quaternion = np.cos(0.1), np.sin(0.1), 0, 0
    addon("scene.viewport").frame_in(viewport(), settings().mouth)
    viewport().spaces.active.region_3d.view_distance *= 2
    yield from picture("attach")
    assert (posed_mm(11) - shut[0]).length < 0.01 and (posed_mm(41) - shut[1]).z < -5


def run(*parts: Callable[[], Script]) -> None:
    steps = (pause for part in parts for pause in part())

    def tick() -> float:
        try:
            return next(steps)
        except StopIteration:
            print("Every step passed", flush=True)
            os._exit(0)
        except Exception:
            traceback.print_exc()
            sys.stdout.flush()
            os._exit(1)

    bpy.app.timers.register(tick, first_interval=2, persistent=True)


if __name__ == "__main__":
    run(reconstruct, pin_and_undo, mask_and_renumber, place_by_hand, slide, design, fangs, sections, attach)
