"""One sitting at the screen: the checks, and then each session from welcome to thanks."""

import gc
import logging
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace

from idealview.config.rig import Rig
from idealview.errors import InputError
from idealview.experiments.experiment import Experiment
from idealview.experiments.levels import LevelRange
from idealview.experiments.loop import run_trials
from idealview.experiments.record.stored import Record
from idealview.experiments.screen.display import Display, greys_of
from idealview.experiments.screen.lettering import check_lettering, font_file
from idealview.experiments.screen.person import Person
from idealview.experiments.screen.preparation import check_training, practise, train
from idealview.experiments.screen.refresh import refresh_period_s
from idealview.experiments.screen.stage import Stage, Stopped, check_pixels
from idealview.experiments.screen.window import Window, opened
from idealview.experiments.screen.wording import Wording, filled
from idealview.simulation.feasibility import level_ranges, pinned_staircases

log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class Setup:
    """A study that is known to suit the screen."""

    display: Display
    level_ranges: list[LevelRange]
    cautions: list[str]


@dataclass(frozen=True, eq=False)
class Sitting:
    window: Window
    rig: Rig | None
    period_s: float | None

    def set_up(self, experiment: Experiment) -> Setup:
        window = self.window
        display = Display(experiment, self.rig, window.width, window.height, self.period_s)
        check_pixels(window, display.magnification)
        ranges, cautions = level_ranges(display)
        return Setup(display, ranges, cautions + display.timing_cautions())

    def conduct(self, session: Record, setup: Setup, *, is_last: bool) -> None:
        """Run what the session still lacks. Raises `Stopped` on the stop key."""
        study, folder = session.header.study, setup.display.experiment.folder
        settings = study.session
        font = font_file(settings.font, folder)
        stage = Stage(self.window, font, settings.keys.stop, self.period_s)
        person = Person(stage, replace(setup.display, experiment=session.experiment))
        for caution in setup.cautions:
            log.warning("Caution: %s", caution)
        if setup.cautions:
            page = stage.page().caption("For the experimenter")
            person.tell("cautions", page.words("\n\n".join(setup.cautions)))
        page = stage.page().caption("Pilot" if session.header.mode == "pilot" else "")
        person.tell("instructions", page.words(person.wording.instructions))
        if not session.rows:
            train(session, person)
            practise(session, person)
        counts = {"done": session.trials_done, "total": study.session_trials}
        person.tell(
            "start", filled(settings.text.resume if session.rows else settings.text.start, **counts)
        )
        rows = list(session.rows)
        try:
            for row in run_trials(session, person):
                rows.append(row)
        finally:
            for caution in pinned_staircases(replace(session, rows=rows)):
                log.warning("Caution: %s", caution)
        right = sum(bool(row.correct) for row in rows if row.valid)
        counts |= {
            "done": study.session_trials,
            "percent": round(100 * right / study.session_trials),
        }
        if is_last:
            with suppress(Stopped):
                person.tell("closing", filled(settings.text.closing, **counts))


def check_settings(experiment: Experiment) -> None:
    """Refuse what can be refused before a window opens."""
    settings, wording = experiment.study.session, Wording.of(experiment.study)
    check_lettering(font_file(settings.font, experiment.folder), wording.characters(settings.text))
    check_training(experiment)


@contextmanager
def seated(rig: Rig | None, *, pilot: bool, screen: int = 0) -> Iterator[Sitting]:
    """Open the rig's screen, or else `screen`. Refuse one that resamples or cannot keep time."""
    with opened(rig.screen if rig else screen, greys_of(rig).background) as window:
        if resampling := window.resampling():
            if not pilot:
                raise InputError(resampling)
            log.warning("Caution: %s", resampling)
        if rig and (window.width, window.height) != (rig.width_pixels, rig.height_pixels):
            raise InputError(
                f"the screen has {window.width} by {window.height} pixels, but the rig has "
                f"{rig.width_pixels} by {rig.height_pixels}. Set it back, or calibrate again."
            )
        period_s = refresh_period_s(window.flip)
        if period_s is None and not pilot:
            raise InputError(
                "the screen shows no steady vertical sync, so exposures cannot be counted in "
                "frames. Turn it on in the graphics driver, close other programs, or use --pilot."
            )
        gc.freeze()  # a search of all PsychoPy's objects for garbage would drop frames
        try:
            yield Sitting(window, rig, period_s)
        finally:
            gc.unfreeze()
