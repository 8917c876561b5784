"""The one loop for people and models: ask for a level, make the trial, get a response, write."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass

import numpy as np

from idealview.arrays import Floats
from idealview.errors import InputError
from idealview.experiments.drawing import draw_trial
from idealview.experiments.experiment import Experiment
from idealview.experiments.record.recorder import Recorder
from idealview.experiments.record.rows import TrialRow
from idealview.experiments.record.stored import Record
from idealview.experiments.schedule import Slot
from idealview.experiments.tasks import Presentation
from idealview.experiments.trials import Truths
from idealview.scales import Condition
from idealview.simulation.participant import Participant, Response, Trial
from idealview.stimuli.poses import angles_deg

MAKE_UP_SHARE = 0.1


@dataclass(frozen=True, eq=False)
class MadeTrial:
    """A trial, with what is kept from the participant but goes into the record."""

    trial: Trial
    truths: Truths
    points: Floats | None  # the jittered vertices, (copies, n, 3)
    clipped_share: float


def make_trial(
    experiment: Experiment,
    condition: Condition,
    level: float,
    participant: Participant,
    *,
    rng: np.random.Generator,
) -> MadeTrial:
    drawn = draw_trial(experiment, condition, participant.dither_sd, rng=rng)
    truths, shown = drawn.truths, drawn.shown(level)
    points = shown[0] if experiment.study.noise.kind == "vertex" else None
    exact = shown[0] if points is None else experiment.scene.wire_frame(truths.object[0], points)
    frame, clipped_share = participant.displayable(exact, rng=rng)
    presentation = Presentation.of(
        experiment,
        condition,
        frame[None] if points is None else shown,
        np.array([level]),
        truths.object,
        truths.withheld,
    )
    return MadeTrial(Trial(condition, frame, presentation), truths, points, clipped_share)


def run_trials(session: Record, participant: Participant) -> Iterator[TrialRow]:
    """Run the trials that a session still lacks, and yield each once it is on disk."""
    experiment = session.experiment
    conditions, schedule = experiment.study.conditions, session.new_schedule()
    for row in session.rows:
        slot = Slot(row.trial, row.condition, row.level, row.repeat_of)
        schedule.tell(slot, correct=bool(row.correct), valid=row.valid)
    faults: list[str] = []
    recorder = Recorder(session)
    while next_slot := schedule.ask():
        slot, condition = next_slot, conditions[next_slot.condition]
        rng = session.stimulus_stream(slot.trial, slot.repeat_of)
        made = make_trial(experiment, condition, slot.level, participant, rng=rng)
        recorder.save_stimulus(slot.trial, made.trial.frame, made.points)
        response = participant.respond(made.trial, rng=session.stream("response", slot.trial))
        row = trial_row(session, slot, made, response)
        recorder.append(row)
        schedule.tell(slot, correct=bool(row.correct), valid=row.valid)
        yield row
        if not row.valid:
            faults.append(response.flag)
        if len(faults) > MAKE_UP_SHARE * experiment.study.session_trials:
            raise InputError(
                f"{session.folder}: stopped, since {len(faults)} trials had to be made up, "
                f"over {MAKE_UP_SHARE:.0%} of the session (mostly for "
                f"{max(faults, key=faults.count)}). Mend that, and the same command resumes."
            )
        participant.review(row.correct, schedule.done)


def trial_row(session: Record, slot: Slot, made: MadeTrial, response: Response) -> TrialRow:
    truths, condition = made.truths, made.trial.condition
    answer, present, rotations = int(truths.answer[0]), truths.present[0], truths.views.rotations
    pose = [None] * 3
    if present and rotations is not None:
        pose = angles_deg(rotations[truths.view])[0].round(6).tolist()
    listed = present and session.experiment.scene.tests[condition.views] is not None
    return TrialRow(
        **asdict(slot),
        views=condition.views,
        noise_sd=condition.noise_sd,
        object=int(truths.object[0]) if present else None,
        view=int(truths.view[0]) if listed else None,
        azimuth_deg=pose[0],
        elevation_deg=pose[1],
        roll_deg=pose[2],
        shift_down=int(truths.shift[0, 0]),
        shift_right=int(truths.shift[0, 1]),
        answer=answer,
        response=response.choice,
        correct=None if response.choice is None else response.choice == answer,
        rt_s=response.rt_s,
        exposure_s=response.exposure_s,
        dropped_frames=response.dropped_frames,
        clipped_share=made.clipped_share,
        mode=session.header.mode,
        flag=response.flag or None,
        valid=response.choice is not None and not response.flag,
    )
