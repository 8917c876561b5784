"""`plan`, against closed forms and against sessions that are simulated in full."""

import math

import numpy as np
import pandas as pd
import pytest
import tomli_w
from scipy.special import ndtr, ndtri
from studies import (
    LEARNED,
    VERTEX,
    VIRTUAL,
    discriminate,
    experiment_of,
    orthogonal_signals,
    tables,
    write_study,
)
from typer.testing import CliRunner

import idealview
from idealview import InputError
from idealview.analysis.forecast import trials_needed
from idealview.cli import app
from idealview.experiments.duration import block_minutes
from idealview.experiments.trials import NoisyTrials, draw_truths
from idealview.simulation.participant import SimulatedParticipant
from idealview.simulation.planning.sessions import Accuracy
from idealview.streams import stream

TWO_SETS = {"learned": LEARNED, "test": {"learned": "learned", "virtual": VIRTUAL}}


def simulated(efficiency, observer="ideal", **others):
    return {"participant": {"observer": observer, "efficiency": efficiency, **others}}


def small_study(folder, *names, **tables):
    small = {"noise": VERTEX, "views": {"learned": LEARNED}, "task": {"trials": 60}}
    return write_study(folder, *names, trials=1000, **small | tables)


def test_the_participants_curve_has_its_closed_form(tmp_path):
    simulation = simulated(0.25, lapse=0.1, equivalent_noise_sd=0.1)
    objects = orthogonal_signals(tmp_path, 2)
    experiment = experiment_of(objects=objects, image={}, simulation=simulation, trials=20_000)
    accuracy = Accuracy.measure(experiment, experiment.study.conditions[0], (0.01, 1))
    gain = 3 / math.sqrt(2) / (math.hypot(0.1, 0.1) / 0.5)
    expected = 0.05 + 0.9 * ndtr(gain * np.exp(accuracy.log_strengths))
    assert accuracy.rates[0] == pytest.approx(expected, abs=0.01)
    assert accuracy.threshold(0.75) == pytest.approx(ndtri(0.7 / 0.9) / gain, rel=0.03)


@pytest.mark.parametrize(
    ("tables", "levels"),
    [
        ({"noise": VERTEX}, (0.1, 1)),
        (discriminate(0.1), (0.12, 0.6)),
        ({"task": {"kind": "detect"}}, (0.02, 0.4)),
    ],
)
def test_the_curve_is_that_of_the_participant_who_sees_stimuli(tables, levels):
    small = {"views": {"learned": LEARNED}, "image": {"pixels": 16}}
    experiment = experiment_of(simulation=simulated(0.3), trials=8000, **small, **tables)
    condition, rng = experiment.study.conditions[0], stream(1)
    strength = Accuracy.measure(experiment, condition, levels).threshold(0.75)
    truths = draw_truths(experiment, experiment.scene.learned, 8000, rng=rng)
    trials = NoisyTrials.draw(experiment, condition, truths, rng=rng)
    shown = trials.presentation(float(condition.scale.level(strength)))
    answers = SimulatedParticipant(experiment).answers(condition, shown, rng=rng)
    assert np.mean(answers == truths.answer) == pytest.approx(0.75, abs=0.02)


@pytest.mark.parametrize(
    ("needed", "status"), [(130, "ok"), (5000, "extrapolated"), (20, "at_most")]
)
def test_trials_needed_follows_the_square_root_law(needed, status):
    def precision(trials):
        return np.expm1(np.sqrt(20 / trials + math.log1p(0.05) ** 2))

    trials = np.array([50, 100, 200, 400])
    found = trials_needed(trials, precision(trials), precision(needed), 0.05)
    assert found == (pytest.approx(max(needed, 50), abs=1), status)
    assert trials_needed(trials, precision(trials), 0.04, 0.05)[1] == "model_error_too_large"
    assert trials_needed(trials, np.full(4, np.nan), 0.2, 0.05)[1] == "no_estimate"


def test_a_sessions_minutes():
    session = {"fixation_s": 0.4, "gap_s": 0.1, "exposure_s": 0.5, "feedback": True}
    session |= {"feedback_s": 1, "practice_trials": 10, "break_every": 100}
    tables = {"task": {"trials": 150, "double_pass": True}, "views": {"learned": LEARNED}}
    (minutes,) = block_minutes([experiment_of(session=session, **tables)])
    assert minutes == pytest.approx({"preparation": 110 / 60, "trials": 15, "breaks": 1})


def test_a_design_is_planned_with_one_preparation_for_each_block():
    study = tables(objects={}, noise=VERTEX, task={"trials": 40}, trials=1000)
    study["sweep"] = {"session.exposure_s": [0.1, 0.5]}
    design = {"interleave": ["session.exposure_s"], "objects_by_participant": True}
    blocked, mixed = (idealview.plan(each, runs=3) for each in (study, study | {"design": design}))
    pd.testing.assert_frame_equal(mixed.precision, blocked.precision)
    assert mixed.duration.preparation_minutes.sum() == pytest.approx(
        blocked.duration.preparation_minutes.mean()
    )


def test_the_command_writes_a_forecast(tmp_path):
    views = {"learned": [[50, 15]], "test": {"learned": "learned", "virtual": [[-50, 15]]}}
    tables = {
        "objects": {"kind": "symmetric"},
        "views": views,
        "simulation": simulated(0.3, "snapshot"),
    }
    study, out = small_study(tmp_path, "snapshot", "ideal", **tables), tmp_path / "out"
    arguments = ["plan", str(study), "--runs", "4", "--workers", "1", "--out", str(out)]
    result = CliRunner().invoke(app, arguments)
    assert result.exit_code == 0, result.output
    assert list(pd.read_csv(out / "comparison.csv").wins) == [1, 0]
    assert list(pd.read_csv(out / "levels.csv").status) == [
        "display_unknown",
        "criterion_not_reached",
    ]
    precision = pd.read_csv(out / "precision.csv")
    assert list(precision.status[[1, 3]]) == ["criterion_not_reached", "no_estimate"]
    assert "Simulated data" in (out / "report.html").read_text(encoding="utf-8")
    with pytest.raises(InputError, match="already exists"):
        idealview.plan(study, out=out)


def test_a_sweep_is_planned_cell_by_cell_against_the_display(tmp_path):
    tables = {"objects": orthogonal_signals(tmp_path, 2), "views": {}, "image": {}, "noise": {}}
    sweep = {"noise.sd": [0.05, 0.21, 0.28, 0.4]}
    study = small_study(tmp_path, sweep=sweep, simulation=simulated(0.05, lapse=0), **tables)
    found = idealview.plan(study, runs=1, workers=1)
    statuses = ["ok", "near_display_limit", "beyond_display", "display_refused"]
    assert list(found.levels.status) == statuses
    assert list(found.levels.highest_level[:3]) == pytest.approx([0.85, 0.37, 0.16], abs=0.02)
    assert list(found.precision["noise.sd"]) == sweep["noise.sd"]
    assert found.comparison.empty


def test_a_rig_limits_the_jitter(tmp_path):
    rig = {"distance_cm": 57, "width_cm": 10, "width_pixels": 640, "height_pixels": 480}
    rig |= {"calibrated": "2026-01-01", "luminance_fit": "simulated"}
    path = tmp_path / "rig.toml"
    path.write_text(tomli_w.dumps(rig | {"luminance_cd_m2": list(range(256))}), encoding="utf-8")
    study = small_study(tmp_path, simulation=simulated(1))
    (row,) = idealview.plan(study, runs=1, rig=path, workers=1).levels.itertuples()
    assert row.highest_level < (7.5 - 2) / 2 / 3.5  # the screen's height, less the object's
    assert row.status == "beyond_display"


@pytest.mark.parametrize("bad", [{"runs": 0}, {"runs": 10**9}, {"precision": 0}, {"precision": 25}])
def test_bad_options_are_refused(tmp_path, bad):
    with pytest.raises(InputError, match=next(iter(bad))):
        idealview.plan(small_study(tmp_path), **bad)


@pytest.mark.slow
def test_a_cluster_gives_the_same_forecast(tmp_path):
    distributed = pytest.importorskip("distributed")
    study = small_study(tmp_path, "snapshot", "virtual_view", views=TWO_SETS)
    local = idealview.plan(study, runs=7, workers=1)
    options = {"n_workers": 1, "host": "127.0.0.1", "dashboard_address": None}
    with distributed.LocalCluster(**options) as cluster:
        remote = idealview.plan(study, runs=7, scheduler=cluster.scheduler_address)
    for name, table in vars(local).items():
        pd.testing.assert_frame_equal(getattr(remote, name), table)


@pytest.mark.slow
def test_a_contrast_that_is_not_there_is_found_one_time_in_twenty(tmp_path):
    tables = {"views": TWO_SETS, "task": {"trials": 150}, "simulation": simulated(0.3)}
    study = write_study(tmp_path, noise=VERTEX, trials=20_000, **tables)
    found = idealview.plan(study, runs=150, workers=1)
    assert list(found.precision.efficiency) == pytest.approx([0.3, 0.3], rel=0.1)
    # About one staircase in a hundred leaves the slope so open that its interval reaches 100%.
    assert (found.contrasts.power[:2] > 0.95).all()
    assert found.contrasts.low[2] <= 0.05


def test_a_plan_and_an_analysis_contrast_the_same_test_sets(tmp_path):
    sets = {name: [[30 + 5 * turn, 15]] for turn, name in enumerate([*"abcd", "learned"])}
    study = write_study(
        tmp_path, trials=400, noise=VERTEX, views={"test": sets}, task={"trials": 30}
    )
    sessions = [idealview.run(study, participant=p, out=tmp_path, simulated=True) for p in "pq"]
    for found in (idealview.plan(study, runs=1), idealview.analyze(sessions)):
        pairs = found.contrasts[["views", "against"]].dropna().to_numpy().tolist()
        assert pairs == [[name, "learned"] for name in "abcd"]
