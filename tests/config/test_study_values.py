"""A study as a value: building, changing and sweeping one in Python."""

import pickle

import numpy as np
import pandas as pd
import pytest
from studies import VERTEX, WIRE_PATHS, tables, write_study

import idealview as iv
from idealview.config.presets import preset_names


@pytest.mark.parametrize("name", preset_names())
def test_a_preset_is_the_study_in_its_file(tmp_path, name):
    study = iv.Study.preset(name)
    assert study == iv.Study.load(iv.init(name, tmp_path / f"{name}.toml"))
    assert pickle.loads(pickle.dumps(study)).cells == study.replace({}).cells == study.cells


def test_a_study_a_dict_and_a_path_give_one_table(tmp_path):
    given = tables(noise=VERTEX, sweep={"seed": [1, 2]})
    expected = iv.simulate(write_study(tmp_path, noise=VERTEX, sweep={"seed": [1, 2]}))
    for study in (given, iv.Study.of(given), iv.Study(**given)):
        pd.testing.assert_frame_equal(iv.simulate(study), expected)


def test_replacing_leaves_the_original_and_what_was_given_alone():
    given = tables()
    study = iv.Study.of(given)
    given["image"]["pixels"] = 64
    changed = study.replace(
        {"noise.sd": np.array([0.2, 0.3]), "views.learned": [(np.int64(10), 5)]}
    )
    assert (changed.noise.sd, changed.views.learned, changed.image.pixels) == (
        [0.2, 0.3],
        [[10, 5]],
        32,
    )
    assert (study.noise.sd, study.views.learned) == ([0.1], None)
    assert changed.replace({"noise.sd": None, "views.learned": None}) == study


def test_a_changed_study_still_finds_the_files_beside_its_own(tmp_path):
    for number in range(2):
        np.savetxt(
            tmp_path / f"{number}.csv",
            np.loadtxt(WIRE_PATHS[number], delimiter=",", skiprows=1),
            delimiter=",",
        )
    path = write_study(tmp_path, objects={"kind": "files", "paths": ["0.csv", "1.csv"]})
    assert len(iv.simulation.objects(iv.Study.load(path).replace({"seed": 5}))) == 2


def test_setting_one_observers_option_keeps_the_others():
    study = iv.Study.of({"objects": {}}).replace({"observers.affine.matrix_sd": 0.2})
    assert list(study.observers) == ["snapshot", "affine", "virtual_view", "ideal"]


def test_listed_cells_are_not_crossed_with_each_other_but_with_the_rest(tmp_path):
    (path := tmp_path / "study.toml").write_text(
        """
        objects.vertices = 10
        sweep.seed = [1, 2]
        [[sweep.cells]]
        objects.kind = "symmetric"
        objects.vertices = 6
        [[sweep.cells]]
        objects.kind = "balls"
        """
    )
    assert [list(cell.cell.values()) for cell in iv.Study.load(path).cells] == [
        ["symmetric", 6, 1],
        ["balls", 10, 1],
        ["symmetric", 6, 2],
        ["balls", 10, 2],
    ]


def test_listed_cells_can_differ_in_task_and_noise():
    cells = [
        {"task.kind": "discriminate", "noise.kind": "vertex", "noise.sd_deg": 0.1},
        {"noise.band_cpd": [1, 2]},
        {"task.kind": "old_new", "task.new_objects": 1},
    ]
    table = iv.simulate(tables(sweep={"cells": cells}, trials=400))
    assert table["task.kind"].tolist() == ["discriminate", "identify", "old_new"]
    assert table["noise.band_cpd"].notna().tolist() == [False, True, False]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"noise.sdd": 0.2}, "noise.sdd: unknown key. Did you mean 'sd'"),
        ({"task.kind": "same"}, "there is no kind 'same'"),
        ({"noise.sd": -1}, "noise.sd: this should be greater"),
        ({"seed.x": 1}, "seed is not a table"),
        ({"objects.count": 3}, "this is swept. Replace sweep.objects.count"),
        ({"sweep.cells": [{"objects.count": 5}]}, "sweep.cells sets this too"),
        ({"sweep.cells": [{"seed": 1}, {"task.trials": 200}]}, "come to the same settings"),
        ({"sweep.cells": [1]}, "each should be a table"),
    ],
)
def test_a_bad_change_is_named(changes, message):
    study = iv.Study.of(tables(objects={}, sweep={"objects.count": [2, 4]}))
    with pytest.raises(iv.InputError, match=message):
        study.replace(changes)


KINDS = {"objects.kind": ["paperclip", "symmetric"]}


@pytest.mark.parametrize("changes", [{"objects.kind": "flat"}, {"objects": {"kind": "flat"}}])
def test_a_swept_setting_is_not_replaced_under_its_old_label(changes):
    study = iv.Study.of({"objects": {}, "sweep": KINDS})
    for each in (study, study.cells[1]):
        with pytest.raises(iv.InputError, match=r"objects\.kind: this is swept"):
            each.replace(changes)
    with pytest.raises(iv.InputError, match=r"objects\.kind: this is swept"):
        study.cells[1].replace({"objects": {"count": 3}})
    assert study.replace(changes | {"sweep.objects.kind": None}).objects.kind == "flat"


def test_a_further_observer_leaves_each_listed_cell_its_own_options():
    cells = [{"observers.affine.matrix_sd": 0.1}, {"seed": 1}]
    study = iv.Study.of({"objects": {}, "noise": VERTEX, "sweep": {"cells": cells}})
    more = study.with_observers("affine_nearest")
    assert [cell.observer("affine").matrix_sd for cell in more.cells] == [0.1, None]
    assert all("affine_nearest" in cell.observers for cell in more.cells)


def test_a_lone_cell_is_no_session():
    """Its ideal would allow for the poses of cells that are never shown."""
    cell = iv.Study.of({"objects": {}, "sweep": KINDS}).cells[0]
    with pytest.raises(iv.InputError, match="one cell of a sweep"):
        iv.Session.start(cell, participant="a", out=None)


@pytest.mark.parametrize("task", ["identify", "same_different"])
def test_a_participants_own_trials_are_scored_against_their_own_objects(task):
    given = {"objects": {}, "image": {"pixels": 24}, "design": {"objects_by_participant": True}}
    study = iv.Study.of(given | {"task": {"kind": task}})
    trial = iv.Session.start(study, participant="a", out=None).ask()
    known = iv.simulation.knowledge(study, participant="a")
    np.testing.assert_allclose(known.images, trial.learned_views, atol=1e-6)
    drawn = iv.simulation.draw_trials(study, 20, level=0.8, participant="a", rng=0)
    scores = iv.simulation.score(study, drawn)
    np.testing.assert_array_equal(scores.argmax(axis=1), drawn.answer)
    one = iv.simulation.score(study, drawn.frames(0), level=0.8, participant="a")
    np.testing.assert_allclose(one, scores[:1], rtol=1e-4)
    with pytest.raises(iv.InputError, match="Say whose"):
        iv.simulation.score(study, trial.frames, level=trial.level)
