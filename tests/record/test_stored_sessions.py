"""Sessions of every released format must still open whole."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from record.folders import faults, files_of, keep_rows
from studies import model_of

import idealview
from idealview.experiments.record.stored import StoredRecord, find_sessions

FIXTURES = Path(__file__).parents[1] / "fixtures"


@pytest.mark.parametrize("version", [1, 2])
@pytest.mark.parametrize("noise", ["pixel", "vertex"])
def test_a_stored_session_opens_and_its_answers_follow_from_its_files(noise, version):
    session = StoredRecord.open(FIXTURES / f"session-format-{version}-{noise}")
    header, experiment = session.header, session.experiment
    assert (header.format_version, header.participant, header.mode) == (version, "007", "simulated")
    assert (len(session.rows), session.is_finished) == (6, True)
    assert all(session.frames([row.trial]).any() for row in session.rows)
    assert experiment.scene.learned.images(1).shape == (1, 16, 16)

    # The participant was the ideal observer itself, with no noise of its own.
    for row in session.rows:
        ideal, shown = (
            model_of(experiment, "ideal", row.views),
            session.presentation(np.r_[row.trial]),
        )
        assert ideal.evidence(shown).argmax() == row.response


@pytest.mark.parametrize("version", [1, 2])
@pytest.mark.parametrize("noise", ["pixel", "vertex"])
def test_a_stored_session_is_analysed_whole_and_left_as_it_is(tmp_path, caplog, noise, version):
    folder = shutil.copytree(FIXTURES / f"session-format-{version}-{noise}", tmp_path / "session")
    before = files_of(folder)
    assert set(idealview.analyze(folder).scores.groupby("observer").size()) == {6}
    assert (caplog.text, files_of(folder)) == ("", before)


def unfinished(tmp_path, name):
    return shutil.copytree(FIXTURES / "unfinished-format-1" / name, tmp_path / name)


def resume(home):
    return idealview.run(home / "study.toml", participant="007", out=home / "data", simulated=True)


def assert_finished_as_format_1_would_have(home):
    tables = [pd.read_csv(path) for path in sorted(home.rglob("trials.csv"))]
    expected = pd.read_csv(home / "finished.csv")
    pd.testing.assert_frame_equal(pd.concat(tables, ignore_index=True)[[*expected]], expected)


@pytest.mark.parametrize("name", ["pixel", "vertex", "sweep", "pictures"])
def test_a_half_finished_session_of_format_1_resumes(tmp_path, name):
    home = unfinished(tmp_path, name)
    before = {path: path.read_bytes() for path in home.rglob("*.*") if path.is_file()}
    shown = [max(each.glob("*.tif")) for each in sorted(home.rglob("frames"))][-1]  # unanswered
    whole = resume(home)
    assert_finished_as_format_1_would_have(home)
    for path, data in before.items():
        assert path == shown or path.read_bytes().startswith(data), path
    assert not any(faults(folder) for folder in find_sessions([whole]))


@pytest.mark.parametrize("levels", [np.full((12, 12), 200), np.eye(20) * 255, None])
def test_format_1_resumes_from_its_stored_views_however_its_pictures_now_read(tmp_path, levels):
    home = unfinished(tmp_path, "pictures")
    for path in home.glob("a/*.jpg"):
        path.unlink()
        if levels is not None:
            Image.fromarray(levels.astype(np.uint8)).save(path)
    resume(home)
    assert_finished_as_format_1_would_have(home)


def test_format_1_still_refuses_a_changed_study(tmp_path):
    study = unfinished(tmp_path, "pictures") / "study.toml"
    study.write_text(study.read_text() + "noise.sd = 0.2\n")
    with pytest.raises(idealview.InputError, match=r"noise\.sd has changed"):
        resume(study.parent)


def test_format_1_is_guarded_once_it_has_resumed(tmp_path):
    folder = resume(home := unfinished(tmp_path, "pixel"))
    keep_rows(folder / "trials.csv", 2)
    resume(home)
    assert_finished_as_format_1_would_have(home)
    assert pd.read_csv(folder / "answers.log").frame_crc.notna().all()


@pytest.mark.parametrize("name", ["pixel", "pictures"])
def test_a_frame_out_of_place_is_found_in_format_1(tmp_path, name):
    (frames,) = unfinished(tmp_path, name).rglob("frames")
    shutil.copy(frames / "000000.tif", frames / "000002.tif")
    assert faults(frames.parent) == [2]


def test_format_1_keeps_its_pictures_and_gets_the_models_of_today():
    study = StoredRecord.open(FIXTURES / "session-format-1-vertex").header.study
    assert study.session.choice_pictures
    assert study.observer("ideal").values["poses"] == "session"
    assert study.observer("affine").tuned == ["matrix_sd", "shift_sd_deg"]


def test_every_cell_of_a_format_1_sweep_keeps_the_same_response_screen(tmp_path):
    headers = [
        StoredRecord.open(each).header
        for each in find_sessions([resume(unfinished(tmp_path, "sweep"))])
    ]
    assert {header.format_version for header in headers} == {1, 2}
    assert all(header.study.session.choice_pictures for header in headers)
    with pytest.raises(idealview.InputError, match="is finished"):
        resume(tmp_path / "sweep")


def test_format_1_resumes_after_the_upgrade_steps_for_its_study(tmp_path):
    home = unfinished(tmp_path, "sweep")
    (study,) = home.glob("*.toml")
    text = study.read_text("utf-8").replace("ideal = {}", "ideal.depth = false")
    study.write_text(f'{text}\nsession.text.right_answer = "Richtig: {{answer}}"\n', "utf-8")
    resume(home)
    assert_finished_as_format_1_would_have(home)
