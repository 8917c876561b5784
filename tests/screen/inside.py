"""Calls that the tests make inside the process that owns the window."""

import time
from pathlib import Path

import numpy as np

import idealview
from idealview.config.study import Study
from idealview.experiments.screen import window as windows
from idealview.experiments.screen.front_end import opened_screen
from idealview.experiments.screen.lettering import font_file
from idealview.experiments.screen.presenter import Presenter
from idealview.experiments.screen.stage import Stage, check_pixels
from idealview.experiments.session import Session


def wrong_pixels(cases):
    """For each (height, width, magnification), how many values read back wrong."""
    counts = []
    with windows.opened(0, 190) as window:
        for height, width, magnification in cases:
            levels = np.random.default_rng(height).integers(256, size=(height, width), dtype="u1")
            window.load("picture", levels, magnification)
            large = np.kron(levels, np.ones((magnification, magnification), int))
            spare = np.array([window.height, window.width]) - large.shape
            wanted = np.pad(large, np.c_[spare // 2, spare - spare // 2], constant_values=190)
            counts.append(int((window.read_back("picture") != wanted[..., None]).sum()))
    return counts


def check_a_smoothing_window():
    with windows.opened(0, 190) as window:
        check_pixels(window, 2)
        window._slots["pattern"].interpolate = True
        check_pixels(window, 2)


def run_with_sync(hertz, **arguments):
    """Xvfb has no vertical sync, so this makes each flip wait for the next tick of a clock."""
    unsynced = windows.Window.flip

    def flip(window, *slots):
        tick_s = (np.floor(unsynced(window, *slots) * hertz) + 1) / hertz
        time.sleep(max(tick_s - window.now(), 0))
        return tick_s

    windows.Window.flip = flip
    try:
        return idealview.run(**arguments)
    finally:
        windows.Window.flip = unsynced


def respond_to_huge_jitter(study):
    study = Study.load(study).replace({"procedure": {"kind": "constant", "levels": [10.0]}})
    trial = Session.start(study, participant="a", out=None).ask()
    with opened_screen(None, pilot=True) as screen:
        stage = Stage(screen.window, font_file(None, Path()))
        return vars(Presenter(stage, screen.display(trial.experiment)).show(trial))


def save_monitor(name, levels=None, luminances=None, grid=None):
    from psychopy.monitors import Monitor

    monitor = Monitor(name, width=40, distance=60)
    monitor.setSizePix([1600, 1200])
    if levels:
        monitor.setLevelsPre(np.array(levels))
        monitor.setLumsPre(np.tile(luminances, (4, 1)))
    if grid:
        monitor.setGammaGrid(np.array([grid] * 4, "f"))
    monitor.save()
