"""Each stored stimulus is tied to its row, and a lost one costs only its own scores."""

import json
import shutil
import zlib

import numpy as np
import pandas as pd
import pytest
import tifffile
from record.folders import as_format_1, deal_as_in, faults, keep_rows, stop_after
from screen.studies import experiment_of, make_rig, write_study

import idealview
from idealview import InputError
from idealview.experiments.blocks import lay_out
from idealview.experiments.cell_run import Setup
from idealview.experiments.record.stored import frame_path
from idealview.experiments.screen.display import Display
from idealview.experiments.script import Script
from idealview.experiments.session import Session

VERTEX = {"noise": {"kind": "vertex"}}


def run(folder, participant="a", **tables):
    study = write_study(folder, **{"image": {"pixels": 12}, "task": {"trials": 12}} | tables)
    return idealview.run(study, participant=participant, out=folder / "data", simulated=True)


def test_the_checksum_is_the_documented_one(tmp_path):
    folder = run(tmp_path)
    logged = pd.read_csv(folder / "answers.log", dtype=str).frame_crc[5]
    assert int(logged, 16) == zlib.crc32(tifffile.imread(frame_path(folder, 5)).tobytes())


@pytest.mark.parametrize("version", [1, 2])
@pytest.mark.parametrize(
    "tables",
    [
        {},
        {"views": {"test": {"novel": "uniform"}}, "task": {"trials": 6, "double_pass": True}},
        {"task": {"kind": "detect", "trials": 12}, "image": {"position_range_deg": 0.2}},
    ],
)
def test_frames_of_another_session_or_trial_are_found(tmp_path, version, tables, monkeypatch):
    deal_as_in(version, monkeypatch)
    own, other = (run(tmp_path, name, **tables) for name in "ab")
    if version == 1:
        as_format_1(own)
    assert faults(own) == []
    shutil.copy(frame_path(other, 7), frame_path(own, 7))
    shutil.copy(frame_path(own, 1), frame_path(own, 2))
    assert faults(own) == [2, 7]
    shutil.copytree(other / "frames", own / "frames", dirs_exist_ok=True)
    assert faults(own) == [*range(12)]


@pytest.mark.parametrize("version", [1, 2])
def test_vertices_of_another_session_or_with_a_gap_are_found(tmp_path, version, monkeypatch):
    deal_as_in(version, monkeypatch)
    own, other = (run(tmp_path, name, **VERTEX) for name in "ab")
    if version == 1:
        as_format_1(own)
    assert faults(own) == []
    ours, theirs = (pd.read_csv(each / "vertices.csv", dtype=str) for each in (own, other))
    ours[ours.trial == "4"] = theirs[ours.trial == "4"]
    ours.drop(index=8 * 9 + 2).to_csv(own / "vertices.csv", index=False)
    assert faults(own) == [4, 9]
    keep_rows(own / "vertices.csv", 8 * 6 + 1)
    assert faults(own) == [4, *range(6, 12)]


@pytest.mark.parametrize("noise_sd", [0, 0.02, 0.3])
def test_a_displays_dither_and_clipping_are_no_fault_in_format_1(tmp_path, noise_sd, monkeypatch):
    deal_as_in(1, monkeypatch)
    experiment, rig = experiment_of(tmp_path, noise={"sd": noise_sd}), make_rig()
    display = Display(experiment, rig, rig.width_pixels, rig.height_pixels)
    setup = Setup([(0.5, 1.5)], display.deg_per_pixel, display.facts(), 1, display.displayable)
    layout = lay_out(experiment.study, "a", "1", "lab", tmp_path)
    script = Script(layout, {0: setup}, is_guided=False)
    session, folder = Session(layout.folder, script.records, script.steps()), layout.folder
    while session.ask():
        session.tell(0)
    rows = session.records[0].rows
    as_format_1(folder)
    assert faults(folder) == []
    other = next(row.trial for row in rows if row.object != rows[0].object)
    shutil.copy(frame_path(folder, other), frame_path(folder, 0))
    assert faults(folder) == [0]


@pytest.mark.parametrize("version", [1, 2])
def test_an_id_that_was_corrected_by_hand_costs_no_score(tmp_path, caplog, version, monkeypatch):
    deal_as_in(version, monkeypatch)
    folder = run(tmp_path)
    if version == 1:
        as_format_1(folder)
    header = json.loads((folder / "session.json").read_bytes())
    (folder / "session.json").write_text(json.dumps(header | {"participant": "p01"}))
    assert len(idealview.analyze(folder).scores) == 12
    assert ("do not follow from the session's seed" in caplog.text) == (version == 1)


def test_resuming_format_1_vouches_for_no_foreign_frame(tmp_path, monkeypatch):
    deal_as_in(1, monkeypatch)
    own, other = (run(tmp_path, name) for name in "ab")
    stop_after(own, 6)
    as_format_1(own)
    true_frame = frame_path(own, 3).read_bytes()
    shutil.copy(frame_path(other, 3), frame_path(own, 3))
    assert faults(run(tmp_path)) == [3]
    frame_path(own, 3).write_bytes(true_frame)
    assert faults(own) == []


def test_another_sessions_table_is_refused(tmp_path):
    own, other = (run(tmp_path, name) for name in "ab")
    shutil.copy(other / "trials.csv", own)
    with pytest.raises(InputError, match=r"trials\.csv: .* the table is another session's"):
        idealview.analyze(own)


@pytest.mark.parametrize("name", ["views-0.tif", "poses-0.csv"])
def test_another_sessions_views_are_refused(tmp_path, name):
    own, other = run(tmp_path), run(tmp_path, "b", views={"learned": [[80, 0]]})
    shutil.copy(other / "scene" / name, own / "scene")
    with pytest.raises(InputError, match="not those that were shown"):
        idealview.analyze(own)


@pytest.mark.parametrize("task", ["identify", "detect"])
def test_a_lost_frame_costs_only_its_own_scores(tmp_path, task):
    tables = {
        "task": {"kind": task, "trials": 60, "double_pass": True},
        "observers": {"snapshot": {}},
    }
    _, second = (run(tmp_path, name, **tables) for name in "ab")
    whole = idealview.analyze(tmp_path / "data")
    frame_path(second, 2).unlink()
    frame_path(second, 5).write_bytes(b"II*\0")
    found = idealview.analyze(tmp_path / "data", out=tmp_path / "out")
    for name in ("thresholds", "efficiency", "group", "double_pass"):
        pd.testing.assert_frame_equal(getattr(found, name), getattr(whole, name))
    is_lost = (whole.scores.participant == "b") & whole.scores.trial.isin([2, 5])
    pd.testing.assert_frame_equal(found.scores, whole.scores[~is_lost].reset_index(drop=True))
    assert found.comparison.trials.tolist() == [120, 120, 118, 118]
    counts = found.confusion if task == "identify" else found.detection
    cells = counts.filter(["count", "hits", "misses", "false_alarms", "correct_rejections"])
    totals = cells.sum(axis=1).groupby([counts.participant, counts.observer]).sum()
    assert totals["b"].to_dict() == {"participant": 60, "ideal": 58, "snapshot": 58}
    report = (tmp_path / "out/report.html").read_text(encoding="utf-8")
    assert f"{frame_path(second, 2)}: this file of the session is missing" in report
    assert "120 trials are left out (2, 5)" in report


@pytest.mark.parametrize("losers", ["b", "ab"])
@pytest.mark.parametrize("tables", [{}, VERTEX])
def test_efficiency_needs_no_stimuli_at_all(tmp_path, caplog, tables, losers):
    folders = {name: run(tmp_path, name, task={"trials": 60}, **tables) for name in "ab"}
    whole = idealview.analyze(tmp_path / "data")
    for name in losers:
        shutil.rmtree(folders[name] / "frames")
        (folders[name] / "vertices.csv").unlink(missing_ok=True)
    found = idealview.analyze(tmp_path / "data", out=tmp_path / "out")
    pd.testing.assert_frame_equal(found.efficiency, whole.efficiency)
    assert np.isfinite(found.efficiency.efficiency).all()
    assert set(found.scores.participant) == set("ab") - set(losers)
    assert caplog.text.count("60 of this session's 60 trials are left out") == len(losers)


def test_an_oversized_frame_is_passed_over_by_its_shape(tmp_path, caplog):
    folder = run(tmp_path)
    tifffile.imwrite(frame_path(folder, 1), shape=(8000, 8000), dtype=np.float32)  # a sparse file
    assert 1 not in idealview.analyze(folder).scores.trial.tolist()
    assert "000001.tif: this file is damaged (its shape is (8000, 8000)" in caplog.text
