"""Sessions are pooled unless they differ in something that can change a threshold."""

import shutil

import pandas as pd
import pytest
from record.folders import stop_after
from studies import VERTEX, WIRE_PATHS, write_study

import idealview


def run(folder, *names, participant="a", session="1", trials=400, **given):
    given = {"task": {"trials": 30}} | given
    settings = given.pop("settings", {})
    study = write_study(folder, *names, trials=trials, noise=VERTEX, session=settings, **given)
    out = folder / "data"
    return idealview.run(study, participant=participant, session=session, simulated=True, out=out)


def fitted_trials(table):
    return table[table.observer == "participant"].trials.tolist()


@pytest.mark.parametrize(
    ("given", "trials"),
    [
        ({"task": {"trials": 50, "double_pass": True}}, 50),
        ({"settings": {"break_every": 7, "text": {"go_on": "Weiter mit {key}"}}}, 30),
        ({"procedure": {"kind": "constant", "levels": [0.1, 0.3]}}, 30),
    ],
)
def test_a_setting_that_cannot_change_a_threshold_splits_nothing(tmp_path, caplog, given, trials):
    run(tmp_path)
    run(tmp_path, session="2", **given)
    found = idealview.analyze(tmp_path / "data", out=tmp_path / "out")
    assert fitted_trials(found.thresholds) == [30, trials, 30 + trials]
    assert "fitted apart" not in caplog.text
    report = (tmp_path / "out/report.html").read_text(encoding="utf-8")
    assert "are pooled, since they differ only" in report
    assert "unfinished" not in report


def test_pooled_sessions_meet_every_observer_on_the_most_simulated_trials(tmp_path):
    run(tmp_path, "ideal", trials=800)
    copies = [str(shutil.copy(path, tmp_path)) for path in WIRE_PATHS]
    run(tmp_path, "snapshot", participant="b", objects={"kind": "files", "paths": copies})
    found = idealview.analyze(tmp_path / "data")
    assert found.group.participants.tolist() == [2, 2]
    alone = idealview.simulate(write_study(tmp_path, "ideal", "snapshot", trials=800, noise=VERTEX))
    pd.testing.assert_series_equal(
        found.thresholds.threshold[2:], alone.threshold, check_index=False
    )


def test_a_real_difference_splits_and_is_named(tmp_path, caplog):
    run(tmp_path)
    run(tmp_path, session="2", settings={"exposure_s": 0.2})
    assert fitted_trials(idealview.analyze(tmp_path / "data").thresholds) == [30, 30]
    assert "differ in session.exposure_s" in caplog.text


def test_the_cells_of_a_sweep_stay_apart_whatever_is_swept(tmp_path):
    table = idealview.analyze(run(tmp_path, sweep={"task.trials": [10, 20]})).thresholds
    assert fitted_trials(table) == [10, 20]
    assert table["task.trials"].tolist() == [10, 10, 20, 20]


def test_the_report_gives_each_sessions_own_length_and_procedure(tmp_path):
    run(tmp_path)
    longer = run(tmp_path, session="2", task={"trials": 50}, procedure={"kind": "updown"})
    stop_after(longer, 40)
    idealview.analyze(tmp_path / "data", out=tmp_path / "out")
    report = (tmp_path / "out/report.html").read_text(encoding="utf-8")
    assert "1 session had 30 trials, with levels set by QUEST+" in report
    assert "1 session had 50 trials, with levels set by a 3-down" in report
    assert "1 session had fewer valid trials than planned" in report
    assert "unfinished, with 10 trials to go" in report
