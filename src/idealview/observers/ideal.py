"""`ideal` knows the 3D shapes, and how a condition's poses are drawn."""

from typing import Literal

import numpy as np
from scipy.spatial.transform import Rotation

from idealview.arrays import Floats
from idealview.config.stimuli import NoiseKind
from idealview.errors import InputError
from idealview.observers.interface import Knowledge, Observer
from idealview.observers.snapshot import snapshot
from idealview.stimuli.poses import evenly_spread
from idealview.stimuli.scene import Scene, ViewSet

FIRST_POSES = 1024
_MOST_POSES = 2**18
_AFFORDABLE_TEMPLATES = 2**20
_AFFORDABLE_PIXELS = 550_000_000  # lit ones, over the whole bank: they just stay in memory


def ideal(
    scene: Scene,
    tested: ViewSet | None,
    noise: NoiseKind,
    *,
    poses: Literal["tested", "uniform"],
    max_poses: int | None,
) -> Observer:
    """Sum over the tested views, or over all rotations where those are uniform or withheld.

    All rotations are an integral on vertices, and a bank of `max_poses` poses on pixels.
    """
    if noise == "vertex" and scene.camera.distance_deg:
        raise InputError(
            "under perspective, jitter in depth has no exact likelihood. Remove this observer, "
            'or set image.projection = "orthographic".'
        )
    if poses == "uniform" or tested is None:
        if not scene.learned.shapes:
            raise InputError('ready-made views have no other poses. Remove poses = "uniform".')
        if noise == "vertex":
            from idealview.observers.sphere import AllPosesObserver

            return AllPosesObserver(np.stack([wire.vertices for wire in scene.learned.shapes]))
        tested = scene.posed(pose_bank(max_poses or affordable_poses(scene)))
    return snapshot(Knowledge.of(tested, noise, scene.shift_pixels))


def pose_bank(most: int) -> Floats:
    """Up to `most` poses: directions on a Fibonacci spiral, each at evenly spaced rolls.

    Rolls are a little closer than directions, since they move an image more. For wires, a fresh
    view then lies a fifth nearer the bank, in energy, than with `evenly_spread`.
    """
    rolls = round(1.75 * most ** (1 / 3))
    direction = np.arange(most // rolls)[:, None]
    spin = np.pi * (3 - np.sqrt(5)) * direction
    tilt = np.arccos(1 - (2 * direction + 1) / len(direction))
    roll = 2 * np.pi * (np.arange(rolls) + np.sqrt(2) * direction) / rolls
    angles = np.stack(np.broadcast_arrays(spin, tilt, roll), axis=-1)
    return Rotation.from_euler("zyz", angles.reshape(-1, 3)).as_matrix()


def affordable_poses(scene: Scene) -> int:
    """The default limit on a bank of uniform poses, from what its templates cost."""
    sample, camera = scene.posed(evenly_spread(16)), scene.camera
    lit = sum(np.count_nonzero(sample.images(each)) for each in range(sample.objects)) / len(sample)
    pixels = max(lit, sample.objects * camera.height * camera.width / 32)  # drawing costs too
    templates = sample.objects * (2 * scene.shift_pixels + 1) ** 2
    poses = min(_AFFORDABLE_PIXELS / pixels, _AFFORDABLE_TEMPLATES / templates, _MOST_POSES)
    return max(int(poses // FIRST_POSES), 4) * FIRST_POSES  # convergence takes two doublings
