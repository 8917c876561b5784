"""A session that other software drives."""

import json

import numpy as np
import pandas as pd
import pytest
from studies import VERTEX, discriminate, tables

import idealview as iv

STUDY = tables(image={"pixels": 12}, task={"trials": 30})


def answer(session, count=np.inf):
    """As a matcher of the learned views would."""
    while count > 0 and (trial := session.ask()):
        errors = trial.frames[0] - trial.level * trial.learned_views[:, 0]
        session.tell((errors**2).sum(axis=(1, 2)).argmin(), rt_s=0.6)
        count -= 1
    return session


def test_a_session_in_memory_writes_nothing_and_is_analysed_as_a_stored_one(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    in_memory = answer(iv.Session.start(STUDY, participant="p01", out=None))
    found = iv.analyze(in_memory)
    assert (in_memory.folder, list(tmp_path.iterdir())) == (None, [])
    stored = answer(iv.Session.start(STUDY, participant="p01"))
    assert stored.folder.parts[0] == "data"
    for name, table in iv.analyze(stored.folder).tables.items():
        pd.testing.assert_frame_equal(table, found.tables[name])
    assert set(found.efficiency["mode"]) == {"external"}
    assert (found.scores.response == in_memory.trials.response).all()


def test_starting_again_resumes_even_if_the_last_one_was_never_closed(tmp_path):
    first = answer(iv.Session.start(STUDY, participant="p01", out=tmp_path), 10)
    waiting = first.ask()
    assert (
        len(iv.Session.open(first.folder).trials),
        iv.Session.open(first.folder).is_finished,
    ) == (10, False)
    second = iv.Session.start(STUDY, participant="p01", out=tmp_path)
    np.testing.assert_array_equal(second.ask().frames, waiting.frames)
    with pytest.raises(iv.InputError, match="not running"):
        first.ask()
    whole = answer(iv.Session.start(STUDY, participant="p01", out=None))
    pd.testing.assert_frame_equal(answer(second).trials, whole.trials)
    assert iv.Session.start(STUDY, participant="p01", out=tmp_path).ask() is None
    assert iv.Session.open(second.folder).is_finished


def test_asking_twice_gives_one_trial_and_telling_twice_is_refused():
    session = iv.Session.start(STUDY, participant="p01", out=None)
    assert session.trials.empty
    assert session.ask() is session.ask()
    session.tell(1)
    with pytest.raises(iv.InputError, match=r"Call ask\(\) before each tell"):
        session.tell(1)
    assert len(session.trials) == 1


@pytest.mark.parametrize(
    ("response", "options"),
    [
        (4, {}),
        (-1, {}),
        (1.5, {}),
        ("1", {}),
        ([1], {}),
        (0, {"rt_s": -1}),
        (0, {"rt_s": "1"}),
        (0, {"flag": "a\nb"}),
    ],
)
def test_a_bad_response_is_refused_and_the_trial_still_waits(response, options):
    session = iv.Session.start(STUDY, participant="p01", out=None)
    trial = session.ask()
    with pytest.raises(iv.InputError, match=f"{next(iter(options), 'response')}: give"):
        session.tell(response, **options)
    assert session.ask() is trial


def test_what_is_told_is_what_is_stored(tmp_path):
    session = iv.Session.start(STUDY, participant="p01", out=tmp_path)
    told = [
        (np.True_, {"rt_s": np.float32(0.5)}),
        (None, {}),
        (2, {"flag": "=blink, twice"}),
        (3, {"rt_s": np.nan}),
    ]
    for response, options in told:
        session.ask()
        session.tell(response, **options)
    trials = iv.Session.open(session.folder).trials
    assert trials.response.fillna(-1).tolist() == [1, -1, 2, 3]
    assert trials.valid.tolist() == [True, False, False, True]
    assert trials.rt_s.fillna(-1).tolist() == [0.5, -1, -1, -1]
    pd.testing.assert_frame_equal(trials, session.trials)
    assert ",=blink" not in (session.folder / "trials.csv").read_text()


def test_changing_a_trials_frames_changes_no_record():
    session = iv.Session.start(STUDY, participant="p01", out=None)
    frames = session.ask().frames
    shown = frames.copy()
    frames *= 255
    session.tell(0)
    np.testing.assert_array_equal(session.records[0].frames([0])[0], shown)


@pytest.mark.parametrize(
    ("given", "intervals", "aspect"),
    [
        ({"noise": VERTEX}, 1, 1),
        (discriminate(0.1), 1, 2),
        ({"task": {"kind": "same_different"}}, 2, 1),
        ({"task": {"kind": "same_different"}, "noise": VERTEX}, 2, 1),
    ],
)
def test_every_trial_comes_as_pictures(given, intervals, aspect):
    trial = iv.Session.start(tables(**given), participant="p01", out=None).ask()
    count, height, width = trial.frames.shape
    assert (count, width / height, trial.named is None) == (intervals, aspect, aspect == 1)
    assert (trial.frames.max(axis=(1, 2)) > 0.2).all()


def test_other_softwares_trials_are_marked_and_never_mixed_with_our_own(tmp_path):
    session = answer(iv.Session.start(STUDY, participant="p01", out=tmp_path / "data"), 5)
    session.close()
    with pytest.raises(iv.InputError, match="mode has changed"):
        iv.run(STUDY, participant="p01", out=tmp_path / "data", simulated=True)
    (sidecar,) = iv.export(session, bids=tmp_path / "bids").rglob("*acq-external_beh.json")
    assert "other software" in json.loads(sidecar.read_text())["TaskDescription"]


def test_a_folder_of_several_sessions_is_not_opened_as_one(tmp_path):
    for name in "ab":
        answer(iv.Session.start(STUDY, participant=name, out=tmp_path), 1)
    with pytest.raises(iv.InputError, match="several sessions"):
        iv.Session.open(tmp_path)
