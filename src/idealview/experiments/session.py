"""Reading a session folder. It is data: opening one runs no code that it names."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from idealview.arrays import Floats, Ints
from idealview.errors import InputError, located
from idealview.experiments.archive import load_scene
from idealview.experiments.damage import damage_reported, stored_images, stored_numbers
from idealview.experiments.experiment import Experiment
from idealview.experiments.header import Header, read_header
from idealview.experiments.rounding import with_exact_levels
from idealview.experiments.rows import TrialRow, bad_cell, read_rows
from idealview.experiments.schedule import Schedule
from idealview.experiments.tasks import Presentation
from idealview.files import StrPath
from idealview.streams import stream

HEADER, TRIALS, VERTICES = "session.json", "trials.csv", "vertices.csv"
TRAINING, PRACTICE = "training.csv", "practice.csv"
SCENE, FRAMES = "scene", "frames"


@dataclass(frozen=True, eq=False)
class Session:
    folder: Path
    header: Header
    experiment: Experiment
    rows: list[TrialRow]

    @classmethod
    def open(cls, folder: Path, code_folder: Path = Path()) -> "Session":
        with damage_reported(folder / HEADER):
            header = read_header(folder / HEADER)
        study, path = header.study, folder / TRIALS
        experiment = Experiment(study, load_scene(header.scene, study, folder / SCENE), code_folder)
        with damage_reported(path):
            session = cls(folder, header, experiment, read_rows(path, study, header.mode))
            with located(path):
                rows = with_exact_levels(session.rows, session.new_schedule, study.procedure.levels)
        for row in rows:
            if column := session._cell_outside_the_design(row):
                raise bad_cell(path, row.trial, column, getattr(row, column))
        return replace(session, rows=rows)

    @property
    def trials_done(self) -> int:
        return sum(row.valid for row in self.rows)

    @property
    def is_finished(self) -> bool:
        """A trial that was made invalid by hand, and so has no flag, reopens nothing."""
        return (
            sum(row.valid or not row.flag for row in self.rows) >= self.header.study.session_trials
        )

    def stream(self, *purpose: str | int) -> np.random.Generator:
        """A random stream that no other participant, session or cell of a sweep shares."""
        header = self.header
        identity = header.participant, header.session, header.study.name, header.study.cell_label
        return stream(header.study.seed, *identity, *purpose)

    def new_schedule(self) -> Schedule:
        """As it was before the first trial."""
        return Schedule(self.experiment, self.header.level_ranges, self.stream)

    def frames(self, trials: Iterable[int]) -> Floats:
        """Frames as they were shown, (trials, height, width). Vertex trials vary in size."""
        camera = self.experiment.scene.camera
        shape = (camera.height, camera.width) if self.header.study.noise.kind == "pixel" else None
        return np.stack([stored_images(frame_path(self.folder, trial), shape) for trial in trials])

    def presentation(self, trials: Ints) -> Presentation:
        """Stored trials of one condition, as a model receives them."""
        rows = [self.rows[trial] for trial in trials]
        pixel_noise = self.header.study.noise.kind == "pixel"
        return Presentation.of(
            self.experiment,
            self.experiment.study.conditions[rows[0].condition],
            self.frames(trials) if pixel_noise else self.points[trials],
            np.array([row.level for row in rows]),
            np.array([row.object or 0 for row in rows]),
        )

    @cached_property
    def points(self) -> Floats:
        """The jittered vertices of vertex trials, (trials, copies, n, 3)."""
        copies, path = self.header.study.task.copies, self.folder / VERTICES
        shape = len(self.rows), copies, len(self.experiment.scene.learned.shapes[0].vertices)
        if not self.rows:
            return np.empty((*shape, 3))
        with damage_reported(path):
            table = stored_numbers(path, 6, math.prod(shape))
            if (np.indices(shape).reshape(3, -1) != table[:, :3].T).any():
                raise ValueError("it is not in order of trial, copy and vertex")
        return table[:, 3:].reshape(*shape, 3)

    def _cell_outside_the_design(self, row: TrialRow) -> str:
        scene, (lowest, highest) = self.experiment.scene, self.header.level_ranges[row.condition]
        views, pose = scene.tests[row.views], ("azimuth_deg", "elevation_deg", "roll_deg")
        is_posed = row.object is not None and bool(scene.learned.shapes)
        possible = {
            "level": 0.999 * lowest <= row.level <= 1.001 * highest,
            "view": views is None or 0 <= (row.view or 0) < len(views),
            "shift_down": abs(row.shift_down) <= scene.shift_pixels,
            "shift_right": abs(row.shift_right) <= scene.shift_pixels,
            **{angle: (getattr(row, angle) is not None) == is_posed for angle in pose},
        }
        return next((column for column, is_possible in possible.items() if not is_possible), "")


def frame_path(folder: Path, trial: int) -> Path:
    return folder / FRAMES / f"{trial:06d}.tif"


def find_sessions(paths: Iterable[StrPath]) -> list[Path]:
    """The session folders at or under the paths, each once."""
    found: dict[Path, Path] = {}
    for path in map(Path, paths):
        inside = list(_sessions_under(path.parent if path.name in (HEADER, TRIALS) else path))
        if not inside:
            raise InputError(f"{path}: no session is there. Name a folder that `run` made.")
        found |= {folder.resolve(): folder for folder in inside}
    if not found:
        raise InputError("no session was named. Name a folder that `run` made.")
    return list(found.values())


def _sessions_under(folder: Path) -> Iterator[Path]:
    if (folder / HEADER).is_file():
        yield folder
    elif (folder / TRIALS).is_file() and (folder / FRAMES).is_dir():
        raise InputError(
            f"{folder}: this session has lost its {HEADER}. Restore it, or move the folder."
        )
    elif folder.is_dir():
        for inner in sorted(folder.iterdir()):
            if not inner.name.startswith("."):
                yield from _sessions_under(inner)
