"""Reading a session folder. It is data: opening one runs no code that it names."""

import logging
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from idealview.arrays import Floats
from idealview.errors import InputError, located
from idealview.experiments.dealing import Dealer, Truth
from idealview.experiments.drawing import draw_trial, gives
from idealview.experiments.experiment import Experiment
from idealview.experiments.record.archive import load_scene
from idealview.experiments.record.base import Record
from idealview.experiments.record.exclusions import exclusion_files, read_exclusions
from idealview.experiments.record.header import read_header
from idealview.experiments.record.integrity import checksum, corruption_reported, stored_images
from idealview.experiments.record.journal import Entry, read_journal, reconciled
from idealview.experiments.record.rounding import with_exact_levels
from idealview.experiments.record.rows import TrialRow, bad_cell, read_rows
from idealview.experiments.record.vertices import read_points
from idealview.experiments.trials import NoisyTrials
from idealview.files import StrPath

log = logging.getLogger(__name__)

HEADER, TRIALS, JOURNAL, VERTICES = "session.json", "trials.csv", "answers.log", "vertices.csv"
TRAINING, PRACTICE = "training.csv", "practice.csv"
SCENE, FRAMES = "scene", "frames"

_TRIALS_TO_TELL_STREAMS = 40  # another stream gives as many of the same answers once in 2⁴⁰


@dataclass(frozen=True, eq=False)
class StoredRecord(Record):
    folder: Path
    journal: list[Entry]
    listed: int  # how many of the rows trials.csv has; the rest come from the journal

    @classmethod
    def open(cls, folder: Path) -> "StoredRecord":
        with corruption_reported(folder / HEADER):
            header = read_header(folder / HEADER)
        study, path = header.study, folder / TRIALS
        experiment = Experiment(study, load_scene(header.scene, study, folder / SCENE))
        journal = read_journal(folder / JOURNAL, header)
        record = cls(header, experiment, [], folder, journal, 0)
        try:
            listed = record._listed_rows() if path.exists() or not journal else []
            with located(path):
                rows = reconciled(listed, [entry.row for entry in journal])
        except InputError as error:
            if not journal:
                raise
            remedy = f"If you move it away, the trials are taken from {JOURNAL}, without edits."
            raise InputError(f"{error} {remedy}") from error
        for row in rows:
            if column := record._cell_outside_the_design(row):
                raise bad_cell(path, row.trial, column, getattr(row, column))
        return replace(record, rows=rows, listed=len(listed))

    @property
    def where(self) -> str:
        return str(self.folder)

    def frames(self, trials: Iterable[int]) -> Floats:
        return np.stack([self._frames(trial) for trial in trials])

    def vertices(self, trials: Iterable[int]) -> Floats:
        return np.stack([self._vertices(trial) for trial in trials])

    def exclusions(self) -> dict[int, str]:
        return read_exclusions(self.folder, len(self.rows))

    @cached_property
    def points(self) -> Floats:
        """What vertices.csv holds, unchecked: (trials, stimuli, n, 3), with NaN for a gap."""
        vertices = len(self.experiment.scene.learned.shapes[0].vertices)
        shape = len(self.rows), self.header.study.task.stimuli, vertices
        return read_points(self.folder / VERTICES, shape)

    @cached_property
    def can_be_redrawn(self) -> bool:
        """Whether the trials follow from the seed and the IDs, which someone may have edited."""
        dealer = Dealer(self)
        for row in self.rows[:_TRIALS_TO_TELL_STREAMS]:
            drawn = self._redrawn(row, dealer.deal(row.trial, row.condition, row.repeat_of))
            truth = Truth.of_trial(drawn.truths, is_listed=row.view is not None)
            if truth != Truth.of_row(row):
                return False
            dealer.discard(replace(row, valid=not row.flag))
        return True

    def _listed_rows(self) -> list[TrialRow]:
        path, study = self.folder / TRIALS, self.header.study
        with corruption_reported(path):
            rows = read_rows(path, self.header)
            if len(rows) <= len(self.journal):
                return rows
            with located(path):
                return with_exact_levels(rows, self.new_schedule, study.procedure.levels)

    def _frames(self, trial: int) -> Floats:
        path, camera = frame_path(self.folder, trial), self.experiment.scene.camera
        study, shape = self.header.study, (camera.height, camera.width)
        is_scored = not study.noise.on_vertices
        expected = (2, *shape) if study.task.has_first_view else shape
        frames = stored_images(path, expected if is_scored else None)
        frames, crc = frames.reshape(-1, *frames.shape[-2:]), self._entry(trial).frame_crc
        if (crc or is_scored) and not self._was_shown(trial, frames, crc):
            raise InputError(
                f"{path}: this is not the frame that trial {trial} showed. Restore it."
            )
        return frames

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
        if not self.can_be_redrawn:
            return True
        return gives(self._redrawn(row, Truth.of_row(row)), row.level, stored, self.header.display)

    def _redrawn(self, row: TrialRow, truth: Truth | None) -> NoisyTrials:
        condition, display = self.experiment.conditions[row.condition], self.header.display
        rng = self.stimulus_stream(row.trial, row.repeat_of)
        return draw_trial(self.experiment, condition, truth, display, rng=rng)

    def _cell_outside_the_design(self, row: TrialRow) -> str:
        scene, (lowest, highest) = self.experiment.scene, self.header.level_ranges[row.condition]
        views, pose = scene.tests[row.views], ("azimuth_deg", "elevation_deg", "roll_deg")
        is_posed = row.object is not None and bool(scene.learned.shapes)
        possible = {
            "level": 0.999 * lowest <= row.level <= 1.001 * highest,
            "view": views is None or 0 <= (row.view or 0) < len(views),
            "first_view": 0 <= (row.first_view or 0) < len(scene.learned),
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
