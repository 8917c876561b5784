"""Factorial designs: blocks, interleaving, orders, balance, and what a person is told."""

from collections import Counter
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from studies import FAR, LEARNED, NEAR, VERTEX, discriminate, tables

import idealview as iv
from idealview.experiments.block_order import williams_square
from idealview.experiments.blocks import lay_out
from idealview.experiments.cell_run import Setup
from idealview.experiments.steps import Feedback, LearnedView, Page

KINDS, EXPOSURES = ["paperclip", "symmetric"], [0.1, 0.5]
CLASS_BY_VIEW = iv.Study.of(
    tables(
        objects={},
        image={"pixels": 12},
        views={"test": {"learned": "learned", "virtual": "virtual"}},
        task={"trials": 8},
        sweep={"objects.kind": KINDS, "session.exposure_s": EXPOSURES},
        design={"interleave": ["session.exposure_s"], "order": "balanced"},
    )
)


def finished(study, participant="p01", out=None, **options):
    session = iv.Session.start(study, participant=participant, out=out, **options)
    while session.ask():
        session.tell(0)
    return session


def steps_of(study, out, answer=lambda trial: 0):
    """All that a front end would draw."""
    layout = lay_out(iv.Study.of(study), "p01", "1", "pilot", out)
    setups = {cell.number: Setup.without_display(cell.experiment) for cell in layout.cells}
    session, steps = iv.Session.of(layout, setups), []
    while step := session.next_step():
        steps.append(step)
        session.tell(answer(step) if isinstance(step, iv.Trial) else None)
    return steps, session


def pages(steps, purpose):
    return [step for step in steps if isinstance(step, Page) and step.purpose == purpose]


def test_a_blocked_factor_changes_once_and_an_interleaved_one_often(tmp_path):
    session = finished(CLASS_BY_VIEW, out=tmp_path)
    trials = session.trials
    assert trials.session_trial.tolist() == list(range(64))
    assert trials.block.tolist() == [0] * 32 + [1] * 32
    assert trials["objects.kind"].tolist() == np.repeat(KINDS, 32).tolist()
    assert np.count_nonzero(np.diff(trials["session.exposure_s"])) > 15
    assert set(trials.groupby(["objects.kind", "session.exposure_s", "views"]).size()) == {8}
    pd.testing.assert_frame_equal(iv.Session.open(session.folder).trials, trials)
    pd.testing.assert_frame_equal(finished(CLASS_BY_VIEW).trials, trials)
    stored = pd.concat(map(pd.read_csv, session.folder.glob("*/trials.csv")))
    columns = ["session_trial", "block", "objects.kind", "session.exposure_s"]
    assert (
        stored[columns].sort_values("session_trial").values.tolist()
        == trials[columns].values.tolist()
    )


def test_each_trial_has_its_own_cells_timing():
    session = iv.Session.start(CLASS_BY_VIEW, participant="p01", out=None)
    while trial := session.ask():
        assert trial.timeline[-1].seconds == trial.factors["session.exposure_s"]
        session.tell(0)
    assert set(session.trials["session.exposure_s"]) == set(EXPOSURES)


@pytest.mark.parametrize("size", range(1, 9))
def test_each_block_has_each_place_and_follows_each_other_equally_often(size):
    rows = williams_square(size)
    assert all(sorted(row) == list(range(size)) for row in rows)
    places = Counter(pair for row in rows for pair in enumerate(row))
    follows = Counter(pair for row in rows for pair in pairwise(row))
    assert (len(places), len(follows)) == (size**2, size * (size - 1))
    assert {*places.values(), *follows.values()} == {len(rows) // size}


NUMBERED = [f"p{number:02}" for number in range(1, 9)]


@pytest.mark.parametrize("interleave", [["session.exposure_s"], []])
@pytest.mark.parametrize(
    ("names", "shares_a_folder"),
    [
        (NUMBERED, False),
        (NUMBERED[::-1], True),
        (list("abcdefgh"), True),
        ([f"s{number}" for number in range(4, 36, 4)], True),
    ],
)
def test_eight_participants_get_balanced_orders(tmp_path, interleave, names, shares_a_folder):
    study = CLASS_BY_VIEW.replace({"task.trials": 1, "design.interleave": interleave})
    blocked = [key for key in study.sweep if key not in interleave]
    orders = []
    for name in names:
        trials = finished(study, name, tmp_path if shares_a_folder else None).trials
        orders.append([*map(tuple, trials[blocked].drop_duplicates().to_numpy())])
    size = len(orders[0])
    assert size == 2 ** len(blocked)
    assert set(Counter(pair for order in orders for pair in enumerate(order)).values()) == {
        8 // size
    }
    assert set(Counter(pair for order in orders for pair in pairwise(order)).values()) == {
        8 // size
    }


def test_an_order_stays_when_others_begin_before_a_session_resumes(tmp_path):
    study = CLASS_BY_VIEW.replace({"task.trials": 1})
    with iv.Session.start(study, participant="a", out=tmp_path) as session:
        first = session.ask().factors["objects.kind"]
    for name in "bcd":
        finished(study, name, tmp_path)
    assert finished(study, "a", tmp_path).trials["objects.kind"][0] == first


def test_each_participant_can_have_objects_of_their_own_on_every_day():
    study = CLASS_BY_VIEW.replace({"sweep": None, "design": {"objects_by_participant": True}})
    views = {
        (name, day): iv.Session.start(study, participant=name, out=None, session=day)
        .ask()
        .learned_views
        for name in "ab"
        for day in "12"
    }
    np.testing.assert_array_equal(views["a", "1"], views["a", "2"])
    assert np.abs(views["a", "1"] - views["b", "1"]).max() > 0.2
    wire = iv.simulation.objects(study, participant="a")[0]
    np.testing.assert_allclose(
        iv.stimuli.render_view(wire, pixels=12), views["a", "1"][0, 0], atol=1e-6
    )


@pytest.mark.parametrize(
    ("given", "columns"),
    [
        ({}, ["object", "view"]),
        (discriminate(0.1), ["answer", "object", "view"]),
        ({"task": {"kind": "detect"}}, ["object", "view"]),
        ({"task": {"kind": "old_new"}}, ["object", "view"]),
        ({"task": {"kind": "same_different"}}, ["answer", "object", "view"]),
    ],
)
def test_answers_objects_and_views_are_balanced_although_trials_are_voided(given, columns):
    study = iv.Study.of(tables(image={"pixels": 8}, views={"test": {"far": FAR}}, **given))
    session = iv.Session.start(study.replace({"task.trials": 72}), participant="a", out=None)
    for count in range(75):
        session.ask()
        session.tell(None if count % 25 == 7 else 0)
    valid = session.trials.query("valid")
    assert session.is_finished
    assert valid.answer.value_counts().nunique() == valid.groupby(columns).size().nunique() == 1
    assert len(valid.groupby(columns).size()) == 3 * 4 * (2 if "answer" in columns else 1)


def test_the_next_object_cannot_be_foretold_from_the_last_few():
    study = tables(image={"pixels": 8}, noise=VERTEX, task={"trials": 200})
    shown = np.array([finished(study, f"p{number}").trials.object for number in range(10)], int)
    recent = np.lib.stride_tricks.sliding_window_view(shown, 4, axis=1)
    least_seen = (recent[..., :3, None] == np.arange(4)).sum(axis=2).argmin(axis=2)
    assert np.mean(least_seen == recent[..., 3]) == pytest.approx(0.25, abs=0.03)
    assert np.mean(shown[:, 1:] == shown[:, :-1]) == pytest.approx(0.25, abs=0.03)


def test_a_new_block_starts_with_a_break_and_its_new_objects_get_new_names(tmp_path):
    steps, session = steps_of(CLASS_BY_VIEW, tmp_path)
    (rest,) = pages(steps, "break")
    assert (
        rest.text
        == "Take a break.\n32 of 64 trials are done.\n\nPart 2 of 2\nThis part has new objects."
    )
    assert [page.caption for page in pages(steps, "instructions")] == [
        "Pilot. Part 1 of 2",
        "Pilot. Part 2 of 2",
    ]
    names = [f"Object {letter}{number}" for letter in "AB" for number in range(1, 5)]
    assert [step.name for step in steps if isinstance(step, LearnedView)] == names
    assert list(steps[-2].choices) == names[4:]
    percent = round(100 * session.trials.correct.mean())
    assert steps[-1].text == f"Finished. Thank you!\n64 trials, {percent}% correct."


def test_a_block_with_the_same_objects_says_so_and_keeps_their_names(tmp_path):
    study = tables(objects={}, task={"trials": 2}, sweep={"objects.size_deg": [2.0, 3.0]})
    steps, _ = steps_of(study, tmp_path)
    assert pages(steps, "break")[0].text.endswith("The objects are the same as before.")
    assert {step.name for step in steps if isinstance(step, LearnedView)} == {
        f"Object {n}" for n in "1234"
    }


def test_interleaved_objects_are_all_taught_first_and_each_trial_is_cued(tmp_path):
    study = CLASS_BY_VIEW.replace({"design.interleave": list(CLASS_BY_VIEW.sweep)})
    steps, _ = steps_of(study, tmp_path)
    assert [page.caption for page in pages(steps, "learning")] == ["Set 1", "Set 2"]
    trials = [step for step in steps if isinstance(step, iv.Trial)]
    assert max(i for i, step in enumerate(steps) if isinstance(step, LearnedView)) < steps.index(
        trials[0]
    )
    assert {
        (t.factors["objects.kind"], t.timeline[0].shows, t.cue, t.choices[0]) for t in trials
    } == {
        ("paperclip", "cue", "Set 1", "Object A1"),
        ("symmetric", "cue", "Set 2", "Object B1"),
    }


def test_feedback_in_training_and_practice_gives_the_right_answer(tmp_path):
    study = tables(task={"trials": 1}, training={"accuracy": 0.25}, session={"practice_trials": 20})
    steps, session = steps_of(study, tmp_path)
    logs = [pd.read_csv(session.folder / f"{name}.csv") for name in ("training", "practice")]
    shown = [*logs[0].query("phase == 'test'").object, *logs[1].object]
    expected = [
        f"Wrong\nThe right answer: Object {each + 1}" if each else "Correct" for each in shown
    ]
    assert [step.text for step in steps if isinstance(step, Feedback)] == expected


@pytest.mark.parametrize("noise", [{}, VERTEX])
def test_the_ideal_is_not_told_which_of_interleaved_test_poses_a_trial_has(noise):
    named = tables(views={"test": {"a": LEARNED, "b": FAR}}, noise=noise)
    blocked = tables(sweep={"views.test.set": [LEARNED, FAR]}, noise=noise)
    interleaved = blocked | {"design": {"interleave": ["views.test.set"]}}
    trials = iv.simulation.draw_trials(named, 20, level=0.8 if noise else 0.04, rng=0)
    expected = iv.simulation.score(named, trials)
    for views in (LEARNED, FAR):
        untold, told = (
            iv.simulation.score(study, trials, factors={"views.test.set": views})
            for study in (interleaved, blocked)
        )
        np.testing.assert_allclose(untold, expected, atol=1e-4)
        assert np.abs(told - expected).max() > 0.5


def test_a_stored_cell_keeps_the_test_poses_that_were_interleaved_with_it(tmp_path):
    design = {
        "sweep": {"views.test.set": [NEAR, {"random": 3}]},
        "design": {"interleave": ["views.test.set"]},
    }
    study = tables(task={"trials": 4}, **design)
    stored = iv.analyze(finished(study, out=tmp_path).folder).thresholds.query(
        "observer == 'ideal'"
    )
    np.testing.assert_allclose(stored.threshold, iv.simulate(study).threshold, rtol=1e-6)


def test_the_virtual_test_set_shows_the_mirror_image_of_a_symmetric_wire():
    study = tables(
        views={"learned": [[30, 15, 20], [70, -10]], "test": {"virtual": "virtual"}},
        noise={"sd": 0},
    )
    trials = iv.simulation.draw_trials(study, 20, level=1, rng=0)
    learned = iv.simulation.knowledge(study).images[trials.truth.object, trials.truth.view]
    np.testing.assert_allclose(trials.stimuli[:, 0], learned[..., ::-1], atol=1e-3)


def test_a_wire_that_is_symmetric_in_another_plane_has_no_such_virtual_views(tmp_path):
    for number, wire in enumerate(iv.stimuli.make_wires("symmetric", 2)):
        np.savetxt(tmp_path / f"{number}.csv", wire.vertices[:, ::-1], delimiter=",")
    objects = {"kind": "files", "paths": sorted(tmp_path.iterdir())}
    with pytest.raises(iv.InputError, match="not in the plane x = 0"):
        iv.simulate(tables(objects=objects, views={"test": {"virtual": "virtual"}}))


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        (
            {"design.interleave": ["session.exposure"]},
            "is not swept. Did you mean 'session.exposure_s'",
        ),
        (
            {"sweep.session.break_every": [5, 9], "design.interleave": ["session.break_every"]},
            "whole block",
        ),
        (
            {"sweep.views.learned": [NEAR, FAR], "design.interleave": ["views.learned"]},
            "in two ways",
        ),
        (
            {"sweep.task.kind": ["identify", "old_new"], "design.interleave": ["task.kind"]},
            "in two ways",
        ),
        ({"sweep.design.order": ["random", "balanced"]}, "cannot be swept"),
        (
            {"sweep.objects.kind": ["solids"], "design.objects_by_participant": True},
            "the same objects",
        ),
        ({"design.order": "latin"}, "'random' or 'balanced'"),
    ],
)
def test_a_design_that_cannot_be_run_is_refused(changes, message):
    with pytest.raises(iv.InputError, match=message):
        CLASS_BY_VIEW.replace(changes)
