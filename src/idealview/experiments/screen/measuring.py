"""The screens of `calibrate`: a ruler, and grey patches for a photometer."""

import re
from collections.abc import Callable
from string import digits

import numpy as np

from idealview.arrays import Floats
from idealview.config.rig import GREY_LEVELS
from idealview.experiments.screen.pages import Page
from idealview.experiments.screen.stage import Stage

_CHARACTERS = {digit: digit for digit in digits} | dict.fromkeys(
    ("period", "comma", "decimal"), "."
)
_HELP = "Type the number, then press Return. Backspace corrects, and Escape gives up."


class _AnyTypingKey:
    """A key that is dropped unseen may be another layout's decimal point, and 57.5 would be 575."""

    def __contains__(self, key: object) -> bool:
        return key not in ("lshift", "rshift", "capslock", "numlock")


def ask_distance_cm(stage: Stage) -> float:
    question = "How far are the participant's eyes from the screen?"
    return _ask_number(stage, "distance", stage.page, question, "cm", (10, 2000), rows=(0.42, 0.54))


def ask_width_cm(stage: Stage) -> float:
    """The width of the whole picture, from a bar that a ruler can be laid against."""
    length = stage.window.width // 2
    question = "Hold a ruler to the screen. How long is the bar, end marks included?"
    bar_cm = _ask_number(
        stage, "ruler", lambda: stage.page().ruler(length), question, "cm", (2.5, 499)
    )
    return round(bar_cm * stage.window.width / length, 3)


def ask_readings(stage: Stage, steps: int) -> Floats:
    """Rows of grey level and cd/m², from black to white."""
    readings = []
    for step, level in enumerate(np.linspace(0, GREY_LEVELS - 1, steps).round().astype(int)):

        def patch(level: int = int(level)) -> Page:
            return stage.page().patch(level)

        question = (
            f"Patch {step + 1} of {steps}, grey level {level}. What does the photometer read?"
        )
        readings.append((level, _ask_number(stage, "patch", patch, question, "cd/m²", (0, 1e4))))
    return np.array(readings)


def _ask_number(
    stage: Stage,
    what: str,
    backdrop: Callable[[], Page],
    question: str,
    unit: str,
    bounds: tuple[float, float],
    rows: tuple[float, float] = (0.16, 0.8),
) -> float:
    typed, hint, since_s = "", _HELP, None
    while True:
        page = (
            backdrop()
            .words(question, rows[0], room=0.2)
            .words(f"{typed}_ {unit}", rows[1], room=0.1)
        )
        shown_s = stage.window.flip(stage.load("page", page.footer(hint)))
        since_s = since_s or shown_s
        press = stage.wait(what, _AnyTypingKey(), since_s)
        assert press is not None
        if press.key == "backspace":
            typed = typed[:-1]
        elif press.key not in ("return", "enter"):
            typed += _CHARACTERS.get(press.key, "?")
        elif re.fullmatch(r"\d+\.?\d*|\.\d+", typed) and bounds[0] <= float(typed) <= bounds[1]:
            return float(typed)
        else:
            typed, hint = "", f"Type a number from {bounds[0]:g} to {bounds[1]:g}, in {unit}."
