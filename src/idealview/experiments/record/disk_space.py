"""Whether the disk has room for the trials that are still to come."""

import math
import shutil
from pathlib import Path

from idealview.errors import InputError
from idealview.experiments.experiment import Experiment
from idealview.experiments.record.recorder import frame_bytes

_BLOCK_BYTES = 4096  # a file takes whole blocks
_TIFF_HEADER_BYTES = 300
_ROW_BYTES = 400  # in trials.csv and the journal together
_VERTEX_BYTES = 80
_JITTERED_GROWTH = 2  # a jittered wire is longer than a clean one, and compresses less


def trial_bytes(experiment: Experiment) -> int:
    """About what one trial adds to a session."""
    scene, stimuli = experiment.scene, experiment.study.task.stimuli
    frame, tables = (
        4 * stimuli * scene.camera.height * scene.camera.width + _TIFF_HEADER_BYTES,
        _ROW_BYTES,
    )
    if experiment.study.noise.on_vertices:
        clean = scene.learned.images(0, slice(1))
        frame = _JITTERED_GROWTH * stimuli * len(frame_bytes(clean, compress=True))
        tables += _VERTEX_BYTES * stimuli * len(scene.learned.shapes[0].vertices)
    return math.ceil(frame / _BLOCK_BYTES) * _BLOCK_BYTES + tables


def check_room(folder: Path, needed_bytes: int) -> None:
    home = next(filter(Path.is_dir, [folder := folder.resolve(), *folder.parents]))
    if needed_bytes > (free_bytes := shutil.disk_usage(home).free):
        raise InputError(
            f"{home}: the session needs about {_in_units(needed_bytes)}, but the disk has "
            f"{_in_units(free_bytes)} free. Free some space, choose another disk with --out, or "
            "use fewer trials or image.pixels."
        )


def _in_units(size_bytes: int) -> str:
    return f"{size_bytes / 1e9:,.1f} GB" if size_bytes >= 1e9 else f"{size_bytes / 1e6:.1f} MB"
