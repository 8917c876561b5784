"""The display's refresh: whether flips keep to it, its period, and durations in its frames."""

import time
from collections.abc import Callable

import numpy as np

_FIRST_PAIRS = 40  # of flips: enough to give up early where there is plainly no sync
_MEASURING_S = 1.5  # enough to tell the rate to 0.05 Hz
_WAIT_FRAMES = 0.35  # before every other flip
_LATENESS_S = 0.0015  # how late a timestamp may be, however short the frame
_STEADY_PROPORTION = 0.8


def refresh_period_s(
    flip: Callable[[], float], sleep: Callable[[float], None] = time.sleep
) -> float | None:
    """The time between frames, or None without steady vertical sync.

    A slow display can flip evenly without it. But only with it does a short wait before a flip
    leave the interval as it was.
    """
    rough_s = float(np.median(np.diff([flip() for _ in range(30)])))
    if not 1 / 600 < rough_s < 1 / 23:
        return None
    times_s, wait_s = [flip()], _WAIT_FRAMES * rough_s
    for pairs, allowed in [(_FIRST_PAIRS, 0.8), (round(_MEASURING_S / rough_s / 2), 0.5)]:
        while len(times_s) < 2 * pairs:
            times_s.append(flip())
            sleep(wait_s)
            times_s.append(flip())
        intervals_s = np.diff(times_s)
        plain_s, after_wait_s = np.median(intervals_s.reshape(-1, 2), axis=0)
        if after_wait_s - plain_s > allowed * wait_s:
            return None
    typical_s = (plain_s + after_wait_s) / 2
    is_steady = np.abs(intervals_s - typical_s) < max(0.15 * typical_s, _LATENESS_S)
    if is_steady.mean() < _STEADY_PROPORTION:
        return None
    frames = np.rint(intervals_s / intervals_s[is_steady].mean()).cumsum()
    return float(np.polyfit(frames, times_s[1:], 1)[0])


def frames_in(seconds: float, period_s: float) -> int:
    """The nearest whole number of frames, at the nominal rate so that it never wavers."""
    return max(round(seconds * round(1 / period_s)), 1)
