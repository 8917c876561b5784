"""What comes before the trials: learning the objects, a test of that, and practice.

Each step is written down as it happens, and a finished one is not done again on resuming.
"""

import math
from dataclasses import replace
from itertools import product

import numpy as np

from idealview.config.session import Training
from idealview.config.study import Study
from idealview.errors import InputError
from idealview.experiments.experiment import Experiment
from idealview.experiments.loop import make_trial, trial_row
from idealview.experiments.record.creation import Log
from idealview.experiments.record.rows import COLUMNS
from idealview.experiments.record.stored import PRACTICE, TRAINING, Record
from idealview.experiments.schedule import Slot
from idealview.experiments.screen.person import Person
from idealview.experiments.screen.wording import filled
from idealview.stimuli import poses

_TRAINING_COLUMNS = ["round", "phase", "object", "view", "response", "correct", "seconds", "passed"]
_PRACTICE_SPAN = 0.25  # of the range of strengths, in logs, from its easy end


def check_training(experiment: Experiment) -> None:
    study, training = experiment.study, experiment.study.training or Training()
    if training.rock_deg and not experiment.scene.learned.shapes:
        raise InputError("training.rock_deg: ready-made views cannot be turned. Remove it.")
    if training.accuracy:
        if study.old_objects < 2:
            raise InputError("training.accuracy: naming one object tests nothing. Remove it.")
        _naming_keys(study)


def train(session: Record, person: Person) -> None:
    """Show the learned views, in rounds until the test, if there is one, is passed."""
    training, text = person.study.training or Training(), person.study.session.text
    log = Log(session.folder / TRAINING, _TRAINING_COLUMNS)
    if any(row.get("passed") == "1" for row in log.rows):
        return
    first = len({row.get("round") for row in log.rows})
    views = list(product(range(person.study.old_objects), range(len(person.scene.learned))))
    words = text.learning
    for round_ in range(first, first + training.max_rounds):
        person.tell("learning", words)
        for count, (object_, view) in enumerate(views * training.repeats, start=1):
            seconds = _show_view(person, training, object_, view)
            passed = not training.accuracy and count == len(views) * training.repeats
            log.append(
                round=round_,
                phase="learn",
                object=object_,
                view=view,
                seconds=seconds,
                passed=passed,
            )
        if not training.accuracy:
            return
        order = session.stream("training", round_).permutation(views * training.test_repeats)
        accuracy = _test(person, log, round_, order.tolist(), training.accuracy)
        if accuracy >= training.accuracy:
            return
        words = filled(text.test_again, percent=round(100 * accuracy))
    raise InputError(
        f"{session.folder}: after {training.max_rounds} rounds of training, the participant named "
        f"{accuracy:.0%} correctly, short of {training.accuracy:.0%}. The same command gives more."
    )


def practise(session: Record, person: Person) -> None:
    """Easy trials with feedback. They show learned views only, so that test views stay new."""
    log = Log(session.folder / PRACTICE, COLUMNS)
    count, scene = person.study.session.practice_trials, person.scene
    learned_only = replace(scene, tests=dict.fromkeys(scene.tests, scene.learned))
    experiment = replace(session.experiment, scene=learned_only)
    session = replace(session, experiment=experiment)
    if len(log.rows) < count:
        person.tell("practice", person.study.session.text.practice)
    for trial in range(len(log.rows), count):
        index, rng = trial % len(experiment.study.conditions), session.stream("practice", trial)
        condition = experiment.study.conditions[index]
        weakest, strongest = np.sort(condition.scale.strength(session.header.level_ranges[index]))
        strength = strongest * (weakest / strongest) ** (_PRACTICE_SPAN * trial / count)
        slot = Slot(trial, index, float(condition.scale.level(strength)))
        made = make_trial(experiment, condition, slot.level, person, rng=rng)
        row = trial_row(session, slot, made, person.respond(made.trial, rng=rng))
        log.append(**vars(row) | {"views": "learned"})
        person.give_feedback(row.correct)


def _show_view(person: Person, training: Training, object_: int, view: int) -> float:
    """Show one view, still or rocking, until its time is up or the key. Returns the seconds."""
    stage, scene = person.stage, person.scene
    page = person.name_page(object_)
    stage.load("page", page if training.view_s else page.footer(person.wording.go_on))

    def show(image: np.ndarray) -> float:
        stage.window.load("view", person.clean(image), person.display.magnification)
        return stage.window.flip("page", "view")

    def rock() -> None:
        assert scene.learned.rotations is not None
        phase = 2 * math.pi * (stage.window.now() - onset_s) / training.rock_period_s
        turn = poses.listed([[training.rock_deg * math.sin(phase), 0]])
        show(scene.posed(turn @ scene.learned.rotations[view]).images(object_)[0])

    onset_s = show(scene.learned.images(object_, slice(view, view + 1))[0])
    keys = [] if training.view_s else [person.study.session.keys.go_on]
    until_s = onset_s + (training.view_s or math.inf)
    stage.wait("view", keys, onset_s, until_s, rock if training.rock_deg else None)
    return round(stage.window.flip() - onset_s, 3)


def _test(person: Person, log: Log, round_: int, order: list[list[int]], goal: float) -> float:
    """Ask for the name of each clean view, and return the share named correctly."""
    text, keys, right = person.study.session.text, _naming_keys(person.study), 0
    person.load_choices("names", text.test_question, person.wording.names, keys, [])
    person.tell("test", text.test)
    for count, (object_, view) in enumerate(order, start=1):
        image = person.scene.learned.images(object_, slice(view, view + 1))[0]
        person.stage.window.load("stimulus", person.clean(image), person.display.magnification)
        response = person.ask("names", keys)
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
        person.give_feedback(correct)
    return right / len(order)


def _naming_keys(study: Study) -> list[str]:
    keys = study.session.keys
    own = keys if study.task.kind == "identify" else keys.model_copy(update={"answers": []})
    return own.for_choices(study.old_objects)
