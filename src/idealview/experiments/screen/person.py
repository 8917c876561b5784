"""A person at the screen, as the session loop sees them: one trial from fixation to answer."""

import numpy as np

from idealview.arrays import Floats
from idealview.experiments.screen.display import Display
from idealview.experiments.screen.pages import Page, key_label
from idealview.experiments.screen.stage import Exposure, Stage
from idealview.experiments.screen.window import Levels
from idealview.experiments.screen.wording import Wording, filled
from idealview.simulation.participant import Response, Trial

ANTICIPATION_S = 0.1  # a key that goes down sooner after the onset was no answer to the stimulus
_MASK_GRAINS = 32  # across the image


class Person:
    def __init__(self, stage: Stage, display: Display) -> None:
        self.stage, self.display = stage, display
        self.study, self.scene = display.experiment.study, display.experiment.scene
        self.wording = wording = Wording.of(self.study)
        self.dither_sd = display.greys.dither_sd
        self._settings, self._last_flag = self.study.session, ""
        stage.load("cross", stage.page().cross())
        has_pictures = self._settings.choice_pictures and self.study.task.kind == "identify"
        pictures = self.portraits() if has_pictures else []
        self.load_choices("choices", wording.question, wording.choices, wording.keys, pictures)

    def displayable(self, frame: Floats, *, rng: np.random.Generator) -> tuple[Floats, float]:
        if self.study.noise.kind == "vertex":  # the level is jitter, and the line is at its best
            frame = np.minimum(frame, 1) * np.float32(self.display.full_contrast)
        return self.display.greys.dithered(frame, rng=rng)

    def respond(self, trial: Trial, *, rng: np.random.Generator) -> Response:
        self._last_flag = ""
        if not self.display.fits(trial.frame.shape):
            return Response(None, flag="off_screen")
        self.prepare(trial, rng=rng)
        if trial.presentation.named is not None:
            self._cue(int(trial.presentation.named[0]))
        response = self.ask("choices", self.wording.keys, mask_s=self._settings.mask_s)
        self._last_flag = response.flag
        return response

    def review(self, correct: bool | None, done: int) -> None:
        settings, total = self._settings, self.study.session_trials
        self.give_feedback(correct, wanted=settings.feedback)
        is_due = settings.break_every and done % settings.break_every == 0 and 0 < done < total
        if is_due and correct is not None and not self._last_flag:
            words = filled(settings.text.rest, done=done, total=total)
            self.tell("break", self.stage.page().words(words, room=0.3).progress(done / total))

    def prepare(self, trial: Trial, *, rng: np.random.Generator) -> None:
        """Upload all that the trial shows, so that nothing is computed while it is timed."""
        window, greys = self.stage.window, self.display.greys
        window.load("stimulus", greys.levels(trial.frame), self.display.magnification)
        if self._settings.mask_s:
            window.load("mask", _mask(trial.frame.shape, rng), self.display.magnification)

    def ask(self, choices: str, keys: list[str], *, mask_s: float = 0) -> Response:
        """Show the loaded stimulus and the loaded `choices`, and take the answer."""
        stage, window, settings = self.stage, self.stage.window, self._settings
        stage.pressed()
        stage.hold(settings.fixation_s, "cross")
        stage.hold(settings.gap_s)
        if settings.until_response:
            onset_s = window.flip("stimulus", f"{choices} in a line")
            press = stage.wait(choices, keys, *self._answer_times_s(onset_s))
            exposure = Exposure(self._end_stimulus(mask_s) - onset_s)
        else:
            flips_s = [*stage.hold(settings.exposure_s, "stimulus"), self._end_stimulus(mask_s)]
            onset_s, exposure = flips_s[0], stage.exposure(settings.exposure_s, flips_s)
            if not (press := stage.pressed(keys, *self._answer_times_s(onset_s))):
                window.flip(choices)
                press = stage.wait(choices, keys, *self._answer_times_s(onset_s))
        window.flip()
        return Response(
            keys.index(press.key) if press else None,
            round(press.time_s - onset_s, 5) if press else None,
            round(exposure.duration_s, 5),
            exposure.dropped_frames,
            "no_response" if press is None else "" if exposure.is_right else "wrong_exposure",
        )

    def give_feedback(self, correct: bool | None, *, wanted: bool = True) -> None:
        text, stage = self._settings.text, self.stage
        if correct is None and self._last_flag == "no_response":
            words = text.too_slow
        elif correct is not None and wanted:
            words = text.correct if correct else text.wrong
        else:
            return
        stage.hold(self._settings.feedback_s, stage.load("page", stage.page().words(words, 0.5)))
        stage.window.flip()

    def tell(self, what: str, page: Page | str) -> None:
        """Show a page until the participant goes on."""
        stage = self.stage
        page = stage.page().words(page) if isinstance(page, str) else page
        shown_s = stage.window.flip(stage.load("page", page.footer(self.wording.go_on)))
        stage.wait(what, [self._settings.keys.go_on], shown_s)
        stage.window.flip()

    def load_choices(
        self, slot: str, question: str, labels: list[str], keys: list[str], pictures: list[Levels]
    ) -> None:
        page = self.stage.page().words(question, 0.14 if len(labels) > 6 else 0.28, room=0.14)
        self.stage.load(slot, page.choices(labels, keys, pictures))
        pairs = (f"{key_label(key)}: {label}" for key, label in zip(keys, labels, strict=True))
        self.stage.load(f"{slot} in a line", self.stage.page().footer("      ".join(pairs)))

    def name_page(self, object_: int) -> Page:
        height = self.scene.camera.height * self.display.magnification
        return self.stage.page().caption(self.wording.names[object_], height)

    def clean(self, image: Floats) -> Levels:
        """A view without noise, at full contrast."""
        return self.display.greys.levels(image * self.display.full_contrast)

    def portraits(self) -> list[Levels]:
        """The first learned view of each learned object."""
        return [self._portrait(object_) for object_ in range(self.study.old_objects)]

    def _portrait(self, object_: int) -> Levels:
        return self.clean(self.scene.learned.images(object_, slice(1))[0])

    def _end_stimulus(self, mask_s: float) -> float:
        """Replace it with the mask or with nothing, which are quick to draw, and say when."""
        return self.stage.hold(mask_s, "mask")[0] if mask_s else self.stage.window.flip()

    def _answer_times_s(self, onset_s: float) -> tuple[float, float]:
        return onset_s + ANTICIPATION_S, onset_s + (self._settings.response_limit_s or np.inf)

    def _cue(self, object_: int) -> None:
        stage = self.stage
        stage.window.load("view", self._portrait(object_), self.display.magnification)
        stage.load("page", self.name_page(object_))
        stage.hold(self._settings.cue_s, "page", "view")


def _mask(shape: tuple[int, ...], rng: np.random.Generator) -> Levels:
    """Black and white grains over the whole frame. Their mean luminance is the background's."""
    grain = max(shape[0] // _MASK_GRAINS, 1)
    grains = rng.integers(2, size=np.array(shape) // grain + 1, dtype=np.uint8) * np.uint8(255)
    return grains.repeat(grain, 0).repeat(grain, 1)[: shape[0], : shape[1]]
