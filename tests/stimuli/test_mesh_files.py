"""Meshes as modelling programs and scanners write them."""

import struct
from codecs import BOM_UTF8

import numpy as np
import pytest
import trimesh
from studies import experiment_of

from idealview.errors import InputError
from idealview.stimuli.loading.meshes import load_mesh

CORNERS = [(0, 0, 0), (1, 0, 0), (0, 1, 0), (0, 0, 1)]
TETRAHEDRON = [(0, 2, 1), (0, 1, 3), (0, 3, 2), (1, 2, 3)]
TETRAHEDRON_AREA = (3 + np.sqrt(3)) / 2
DART = [(0, 0), (2, 1), (0, 2), (0.5, 1)]
U_SHAPE = [(0, 0), (3, 0), (3, 3), (2, 3), (2, 1), (1, 1), (1, 3), (0, 3)]
FRAME = [(0, 0), (3, 0), (3, 3), (0, 3), (0, 0), (1, 1), (1, 2), (2, 2), (2, 1), (1, 1)]


def lines(start, rows):
    return "".join(start + " ".join(map(str, row)) + "\n" for row in rows).encode()


def counted(polygons):
    return [(len(polygon), *polygon) for polygon in polygons]


def obj(vertices, polygons):
    return lines("v ", vertices) + lines("f ", (np.add(polygon, 1) for polygon in polygons))


def off(vertices, polygons):
    return b"OFF\n" + lines("", [(len(vertices), len(polygons), 0), *vertices, *counted(polygons)])


def ply(vertices, polygons, form="ascii", element="face"):
    header = (
        f"ply\nformat {form} 1.0\nelement vertex {len(vertices)}\n"
        "property double x\nproperty double y\nproperty double z\n"
        f"element {element} {len(polygons)}\nproperty list uchar int vertex_indices\nend_header\n"
    ).encode()
    if form == "ascii":
        return header + lines("", [*vertices, *counted(polygons)])
    order = ">" if "big" in form else "<"
    faces = (struct.pack(f"{order}B{len(row) - 1}i", *row) for row in counted(polygons))
    return header + np.array(vertices, f"{order}f8").tobytes() + b"".join(faces)


def stl(vertices, polygons):
    return trimesh.Trimesh(vertices, polygons).export(file_type="stl_ascii").encode()


PLY_FORMS = ["ascii", "binary_little_endian", "binary_big_endian"]
WRITERS = {"a.obj": obj, "a.off": off} | {
    f"{form}.ply": lambda *mesh, form=form: ply(*mesh, form) for form in PLY_FORMS
}


@pytest.fixture
def loaded(tmp_path):
    def load(name, data):
        (tmp_path / name).write_bytes(data)
        mesh = load_mesh(tmp_path / name)
        return trimesh.Trimesh(mesh.vertices, mesh.faces, process=False)

    return load


@pytest.mark.parametrize("name", WRITERS)
@pytest.mark.parametrize(("outline", "area"), [(DART, 1.5), (U_SHAPE, 7), (FRAME, 8)])
def test_a_concave_polygon_keeps_its_area_and_winding_from_any_corner(loaded, name, outline, area):
    turn = trimesh.transformations.euler_matrix(1, 2, 3)[:3, :3]
    vertices = np.pad(outline, [(0, 0), (0, 1)]) @ turn.T
    for start in range(len(outline)):
        body = loaded(name, WRITERS[name](vertices, [np.roll(range(len(outline)), start)]))
        assert body.area == pytest.approx(area)
        np.testing.assert_allclose(body.triangles_cross.sum(axis=0), 2 * area * turn[:, 2])


@pytest.mark.parametrize("name", WRITERS)
def test_triangles_and_polygons_together_make_a_closed_solid(loaded, name):
    vertices = [(x, y, 0) for x, y in U_SHAPE] + [(1.5, 0.5, 3)]
    walls = [(corner, (corner + 1) % 8, 8) for corner in range(8)]
    body = loaded(name, WRITERS[name](vertices, [*walls, range(7, -1, -1)]))
    assert body.is_volume
    assert body.volume == pytest.approx(7 * 3 / 3)


@pytest.mark.parametrize("corner", ["{}", "{}/1", "{}//1", "{}/1/1"])
def test_negative_indices_count_back_from_each_part(loaded, corner):
    parts = [np.add(CORNERS, (shift, 0, 0)) for shift in (0, 3)]
    faces = lines("f ", ([corner.format(index - 4) for index in face] for face in TETRAHEDRON))
    data = b"".join(b"o part\nvt 0 0\nvn 0 0 1\n" + lines("v ", part) + faces for part in parts)
    body = loaded("a.obj", data)
    absolute = loaded("b.obj", obj(np.vstack(parts), [*TETRAHEDRON, *np.add(TETRAHEDRON, 4)]))
    np.testing.assert_array_equal(body.triangles, absolute.triangles)
    assert body.area == pytest.approx(2 * TETRAHEDRON_AREA)


@pytest.mark.parametrize("form", PLY_FORMS)
@pytest.mark.parametrize(
    "strips",
    [[(0, 2, 1, 3, 0, 2, -1)], [(0, 2, 1, 3, -1, 1, 3, 0, 2)], [(0, 2, 1, 3), (1, 3, 0, 2, -1)]],
)
def test_triangle_strips(loaded, form, strips):
    body = loaded("a.ply", ply(CORNERS, strips, form, "tristrips"))
    assert (len(body.faces), body.is_volume) == (4, True)
    assert body.area == pytest.approx(TETRAHEDRON_AREA)


@pytest.mark.parametrize(
    ("name", "write", "place", "named"),
    [
        ("a.obj", obj, b"f ", "# Würfel\no Würfel\nf "),
        ("a.off", off, b"OFF\n", "OFF\n# Würfel\n"),
        ("a.ply", ply, b"element", "comment Würfel\nelement"),
        ("a.stl", stl, b"solid", "solid Würfel"),
    ],
)
def test_text_as_windows_saves_it(loaded, name, write, place, named):
    plain = write(CORNERS, TETRAHEDRON)
    in_cp1252 = plain.replace(place, named.encode("cp1252"), 1)
    for data in (BOM_UTF8 + plain, plain.replace(b"\n", b"\r\n"), in_cp1252):
        assert loaded(name, data).area == pytest.approx(TETRAHEDRON_AREA)


def test_what_else_an_obj_file_may_hold(loaded):
    data = b"  v 0 0 0 1 0 0\nv\t.5 0 0 # red\nv 0 1e0 0 1\nv 7 7 7\nl 1 4\np 4\nf 1 2 \\\n3"
    assert loaded("a.obj", data).area == pytest.approx(0.25)


@pytest.mark.parametrize("suffix", [".glb", ".gltf"])
def test_each_copy_in_a_scene_is_placed_by_its_nodes(tmp_path, suffix):
    scene = trimesh.Scene()
    scene.add_geometry(trimesh.creation.box(), geom_name="box")
    scene.graph.update("arm", matrix=np.diag([-2.0, 2, 2, 1]))
    scene.graph.update("copy", "arm", translation=[3, 0, 0], geometry="box")
    scene.add_geometry(trimesh.PointCloud([[50, 0, 0], [60, 0, 0]]))
    scene.export(tmp_path / f"a{suffix}")
    mesh = load_mesh(tmp_path / f"a{suffix}")
    body = trimesh.Trimesh(mesh.vertices, mesh.faces)
    assert (body.area, body.volume) == pytest.approx((6 + 24, 1 + 8))
    np.testing.assert_allclose(body.extents, [0.5 + 7, 2, 2])


@pytest.mark.parametrize("up_axis", ["x", "y", "z", "-x", "-y", "-z"])
def test_the_up_axis_is_turned_up_without_mirroring(tmp_path, up_axis):
    up = np.eye(3)["xyz".index(up_axis[-1])] * (-1 if "-" in up_axis else 1)
    cone = trimesh.creation.cone(1, 4, 8, trimesh.geometry.align_vectors([0, 0, 1], up))
    cone.export(tmp_path / "a.stl")
    objects = {"kind": "files", "paths": [str(tmp_path / "a.stl")], "up_axis": up_axis}
    (mesh,) = experiment_of(objects=objects, task={"kind": "detect"}).scene.shapes
    assert (mesh.vertices[:, 1] > 0).sum() == 1  # the tip
    assert trimesh.Trimesh(mesh.vertices, mesh.faces).volume > 0


def test_with_z_up_the_front_is_blenders(tmp_path):
    (tmp_path / "a.obj").write_bytes(obj([(-1, 0, 0), (1, 0, 0), (0, -2, 4)], [(0, 1, 2)]))
    assert [0, 2, 1] in load_mesh(tmp_path / "a.obj", "z").vertices.tolist()


def test_meshes_are_identical_only_if_their_faces_are(tmp_path):
    def study(*names):
        return experiment_of(objects={"kind": "files", "paths": [str(tmp_path / n) for n in names]})

    (tmp_path / "shut.obj").write_bytes(obj(CORNERS, TETRAHEDRON))
    (tmp_path / "shut.off").write_bytes(off(CORNERS, TETRAHEDRON[::-1]))
    (tmp_path / "open.obj").write_bytes(obj(CORNERS, TETRAHEDRON[:2]))
    assert [len(mesh.faces) for mesh in study("shut.obj", "open.obj").scene.shapes] == [4, 2]
    with pytest.raises(InputError, match="identical"):
        study("shut.obj", "shut.off")
