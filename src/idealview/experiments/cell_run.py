"""One cell of a session while it runs: its staircases, its decks and its record."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, field, replace
from typing import Literal

import numpy as np

from idealview.arrays import Floats
from idealview.experiments.blocks import Cell
from idealview.experiments.dealing import Dealer, Truth
from idealview.experiments.drawing import draw_trial
from idealview.experiments.experiment import Experiment
from idealview.experiments.levels import level_range
from idealview.experiments.record.base import Record, Writer
from idealview.experiments.record.header import DisplayFacts
from idealview.experiments.record.rows import TrialRow
from idealview.experiments.schedule import Slot
from idealview.experiments.steps import Feedback, Response, Steps, Trial
from idealview.experiments.trials import NoisyTrials, presentation
from idealview.experiments.wording import filled
from idealview.stimuli.noise.base import LevelRange
from idealview.stimuli.poses import angles_deg
from idealview.tasks.base import Phase

Displayable = Callable[[Floats, np.random.Generator], tuple[Floats, float]]


@dataclass(frozen=True, eq=False)
class Setup:
    """How a front end will show one cell."""

    level_ranges: list[LevelRange]
    deg_per_pixel: float
    display: DisplayFacts | None = None
    full_contrast: float = 1.0  # of views without noise
    # Frames as the display will really show them, and the proportion that had to be clipped.
    displayable: Displayable = lambda frames, rng: (frames, 0.0)
    cautions: list[str] = field(default_factory=list)  # for the experimenter

    @classmethod
    def without_display(cls, experiment: Experiment) -> "Setup":
        ranges = [level_range(experiment, condition) for condition in experiment.conditions]
        return cls(ranges, experiment.scene.camera.deg_per_pixel)


class CellRun:
    """Its state follows from the record's rows, so a stored session resumes where it was."""

    def __init__(self, cell: Cell, record: Record, writer: Writer, setup: Setup) -> None:
        self.number, self.study, self.wording = cell.number, cell.experiment.study, cell.wording
        self.record, self.setup, self._writer = record, setup, writer
        self._schedule, self._dealer = record.new_schedule(), Dealer(record)
        self._was_finished = record.is_finished
        for row in record.rows:
            self._take_in(row)

    @property
    def trials_left(self) -> int:
        return 0 if self._was_finished else max(self.study.session_trials - self._schedule.done, 0)

    def trial(self, session_trial: int) -> Steps[TrialRow]:
        """Its stimulus is saved before it is shown, and its row as soon as it is answered."""
        record, slot = self.record, self._schedule.ask()
        assert slot is not None
        truth = self._dealer.deal(slot.trial, slot.condition, slot.repeat_of)
        rng = record.stimulus_stream(slot.trial, slot.repeat_of)
        row = yield from self._ask("trial", record.experiment, slot, truth, rng)
        if record.header.blocks:
            row = replace(row, session_trial=session_trial)
        self._writer.append(row)
        self._take_in(row)
        return row

    def practice_trial(self, experiment: Experiment, slot: Slot) -> Steps[TrialRow]:
        rng = self.record.stream("practice", slot.trial)
        return (yield from self._ask("practice", experiment, slot, None, rng))

    def feedback(self, flag: str | None, correct: bool | None, answer: str = "") -> Steps[None]:
        """A wrong response is followed by the right `answer`, if one is given."""
        text = self.study.session.text
        if correct:
            yield Feedback(self.number, text.correct)
        elif correct is not None or flag == "no_response":
            verdict = text.too_slow if correct is None else text.wrong
            lines = [verdict, filled(text.right_answer, answer=answer)] if answer else [verdict]
            yield Feedback(self.number, "\n".join(lines))

    def _take_in(self, row: TrialRow) -> None:
        slot = Slot(row.trial, row.condition, row.level, row.repeat_of)
        self._schedule.tell(slot, correct=bool(row.correct), valid=row.valid)
        self._dealer.discard(row)

    def _ask(
        self,
        purpose: Literal["trial", "practice"],
        experiment: Experiment,
        slot: Slot,
        truth: Truth | None,
        rng: np.random.Generator,
    ) -> Steps[TrialRow]:
        condition, wording = experiment.conditions[slot.condition], self.wording
        drawn = draw_trial(experiment, condition, truth, self.record.header.display, rng=rng)
        shown, truths = drawn.shown(slot.level), drawn.truths
        frames, clipped = self.setup.displayable(drawn.frames(shown), rng)
        points = shown[0] if condition.noise.on_vertices else None
        if purpose == "trial":
            self._writer.save_stimulus(slot.trial, frames, points)
        scored, levels = frames[None] if points is None else shown, np.array([slot.level])
        cue = [Phase("cue", condition.timing.cue_s, "a cue")] if wording.cue else []
        response = yield Trial(
            self.number,
            purpose,
            frames,
            slot.level,
            wording.question,
            wording.choices,
            [*cue, *self.study.timeline],
            wording.cue,
            int(truths.object[0]) if condition.task.names_object else None,
            wording.names,
            condition,
            experiment,
            self.record.stream("response", slot.trial) if purpose == "trial" else rng,
            presentation(experiment, condition, scored, levels, truths.object, truths.withheld),
        )
        return self._row(slot, drawn, clipped, response)

    def _row(self, slot: Slot, drawn: NoisyTrials, clipped: float, response: Response) -> TrialRow:
        truths, condition = drawn.truths, self.record.experiment.conditions[slot.condition]
        is_listed = drawn.experiment.scene.tests[condition.views] is not None
        truth, rotations, pose = (
            Truth.of_trial(truths, is_listed=is_listed),
            truths.views.rotations,
            [None] * 3,
        )
        if truths.present[0] and rotations is not None:
            pose = angles_deg(rotations[truths.view])[0].round(6).tolist()
        return TrialRow(
            **asdict(slot),
            **truth._asdict(),
            views=condition.views,
            noise_sd=condition.noise_sd,
            azimuth_deg=pose[0],
            elevation_deg=pose[1],
            roll_deg=pose[2],
            shift_down=int(truths.shift[0, 0]),
            shift_right=int(truths.shift[0, 1]),
            response=response.choice,
            correct=None if response.choice is None else response.choice == truth.answer,
            rt_s=response.rt_s,
            exposure_s=response.exposure_s,
            dropped_frames=response.dropped_frames,
            clipped_share=clipped,
            mode=self.record.header.mode,
            flag=response.flag or None,
            valid=response.choice is not None and not response.flag,
        )
