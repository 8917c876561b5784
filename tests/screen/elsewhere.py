"""Calls in the process that owns the window, with one fact of another system put in place."""

import ctypes
import sys
from contextlib import ExitStack
from pkgutil import resolve_name
from types import SimpleNamespace
from unittest.mock import patch

from idealview.experiments.screen import systems
from idealview.experiments.screen import window as windows


def system(name, release=""):
    facts = SimpleNamespace(system=lambda: name, release=lambda: release)
    return patch.object(systems, "platform", facts)


def screens_have(**attributes):
    windows._psychopy("visual")
    screen = sys.modules["pyglet.canvas"].Screen
    return patch.multiple(screen, create=True, **attributes)


class ScaledWindows:
    """Windows at 125%, which shrinks the screen of all but a program that knows each monitor's."""

    def __init__(self, *, process_is_set=False, thread_is_set=False):
        self.shcore = self.user32 = self
        self.process_is_set, self.thread_is_set = process_is_set, thread_is_set
        self.scale = 1.25

    def SetProcessDpiAwareness(self, level):
        if self.process_is_set:
            return -2147024891  # E_ACCESSDENIED
        self.scale = 1 if level == 2 else self.scale
        return 0

    def SetThreadDpiAwarenessContext(self, context):
        if not self.thread_is_set and ctypes.c_ssize_t(context.value).value in (-3, -4):
            self.scale = 1


def on_windows(call, arguments, **state):
    scaled = ScaledWindows(**state)

    def get_mode(screen):
        width, height = (round(scaled.scale * side) for side in (screen.width, screen.height))
        return SimpleNamespace(width=width, height=height)

    with (
        screens_have(get_mode=get_mode),
        system("Windows"),
        patch.object(ctypes, "windll", scaled, create=True),
    ):
        return resolve_name(call)(**arguments)


def on_a_mac(call, arguments, modes=(), release="23.1.0", may_listen=True, has_keys=True):
    """Each mode is a width, a height and its flags. As in macOS, Retina ones must be asked for."""
    quartz = SimpleNamespace(
        kCGDisplayShowDuplicateLowResolutionModes="all",
        CGDisplayCopyAllDisplayModes=lambda display, options: modes if options["all"] else [],
        CGDisplayModeGetPixelWidth=lambda mode: mode[0],
        CGDisplayModeGetPixelHeight=lambda mode: mode[1],
        CGDisplayModeGetIOFlags=lambda mode: mode[2],
        CGPreflightListenEventAccess=lambda: may_listen,
        CGRequestListenEventAccess=lambda: may_listen,
    )
    with ExitStack() as stack:
        stack.enter_context(screens_have(_cg_display_id=1))
        stack.enter_context(system("Darwin", release))
        sys.modules["Quartz"] = quartz
        stack.callback(sys.modules.pop, "Quartz")
        if not has_keys:
            keyboards = windows._psychopy("hardware.keyboard")
            keyboards.DeviceManager.devices.clear()  # as in a new process
            refusal = OSError("Failed to connect to Keyboard globally.")
            stack.enter_context(
                patch.object(keyboards._KeyBuffers, "getBuffer", side_effect=refusal)
            )
        return resolve_name(call)(**arguments)


def without_the_focus(call, arguments):
    """PsychoPy's keyboard starts muted outside Linux, and another program is in front."""
    windows._keyboard().device.muteOutsidePsychopy = True
    with patch("psychopy.tools.systemtools.getCurrentPID", return_value=-1):
        return resolve_name(call)(**arguments)


def with_the_windows_keypad(call, arguments):
    """Psychtoolbox reports the keypad's point as 110, and PsychoPy names it by Windows's table."""
    windows._psychopy("visual")
    keyboards = windows._psychopy("hardware.keyboard")
    codes = {name: code for code, name in keyboards.keyNamesWin.items()} | {"num_decimal": 110}
    parse = keyboards.KeyboardDevice.parseMessage

    def parse_as_on_windows(device, message):
        code = codes[keyboards.keyNamesLinux[message["keycode"]]]
        return parse(device, message | {"keycode": code})

    with (
        patch.object(keyboards, "keyNames", keyboards.keyNamesWin),
        patch.object(keyboards.KeyboardDevice, "parseMessage", parse_as_on_windows),
    ):
        return resolve_name(call)(**arguments)
