"""What comes before a block's trials: learning the objects, a test of that, and practice.

Each step is written down as it happens, and a finished one is not done again on resuming.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import product
from pathlib import Path

from idealview.config.session import Training
from idealview.errors import InputError
from idealview.experiments.cell_run import CellRun
from idealview.experiments.experiment import Experiment
from idealview.experiments.levels import practice_strength
from idealview.experiments.record.log import Log
from idealview.experiments.record.rows import COLUMNS
from idealview.experiments.record.stored import PRACTICE, TRAINING
from idealview.experiments.schedule import Slot
from idealview.experiments.steps import LearnedView, Page, Steps, Trial
from idealview.experiments.wording import filled
from idealview.tasks.base import fixation, stimulus

_TRAINING_COLUMNS = ["round", "phase", "object", "view", "response", "correct", "seconds", "passed"]


def check_training(experiment: Experiment) -> None:
    study, training = experiment.study, experiment.study.training or Training()
    if training.rock_deg and not experiment.scene.learned.shapes:
        raise InputError("training.rock_deg: ready-made views cannot be turned. Remove it.")
    if training.accuracy and study.learned_objects < 2:
        raise InputError("training.accuracy: naming one object tests nothing. Remove it.")


def training(cell: CellRun, folder: Path) -> Steps[None]:
    """The learned views, in rounds until the test, if there is one, is passed."""
    plan, text = cell.study.training or Training(), cell.study.session.text
    log = Log(folder / TRAINING, _TRAINING_COLUMNS)
    if any(row.get("passed") == "1" for row in log.rows):
        return
    first = len({row.get("round") for row in log.rows})
    learned = cell.record.experiment.scene.learned
    views = list(product(range(cell.study.learned_objects), range(len(learned))))
    words = text.learning
    for round_ in range(first, first + plan.max_rounds):
        yield Page(cell.number, "learning", words, cell.wording.set_name)
        for count, (object_, view) in enumerate(views * plan.repeats, start=1):
            response = yield LearnedView(cell.number, object_, view, cell.wording.names[object_])
            log.append(
                round=round_,
                phase="learn",
                object=object_,
                view=view,
                seconds=response.rt_s,
                passed=not plan.accuracy and count == len(views) * plan.repeats,
            )
        if not plan.accuracy:
            return
        order = cell.record.stream("training", round_).permutation(views * plan.test_repeats)
        accuracy = yield from _naming_test(cell, log, round_, order.tolist(), plan.accuracy)
        if accuracy >= plan.accuracy:
            return
        words = filled(text.test_again, percent=round(100 * accuracy))
    raise InputError(
        f"{folder}: after {plan.max_rounds} rounds of training, the participant named "
        f"{accuracy:.0%} correctly, short of {plan.accuracy:.0%}. The same command gives more."
    )


def practice(cells: Sequence[CellRun], folders: Sequence[Path]) -> Steps[None]:
    """Easy trials of each cell in turn. They show learned views, so that test views stay new."""
    logs = [Log(folder / PRACTICE, COLUMNS) for folder in folders]
    settings, done = cells[0].study.session, sum(len(log.rows) for log in logs)
    if done < settings.practice_trials:
        yield Page(cells[0].number, "practice", settings.text.practice)
    for count in range(done, settings.practice_trials):
        trial, place = divmod(count, len(cells))
        cell, experiment = cells[place], _on_learned_views(cells[place].record.experiment)
        index = trial % len(experiment.conditions)
        condition, levels = experiment.conditions[index], cell.record.header.level_ranges[index]
        strength = practice_strength(condition, levels, count / settings.practice_trials)
        slot = Slot(trial, index, float(condition.scale.level(strength)))
        row = yield from cell.practice_trial(experiment, slot)
        logs[place].append(**vars(row) | {"views": "learned"})
        yield from cell.feedback(row.flag, row.correct, cell.wording.choices[row.answer])


def _on_learned_views(experiment: Experiment) -> Experiment:
    scene = experiment.scene
    return replace(
        experiment, scene=replace(scene, tests=dict.fromkeys(scene.tests, scene.learned))
    )


def _naming_test(
    cell: CellRun, log: Log, round_: int, order: list[list[int]], goal: float
) -> Steps[float]:
    """Ask for the name of each clean view, and return the proportion named correctly."""
    experiment, timing, names = cell.record.experiment, cell.study.session, cell.wording.names
    yield Page(cell.number, "test", timing.text.test, cell.wording.set_name)
    right, contrast = 0, cell.setup.full_contrast
    for count, (object_, view) in enumerate(order, start=1):
        response = yield Trial(
            cell.number,
            "naming",
            contrast * experiment.scene.learned.images(object_, slice(view, view + 1)),
            contrast,
            timing.text.test_question,
            names,
            [*fixation(timing), stimulus(timing, "the view")[0]],
            "",
            None,
            names,
            experiment.conditions[0],
            experiment,
            cell.record.stream("naming", round_, count),
        )
        correct = response.choice == object_
        right += correct
        log.append(
            round=round_,
            phase="test",
            object=object_,
            view=view,
            response=response.choice,
            correct=correct,
            seconds=response.rt_s,
            passed=count == len(order) and right / count >= goal,
        )
        yield from cell.feedback(response.flag, correct, names[object_])
    return right / len(order)
