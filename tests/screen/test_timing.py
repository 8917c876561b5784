"""The real timing code on a modelled display, judged by the times at which the model lit up."""

import math
from dataclasses import replace

import numpy as np
import pytest
from screen.lab import HEIGHT, WIDTH
from screen.studies import experiment_of, make_rig, write_study

from idealview.experiments.screen.display import Display
from idealview.experiments.screen.lettering import font_file
from idealview.experiments.screen.presenter import Presenter
from idealview.experiments.screen.refresh import refresh_period_s
from idealview.experiments.screen.stage import Stage
from idealview.experiments.screen.window import Press
from idealview.experiments.session import Session


class ModelledWindow:
    """A flip is drawn, waits for a refresh if there is sync, may miss it, and returns late."""

    width, height, background = WIDTH, HEIGHT, 128

    def __init__(self, hertz, *, misses=0.002, lateness_s=0.001, drawing_s=0.0007, seed=0):
        self.hertz, self.misses, self.lateness_s = hertz, misses, lateness_s
        self.drawing_s, self.rng = drawing_s, np.random.default_rng(seed)
        self.time_s, self.onset_s, self.exposures_s = 0.0, None, []

    def flip(self, *slots):
        self.time_s += self.drawing_s
        if self.hertz:
            refresh = math.floor(self.time_s * self.hertz) + self.rng.geometric(1 - self.misses)
            self.time_s = refresh / self.hertz
        if {"stimulus", "first stimulus"} & {*slots}:
            self.onset_s = self.onset_s or self.time_s
        elif self.onset_s:
            self.exposures_s.append(self.time_s - self.onset_s)
            self.onset_s = None
        self.time_s += self.lateness_s * self.rng.random()
        return self.time_s

    def sleep(self, seconds):
        self.time_s += seconds + 0.0005 * self.rng.random()

    def presses(self):
        return [Press("1", self.time_s + 0.3)]

    def load(self, *picture, **place):
        pass


@pytest.mark.parametrize("hertz", [59.94, 60, 85, 144, 239.76, 240])
def test_no_start_is_refused_and_the_nominal_rate_never_wavers(hertz):
    windows = [ModelledWindow(hertz, seed=seed) for seed in range(200)]
    periods_s = [refresh_period_s(window.flip, window.sleep) for window in windows]
    assert None not in periods_s
    assert 1 / np.array(periods_s) == pytest.approx(hertz, abs=0.05)


@pytest.mark.parametrize("lateness_s", [0, 0.001])
@pytest.mark.parametrize("drawing_s", [0.0005, 0.002, 0.004, 1 / 144, 1 / 60])
def test_even_flips_without_vertical_sync_are_not_taken_for_it(drawing_s, lateness_s):
    for seed in range(20):
        window = ModelledWindow(None, drawing_s=drawing_s, lateness_s=lateness_s, seed=seed)
        assert refresh_period_s(window.flip, window.sleep) is None


@pytest.mark.parametrize("hertz", [60, 240])
def test_a_display_that_misses_a_third_of_its_refreshes_is_refused(hertz):
    window = ModelledWindow(hertz, misses=1 / 3)
    assert refresh_period_s(window.flip, window.sleep) is None


def run_trials(folder, window, count, task="identify", **settings):
    """Which trials were kept, and how long each stimulus truly lasted."""
    period_s = refresh_period_s(window.flip, window.sleep)
    study = write_study(folder, session=settings, task={"kind": task})
    trial = Session.start(study, participant="a", out=None).ask()
    display = Display(trial.experiment, make_rig(), WIDTH, HEIGHT, period_s)
    presenter = Presenter(Stage(window, font_file(None, folder), period_s=period_s), display)
    responses = [presenter.show(trial) for _ in range(count)]
    return np.array([not response.flag for response in responses]), np.array(window.exposures_s)


def test_either_view_of_a_pair_can_void_its_trial(tmp_path):
    window = ModelledWindow(60, misses=0.02)
    is_kept, true_s = run_trials(
        tmp_path, window, 500, "same_different", exposure_s=0.1, interval_s=0.1
    )
    is_right = (np.rint(true_s * 60) == 6).reshape(-1, 2)
    assert (~is_right).sum(axis=0).min() > 3
    assert is_kept.tolist() == is_right.all(axis=1).tolist()


@pytest.mark.parametrize("hertz", [60, 144, 240])
@pytest.mark.parametrize(
    ("exposure_s", "mask_s"), [(0.017, 0.05), (0.05, 0), (0.15, 0.05), (0.5, 0), (2.0, 0)]
)
def test_few_trials_are_voided_and_every_kept_exposure_is_right(
    tmp_path, hertz, exposure_s, mask_s
):
    window = ModelledWindow(hertz, seed=[hertz, round(1000 * exposure_s)])
    is_kept, true_s = run_trials(tmp_path, window, 1000, exposure_s=exposure_s, mask_s=mask_s)
    assert 1 - is_kept.mean() < 0.02
    assert np.abs(true_s[is_kept] - exposure_s).max() <= 0.005
    assert is_kept.tolist() == (np.rint(true_s * hertz) == round(exposure_s * hertz)).tolist()


@pytest.mark.parametrize(
    ("stalled_flip", "frames", "is_right"), [(3, 6, True), (5, 7, False), (7, 8, False)]
)
def test_a_stall_spoils_an_exposure_only_if_it_runs_past_the_end(stalled_flip, frames, is_right):
    window = ModelledWindow(60, misses=0)
    unstalled, stalls_s = window.flip, iter(0.04 * (np.arange(1, 9) == stalled_flip))

    def flip(*slots):
        window.sleep(next(stalls_s))
        return unstalled(*slots)

    window.flip = flip
    stage = Stage(window, None, period_s=1 / 60)
    exposure = stage.exposure(0.1, [*stage.hold(0.1, "stimulus"), window.flip()])
    assert window.exposures_s == pytest.approx([frames / 60])
    assert exposure.duration_s == pytest.approx(frames / 60, abs=0.001)
    assert (exposure.dropped_frames, exposure.is_right) == (2, is_right)


def test_under_variable_refresh_an_exposure_a_third_of_a_frame_too_long_is_voided():
    flips_s = [*np.arange(6) / 60, 0.1055]
    assert not Stage(None, None, period_s=1 / 60).exposure(0.1, flips_s).is_right


def test_an_exposure_that_whole_frames_cannot_give_gets_a_caution(tmp_path):
    experiment = experiment_of(tmp_path, session={"exposure_s": 0.04})
    display = Display(experiment, make_rig(), WIDTH, HEIGHT, 1 / 60)
    assert "will last 0.03333 s" in display.timing_cautions()[0]
    assert replace(display, period_s=1 / 144).timing_cautions() == []
