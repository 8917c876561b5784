"""The record of one cell of a session, wherever it is kept."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol

import numpy as np

from idealview.arrays import Floats, Ints
from idealview.experiments.experiment import Experiment
from idealview.experiments.record.header import Header
from idealview.experiments.record.rows import COLUMNS, TrialRow, design_cells, own_columns
from idealview.experiments.schedule import Schedule
from idealview.experiments.trials import presentation, withheld_objects
from idealview.stimuli import poses
from idealview.streams import stream
from idealview.tasks.presentation import Presentation

if TYPE_CHECKING:  # slow to import, and a running session does without it
    import pandas as pd

_WHOLE_NUMBERS = ["object", "view", "repeat_of", "response", "correct", "dropped_frames"]
_ANGLES = ["azimuth_deg", "elevation_deg", "roll_deg"]
_MEASURES = ["noise_sd", *_ANGLES, "rt_s", "exposure_s"]


class Writer(Protocol):
    """A trial's stimulus is saved before it is shown, and its row once it is answered."""

    def save_stimulus(self, trial: int, frames: Floats, points: Floats | None) -> None: ...

    def append(self, row: TrialRow) -> None: ...


@dataclass(frozen=True, eq=False)
class Record(ABC):
    header: Header
    experiment: Experiment
    rows: list[TrialRow]

    @property
    @abstractmethod
    def where(self) -> str:
        """For messages."""

    @abstractmethod
    def frames(self, trials: Iterable[int]) -> Floats:
        """As they were shown, (trials, intervals, height, width). Vertex trials vary in size."""

    @abstractmethod
    def vertices(self, trials: Iterable[int]) -> Floats:
        """Jittered vertices as they were shown, (trials, stimuli, n, 3)."""

    def exclusions(self) -> dict[int, str]:
        """The experimenter's reason for leaving out each of some trials."""
        return {}

    @property
    def trials_done(self) -> int:
        return sum(row.valid for row in self.rows)

    @property
    def is_finished(self) -> bool:
        """A trial that was made invalid by hand, and so has no flag, reopens nothing."""
        answered = sum(row.valid or not row.flag for row in self.rows)
        return answered >= self.header.study.session_trials

    def stream(self, *purpose: str | int) -> np.random.Generator:
        """A random stream that no other participant, session or cell of a sweep shares."""
        header = self.header
        identity = header.participant, header.session, header.study.name, header.study.cell_label
        return stream(header.study.seed, *identity, *purpose)

    def stimulus_stream(self, trial: int, repeat_of: int | None) -> np.random.Generator:
        return self.stream("stimulus", trial if repeat_of is None else repeat_of)

    def new_schedule(self) -> Schedule:
        """As it was before the first trial."""
        ranges, is_balanced = self.header.level_ranges, self.header.is_balanced
        return Schedule(self.experiment, ranges, self.stream, is_balanced=is_balanced)

    def presentation(self, trials: Ints) -> Presentation:
        """Trials of one condition, as a model receives them."""
        rows = [self.rows[trial] for trial in trials]
        condition = self.experiment.conditions[rows[0].condition]
        objects = np.array([row.object or 0 for row in rows])
        return presentation(
            self.experiment,
            condition,
            self.vertices(trials) if condition.noise.on_vertices else self.frames(trials),
            np.array([row.level for row in rows]),
            objects,
            withheld_objects(self.header.study, objects, rng=self.stream("withheld", trials[0])),
        )

    def table(self) -> "pd.DataFrame":
        """The trials, with their factors, and how far each pose is from a learned one.

        An excluded trial is not valid, and has its reason in `exclusion`.
        """
        import pandas as pd

        header, learned = self.header, self.experiment.scene.learned.rotations
        names = [*dict.fromkeys([*COLUMNS, *own_columns(header)])]
        table = pd.DataFrame([vars(row) for row in self.rows], columns=names)
        types = dict.fromkeys(_WHOLE_NUMBERS, "Int64") | dict.fromkeys(_MEASURES, float)
        table = table.astype(types | {"valid": bool}).assign(**design_cells(header))
        table.insert(0, "participant", header.participant)
        table.insert(1, "session", header.session)
        excluded = self.exclusions()
        table["exclusion"] = pd.Series([excluded.get(trial) for trial in table.trial], dtype=object)
        table["valid"] &= table.exclusion.isna()
        table["from_learned_deg"] = table["from_virtual_deg"] = np.nan
        posed = table.azimuth_deg.notna()
        if learned is not None and posed.any():
            shown = poses.listed(table.loc[posed, _ANGLES].to_numpy().tolist())
            for name, known in (("learned", learned), ("virtual", poses.mirrored(learned))):
                angles_deg = poses.nearest_angle_deg(shown, known).round(3)
                table.loc[posed, f"from_{name}_deg"] = angles_deg
        return table
