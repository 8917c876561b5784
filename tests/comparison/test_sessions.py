"""The trial-by-trial analyses, from stored sessions to tables and report sections."""

import numpy as np
import pytest
from studies import (
    LEARNED,
    VERTEX,
    VIRTUAL,
    discriminate,
    model_of,
    orthogonal_signals,
    write_study,
)

import idealview
from idealview.experiments.record.stored import StoredRecord
from idealview.simulation import scoring
from idealview.simulation.model_responses import Replay

OWN = """
import numpy as np

class Matcher:
    def __init__(self, knowledge):
        self.templates = knowledge.images[:, 0]

    def score(self, stimuli):
        errors = stimuli.values[:, None] - stimuli.contrast[:, None, None, None] * self.templates
        return -(errors**2).sum(axis=(2, 3)) / (2 * stimuli.sd[:, None] ** 2)
"""


def session_of(folder, *names, who="ideal", efficiency=0.5, participant="s", **tables):
    simulation = {"participant": {"observer": who, "efficiency": efficiency}}
    tables = {"views": {"learned": LEARNED}, "image": {"pixels": 16}} | tables
    study = write_study(folder, *names, trials=400, simulation=simulation, **tables)
    return idealview.run(study, participant=participant, out=folder / "data", simulated=True)


def test_the_participants_observer_wins(tmp_path):
    views = {"learned": LEARNED, "test": {"learned": "learned", "virtual": VIRTUAL}}
    names = "snapshot", "virtual_view", "ideal"
    tables = {"views": views, "noise": VERTEX, "task": {"trials": 300}}
    found = idealview.analyze(session_of(tmp_path, *names, who="snapshot", **tables))
    assert list(found.comparison.verdict) == ["winner", "worse", "worse"]
    assert found.double_pass.empty
    assert found.classification.empty


def test_coinciding_observers_tie_and_the_report_calls_no_winner(tmp_path, monkeypatch):
    (tmp_path / "mine.py").write_text(OWN, encoding="utf-8")
    monkeypatch.chdir(tmp_path)
    folder = session_of(tmp_path, "snapshot", "ideal", task={"trials": 80, "double_pass": True})
    out = tmp_path / "report"
    table = idealview.analyze(folder, observer="mine:Matcher", out=out).comparison
    assert list(table.verdict) == ["tied"] * 3
    assert table.difference.to_numpy() == pytest.approx(0, abs=0.01)
    page = (tmp_path / "report" / "report.html").read_text(encoding="utf-8")
    assert "no winner. The trials cannot tell" in page
    assert "Internal ÷ external noise" in page
    for figure in ("comparison", "classification"):
        assert len(list(out.glob(f"figures/*{figure}*.svg"))) == 1


def test_stored_frames_give_back_the_template(tmp_path):
    tables = {"objects": orthogonal_signals(tmp_path, 2), "views": {}, "image": {}}
    folder = session_of(tmp_path, efficiency=0.8, task={"trials": 500}, **tables)
    found = idealview.analyze(folder, out=tmp_path / "out")
    assert found.classification.p_value[0] == 0.001
    with np.load(tmp_path / "out" / "classification.npz") as images:
        for name in ("0 participant", "0 ideal"):
            assert np.corrcoef(images[name].ravel(), np.repeat([-1, 1], 9))[0, 1] > 0.9


@pytest.mark.parametrize(
    "tables",
    [
        {
            "task": {"kind": "detect", "trials": 12},
            "image": {"pixels": 24, "position_range_deg": 0.6},
        },
        {"task": {"trials": 12}, "views": {"learned": LEARNED, "test": {"any": "uniform"}}},
    ],
)
def test_the_signal_leaves_no_trace_in_the_noise(tmp_path, tables):
    loud = {"procedure": {"kind": "constant", "levels": [50]}}
    session = StoredRecord.open(session_of(tmp_path, who="snapshot", **tables, **loud))
    (batch,) = scoring.StoredTrials().of(session)
    noise = scoring.noise_fields(session, batch)
    assert noise.std() == pytest.approx(1, abs=0.05)
    assert np.abs(noise).max() < 5


def test_memory_changes_no_result_and_frames_are_read_once(tmp_path, monkeypatch):
    tables = {"task": {"trials": 60}, "noise": {"sd": [0, 0.1]}}
    sessions = [
        StoredRecord.open(session_of(tmp_path, participant=name, **tables)) for name in "ab"
    ]
    observers, read = [model_of(sessions[0].experiment, "ideal")] * 2, []
    frames = StoredRecord.frames
    monkeypatch.setattr(StoredRecord, "frames", lambda self, t: read.extend(t) or frames(self, t))

    def second_person(chosen):
        replay = Replay(chosen)
        for name in ("ideal", "snapshot"):
            replay.score(name, observers)
        return replay.resemblances()[-1]

    together = second_person(sessions)
    assert len(read) == 240
    assert list(together.comparison.trials) == [60, 60]  # none without external noise
    monkeypatch.setattr(scoring, "_KEPT_BYTES", 0)
    monkeypatch.setattr(scoring, "_BATCH_PIXELS", 25 * 16**2)
    alone = second_person(sessions[1:])
    expected = together.comparison.log_likelihood.to_numpy()
    assert alone.comparison.log_likelihood.to_numpy() == pytest.approx(expected, rel=1e-4)
    for name, image in together.images["learned"].items():
        assert alone.images["learned"][name] == pytest.approx(image, abs=1e-3)


@pytest.mark.slow
@pytest.mark.parametrize(
    "tables",
    [
        discriminate(0.1),
        {"task": {"kind": "detect"}},
        {"task": {"kind": "old_new"}},
        {"task": {"kind": "old_new"}, "noise": VERTEX},
    ],
)
def test_every_task_recovers_the_internal_noise(tmp_path, tables):
    tables = tables | {"task": tables["task"] | {"trials": 800, "double_pass": True}}
    found = idealview.analyze(session_of(tmp_path, "snapshot", "ideal", **tables))
    is_old_new = tables["task"]["kind"] == "old_new"  # where only the ideal knows the new objects
    assert list(found.comparison.verdict) == (["worse", "winner"] if is_old_new else ["tied"] * 2)
    assert found.comparison.noise_ratio[1] == pytest.approx(1, rel=0.2)
    assert found.consistency.low[1] > 0
    assert found.consistency.agreement[1] < found.double_pass.ceiling[0]
