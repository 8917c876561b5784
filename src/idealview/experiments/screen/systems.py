"""What each system needs before a window opens, and whether it resamples the pixels."""

import ctypes
import os
import platform
from importlib import import_module
from typing import Any

from idealview.errors import InputError

_PROCESS_DPI_AWARE = 2  # Windows's PROCESS_PER_MONITOR_DPI_AWARE
_THREAD_DPI_AWARE = -3  # and its DPI_AWARENESS_CONTEXT_PER_MONITOR_AWARE
_MACOS_14 = 23  # its Darwin release, which unlike `mac_ver` is true in every build of Python
_NATIVE_MODE = 0x02000000  # macOS's kDisplayModeNativeFlag
_NOTCH = 0.05  # of a MacBook's height, which a mode may leave dark without resampling the rest

_INPUT_MONITORING = (
    "In System Settings > Privacy & Security > Input Monitoring, allow the program that runs "
    "idealview, such as Terminal. Then quit that program and open it again."
)


def claim_real_pixels() -> None:
    """Stop Windows from stretching our window to its scaling. This must precede any window."""
    if platform.system() == "Windows":
        windows = vars(ctypes)["windll"]
        if windows.shcore.SetProcessDpiAwareness(_PROCESS_DPI_AWARE) != 0:
            # It can be set only once, and an editor such as IDLE may have done so.
            windows.user32.SetThreadDpiAwarenessContext(ctypes.c_void_p(_THREAD_DPI_AWARE))


def reach_screen(screen: int) -> None:
    """Do without pyglet's hidden window, whose OpenGL context a separate X screen cannot share."""
    if screen and platform.system() == "Linux":
        os.environ.setdefault("PYGLET_SHADOW_WINDOW", "0")


def check_macos() -> None:
    """Refuse a Mac on which a full-screen window would hang, or would hear no key."""
    if platform.system() != "Darwin":
        return
    if int(platform.release().split(".")[0]) < _MACOS_14:
        raise InputError(
            "PsychoPy's window needs macOS 14 or later, and hangs on this one. Upgrade macOS, or "
            "use the screen of another computer. All that needs no screen works here."
        )
    quartz = import_module("Quartz")
    # The request also puts the program in the list of System Settings.
    if not (quartz.CGPreflightListenEventAccess() or quartz.CGRequestListenEventAccess()):
        raise InputError(f"macOS does not let idealview read the keyboard. {_INPUT_MONITORING}")


def keyboard_remedy() -> str:
    return _INPUT_MONITORING if platform.system() == "Darwin" else "Check that one is plugged in."


def resampling(screen: Any, width: int, height: int) -> str | None:
    """What to tell the user, if a frame buffer of this size is resampled on pyglet's `screen`.

    That happens after the frame buffer, so reading it back shows nothing.
    """
    if platform.system() == "Windows":
        mode = screen.get_mode()  # in real pixels, whatever the scaling
        panel, is_exact = (mode.width, mode.height), (mode.width, mode.height) == (width, height)
        remedy = "In Settings > System > Display, set Scale to 100%."
    elif platform.system() == "Darwin" and (native := _native_size(screen._cg_display_id)):
        panel = native
        is_exact = width == panel[0] and 1 - _NOTCH <= height / panel[1] <= 1
        remedy = (
            "In System Settings > Displays, show all resolutions, and choose "
            f"{panel[0] // 2} x {panel[1] // 2} on a Retina display, or {panel[0]} x {panel[1]}."
        )
    else:
        return None
    if is_exact:
        return None
    return (
        f"the system resamples a picture of {width} by {height} pixels to the display's "
        f"{panel[0]} by {panel[1]}, which weakens the noise and blurs the object. {remedy}"
    )


def _native_size(display_id: int) -> tuple[int, int] | None:
    """A Mac's panel in pixels, if it tells. Scaled modes may have more pixels than the panel."""
    quartz = import_module("Quartz")
    every_mode = {quartz.kCGDisplayShowDuplicateLowResolutionModes: True}
    sizes = [
        (quartz.CGDisplayModeGetPixelWidth(mode), quartz.CGDisplayModeGetPixelHeight(mode))
        for mode in quartz.CGDisplayCopyAllDisplayModes(display_id, every_mode) or []
        if quartz.CGDisplayModeGetIOFlags(mode) & _NATIVE_MODE
    ]
    return max(sizes, default=None)
