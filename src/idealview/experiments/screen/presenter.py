"""Drawing the steps of one cell in the window, and taking the responses."""

import math
from collections.abc import Sequence
from functools import singledispatchmethod
from itertools import pairwise

import numpy as np

from idealview.arrays import Floats
from idealview.config.session import Training
from idealview.config.study import Study
from idealview.experiments import steps
from idealview.experiments.screen.display import Display
from idealview.experiments.screen.pages import Page, key_label
from idealview.experiments.screen.stage import Exposure, Stage
from idealview.experiments.screen.window import Levels, Press
from idealview.experiments.steps import Response, Trial
from idealview.experiments.wording import filled
from idealview.stimuli import poses
from idealview.tasks.base import Phase

ANTICIPATION_S = 0.1  # a key that goes down sooner after the onset was no answer to the stimulus
_MASK_GRAINS = 32  # across the image


class Presenter:
    def __init__(self, stage: Stage, display: Display) -> None:
        self.stage, self.display = stage, display
        self._study, self._scene = display.experiment.study, display.experiment.scene
        self._settings = settings = self._study.session
        self._go_on = filled(settings.text.go_on, key=key_label(settings.keys.go_on))
        stage.load("cross", stage.page().cross())

    @singledispatchmethod
    def show(self, step: steps.Step) -> Response:
        raise NotImplementedError

    @show.register
    def _page(self, step: steps.Page) -> Response:
        stage, page = self.stage, self.stage.page().caption(step.caption)
        if step.progress is None:
            page.words(step.text)
        else:
            page.words(step.text, room=0.3).progress(step.progress)
        shown_s = stage.window.flip(stage.load("page", page.footer(self._go_on)))
        stage.wait(step.purpose, [self._settings.keys.go_on], shown_s)
        stage.window.flip()
        return Response()

    @show.register
    def _feedback(self, step: steps.Feedback) -> Response:
        """Each line gets its own time to be read."""
        stage, seconds = self.stage, self._settings.feedback_s * len(step.text.splitlines())
        stage.hold(seconds, stage.load("page", stage.page().words(step.text, 0.5)))
        stage.window.flip()
        return Response()

    @show.register
    def _learned_view(self, step: steps.LearnedView) -> Response:
        """Still or rocking, until its time is up or the key."""
        stage, scene, training = self.stage, self._scene, self._study.training or Training()
        page = self._name_page(step.name)
        stage.load("page", page if training.view_s else page.footer(self._go_on))

        def show(image: Floats) -> float:
            stage.window.load("view", self._clean(image), self.display.magnification)
            return stage.window.flip("page", "view")

        def rock() -> None:
            assert scene.learned.rotations is not None
            phase = 2 * math.pi * (stage.window.now() - onset_s) / training.rock_period_s
            turn = poses.listed([[training.rock_deg * math.sin(phase), 0]])
            show(scene.posed(turn @ scene.learned.rotations[step.view]).images(step.object)[0])

        onset_s = show(scene.learned.images(step.object, slice(step.view, step.view + 1))[0])
        keys = [] if training.view_s else [self._settings.keys.go_on]
        until_s = onset_s + (training.view_s or math.inf)
        stage.wait("view", keys, onset_s, until_s, rock if training.rock_deg else None)
        return Response(rt_s=round(stage.window.flip() - onset_s, 3))

    @show.register
    def _trial(self, trial: Trial) -> Response:
        if not self.display.fits(trial.frames.shape[1:]):
            return Response(flag="off_screen")
        self.prepare(trial)
        keys, choices = self._keys(trial), "names" if trial.purpose == "naming" else "choices"
        flips_s, press = self._play(trial, choices, keys)
        shown = [
            (phase, [*flips, following[0]])
            for phase, (flips, following) in zip(trial.timeline, pairwise(flips_s), strict=False)
            if phase.shows == "stimulus"
        ]
        exposures = [
            Exposure(flips[-1] - flips[0])
            if phase.seconds is None
            else self.stage.exposure(phase.seconds, flips)
            for phase, flips in shown
        ]
        onset_s, times_s = shown[-1][1][0], self._answer_times_s(shown[-1][1][0])
        if shown[-1][0].seconds is not None and not (press := self.stage.pressed(keys, *times_s)):
            self.stage.window.flip(choices)
            press = self.stage.wait(choices, keys, *times_s)
        self.stage.window.flip()
        dropped = [each.dropped_frames for each in exposures if each.dropped_frames is not None]
        is_right = all(each.is_right for each in exposures)
        return Response(
            keys.index(press.key) if press else None,
            round(press.time_s - onset_s, 5) if press else None,
            round(exposures[-1].duration_s, 5),
            sum(dropped) if dropped else None,
            "no_response" if press is None else "" if is_right else "wrong_exposure",
        )

    def prepare(self, trial: Trial) -> None:
        """Upload all that the trial shows, so that nothing is computed while it is timed."""
        stage, magnification = self.stage, self.display.magnification
        for phase in trial.timeline:
            slots = _slots(phase, trial)
            if phase.shows == "stimulus":
                stage.window.load(
                    slots[0], self.display.greys.levels(trial.frames[phase.interval]), magnification
                )
            elif phase.shows == "mask":
                stage.window.load(slots[0], _mask(trial.frames.shape[1:], trial.rng), magnification)
            elif phase.shows == "cue":
                stage.load(slots[0], stage.page().words(trial.cue, 0.5))
            elif phase.shows == "reminder" and trial.named is not None:
                stage.load(slots[0], self._name_page(trial.names[trial.named]))
                stage.window.load(slots[1], self._portrait(trial.named), magnification)
        self._load_choices(trial)

    def _play(
        self, trial: Trial, choices: str, keys: list[str]
    ) -> tuple[list[list[float]], Press | None]:
        """The times of each phase's flips, and the key that ended a phase without a duration."""
        stage, flips_s, press = self.stage, [], None
        stage.pressed()
        for phase in trial.timeline:
            if phase.seconds is None:
                flips_s.append([stage.window.flip(*_slots(phase, trial), f"{choices} in a line")])
                press = stage.wait(choices, keys, *self._answer_times_s(flips_s[-1][0]))
            else:
                flips_s.append(stage.hold(phase.seconds, *_slots(phase, trial)))
        if trial.timeline[-1].shows == "stimulus":  # a blank is quick to draw, and ends it on time
            flips_s.append([stage.window.flip()])
        return flips_s, press

    def _load_choices(self, trial: Trial) -> None:
        stage, labels, keys = self.stage, list(trial.choices), self._keys(trial)
        slot = "names" if trial.purpose == "naming" else "choices"
        if stage.loaded_for.get(slot) is self:
            return
        has_pictures = self._settings.choice_pictures and trial.condition.task.answers_are_objects
        pictures = (
            map(self._portrait, range(len(labels))) if has_pictures and slot == "choices" else ()
        )
        page = stage.page().words(trial.question, 0.14 if len(labels) > 6 else 0.28, room=0.14)
        stage.load(slot, page.choices(labels, keys, list(pictures)))
        pairs = (f"{key_label(key)}: {label}" for key, label in zip(keys, labels, strict=True))
        stage.load(f"{slot} in a line", stage.page().footer("      ".join(pairs)))
        stage.loaded_for[slot] = self

    def _keys(self, trial: Trial) -> list[str]:
        if trial.purpose == "naming":
            return naming_keys(self._study)
        return self._settings.keys.for_choices(len(trial.choices))

    def _name_page(self, name: str) -> Page:
        return self.stage.page().caption(
            name, self._scene.camera.height * self.display.magnification
        )

    def _clean(self, image: Floats) -> Levels:
        """A view without noise, at full contrast."""
        return self.display.greys.levels(image * self.display.full_contrast)

    def _portrait(self, object_: int) -> Levels:
        """Its first learned view."""
        return self._clean(self._scene.learned.images(object_, slice(1))[0])

    def _answer_times_s(self, onset_s: float) -> tuple[float, float]:
        return onset_s + ANTICIPATION_S, onset_s + (self._settings.response_limit_s or np.inf)


def naming_keys(study: Study) -> list[str]:
    keys = study.session.keys
    if not study.task.answers_are_objects:
        keys = keys.model_copy(update={"answers": []})
    return keys.for_choices(study.learned_objects)


def _slots(phase: Phase, trial: Trial) -> Sequence[str]:
    """The pictures that it draws."""
    if phase.shows in ("stimulus", "mask"):
        return [phase.shows if phase.interval == len(trial.frames) - 1 else f"first {phase.shows}"]
    return {"blank": [], "reminder": ["page", "view"]}.get(phase.shows, [phase.shows])


def _mask(shape: tuple[int, ...], rng: np.random.Generator) -> Levels:
    """Black and white grains over the whole frame. Their mean luminance is the background's."""
    grain = max(shape[0] // _MASK_GRAINS, 1)
    grains = rng.integers(2, size=np.array(shape) // grain + 1, dtype=np.uint8) * np.uint8(255)
    return grains.repeat(grain, 0).repeat(grain, 1)[: shape[0], : shape[1]]
