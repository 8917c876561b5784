"""All that idealview asks of PsychoPy: pixels, flips, key presses and stored monitors."""

from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from importlib import import_module
from typing import Any

import numpy as np
from numpy.typing import NDArray

from idealview.arrays import Floats
from idealview.errors import InputError, install_hint, suggest
from idealview.experiments.screen import systems

Levels = NDArray[np.uint8]  # grey levels, (height, width), with row 0 at the top
_WINDOWS_KEYPAD_POINT = 110  # VK_DECIMAL, for which PsychoPy has no name


@dataclass(frozen=True)
class Press:
    key: str
    time_s: float  # on the clock of `Window.flip`


@dataclass(frozen=True, eq=False)
class StoredMonitor:
    """What PsychoPy's Monitor Center knows of a display."""

    distance_cm: float | None
    width_cm: float | None
    pixels: tuple[int, int] | None
    readings: Floats | None  # rows of grey level and cd/m²


class Window:
    """A whole screen that shows grey levels as given. Pictures wait in named slots."""

    def __init__(self, screen: int, background: int) -> None:
        systems.claim_real_pixels()
        systems.reach_screen(screen)
        self._visual = _psychopy("visual")  # first: with no display, the keyboard would crash
        systems.check_macos()
        _check_screen(screen)
        self._keyboard = _keyboard()  # before the window, which only a key can close
        self._clock = _psychopy("logging").defaultClock
        with _display_needed():
            self._window = self._visual.Window(
                fullscr=True,
                screen=screen,
                units="pix",
                color=[background / 127.5 - 1] * 3,
                allowGUI=False,
                checkTiming=False,
                autoLog=False,
            )
        self._keyboard.clearEvents()
        self._slots: dict[str, Any] = {}
        self._opened_s = self.now()
        self._latest_s: dict[str, float] = {}  # when each key last went down
        self.background = background
        self.width, self.height = map(int, self._window.frameBufferSize)

    def resampling(self) -> str | None:
        """The cause and the remedy, if the system resamples this window."""
        return systems.resampling(self._window.winHandle.screen, self.width, self.height)

    def load(
        self,
        slot: str,
        levels: Levels,
        magnification: int = 1,
        corner: tuple[int, int] | None = None,
    ) -> None:
        """Upload a picture, to be drawn centred or with its top left at `corner` (row, column)."""
        height, width = np.multiply(levels.shape, magnification)
        top, left = corner or self.centred(height, width)
        if slot not in self._slots:
            self._slots[slot] = self._visual.ImageStim(
                self._window, units="pix", interpolate=False, autoLog=False
            )
        picture = self._slots[slot]
        picture.image = levels[::-1] / np.float32(127.5) - 1
        unit = self.width / self._window.clientSize[0]  # a Retina "pix" is two pixels
        picture.size = width / unit, height / unit
        picture.pos = (
            (left + (width - self.width) / 2) / unit,
            ((self.height - height) / 2 - top) / unit,
        )

    def centred(self, height: int, width: int) -> tuple[int, int]:
        return (self.height - height) // 2, (self.width - width) // 2

    def flip(self, *slots: str) -> float:
        """Show these pictures, and return the time at which they appeared."""
        self._draw(slots)
        return float(self._window.flip())

    def read_back(self, *slots: str) -> Levels:
        """What the frame buffer holds with these pictures drawn, (height, width, 3)."""
        self._window.clearBuffer()
        self._draw(slots)
        pixels = np.asarray(self._window.getMovieFrame("back"))
        self._window.movieFrames.clear()
        self._window.clearBuffer()
        return pixels

    def now(self) -> float:
        return float(self._clock.getTime())

    def presses(self) -> list[Press]:
        """The keys that went down since the last call. A held key's repeats are no presses."""
        self._window.backend.dispatchEvents()
        device = self._keyboard.device
        device.dispatchMessages()
        # A press is listed once as it goes down, and the same object again as it comes up.
        # For a key that was held as an earlier window closed, that object is the old press.
        events, device.responses = device.responses, []
        presses = []
        for event in sorted(events, key=lambda each: each.tDown):
            if event.tDown > self._latest_s.get(event.name, self._opened_s):
                self._latest_s[event.name] = event.tDown
                presses.append(Press(event.name, event.tDown))
        return presses

    def close(self) -> None:
        self._slots.clear()
        self._window.close()

    def _draw(self, slots: tuple[str, ...]) -> None:
        for slot in slots:
            self._slots[slot].draw()


@contextmanager
def opened(screen: int, background: int) -> Iterator[Window]:
    with closing(Window(screen, background)) as window:
        yield window


def stored_monitor(name: str) -> StoredMonitor:
    monitors = _psychopy("monitors")
    if name not in (known := monitors.getAllMonitors()):
        hint = suggest(name, known) if known else "It has none: use --readings."
        raise InputError(f"monitor: PsychoPy has no monitor named {name!r}. {hint}")
    monitor = monitors.Monitor(name, autoLog=False)
    levels, luminances, grid = monitor.getLevelsPre(), monitor.getLumsPre(), monitor.getGammaGrid()
    readings = None
    if levels is not None and luminances is not None and np.any(luminances):
        readings = np.column_stack([levels, np.atleast_2d(luminances)[0]]).astype(float)
    elif grid is not None and grid[0, 1] > 1:  # an unmeasured monitor's white is 1
        levels, (black, white, gamma, *shape) = np.arange(0, 256, 15), grid[0].tolist()
        equation = monitor.getLinearizeMethod()
        fitted = monitors.gammaFun(
            levels, black, white, gamma, 1 if equation == 3 else equation, *shape
        )
        readings = np.column_stack([levels, fitted])
    size = monitor.getSizePix()
    pixels = None if size is None else (int(size[0]), int(size[1]))
    return StoredMonitor(monitor.getDistance(), monitor.getWidth(), pixels, readings)


def _check_screen(screen: int) -> None:
    """Refuse a screen that is not there, for which PsychoPy would take the first."""
    canvas = import_module("pyglet.canvas")
    count = len(canvas.get_display().get_screens())
    if hasattr(canvas, "xlib"):  # X may keep its screens apart, and PsychoPy tries that first
        with suppress(canvas.xlib.NoSuchDisplayException):
            while count <= screen:
                canvas.Display(x_screen=count)
                count += 1
    if not 0 <= screen < count:
        present = "only screen 0" if count == 1 else f"screens 0 to {count - 1}"
        raise InputError(
            f"screen: there is no screen {screen}; this computer has {present}. Turn the display "
            "on and extend the desktop to it, or choose another screen."
        )


def _keyboard() -> Any:
    keyboards = _psychopy("hardware.keyboard")
    if not keyboards.havePTB:
        raise _not_installed("Psychtoolbox, which times key presses,")
    keyboards.keyNamesWin[_WINDOWS_KEYPAD_POINT] = "num_decimal"
    try:
        keyboard = keyboards.Keyboard(backend="ptb")
    except _psychopy("hardware.exceptions").ManagedDeviceError as error:  # a BaseException
        raise InputError(f"the keyboard cannot be read. {systems.keyboard_remedy()}") from error
    # Or else Windows and macOS would drop every key while another program has the focus.
    keyboard.device.muteOutsidePsychopy = False
    return keyboard


def _psychopy(module: str) -> Any:
    try:
        logging = import_module("psychopy.logging")
    except ImportError:
        raise _not_installed("PsychoPy") from None
    except OSError as error:
        raise InputError(
            f"PsychoPy cannot keep its settings in {error.filename} ({error.strerror}). Set the "
            "variable HOME, or APPDATA on Windows, to a folder that you can write."
        ) from error
    logging.console.setLevel(logging.ERROR)
    with _display_needed():
        return import_module(f"psychopy.{module}")


def _not_installed(what: str) -> InputError:
    return InputError(
        f"{what} is not installed. {install_hint('lab')}. That needs Python 3.11, or "
        "3.12 outside Windows; under a later one, first install idealview in such an environment."
    )


@contextmanager
def _display_needed() -> Iterator[None]:
    try:
        yield
    except Exception as error:  # each system's graphics library has errors of its own
        raise InputError(
            f"no window could be opened ({error}). Run this at a computer with a display and "
            "OpenGL, and not over a remote shell."
        ) from error
