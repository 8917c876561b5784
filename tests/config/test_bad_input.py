"""Bad input gets one message that names the file, the key and the remedy."""

import subprocess
import sys

import numpy as np
import pytest
from PIL import Image
from studies import VERTEX, WIRE_PATHS, WIRES, discriminate, write_study

import idealview


def message(study, command=idealview.simulate, **options):
    with pytest.raises(idealview.InputError) as caught:
        command(study, **options)
    text = str(caught.value)
    assert study.name in text
    assert "\n" not in text
    return text


def files(*paths):
    return {"objects": {"kind": "files", "paths": list(paths)}}


LINEAR = {"observers": {"linear_combination": {}}, "noise": VERTEX}


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ({"nosie": {}}, "nosie: unknown key. Did you mean 'noise'?"),
        ({"task": {"Criterion": 0.8}}, "task.Criterion: unknown key. Did you mean 'criterion'?"),
        ({"simulation": {"participant": {"laps": 0}}}, "simulation.participant.laps: unknown key"),
        ({"observers": {"snapshoot": {}}}, "observers.snapshoot: unknown observer. Did you mean"),
        ({"observers": {"affine": {"matrixsd": 1}}}, "Did you mean 'matrix_sd'?"),
        ({"observers": {"rbf": {"tune": {"width": [1]}}}, "noise": VERTEX}, "tune: width: unknown"),
        ({"image": {"style": "lines"}}, "image.style: this should be 'line', 'silhouette' or"),
        ({"image": {"pixels": 10**6}}, "image.pixels: this should be less than or equal to 2048"),
        ({"image": {"field_deg": 2}}, "image.field_deg: 2.0 would crop"),
        ({"noise": {"sd": [float("nan")]}}, "noise.sd: this should be a finite number"),
        ({"noise": {"sd": [0, 1]}}, "noise.sd: 0,1 looks like a decimal comma. Write 0.1"),
        ({"noise": {"sd": [0, 1, 0, 25]}}, "noise.sd: 0,1 looks like a decimal comma"),
        ({"sweep": {"noise.sd": [0, 25]}}, "sweep.noise.sd: 0,25 looks like a decimal comma"),
        ({"objects": WIRES | {"gamma": 0.45}}, 'objects.gamma: this should be "srgb", or 1'),
        ({"objects": WIRES | {"gamma": 2.2}}, "none is a picture, so objects.gamma has no effect"),
        ({"objects": {"up_axis": "z"}}, "up_axis has no effect here"),
        ({"noise": {"sd_deg": 0.1}}, 'sd_deg belongs to kind = "vertex"'),
        ({"task": {"kind": "discriminate"}}, "noise.kind: discriminate needs vertex noise"),
        ({"task": {"criterion": 0.25}}, "task.criterion: 0.25 is not above chance"),
        ({"task": {"criterion": 75}}, "task.criterion: this should be less than 1"),
        ({"task": {"trials": 10**9}}, "task.trials: 1,000,000,000 trials is past the limit"),
        ({"views": {"learned": [30, 15]}}, "views.learned: 3D objects take poses"),
        ({"views": {"test": {"a": {"random": 0}}}}, "views.test.a: {'random': 0} is not a set"),
        ({"observers": {"affine_nearest": {}}}, "observers.affine_nearest: affine_nearest reads"),
        (LINEAR | {"objects": {"kind": "symmetric", "vertices": 4}}, "4 vertices are too few"),
        (LINEAR | {"views": {"learned": [[0, 0, 30]]}}, "linear_combination: views.learned, for"),
        ({"noise": VERTEX, "image": {"projection": "perspective"}}, "observers.ideal: under persp"),
        ({"noise": VERTEX, "objects": {"kind": "solids"}}, "is no wire"),
        (files(WIRE_PATHS[0], "absent.csv"), "absent.csv: there is no such file"),
        (files(WIRE_PATHS[0], WIRE_PATHS[0]), "are identical"),
        ({"objects": WIRES | {"count": 3}}, "count is 3, but 4 are listed"),
        ({"sweep": {"seed": 3}}, "sweep.seed: give a list"),
        ({"sweep": {"image.pixel": [8]}}, "Did you mean 'pixels'?"),
        ({"sweep": {"seed": [*range(200)], "image.pixels": [*range(8, 99)]}}, "past the limit"),
    ],
)
def test_a_faulty_study(tmp_path, given, words):
    assert words in message(write_study(tmp_path, **given))


@pytest.mark.parametrize(
    "rows", ["0,0,0\n1,1\n2,0,1", "0,0,0\n1,nan,0\n2,0,1", "0,0,0\n1,inf,0", "", "1,1,1"]
)
def test_a_faulty_wire(tmp_path, rows):
    (tmp_path / "own.csv").write_text(f"x,y,z\n{rows}\n")
    text = message(write_study(tmp_path, **files(WIRE_PATHS[0], "own.csv")))
    assert "objects.paths" in text
    assert "own.csv" in text


@pytest.mark.parametrize(
    ("second", "words"),
    [
        (np.ones((2, 8, 9)), "b.npy has 2 views of 8 by 9 pixels, but a.npy has 2 views of 8 by 8"),
        (np.ones((2, 8, 8)), "a.npy and b.npy are identical"),
        (np.ones((8, 8)), "(views, height, width)"),
        (np.full((2, 8, 8), np.nan), "not finite"),
        (np.zeros((2, 8, 8)), "largest value is 0"),
        (np.full((2, 8, 8), 128, np.uint8), "look like grey levels"),
        (np.array([[["a"]]]), "not an array of real numbers"),
    ],
)
def test_faulty_views(tmp_path, second, words):
    np.save(tmp_path / "a.npy", np.ones((2, 8, 8)))
    np.save(tmp_path / "b.npy", second)
    assert words in message(write_study(tmp_path, **files("a.npy", "b.npy")))


def test_images_of_unequal_size(tmp_path):
    (tmp_path / "cup").mkdir()
    for name, side in (("a.png", 8), ("b.png", 9)):
        Image.new("L", (side, side)).save(tmp_path / "cup" / name)
    assert "b.png is (9, 9) pixels" in message(write_study(tmp_path, **files("cup", "cup")))


@pytest.mark.parametrize("sds", [[0.0, 1.0], [0, 0.1], [1, 2]])
def test_noise_levels_that_hold_no_decimal_comma(tmp_path, sds):
    table = idealview.simulate(write_study(tmp_path, noise={"sd": sds}, trials=200))
    assert list(table.noise_sd) == sds


def test_levels_below_the_targets_jitter(tmp_path):
    study = write_study(
        tmp_path, procedure={"kind": "constant", "levels": [0.04, 0.2]}, **discriminate(0.05)
    )
    text = message(study, idealview.run, participant="a", simulated=True, out=tmp_path / "data")
    assert "procedure.levels: level 0.04 is not above" in text


def test_an_observer_that_cannot_work_is_refused_before_any_trial(tmp_path):
    study = write_study(tmp_path, views={"learned": [[0, 0]]}, **LINEAR)
    message(study, idealview.run, participant="a", simulated=True, out=tmp_path / "data")
    assert not list(tmp_path.glob("data/**/trials.csv"))


@pytest.mark.parametrize("text", [None, "[objects\n", "seed = 1\n"])
def test_the_command_prints_one_line_and_writes_nothing(tmp_path, text):
    if text:
        (tmp_path / "study.toml").write_text(text)
    command = [sys.executable, "-m", "idealview", "simulate", "study.toml", "--out", "out"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode == 1
    assert result.stderr.startswith("Error: study.toml: ")
    assert result.stderr.count("\n") == 1
    assert not (tmp_path / "out").exists()


def test_nothing_is_overwritten_unasked(tmp_path):
    study, out = write_study(tmp_path), tmp_path / "out"
    out.mkdir()
    for name in ("thresholds.csv", "notes.txt", "sheet.png"):
        (out / name).write_text("mine")
    for attempt in (
        lambda: idealview.simulate(study, out=out),
        lambda: idealview.demo(out=out),
        lambda: idealview.preview(study, out=out / "sheet.png"),
        lambda: idealview.init("symmetric", out / "notes.txt"),
    ):
        with pytest.raises(idealview.InputError, match="--overwrite"):
            attempt()
    assert {path.read_text() for path in out.iterdir()} == {"mine"}
    idealview.simulate(study, out=out, overwrite=True)
    assert (out / "thresholds.csv").read_text().startswith("study,")
    assert (out / "notes.txt").read_text() == "mine"


def test_overwriting_clears_our_stale_results_and_no_file_of_the_users(tmp_path):
    study, out = write_study(tmp_path, task={"trials": 30}), tmp_path / "out"
    out.mkdir()
    (out / "group.csv").write_text("mine")
    idealview.analyze(
        idealview.run(study, participant="a", simulated=True, out=tmp_path), out=out, overwrite=True
    )
    idealview.simulate(study, out=out, overwrite=True)
    assert {path.name for path in out.glob("*.csv")} == {"group.csv", "thresholds.csv"}
    assert not list(out.glob("figures/*efficiency*"))


def test_a_file_and_a_folder_are_not_mistaken_for_each_other(tmp_path):
    study = write_study(tmp_path)
    for out in (study, study / "inside"):
        with pytest.raises(idealview.InputError, match="is a file, where a folder"):
            idealview.simulate(study, out=out, overwrite=True)
    with pytest.raises(idealview.InputError, match="is a folder, where a file"):
        idealview.init("symmetric", tmp_path, overwrite=True)


def test_a_study_too_large_to_analyse_is_refused_before_any_trial(tmp_path):
    given = {"views": {"learned": {"random": 2000}}, "image": {"position_range_deg": 0.5}}
    text = message(
        write_study(tmp_path, "snapshot", **given), idealview.preview, out=tmp_path / "a.png"
    )
    assert "observers.snapshot" in text
    assert "templates is past the limit" in text


@pytest.mark.parametrize("text", ["a = " + "[" * 5000, "a" + ".a" * 2000 + "=1", "a=" + "9" * 5000])
def test_a_file_that_defeats_the_parser(tmp_path, text):
    (study := tmp_path / "study.toml").write_text(text)
    message(study)


def test_a_windows_path_gets_its_remedy(tmp_path):
    (study := tmp_path / "study.toml").write_text('objects.paths = ["C:\\Users\\a.csv"]')
    assert "Write paths with /" in message(study)


def test_views_on_a_grey_background_draw_a_warning(tmp_path, caplog):
    for name, row in (("a.npy", 2), ("b.npy", 4)):
        views = np.full((1, 8, 8), 0.5)
        views[0, row, 2:6] = 1
        np.save(tmp_path / name, views)
    idealview.simulate(write_study(tmp_path, **files("a.npy", "b.npy")))
    assert "a.npy: its background is 0.5" in caplog.text
