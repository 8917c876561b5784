"""Showing things for a measured time, and waiting for keys."""

import logging
import time
from collections import deque
from collections.abc import Callable, Container
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from idealview.errors import InputError
from idealview.experiments.screen.pages import Page
from idealview.experiments.screen.refresh import frames_in
from idealview.experiments.screen.window import Press, Window

CLOCK_TOLERANCE_S = 0.05  # how far a pilot's exposure may be off, where frames cannot be counted
_FRAME_TOLERANCE_S = 0.004  # with a timestamp's own error of 1 ms, an exposure is right to 5 ms
_POLL_S = 0.002

log = logging.getLogger(__name__)


class Stopped(Exception):
    """The stop key was pressed."""


@dataclass(frozen=True)
class Exposure:
    duration_s: float
    dropped_frames: int | None = None
    is_right: bool = True


@dataclass(eq=False)
class Stage:
    """A window in use. With a refresh period, it times in frames; without, by the clock."""

    window: Window
    font: Path
    stop_key: str = "escape"
    period_s: float | None = None

    def __post_init__(self) -> None:
        self._presses: deque[Press] = deque()
        self.loaded_for: dict[str, object] = {}  # whose page a slot holds, so that it can stay

    def page(self) -> Page:
        return Page(self.window.width, self.window.height, self.window.background, self.font)

    def load(self, slot: str, page: Page) -> str:
        levels, corner = page.cropped()
        self.window.load(slot, levels, corner=corner)
        return slot

    def hold(self, seconds: float, *slots: str) -> list[float]:
        """Show pictures so that the next flip ends them on time. Returns the time of each flip."""
        if not seconds:
            return []
        log.debug("showing %s", slots[-1] if slots else "nothing")
        if self.period_s:
            # By time and not by count: a picture stays on through a missed refresh.
            last_frame = frames_in(seconds, self.period_s) - 1
            flips_s = [self.window.flip(*slots)]
            while round((flips_s[-1] - flips_s[0]) / self.period_s) < last_frame:
                flips_s.append(self.window.flip(*slots))
            return flips_s
        began_s = self.window.now()
        onset_s = self.window.flip(*slots)
        time.sleep(max(seconds - min(onset_s - began_s, CLOCK_TOLERANCE_S / 4), 0))
        return [onset_s]

    def exposure(self, seconds: float, flips_s: list[float]) -> Exposure:
        """Judge the flips of `hold`, followed by the one that took the picture away."""
        duration_s = flips_s[-1] - flips_s[0]
        if self.period_s is None:
            is_right = abs(duration_s - seconds) <= CLOCK_TOLERANCE_S
            return Exposure(duration_s, None, is_right)
        missed = max(round(duration_s / self.period_s) - (len(flips_s) - 1), 0)
        error_s = abs(duration_s - frames_in(seconds, self.period_s) * self.period_s)
        return Exposure(duration_s, missed, error_s < min(self.period_s / 2, _FRAME_TOLERANCE_S))

    def wait(
        self,
        what: str,
        keys: Container[str],
        since_s: float,
        until_s: float = np.inf,
        meanwhile: Callable[[], object] | None = None,
    ) -> Press | None:
        """Wait for `pressed`, and give None once the time is up."""
        time.sleep(max(since_s - self.window.now(), 0))
        log.debug("waiting at %s", what)
        while True:
            is_over = self.window.now() > until_s
            if (press := self.pressed(keys, since_s, until_s)) or is_over:
                return press
            if meanwhile:
                meanwhile()
            time.sleep(_POLL_S)

    def pressed(
        self, keys: Container[str] = (), since_s: float = 0, until_s: float = np.inf
    ) -> Press | None:
        """The first of these keys to have gone down between two times.

        Other presses before it are dropped, except that the stop key raises `Stopped`.
        """
        self._presses.extend(self.window.presses())
        while self._presses:
            press = self._presses.popleft()
            key = press.key.removeprefix("num_")
            if key == self.stop_key:
                raise Stopped
            if key in keys and since_s <= press.time_s <= until_s:
                return Press(key, press.time_s)
        return None


def check_pixels(window: Window, magnification: int) -> None:
    """Refuse a display that changes any grey level or moves any pixel, at odd or even sizes."""
    for shape in [(16, 16), (17, 19)]:
        pattern = (np.arange(np.prod(shape)) * 101 % 256).astype(np.uint8).reshape(shape)
        # A small image may be magnified so much that the whole pattern would not fit.
        pattern = pattern[: window.height // magnification, : window.width // magnification]
        window.load("pattern", pattern, magnification)
        large = pattern.repeat(magnification, 0).repeat(magnification, 1)
        top, left = window.centred(*large.shape)
        wanted = np.full((window.height, window.width, 3), window.background)
        wanted[top : top + large.shape[0], left : left + large.shape[1]] = large[..., None]
        if not np.array_equal(window.read_back("pattern"), wanted):
            raise InputError(
                "a test pattern came back changed from the frame buffer, so the screen would not "
                "show what is scored. Set the display to 24-bit colour and 100% scaling, and turn "
                "off anti-aliasing in the graphics driver."
            )
