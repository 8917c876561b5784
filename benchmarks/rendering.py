"""10,000 shaded views at 256², into memory, beside moderngl on Mesa's software renderer.

The peer has its best settings: one channel, culling, lighting at the vertices, and its own 4-sample
anti-aliasing. That is coarser than ours, and `compare` checks that it is.
"""

import time
from dataclasses import replace

import moderngl
import numpy as np
from scipy.spatial.transform import Rotation

from idealview.arrays import batches
from idealview.stimuli.camera import Camera
from idealview.stimuli.render import render_poses
from idealview.stimuli.render.shading import AMBIENT, LIGHT
from idealview.stimuli.render.surface import surface_of
from idealview.stimuli.solids import SOLIDS, solid

VIEWS = 10_000
CAMERA = Camera(256, 256, 2.5 / 256, "shaded")

VERTEX_SHADER = f"""#version 330
uniform mat3 turn;
in vec3 position, normal;
in float weight;
centroid out vec2 lit;
void main() {{
    gl_Position = vec4(turn * position * vec3(1, -1, -1), 1);
    lit = weight * vec2(dot(turn * normal, vec3{LIGHT}), 1);
}}"""
FRAGMENT_SHADER = f"""#version 330
centroid in vec2 lit;
out float brightness;
void main() {{ brightness = mix({AMBIENT}, 1.0, clamp(lit.x / lit.y, 0, 1)); }}"""


def corner_data(mesh):
    """Position in half-fields, normal and weight of each corner, (3m, 7)."""
    surface = surface_of(mesh)
    corners = mesh.vertices[surface.faces]
    flat = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    flat /= np.linalg.norm(flat, axis=1, keepdims=True)
    shared = np.zeros((surface.fans.max() + 1, 3))
    np.add.at(shared, surface.fans, surface.angles[..., None] * flat[:, None])
    normals = shared[surface.fans] / np.linalg.norm(shared[surface.fans], axis=2, keepdims=True)
    positions = corners / (CAMERA.width * CAMERA.deg_per_pixel / 2)
    return np.dstack([positions, normals, surface.weights]).astype("f4")


def peer_renderer():
    """A function like `render_poses`, on OpenGL."""
    context = moderngl.create_context(standalone=True, backend="egl")
    assert "llvmpipe" in context.info["GL_RENDERER"], "Set LIBGL_ALWAYS_SOFTWARE=1."
    context.enable(moderngl.DEPTH_TEST | moderngl.CULL_FACE)
    context.front_face = "cw"  # y is flipped, so that row 0 is at the top
    program = context.program(vertex_shader=VERTEX_SHADER, fragment_shader=FRAGMENT_SHADER)
    size = CAMERA.width, CAMERA.height
    sampled = context.simple_framebuffer(size, components=1, samples=4)
    resolved = context.framebuffer(context.renderbuffer(size, components=1))

    def draw(mesh, rotations):
        buffer = context.buffer(corner_data(mesh).tobytes())
        model = context.vertex_array(program, buffer, "position", "normal", "weight")
        images = np.empty((len(rotations), CAMERA.height, CAMERA.width), np.uint8)
        for image, rotation in zip(images, rotations.astype("f4"), strict=True):
            sampled.use()
            sampled.clear()
            program["turn"].write(rotation.T.tobytes())
            model.render()
            context.copy_framebuffer(resolved, sampled)
            resolved.read_into(image, components=1)
        return images * np.float32(1 / 255)

    return draw


def check_agreement(peer, mesh, rotations):
    """Both match a picture drawn eight times finer, and ours does so better."""
    fine = replace(CAMERA, height=2048, width=2048, deg_per_pixel=CAMERA.deg_per_pixel / 8)
    truth = render_poses(mesh, rotations, fine).reshape(-1, 256, 8, 256, 8).mean(axis=(2, 4))
    our_error = np.sqrt(np.mean((render_poses(mesh, rotations, CAMERA) - truth) ** 2))
    peer_error = np.sqrt(np.mean((peer(mesh, rotations) - truth) ** 2))
    assert our_error < peer_error < 0.01, (our_error, peer_error)


def compare(views: int = VIEWS) -> list[dict]:
    peer, peer_s, ours_s = peer_renderer(), 0.0, 0.0
    rotations = Rotation.random(views // len(SOLIDS), rng=1).as_matrix()
    for name in SOLIDS:
        mesh = solid(name, 2.4)
        check_agreement(peer, mesh, rotations[:4])
        for batch in batches(len(rotations), 1250):  # 330 MB at a time
            start = time.perf_counter()
            peer(mesh, rotations[batch])
            middle = time.perf_counter()
            render_poses(mesh, rotations[batch], CAMERA)
            peer_s, ours_s = peer_s + middle - start, ours_s + time.perf_counter() - middle
    work = f"{views:,} shaded views of the four solids at 256²"
    return [
        {
            "work": work,
            "peer": "moderngl on llvmpipe",
            "peer_s": peer_s,
            "ours_s": ours_s,
            "target": 2,
        }
    ]


if __name__ == "__main__":
    print(compare())
