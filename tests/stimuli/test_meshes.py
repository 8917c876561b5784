"""The built-in solids, and users' mesh files."""

import numpy as np
import pytest
import trimesh

from idealview import limits
from idealview.errors import InputError
from idealview.stimuli.loading.meshes import load_mesh
from idealview.stimuli.shapes import radius_deg
from idealview.stimuli.solids import solid

TRIANGLE = "v 0 0 0\nv 1 0 0\nv 0 1 0\n"
PLY_HEAD = (
    "ply\nformat ascii 1.0\nelement vertex 3\nproperty float x\nproperty float y\n"
    "property float z\nelement face {}\nproperty list uchar int vertex_indices\nend_header\n"
    "0 0 0\n1 0 0\n0 1 0\n"
)
BOX = trimesh.creation.box()


@pytest.mark.parametrize(
    ("name", "share_of_box"),
    [("wedge", 1 / 2), ("cone", np.pi / 12), ("cylinder", np.pi / 4), ("pyramid", 1 / 3)],
)
def test_solids_are_closed_centred_symmetric_and_of_their_size(name, share_of_box):
    mesh = solid(name, 3.0)
    body = trimesh.Trimesh(mesh.vertices, mesh.faces)
    assert body.is_volume
    assert body.volume == pytest.approx(share_of_box * body.extents[0] ** 3, rel=0.002)
    assert radius_deg(mesh) == pytest.approx(1.5)
    assert abs(body.bounds.sum(axis=0)).max() < 1e-12
    assert body.kdtree.query(mesh.vertices * [-1, 1, 1])[0].max() < 1e-12


def test_an_unknown_solid_gets_a_suggestion():
    with pytest.raises(InputError, match="Did you mean 'cylinder'"):
        solid("cilinder", 1.0)


@pytest.mark.parametrize("suffix", [".obj", ".stl", ".ply", ".STL", ".off", ".glb"])
def test_a_mesh_is_centred_and_keeps_its_units(tmp_path, suffix):
    path = tmp_path / f"box{suffix}"
    trimesh.creation.box([2, 4, 6]).apply_translation([10, 0, -3]).export(path)
    mesh = load_mesh(path)
    assert (mesh.vertices.shape, mesh.faces.shape) == ((8, 3), (12, 3))
    np.testing.assert_allclose(abs(mesh.vertices), np.tile([1, 2, 3], (8, 1)))


def test_quads_parts_stray_vertices_and_a_missing_material_file(tmp_path):
    path = tmp_path / "parts.obj"
    path.write_text(
        f"mtllib gone.mtl\n{TRIANGLE}v 1 1 0\nv 0 0 2\nv 99 99 99\nvt 0 0\n"
        "o one\nusemtl red\nf 1/1 2/1 4/1 3/1\no two\nusemtl blue\nf 1/1 2/1 5/1\n"
    )
    mesh = load_mesh(path)
    assert trimesh.Trimesh(mesh.vertices, mesh.faces).area == pytest.approx(2)
    np.testing.assert_allclose(mesh.vertices.max(axis=0), [0.5, 0.5, 1])


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.obj", "", "empty"),
        ("a.obj", TRIANGLE, "no faces"),
        ("a.obj", "a shopping list\n", "no faces"),
        ("a.obj", TRIANGLE + "f 1 2 9\n", "vertex that the file lacks"),
        ("a.obj", TRIANGLE + "v nan 0 1\nf 1 2 3\nf 1 2 4\n", "not finite"),
        ("a.obj", TRIANGLE + "v 2 0 0\nf 1 2 4\n", "any area"),
        ("a.obj", "v 0 0\nv 1 0\nv 0 1\nf 1 2 3\n", "incomplete|cannot be read"),
        ("a.obj", TRIANGLE + "f -1 -2 -4\n", "vertex that the file lacks"),
        ("a.obj", TRIANGLE + "f 0 1 2\n", "vertex that the file lacks"),
        ("a.obj", TRIANGLE + "f 1 2 3\nf 1 2", "incomplete"),
        ("a.obj", TRIANGLE + "v 1,5 0 0\nf 1 2 4\n", "1,5"),
        ("a.obj", TRIANGLE + "f 1 2 3\nsurf 0 1 0 1 1 2 3\n", "NURBS"),
        ("a.off", BOX.export(file_type="off")[:-20], "cut short"),
        ("a.stl", BOX.export(file_type="stl_ascii")[:-400], "cut short"),
        ("a.glb", BOX.export(file_type="glb")[:-20], "cannot be read"),
        ("a.gltf", '{"extensionsUsed": ["KHR_draco_mesh_compression"]}', "without compression"),
        ("a.gltf", '{"meshes": [{"primitives": [{"mode": 6}]}]}', "triangle fans"),
        ("a.ply", "not a mesh", "cannot be read"),
        ("a.ply", PLY_HEAD.format(1) + "3 0 1 7\n", "vertex that the file lacks"),
        ("a.ply", PLY_HEAD.format(2) + "3 0 1 2\n", "cut short"),
        ("a.ply", BOX.export(file_type="ply")[:-20], "cannot be read"),
        ("a.stl", BOX.export(file_type="stl")[:-20], "cut short|cannot be read"),
        ("a.gltf", '{"buffers": [{"uri": "gone.bin"}]}', "needs the file .*gone.bin"),
        ("a.obj", (TRIANGLE + "f 1 2 3\n").encode("utf-16"), "not UTF-8"),
        ("a.fbx", "x", "not a mesh file"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 30 else "",
)
def test_a_bad_file_gets_its_name_and_the_cause(tmp_path, name, content, cause):
    path = tmp_path / name
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    with pytest.raises(InputError, match=f"{name}: .*({cause})"):
        load_mesh(path)


def test_a_huge_or_missing_mesh_is_refused(tmp_path):
    path = tmp_path / "huge.ply"
    with pytest.raises(InputError, match="no such file"):
        load_mesh(path)
    faces = np.resize(BOX.faces, (limits.MESH_FACES + 1, 3))
    trimesh.Trimesh(BOX.vertices, faces, process=False).export(path)
    with pytest.raises(InputError, match="500,001 faces is past the limit"):
        load_mesh(path)
