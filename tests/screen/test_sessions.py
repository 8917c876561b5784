"""Whole sessions in a real window, with real key presses."""

import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from screen.lab import HEIGHT, WIDTH
from screen.studies import LUMINANCES, write_rig, write_study
from studies import model_of

import idealview
from idealview.experiments.record.stored import StoredRecord
from idealview.experiments.screen.greys import Greys
from idealview.experiments.trials import presentation
from idealview.streams import stream

UNTIMED = {"until_response": True}  # which no load on the machine can spoil


def pilot(folder, **tables):
    study = write_study(folder, **tables)
    return {"study": study, "participant": "007", "out": folder / "data", "pilot": True}


def finish(lab, arguments, call="idealview:run", **how):
    """Play to the end, resuming if a busy machine spoils too many exposures."""
    screens = []
    for _ in range(20):
        lab.start(call, **arguments)
        seen, (kind, value) = lab.play(**how)
        screens += seen
        if kind == "returned":
            return screens, StoredRecord.open(Path(value))
        assert "wrong_exposure" in value or "steady vertical sync" in value
    pytest.fail(value)


def stop(lab):
    lab.press("Escape")
    while (state := lab.next())[0] == "waiting":
        pass
    assert state[0] == "returned"
    assert "Stopped before the end. The same command resumes." in lab.notes
    return StoredRecord.open(Path(state[1]))


@pytest.mark.parametrize(
    ("kind", "noise", "learned"),
    [
        ("identify", {}, 2),
        ("detect", {}, 2),
        ("discriminate", {"kind": "vertex", "sd_deg": 0.05}, 2),
        ("old_new", {"kind": "vertex"}, 1),
        ("same_different", {"kind": "vertex"}, 2),
        ("same_different", {"band_cpd": [1, 4]}, 2),
    ],
)
def test_a_pilot_of_each_task_runs_and_is_reported(lab, tmp_path, kind, noise, learned):
    settings = {"exposure_s": 0.05, "mask_s": 0.02, "practice_trials": 1, "break_every": 4}
    settings |= {"interval_s": 0.02}
    arguments = pilot(tmp_path, task={"kind": kind, "trials": 8}, noise=noise, session=settings)
    screens, session = finish(lab, arguments, answer=lambda screen: "2")

    assert screens[: learned + 3] == ["instructions", "learning", *["view"] * learned, "practice"]
    assert (screens.count("break"), screens[-1]) == (1, "closing")
    valid = [row for row in session.rows if row.valid]
    assert [(row.response, row.mode) for row in valid] == [(1, "pilot")] * 8
    assert all(row.rt_s >= 0.1 and abs(row.exposure_s - 0.05) <= 0.05 for row in valid)
    assert session.header.display.timing == "clock"
    assert len(pd.read_csv(session.folder / "practice.csv")) == 1
    if "kind" in noise:
        assert session.frames([valid[0].trial]).max() > 0.9

    idealview.analyze(session.folder, out=tmp_path / "results")
    assert "pilot" in (tmp_path / "results/report.html").read_text(encoding="utf-8").lower()
    assert len(pd.read_csv(tmp_path / "results/scores.csv").query("observer == 'ideal'")) == 8


def test_a_participant_who_reads_the_screen_answers_as_the_model_does(lab, tmp_path):
    level, side, greys = 0.03, 33, Greys.of(LUMINANCES)
    arguments = pilot(
        tmp_path,
        image={"pixels": side, "field_deg": 3 * side * 0.0275},
        task={"trials": 24},
        procedure={"kind": "constant", "levels": [level]},
        session=UNTIMED,
    )
    top, left, seen = (HEIGHT - 3 * side) // 2, (WIDTH - 3 * side) // 2, []
    area = np.s_[top : top + 3 * side, left : left + 3 * side]
    lab.start("idealview:run", **arguments, rig=write_rig(tmp_path))
    lab.reach("start")
    experiment = StoredRecord.open(next(tmp_path.glob("data/007/study*"))).experiment
    ideal, condition = model_of(experiment, "ideal"), experiment.conditions[0]

    def is_new_noise(pixels):
        is_old = bool(seen) and np.array_equal(pixels[area], seen[-1])
        return not is_old and (pixels[area] != greys.background).mean(axis=1).min() > 0.5

    def read_and_answer(screen):
        seen.append(lab.look(is_new_noise)[area])
        frame = LUMINANCES[seen[-1][1::3, 1::3]] / LUMINANCES[greys.background] - 1
        shown = presentation(experiment, condition, np.float32([[frame]]), np.r_[level], None, None)
        return str(1 + ideal.evidence(shown).argmax())

    lab.press("space")
    session = StoredRecord.open(Path(lab.play(read_and_answer)[1][1]))

    trials = np.arange(24)
    on_stored = ideal.evidence(session.presentation(trials)).argmax(axis=1)
    assert [row.response for row in session.rows] == on_stored.tolist()
    assert np.mean([row.correct for row in session.rows]) > 0.6
    stored = session.frames(trials)[:, 0].repeat(3, 1).repeat(3, 2)
    assert np.array_equal(greys.contrasts[np.array(seen)], stored)
    assert session.header.deg_per_pixel == pytest.approx(3 * 0.025, rel=1e-3)
    assert session.header.display.size_ratio == pytest.approx(0.025 / 0.0275, rel=1e-3)


@pytest.mark.parametrize("setting", [{}, {"choice_pictures": True}])
def test_the_response_screen_shows_the_objects_only_on_request(lab, tmp_path, setting):
    def response_screen(seed):
        (folder := tmp_path / str(seed)).mkdir()
        arguments = pilot(folder, session=setting | {"exposure_s": 0.05})
        arguments["study"].write_text(f"seed = {seed}\n{arguments['study'].read_text()}")
        lab.start("idealview:run", **arguments)
        lab.reach("choices")
        lab.look(lambda pixels: (pixels[HEIGHT // 4 : HEIGHT // 3] == 0).any())  # the question
        pixels = lab.look()
        stop(lab)
        return pixels

    one, other = response_screen(1), response_screen(2)  # which have different objects
    changed_columns = (one != other).any(axis=0).reshape(2, -1)
    assert changed_columns.any(axis=1).tolist() == [bool(setting)] * 2
    if not setting:
        key_height = (one == 255).any(axis=1).sum()
        assert key_height > HEIGHT / 15


def test_the_frame_buffer_holds_the_picture_at_odd_even_and_magnified_sizes(lab):
    cases = [(*shape, times) for shape in [(64, 64), (33, 33), (40, 77)] for times in (1, 2, 3, 5)]
    assert lab.call("screen.inside:wrong_pixels", cases=cases) == ("returned", [0] * 12)


def test_a_display_that_resamples_is_refused(lab):
    assert "test pattern came back changed" in lab.call("screen.inside:check_a_smoothing_window")[1]


def test_early_stray_held_and_quick_keys(lab, tmp_path):
    settings = UNTIMED | {"fixation_s": 0.6, "response_limit_s": 2.0}
    lab.start("idealview:run", **pilot(tmp_path, task={"trials": 40}, session=settings))
    lab.reach("start")
    lab.press("1", "space", "1")  # early: before the trial, and during fixation
    lab.reach("choices")
    lab.press("x", "3", "space", "2", "1")  # strays, a tap that lasts no time, and an afterthought
    lab.reach("choices")
    lab.xdotool("keydown", "1")
    lab.reach("choices")  # this one passes with the key still held
    lab.reach("choices")
    lab.xdotool("keyup", "1", "key", "KP_2")
    lab.reach("choices")
    rows = stop(lab).rows

    assert [(row.response, row.flag, row.valid) for row in rows] == [
        (1, None, True),
        (0, None, True),
        (None, "no_response", False),
        (1, None, True),
    ]
    assert rows[3].level == rows[2].level


def answer_and_escape_during_the_exposure(lab):
    lab.reach("start")
    lab.press("space")
    assert lab.next(showing=True) == ("showing", "stimulus")
    lab.look(lambda pixels: (pixels[270:330, 370:430] != pixels[0, 0]).mean() > 0.8)
    lab.xdotool("sleep", "1.2", "key", "2", "Escape")
    return stop(lab)


def test_an_answer_during_the_exposure_counts_and_does_not_shorten_it(lab, tmp_path):
    lab.start("idealview:run", **pilot(tmp_path, task={"trials": 40}, session={"exposure_s": 2.0}))
    row = answer_and_escape_during_the_exposure(lab).rows[0]
    assert row.response == 1
    assert row.rt_s >= 0.1
    assert row.exposure_s >= 1.95


def test_an_escape_held_as_one_sitting_ends_does_not_void_an_answer_in_the_next(lab, tmp_path):
    arguments = pilot(tmp_path, task={"trials": 40}, session={"exposure_s": 2.0})
    lab.start("idealview:run", **arguments)
    assert lab.next() == ("waiting", "instructions")
    lab.xdotool("keydown", "Escape")
    assert lab.next()[0] == "returned"
    lab.xdotool("keyup", "Escape")

    lab.start("idealview:run", **arguments)
    assert [row.response for row in answer_and_escape_during_the_exposure(lab).rows] == [1]


def test_stalled_exposures_are_flagged_and_past_a_tenth_they_stop_the_session(lab, tmp_path):
    lab.start("idealview:run", **pilot(tmp_path, task={"trials": 10}, session={"exposure_s": 0.5}))
    lab.reach("start")
    lab.press("space")
    for _ in range(2):
        assert lab.next(showing=True) == ("showing", "stimulus")
        lab.look(lambda pixels: (pixels[270:330, 370:430] != pixels[0, 0]).mean() > 0.8)
        lab.xdotool("sleep", "0.05")
        lab.child.send_signal(signal.SIGSTOP)
        lab.xdotool("sleep", "0.7")
        lab.child.send_signal(signal.SIGCONT)
        lab.reach("choices")
        lab.press("1")
    assert "mostly for wrong_exposure" in lab.next()[1]
    rows = StoredRecord.open(next(tmp_path.glob("data/007/study*"))).rows
    assert [(row.valid, row.exposure_s > 0.7) for row in rows] == [(False, True)] * 2
    assert rows[0].level == rows[1].level


def test_escape_and_ctrl_c_resume_without_training_again(lab, tmp_path):
    arguments = pilot(tmp_path, session=UNTIMED | {"practice_trials": 1})
    lab.start("idealview:run", **arguments)
    lab.reach("choices")
    lab.press("1")
    lab.reach("start")
    assert stop(lab).rows == []

    lab.start("idealview:run", **arguments)
    for screen, key in [("instructions", "space"), ("start", "space"), ("choices", "2")]:
        assert lab.next() == ("waiting", screen)
        lab.press(key)
    lab.reach("choices")
    with pytest.raises(idealview.InputError, match="another process"):
        idealview.run(**arguments)
    lab.child.send_signal(signal.SIGINT)
    assert lab.next() == ("refused", "interrupted")

    changed = lab.call("idealview:run", **arguments, rig=write_rig(tmp_path))
    assert "display." in changed[1]
    screens, session = finish(lab, arguments)
    assert screens == ["instructions", "start", *["choices"] * 3, "closing"]
    assert [row.response for row in session.rows] == [1, 0, 0, 0]
    assert "is finished" in lab.call("idealview:run", **arguments)[1]


def test_training_goes_on_until_the_test_is_passed_with_the_studys_own_keys(lab, tmp_path):
    keys = {"go_on": "return", "answers": ["f", "j"]}
    training = {"accuracy": 1.0, "test_repeats": 1, "max_rounds": 1, "rock_deg": 15.0}
    arguments = pilot(
        tmp_path, task={"trials": 1}, session=UNTIMED | {"keys": keys}, training=training
    )
    lab.start("idealview:run", **arguments)
    assert "named 50% correctly" in lab.play(lambda screen: "f", "Return")[1][1]

    begun = StoredRecord.open(next(tmp_path.glob("data/007/study*")))
    right = iter(["fj"[shown] for shown in begun.stream("training", 1).permutation(2)] + ["j"])
    _, session = finish(lab, arguments, answer=lambda screen: next(right), go_on="Return")
    log = pd.read_csv(session.folder / "training.csv")
    assert log.phase.tolist() == ["learn", "learn", "test", "test"] * 2
    assert log.groupby("round").correct.sum().tolist() == [1, 2]
    assert log.passed.tolist() == [0] * 7 + [1]
    assert session.rows[0].response == 1


def test_timed_views_need_no_key(lab, tmp_path):
    lab.start("idealview:run", **pilot(tmp_path, training={"view_s": 0.1, "repeats": 2}))
    lab.reach("view")
    assert [lab.next()[1] for _ in range(4)] == ["view", "view", "view", "start"]
    seconds = pd.read_csv(stop(lab).folder / "training.csv").seconds
    assert (seconds >= 0.1).tolist() == [True] * 4


def test_a_sweep_runs_every_cell_in_an_order_of_the_participants_own(lab, tmp_path):
    arguments = pilot(tmp_path, task={"trials": 1}, session=UNTIMED, sweep={"seed": [1, 2, 3]})
    lab.start("idealview:run", **arguments)
    screens, (_, home) = lab.play()
    assert (screens.count("choices"), screens.count("closing")) == (3, 1)
    cells = sorted(Path(home).glob("cell*"), key=lambda cell: (cell / "trials.csv").stat().st_mtime)
    assert all(StoredRecord.open(cell).is_finished for cell in cells)
    order = stream(1, "cells", "007", "1").permutation([1, 2, 3]).tolist()
    assert [StoredRecord.open(cell).header.study.seed for cell in cells] == order


def test_class_by_view_with_exposure_interleaved_survives_being_killed(lab, tmp_path):
    arguments = pilot(
        tmp_path,
        task={"trials": 3},
        views={"test": {"learned": "learned", "virtual": "virtual"}},
        session={"practice_trials": 2},
        sweep={"objects.kind": ["paperclip", "symmetric"], "session.exposure_s": [0.05, 0.25]},
        design={"interleave": ["session.exposure_s"], "order": "balanced"},
    )
    folder, screens, kept = tmp_path / "data/007/study_session-1", [], []
    for answers in (7, 12):  # into the first block's trials, and then into the second's
        lab.start("idealview:run", **arguments)
        while answers:
            kind, screen = lab.next()
            if kind == "refused":  # a busy machine has spoilt too many exposures
                assert "wrong_exposure" in screen
                lab.start("idealview:run", **arguments)
                continue
            screens.append(screen)
            lab.press("1" if screen == "choices" else "space")
            answers -= screen == "choices"
        lab.next()
        lab.kill()
        kept.append(idealview.Session.open(folder).trials)
    for _ in range(20):
        lab.start("idealview:run", **arguments)
        seen, (kind, value) = lab.play()
        screens += seen
        if kind == "returned":
            break
        assert "wrong_exposure" in value

    trials = idealview.Session.open(folder).trials
    assert len(kept[0]) == 5
    assert all(each.to_csv() == trials[: len(each)].to_csv() for each in kept)
    assert trials.session_trial.tolist() == list(range(len(trials)))
    valid = trials[trials.valid]
    assert (
        valid.groupby(["block", "objects.kind", "session.exposure_s", "views"]).size().tolist()
        == [3] * 8
    )
    assert (valid.exposure_s - valid["session.exposure_s"]).abs().max() <= 0.05
    assert [screens.count(each) for each in ("learning", "view", "closing")] == [2, 4, 1]
    assert screens.index("break") > screens.index("start")


def test_a_wire_that_does_not_fit_is_flagged_and_never_cropped(lab, tmp_path):
    study = write_study(tmp_path, noise={"kind": "vertex"})
    response = lab.call("screen.inside:respond_to_huge_jitter", study=study)[1]
    assert (response["choice"], response["flag"]) == (None, "off_screen")


def test_a_real_session_needs_the_rigs_screen_and_vertical_sync(lab, tmp_path):
    arguments = pilot(tmp_path) | {"pilot": False}
    other = write_rig(tmp_path, width_pixels=1920)
    assert "the rig has 1920 by 600" in lab.call("idealview:run", **arguments, rig=other)[1]
    assert "vertical sync" in lab.call("idealview:run", **arguments, rig=write_rig(tmp_path))[1]
    assert not (tmp_path / "data").exists()


@pytest.mark.slow
def test_with_vertical_sync_exposures_are_counted_in_frames(lab, tmp_path):
    arguments = pilot(tmp_path, session={"exposure_s": 0.2}) | {"pilot": False}
    arguments |= {"rig": write_rig(tmp_path), "hertz": 30}
    _, session = finish(lab, arguments, "screen.inside:run_with_sync")
    assert session.header.mode == "lab"
    assert (session.header.display.refresh_hz, session.header.display.exposure_frames) == (30, 6)
    assert {(row.exposure_s, row.dropped_frames) for row in session.rows if row.valid} == {(0.2, 0)}


def test_no_display_gives_a_message(lab, tmp_path):
    command = ["-m", "idealview", "run", write_study(tmp_path), "--participant", "a", "--pilot"]
    environment = {key: value for key, value in lab.environment.items() if key != "DISPLAY"}
    done = subprocess.run(
        [sys.executable, *command], env=environment, cwd=tmp_path, capture_output=True, text=True
    )
    assert done.returncode == 1
    assert "Error: no window could be opened" in done.stderr
    assert "Traceback" not in done.stderr


def test_no_psychopy_gives_the_install_command(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "psychopy.logging", None)
    with pytest.raises(idealview.InputError, match=r'source, run: pip install "\.\[lab\]"'):
        idealview.run(**pilot(tmp_path))
