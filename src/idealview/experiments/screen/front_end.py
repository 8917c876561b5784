"""The PsychoPy front end: the checks of a screen, and a session drawn on it step by step."""

import gc
import logging
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from string import digits

from idealview.config.rig import Rig
from idealview.errors import InputError
from idealview.experiments.blocks import Cell
from idealview.experiments.experiment import Experiment
from idealview.experiments.preparation import check_training
from idealview.experiments.screen.display import Display, greys_of
from idealview.experiments.screen.lettering import check_lettering, font_file
from idealview.experiments.screen.pages import key_label
from idealview.experiments.screen.presenter import Presenter, naming_keys
from idealview.experiments.screen.refresh import refresh_period_s
from idealview.experiments.screen.stage import Stage, Stopped, check_pixels
from idealview.experiments.screen.window import Window, opened
from idealview.experiments.session import Session
from idealview.experiments.steps import Page

log = logging.getLogger(__name__)

_OF_SWEEPS = {"part", "new_objects", "same_objects", "set", "sets"}


@dataclass(frozen=True, eq=False)
class Screen:
    window: Window
    rig: Rig | None
    period_s: float | None

    def display(self, experiment: Experiment) -> Display:
        """How a cell fits this screen, if it does."""
        window = self.window
        display = Display(experiment, self.rig, window.width, window.height, self.period_s)
        check_pixels(window, display.magnification)
        return display

    def conduct(self, session: Session, displays: Mapping[int, Display]) -> None:
        """Draw the steps that the session still lacks. Raises `Stopped` on the stop key."""
        presenters: dict[int, Presenter] = {}
        stage = None
        while (step := session.next_step()) is not None:
            if step.cell not in presenters:
                study = displays[step.cell].experiment.study
                look = font_file(study.session.font, study.folder), study.session.keys.stop
                if stage is None or (stage.font, stage.stop_key) != look:
                    stage = Stage(self.window, *look, self.period_s)
                presenters[step.cell] = Presenter(stage, displays[step.cell])
            if isinstance(step, Page) and step.purpose == "closing":
                with suppress(Stopped):  # nothing is left to resume
                    presenters[step.cell].show(step)
                return
            response = vars(presenters[step.cell].show(step)).copy()
            session.tell(response.pop("choice"), **response)


def check_settings(cell: Cell) -> None:
    """Refuse what can be refused before a window opens."""
    study, wording = cell.experiment.study, cell.wording
    settings, text = study.session, study.session.text
    if len(text.choices) not in (0, study.choices):
        raise InputError(
            f"session.text.choices: {len(text.choices)} are listed, but the task has "
            f"{study.choices}. List one for each."
        )
    keys = [settings.keys.go_on, *settings.keys.for_choices(study.choices)]
    check_training(cell.experiment)
    if study.training and study.training.accuracy:
        naming_keys(study)
    unused = {"choices", *(() if study.cell else _OF_SWEEPS)}
    lines = [*text.model_dump(exclude=unused, exclude_none=True).values(), digits, ":"]
    lines += [wording.instructions, wording.question, *wording.choices, *wording.names]
    letters = re.sub(r"\{(number|key|percent|done|total|parts?|answer)\}", "", "".join(lines))
    check_lettering(font_file(settings.font, study.folder), letters + "".join(map(key_label, keys)))


@contextmanager
def opened_screen(rig: Rig | None, *, pilot: bool, screen: int = 0) -> Iterator[Screen]:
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
            yield Screen(window, rig, period_s)
        finally:
            gc.unfreeze()
