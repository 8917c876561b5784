"""The vertices and polygons in a mesh file.

trimesh decodes PLY, STL and glTF. In OBJ and OFF it would cut every polygon into a fan, which is
wrong for a concave one, and it misreads OBJ's negative indices. So we list those faces ourselves.
"""

import io
import json
import re
import struct
from codecs import BOM_UTF8, BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import trimesh
from trimesh.exchange.ply import load_ply

from idealview import limits
from idealview.arrays import Floats, Ints
from idealview.errors import InputError

Polygons = Sequence[Sequence[int]] | Ints  # the corners of each, as indices of vertices

EXPORT_AGAIN = "Export it again from the program that made it."
_CUT_SHORT = f"the file is cut short: it lacks some of its faces. {EXPORT_AGAIN}"
_PLY_TYPES = "char uchar short ushort int uint float double"
_PLY_TYPES += " int8 uint8 int16 uint16 int32 uint32 float32 float64"
_PLY_CODES = dict(zip(_PLY_TYPES.split(), "bBhHiIfd" * 2, strict=True))
_GLTF_SHAPING = re.compile("draco|meshopt|quantization|instancing")  # extensions that trimesh skips
_GLTF_FAN = 6


def read_polygons(path: Path) -> tuple[Floats, Polygons]:
    """Vertices (n, 3) and polygons, which are not yet checked against each other."""
    if not (data := path.read_bytes().removeprefix(BOM_UTF8)):
        raise InputError(f"the file is empty. {EXPORT_AGAIN}")
    if data.startswith((BOM_UTF16_BE, BOM_UTF16_LE)):
        raise InputError("this is not UTF-8 text. Save it again as UTF-8.")
    try:
        match path.suffix.lower():
            case ".obj":
                return _obj(data)
            case ".off":
                return _off(data)
            case ".ply":
                return _ply(data)
            case ".stl":
                return _stl(data)
            case ".glb" | ".gltf":
                return _gltf(data, path)
    except (InputError, MemoryError):
        raise
    except FileNotFoundError as error:
        raise InputError(f"it needs the file {error}. Put that beside it, or use .glb.") from None
    except Exception as error:  # parsers fail with whatever a broken file sets off
        cause = " ".join(str(error).split())
        raise InputError(f"the mesh cannot be read ({cause:.200}). {EXPORT_AGAIN}") from None
    raise InputError("this is not a mesh file. Give an OBJ, STL, PLY, OFF or glTF file.")


def check_counts(vertices: int, faces: int) -> None:
    remedy = "Simplify (decimate) the mesh."
    limits.check(faces, limits.MESH_FACES, "faces", remedy)
    limits.check(vertices, limits.MESH_VERTICES, "vertices", remedy)


def _rows(data: bytes) -> Iterator[list[bytes]]:
    """The words of each line. They stay bytes, since names and comments are in any encoding."""
    for line in re.finditer(rb"[^\r\n]+", re.sub(rb"#[^\r\n]*|\\\r?\n", b" ", data)):
        if words := line[0].split(maxsplit=limits.MESH_FACES + 4):
            yield words


def _obj(data: bytes) -> tuple[Floats, Polygons]:
    check_counts(data.count(b"\nv "), data.count(b"\nf "))
    vertices: list[list[float]] = []
    polygons, triangles = [], 0
    for key, *words in _rows(data):
        if key == b"v":
            vertices.append([*map(float, words[:3])])
            check_counts(len(vertices), 0)
        elif key == b"f":
            check_counts(0, triangles := triangles + max(len(words) - 2, 1))
            corners = [int(word.partition(b"/")[0]) for word in words]
            polygons.append([each + len(vertices) if each < 0 else each - 1 for each in corners])
        elif key == b"surf":
            raise InputError("it holds curved (NURBS) surfaces. Export them as polygons.")
    return np.array(vertices), polygons


def _off(data: bytes) -> tuple[Floats, Polygons]:
    rows = _rows(re.sub(rb"\w*OFF", b"", data, count=1))
    vertex_count, face_count = map(int, next(rows)[:2])
    check_counts(vertex_count, face_count)
    vertices = np.array([next(rows)[:3] for _ in range(vertex_count)], float)
    polygons, triangles = [], 0
    for count, *words in islice(rows, face_count):
        check_counts(0, triangles := triangles + max((sides := int(count)) - 2, 1))
        if len(words) >= sides:  # a colour may follow
            polygons.append([*map(int, words[:sides])])
    if len(polygons) < face_count:
        raise InputError(_CUT_SHORT)
    return vertices, polygons


def _ply(data: bytes) -> tuple[Floats, Polygons]:
    header, end, body = re.split(rb"(\nend_header)[ \t]*\r?\n", data, maxsplit=1)
    header = re.sub(rb"\n(comment|obj_info).*", b"", header) + end + b"\n"
    counts = {name: int(count) for name, count in re.findall(rb"element\s+(\w+)\s+(\d+)", header)}
    check_counts(counts.get(b"vertex", 0), counts.get(b"face", 0))
    if b"format ascii" in header:
        body = re.sub(rb"\n\s*\n", b"\n", body.lstrip())
    else:
        header, body = _readable_ply(header, body)
    # Under another name, trimesh leaves faces as they are listed.
    header = re.sub(rb"element\s+face\b", b"element polygon", header)
    loaded = load_ply(io.BytesIO(header + body), skip_materials=True)
    polygons: list[Sequence[int]] = []
    for name, element in loaded["metadata"]["_ply_raw"].items():
        if name in ("polygon", "tristrips") and element["length"]:
            key = next(key for key in element["properties"] if key.startswith("vertex_ind"))
            lists = element["data"][key]
            lists = lists["f1"] if lists.dtype.names else lists  # binary ones follow their count
            lists = lists.reshape(1, -1) if element["length"] == 1 == lists.ndim else lists
            if len(lists) < element["length"]:
                raise InputError(_CUT_SHORT)
            polygons += lists.tolist() if name == "polygon" else _strip_triangles(lists)
    return np.asarray(loaded.get("vertices", []), float), polygons


def _readable_ply(header: bytes, body: bytes) -> tuple[bytes, bytes]:
    """trimesh takes binary lists to be of one length, so all but plain triangles become text."""
    order = ">" if b"big_endian" in header else "<"
    elements: list[tuple[int, list[list[str]]]] = []  # a count of rows, and each property's types
    for key, *words in map(str.split, header.decode().splitlines()):
        if key == "element":
            elements.append((int(words[1]), []))
        elif key == "property":
            elements[-1][1].append([_PLY_CODES[word] for word in words[:-1] if word != "list"])
    bytes_if_triangles = sum(
        rows * struct.calcsize(order + first + "".join(items) * 3)
        for rows, properties in elements
        for first, *items in properties
    )
    if len(body) == bytes_if_triangles:
        return header, body
    stream = io.BytesIO(body)

    def take(code: str, count: int = 1) -> tuple[Any, ...]:
        check_counts(count, 0)
        layout = f"{order}{count}{code}"
        return struct.unpack(layout, stream.read(struct.calcsize(layout)))

    def line(properties: list[list[str]]) -> str:
        numbers: list[Any] = []
        for first, *items in properties:
            numbers += take(first)
            if items:
                numbers += take(items[0], numbers[-1])
        return " ".join(map(str, numbers))

    lines = (line(properties) for rows, properties in elements if properties for _ in range(rows))
    return re.sub(rb"binary\w+", b"ascii", header), "\n".join(lines).encode()


def _strip_triangles(lists: Ints) -> list[list[int]]:
    """−1 ends a strip, and a repeated vertex joins two with triangles of no area."""
    joined = np.concatenate([np.r_[strip, -1] for strip in lists]).astype(np.int64)
    strips = [strip[:-1] for strip in np.split(joined, np.flatnonzero(joined == -1) + 1)]
    check_counts(0, sum(len(strip[2:]) for strip in strips))
    faces = trimesh.util.triangle_strips_to_faces([strip for strip in strips if len(strip) > 2])
    return [face for face in faces.tolist() if len(set(face)) == 3]


def _stl(data: bytes) -> tuple[Floats, Polygons]:
    faces = int.from_bytes(data[80:84], "little")
    if len(data) != 84 + 50 * faces:  # so it is text, whose names may be in any encoding
        data = data.decode(errors="replace").encode()
        faces = data.lower().count(b"endfacet")
    check_counts(3 * faces, faces)
    mesh = trimesh.load_mesh(io.BytesIO(data), "stl", process=False)
    if len(mesh.faces) < faces:
        raise InputError(_CUT_SHORT)
    return mesh.vertices, mesh.faces


def _gltf(data: bytes, path: Path) -> tuple[Floats, Polygons]:
    """Every copy of every part, where the scene's nodes place it."""
    kind = path.suffix[1:].lower()
    index = json.loads(
        data[20 : 20 + int.from_bytes(data[12:16], "little")] if kind == "glb" else data
    )
    parts = [part for mesh in index.get("meshes", []) for part in mesh["primitives"]]
    unread = [*filter(_GLTF_SHAPING.search, index.get("extensionsUsed", []))]
    if unread or any(part.get("mode") == _GLTF_FAN for part in parts):
        raise InputError(
            f"it uses {', '.join(unread) or 'triangle fans'}, which cannot be read. "
            "Export it as plain triangles, without compression."
        )
    check_counts(max((each["count"] for each in index.get("accessors", [])), default=0), 0)
    resolver = trimesh.resolvers.FilePathResolver(str(path))
    scene = trimesh.load_scene(io.BytesIO(data), kind, resolver, process=False, skip_materials=True)
    copies = [scene.geometry[scene.graph[node][1]] for node in scene.graph.nodes_geometry]
    check_counts(0, sum(len(copy.faces) for copy in copies if isinstance(copy, trimesh.Trimesh)))
    mesh = scene.to_mesh()
    return mesh.vertices, mesh.faces
