"""Reading a scan's file and its labels, and refusing what is no scan."""

import json
import tracemalloc

import numpy as np
import pytest
import trimesh
from hypothesis import given
from hypothesis import strategies as st

from cuspid import api, cli
from cuspid.model.numbers import ARCH
from cuspid.scans import SUFFIXES
from cuspid.scans.files import labels_beside, open_scan, read_mesh
from cuspid.scans.limits import MAX_FACES
from cuspid.scans.pipeline import register_scan
from tests.support import casts


@pytest.mark.parametrize("start", ["", "\ufeff", "# 歯\r\n"])
def test_an_objs_own_vertices_keep_their_order(tmp_path, start):
    points = [(0, 0, 0), (9, 9, 9), (1, 0, 0), (1, 1, 0), (0, 1, 0), (0, 0, 1)]
    lines = [*(f"v {x} {y} {z} 0.5 0.5 0.5" for x, y, z in points), "vt 0 0", "vt 1 1", "vn 0 0 1", "mtllib gone.mtl"]
    lines += ["o one", "usemtl a", "f 5/1/1 4/2/1 3/1/1 1/2/1", "g two", "usemtl b", "f 1/1/1 3/2/1 6/1/1"]
    (path := tmp_path / "scan.obj").write_bytes((start + "\r\n".join(lines)).encode())
    vertices, triangles = read_mesh(path)
    assert np.array_equal(vertices, points) and len(triangles) == 3


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_an_objs_relative_indices_and_continued_lines_are_followed(tmp_path, newline):
    lines = [
        "# C:\\scans\\",
        "v 0 0 0",
        "v 1 0 0",
        "v 0 1 0",
        "f -3 -2 -1",
        "v 5 0 0",
        "v 6 0 0",
        "f -2/1 \\",
        " -1/1 1/1",
    ]
    (path := tmp_path / "scan.obj").write_bytes(newline.join(lines).encode())
    assert read_mesh(path)[1].tolist() == [[0, 1, 2], [3, 4, 0]]


@pytest.mark.parametrize("vertex", ["v 1 0", "v 1,5 0,5 0,5"])
def test_an_obj_with_a_broken_vertex_is_refused(tmp_path, vertex):
    (path := tmp_path / "scan.obj").write_text(f"v 0 0 0\n{vertex}\nv 0 1 0\nf 1 2 3\n")
    with pytest.raises(api.InputError, match="damaged"):
        read_mesh(path)


def test_a_plys_comments_may_be_in_any_encoding(tmp_path):
    content = trimesh.creation.box().export(file_type="ply").replace(b"comment ", b"comment M\xfcller ")
    (path := tmp_path / "scan.ply").write_bytes(content)
    assert b"\xfc" in content[:100] and len(read_mesh(path)[1]) == 12


def _ball(path):
    ball = trimesh.creation.icosphere(4, radius=25)
    ball.vertices += np.sin(ball.vertices[:, ::-1] / 2)
    ball.export(path)


def _cut_short(path):
    whole = casts.write(path, casts.scan_of("lower")).read_bytes()
    path.write_bytes(whole[: len(whole) // 2])


@pytest.mark.parametrize(
    ("name", "make", "cause"),
    [
        ("gone.stl", lambda path: None, "no such file"),
        ("scan.fbx", lambda path: path.touch(), "not an STL"),
        ("empty.stl", lambda path: path.touch(), "damaged"),
        ("cut.ply", _cut_short, "damaged"),
        ("cloud.ply", lambda path: trimesh.PointCloud(casts.scan_of("lower")[0]).export(path), "point cloud"),
        ("box.obj", lambda path: trimesh.creation.box().export(path), "too few"),
        ("huge.ply", lambda path: casts.write(path, casts.scan_of("lower"), np.diag([1e3] * 3 + [1])), "mm, cm or m"),
        ("ball.stl", _ball, "no row of teeth"),
    ],
)
def test_what_is_no_scan_is_refused_in_one_line(tmp_path, capsys, name, make, cause):
    make(tmp_path / name)
    assert cli.main(["scan", str(tmp_path / name), "-o", str(tmp_path / "out")]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert name in line and cause in line and not (tmp_path / "out").exists()


def _claiming(faces):
    """The starts of files whose headers claim this many faces."""
    ply = f"ply\nformat binary_little_endian 1.0\nelement vertex 9\nelement face {faces}\nend_header\n"
    return {"big.stl": bytes(80) + faces.to_bytes(4, "little"), "big.ply": ply.encode()}


@pytest.mark.parametrize("name", ["big.stl", "big.ply", "big.obj", "text.stl"])
def test_too_many_faces_are_refused_before_any_mesh_is_loaded(tmp_path, name):
    faces = MAX_FACES + 100
    with (tmp_path / name).open("wb") as file:
        if name in _claiming(faces):
            file.write(_claiming(faces)[name])
            file.truncate(84 + 50 * faces)
        else:
            file.write(b"f 1 2 3\n" * faces if name == "big.obj" else b"solid\n" + b"endfacet\n" * faces)
    trimesh.creation.box().export(tmp_path / "unusable.ply")
    tracemalloc.start()
    with pytest.raises(api.InputError, match=rf"{name}: has over 4,000,000 faces; decimate"):
        api.scan([tmp_path / "unusable.ply", tmp_path / name])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    (tmp_path / name).unlink()
    assert peak < 20_000_000


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize("suffix", SUFFIXES)
@given(content=st.binary(max_size=300), start=st.sampled_from([b"", b"solid ", b"ply\nelement vertex 3\n", b"v 1\nf "]))
def test_any_bytes_are_refused_by_name(tmp_path_factory, suffix, content, start):
    (path := tmp_path_factory.getbasetemp() / f"junk{suffix}").write_bytes(start + content)
    with pytest.raises(api.InputError, match=rf"junk\{suffix}: .+; "):
        api.scan(path)


@pytest.mark.parametrize("name", ["scan.json", "scan.JSON", "Scan.Json"])
@pytest.mark.parametrize("spelled", [int, str, float])
def test_labels_are_found_in_any_capitals_and_may_be_quoted(tmp_path, name, spelled):
    scan = open_scan(casts.write(tmp_path / "scan.PLY", casts.scan_of("upper")))
    assert labels_beside(scan) is None
    true = casts.scan_of("upper")[2]
    (tmp_path / name).write_text(json.dumps({"labels": [spelled(label) for label in true]}), "utf-8-sig")
    assert np.mean(labels_beside(scan)[scan.index] == true) > 0.999


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({11: 8}, "label 8 is not an adult tooth's FDI number"),
        ({11: 31}, "one row's FDI"),
        (dict.fromkeys(ARCH["upper"][2:], 0), r"correct its \.json"),
    ],
)
def test_wrong_labels_are_blamed_and_not_the_scan(tmp_path, changes, cause):
    vertices, triangles, labels = casts.scan_of("upper")
    labels = np.array([changes.get(label, label) for label in labels])
    scan = open_scan(casts.write(tmp_path / "scan.ply", (vertices, triangles, labels), labelled=True))
    with pytest.raises(api.InputError, match=cause):
        register_scan(scan, api.load_prior(), labels=labels_beside(scan))


def test_units_are_told_from_size(tmp_path):
    for unit_mm in (1, 10, 1000):
        path = casts.write(tmp_path / "scan.ply", casts.scan_of("upper"), np.diag([1 / unit_mm] * 3 + [1]))
        assert open_scan(path).file_from_surface[0, 0] == pytest.approx(1 / unit_mm)
