"""Reading a session folder. It is data: opening one runs no code that it names."""

import logging
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from idealview.arrays import Floats, Ints
from idealview.errors import InputError, located
from idealview.experiments.drawing import draw_trial, gives, has_truth_of
from idealview.experiments.experiment import Experiment
from idealview.experiments.record.archive import load_scene
from idealview.experiments.record.exclusions import exclusion_files
from idealview.experiments.record.header import Header, read_header
from idealview.experiments.record.integrity import checksum, corruption_reported, stored_images
from idealview.experiments.record.journal import Entry, read_journal, reconciled
from idealview.experiments.record.rounding import with_exact_levels
from idealview.experiments.record.rows import TrialRow, bad_cell, read_rows
from idealview.experiments.record.vertices import read_points
from idealview.experiments.schedule import Schedule
from idealview.experiments.tasks import Presentation, withheld_objects
from idealview.experiments.trials import NoisyTrials
from idealview.files import StrPath
from idealview.streams import stream

log = logging.getLogger(__name__)

HEADER, TRIALS, JOURNAL, VERTICES = "session.json", "trials.csv", "answers.log", "vertices.csv"
TRAINING, PRACTICE = "training.csv", "practice.csv"
SCENE, FRAMES = "scene", "frames"

_TRIALS_TO_TELL_STREAMS = 40  # another stream gives as many of the same answers once in 2⁴⁰


@dataclass(frozen=True, eq=False)
class Record:
    folder: Path
    header: Header
    experiment: Experiment
    rows: list[TrialRow]
    journal: list[Entry]
    listed: int  # how many of the rows trials.csv has; the rest come from the journal

    @classmethod
    def open(cls, folder: Path, code_folder: Path = Path()) -> "Record":
        with corruption_reported(folder / HEADER):
            header = read_header(folder / HEADER)
        study, path = header.study, folder / TRIALS
        experiment = Experiment(study, load_scene(header.scene, study, folder / SCENE), code_folder)
        journal = read_journal(folder / JOURNAL, study, header.mode)
        session = cls(folder, header, experiment, [], journal, 0)
        try:
            listed = session._listed_rows() if path.exists() or not journal else []
            with located(path):
                rows = reconciled(listed, [entry.row for entry in journal])
        except InputError as error:
            if not journal:
                raise
            remedy = f"If you move it away, the trials are taken from {JOURNAL}, without edits."
            raise InputError(f"{error} {remedy}") from error
        for row in rows:
            if column := session._cell_outside_the_design(row):
                raise bad_cell(path, row.trial, column, getattr(row, column))
        return replace(session, rows=rows, listed=len(listed))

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

    def stimulus_stream(self, trial: int, repeat_of: int | None) -> np.random.Generator:
        return self.stream("stimulus", trial if repeat_of is None else repeat_of)

    def new_schedule(self) -> Schedule:
        """As it was before the first trial."""
        return Schedule(self.experiment, self.header.level_ranges, self.stream)

    def frames(self, trials: Iterable[int]) -> Floats:
        """Frames as they were shown, (trials, height, width). Vertex trials vary in size."""
        return np.stack([self._frame(trial) for trial in trials])

    def vertices(self, trials: Iterable[int]) -> Floats:
        """Jittered vertices as they were shown, (trials, copies, n, 3)."""
        return np.stack([self._vertices(trial) for trial in trials])

    def presentation(self, trials: Ints) -> Presentation:
        """Stored trials of one condition, as a model receives them."""
        rows = [self.rows[trial] for trial in trials]
        pixel_noise = self.header.study.noise.kind == "pixel"
        objects = np.array([row.object or 0 for row in rows])
        return Presentation.of(
            self.experiment,
            self.experiment.study.conditions[rows[0].condition],
            self.frames(trials) if pixel_noise else self.vertices(trials),
            np.array([row.level for row in rows]),
            objects,
            withheld_objects(self.header.study, objects, rng=self.stream("withheld", trials[0])),
        )

    @cached_property
    def points(self) -> Floats:
        """What vertices.csv holds, unchecked: (trials, copies, n, 3), with NaN for a gap."""
        vertices = len(self.experiment.scene.learned.shapes[0].vertices)
        shape = len(self.rows), self.header.study.task.copies, vertices
        return read_points(self.folder / VERTICES, shape)

    @cached_property
    def can_be_redrawn(self) -> bool:
        """Whether the trials follow from the seed and the IDs, which someone may have edited."""
        rows = self.rows[:_TRIALS_TO_TELL_STREAMS]
        return all(has_truth_of(self._redrawn(row), row) for row in rows)

    def _listed_rows(self) -> list[TrialRow]:
        path, study = self.folder / TRIALS, self.header.study
        with corruption_reported(path):
            rows = read_rows(path, study, self.header.mode)
            if len(rows) <= len(self.journal):
                return rows
            with located(path):
                return with_exact_levels(rows, self.new_schedule, study.procedure.levels)

    def _frame(self, trial: int) -> Floats:
        path, camera = frame_path(self.folder, trial), self.experiment.scene.camera
        is_scored = self.header.study.noise.kind == "pixel"
        frame = stored_images(path, (camera.height, camera.width) if is_scored else None)
        crc = self._entry(trial).frame_crc
        if (crc or is_scored) and not self._was_shown(trial, frame, crc):
            raise InputError(
                f"{path}: this is not the frame that trial {trial} showed. Restore it."
            )
        return frame

    def _vertices(self, trial: int) -> Floats:
        points, crc = self.points[trial], self._entry(trial).vertices_crc
        if np.isnan(points).any() or not self._was_shown(trial, points, crc):
            raise InputError(
                f"{self.folder / VERTICES}: it lacks the vertices that trial {trial} showed. "
                "Restore it."
            )
        return points

    def _entry(self, trial: int) -> Entry:
        return self.journal[trial] if trial < len(self.journal) else Entry(self.rows[trial])

    def _was_shown(self, trial: int, stored: Floats, crc: str) -> bool:
        """By its checksum or, where there is none, by drawing the trial again."""
        if crc:
            return checksum(stored) == crc
        row = self.rows[trial]
        return not self.can_be_redrawn or gives(
            self._redrawn(row), row.level, stored, self.header.display
        )

    def _redrawn(self, row: TrialRow) -> NoisyTrials:
        condition, display = self.header.study.conditions[row.condition], self.header.display
        rng = self.stimulus_stream(row.trial, row.repeat_of)
        return draw_trial(self.experiment, condition, display.dither_sd if display else 0, rng=rng)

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
        inside = list(sessions_under(path.parent if path.name in (HEADER, TRIALS) else path))
        if not inside:
            raise InputError(f"{path}: no session is there. Name a folder that `run` made.")
        found |= {folder.resolve(): folder for folder in inside}
    if not found:
        raise InputError("no session was named. Name a folder that `run` made.")
    return list(found.values())


def sessions_under(folder: Path) -> Iterator[Path]:
    if (folder / HEADER).is_file():
        yield folder
    elif (folder / TRIALS).is_file() and (folder / FRAMES).is_dir():
        raise InputError(
            f"{folder}: this session has lost its {HEADER}. Restore it, or move the folder."
        )
    elif folder.is_dir():
        for path in exclusion_files(folder):
            log.warning(f"{path} is not used. Exclusions go in each session's own folder.")
        for inner in sorted(folder.iterdir()):
            if not inner.name.startswith("."):
                yield from sessions_under(inner)
