"""What a session folder refuses, and how faulty trials are made up."""

import json
import shutil

import numpy as np
import pytest
from record.folders import as_format_1, files_of, stop_after
from screen.studies import experiment_of, make_rig, write_study
from studies import orthogonal_signals

import idealview
from idealview import InputError
from idealview.config.study import Study
from idealview.experiments.blocks import lay_out
from idealview.experiments.levels import level_range
from idealview.experiments.record.creation import claimed, new_header
from idealview.experiments.record.log import Log
from idealview.experiments.record.stored import StoredRecord
from idealview.experiments.screen.display import Display
from idealview.experiments.session import Session


def run(folder, participant="007", **tables):
    study = write_study(folder, **tables)
    return idealview.run(study, participant=participant, out=folder / "data", simulated=True)


def claim(folder, display=None, **tables):
    experiment = experiment_of(folder, **tables)
    ranges = [level_range(experiment, condition) for condition in experiment.study.conditions]
    header = new_header(experiment, "007", "1", "simulated")
    header = header.model_copy(update={"level_ranges": ranges, "display": display})
    return claimed(folder / "data/007/study_session-1", header, experiment)


def test_a_finished_session_is_never_overwritten(tmp_path):
    folder = run(tmp_path)
    before = (folder / "trials.csv").read_bytes()
    with pytest.raises(InputError, match="is finished"):
        run(tmp_path)
    assert (folder / "trials.csv").read_bytes() == before
    assert (folder.parent.name, StoredRecord.open(folder).header.participant) == ("007", "007")


@pytest.mark.parametrize("participant", ["../p", "a/b", "a\\b", "/p", "..", "", "C:", "nul", 7])
def test_an_id_that_is_no_plain_name_is_refused(tmp_path, participant):
    with pytest.raises(InputError, match="participant: "):
        run(tmp_path, participant)
    assert [path.name for path in tmp_path.iterdir()] == ["study.toml"]


@pytest.mark.parametrize(
    ("modes", "message"), [({}, "--rig FILE"), ({"simulated": True, "pilot": True}, "Leave out")]
)
def test_who_answers_must_be_said(tmp_path, modes, message):
    with pytest.raises(InputError, match=message):
        idealview.run(write_study(tmp_path), participant="a", out=tmp_path, **modes)


def test_a_changed_study_or_rig_and_a_second_process_are_refused(tmp_path):
    def display(distance_cm):
        rig = make_rig(distance_cm=distance_cm)
        return Display(experiment_of(tmp_path), rig, rig.width_pixels, rig.height_pixels).facts()

    with claim(tmp_path, display(57.0)), pytest.raises(InputError, match="another process"):
        run(tmp_path)
    with pytest.raises(InputError, match=r"study\.task\.trials has changed .* from 4 to 5"):
        run(tmp_path, task={"trials": 5})
    moved = claim(tmp_path, display(60.0))
    with pytest.raises(InputError, match=r"rig\.distance_cm has changed"), moved:
        pass


def at_rate(folder, hz):
    rig, experiment = make_rig(), experiment_of(folder)
    return Display(experiment, rig, rig.width_pixels, rig.height_pixels, hz and 1 / hz).facts()


@pytest.mark.parametrize(("first", "second"), [(240, 239), (238, 240), (144, 143), (60, 59)])
def test_a_rate_that_is_measured_a_little_differently_resumes(tmp_path, first, second):
    stored = at_rate(tmp_path, first)
    now = at_rate(tmp_path, second).model_copy(update={"exposure_frames": 239})
    with claim(tmp_path, stored):
        pass
    with claim(tmp_path, now) as session:
        assert session.header.display == stored


@pytest.mark.parametrize(("first", "second"), [(60, 75), (144, 165), (240, 280), (60, None)])
def test_another_refresh_rate_is_refused(tmp_path, first, second):
    with claim(tmp_path, at_rate(tmp_path, first)):
        pass
    changed = claim(tmp_path, at_rate(tmp_path, second))
    with pytest.raises(InputError, match=r"display\.(refresh_hz|timing) has changed"), changed:
        pass


def test_changed_picture_files_are_refused(tmp_path):
    tables = {"objects": orthogonal_signals(tmp_path, 2)}
    with claim(tmp_path, **tables):
        np.save(tmp_path / "signal0.npy", 0.5 * np.load(tmp_path / "signal0.npy"))
    with pytest.raises(InputError, match="object files has changed"):
        run(tmp_path, **tables)


def test_changed_object_files_are_refused(tmp_path):
    objects = {"kind": "files", "paths": ["a.csv", "b.csv"]}
    (tmp_path / "a.csv").write_text("0,0,0\n1,0,0\n0,1,1\n")
    (tmp_path / "b.csv").write_text("0,0,0\n1,1,0\n0,-1,1\n")
    with claim(tmp_path, objects=objects):
        (tmp_path / "b.csv").write_text("0,0,0\n1,1,0\n0,-1,0.5\n")
    with pytest.raises(InputError, match="object files has changed"):
        run(tmp_path, objects=objects)


def test_a_folder_of_other_files_is_left_alone(tmp_path):
    (folder := tmp_path / "data/007/study_session-1").mkdir(parents=True)
    (folder / "notes.txt").write_text("mine")
    with pytest.raises(InputError, match="holds files"):
        run(tmp_path)
    assert [path.name for path in folder.iterdir()] == ["notes.txt"]


def test_a_folder_that_only_finder_has_seen_is_empty(tmp_path):
    (folder := tmp_path / "data/007/study_session-1").mkdir(parents=True)
    (folder / ".DS_Store").touch()
    assert StoredRecord.open(run(tmp_path)).is_finished


def sweep(values):
    return {"sweep": {"objects.vertices": values}} if values else {}


@pytest.mark.parametrize(
    ("version", "before", "after"),
    [
        *((2, [8, 10], after) for after in ([6, 8, 10], [10, 8], [8], [8, 10, 12], [8, 12], None)),
        *((1, [8, 10], after) for after in ([6, 8, 10], [10, 8], None)),
        (2, None, [8, 10]),
        (1, None, [8, 10]),
    ],
)
def test_a_changed_sweep_is_refused(tmp_path, version, before, after):
    whole = run(tmp_path, **sweep(before))
    shutil.rmtree(whole / "cell-1_10", ignore_errors=True)
    stop_after(first := whole / "cell-0_8" if before else whole, 2)
    if version == 1:
        as_format_1(first)
    files = files_of(whole)
    with pytest.raises(InputError, match=r"the \[sweep\] has changed .* Change it back"):
        run(tmp_path, **sweep(after))
    assert files_of(whole) == files
    run(tmp_path, **sweep(before))
    assert len(list(whole.rglob("0*.tif"))) == 4 * len(before or [0])


def test_a_session_that_the_disk_cannot_hold_is_refused_before_it_starts(tmp_path):
    """100,000 frames of 2,048² take 1.68 TB."""
    if shutil.disk_usage(tmp_path).free > 1.6e12:
        pytest.skip("this disk could hold it")
    with pytest.raises(InputError, match=r"needs about 1,678\.\d GB, but the disk has"):
        run(tmp_path, image={"pixels": 2048}, task={"trials": 100_000})
    assert not (tmp_path / "data").exists()


@pytest.mark.parametrize("noise", ["pixel", "vertex"])
def test_the_room_asked_for_is_near_what_the_rest_of_a_session_takes(tmp_path, monkeypatch, noise):
    tables = {"noise": {"kind": noise}, "image": {"pixels": 128}, "task": {"trials": 40}}
    folder = run(tmp_path, **tables)
    paths = [*folder.glob("frames/*"), *folder.glob("*.csv"), *folder.glob("*.log")]
    half = sum(-(-path.stat().st_size // 4096) * 4096 for path in paths) // 2
    stop_after(folder, 20)
    usage = shutil.disk_usage(tmp_path)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage._replace(free=0.95 * half))
    with pytest.raises(InputError, match="Free some space"):
        run(tmp_path, **tables)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage._replace(free=1.9 * half))
    assert StoredRecord.open(run(tmp_path, **tables)).is_finished


@pytest.mark.parametrize(("trials", "is_said"), [(200, False), (20_000, True)])
def test_a_persons_session_of_hours_says_so_first(tmp_path, caplog, trials, is_said):
    """Each trial is 0.8 s of exposure and an assumed second to answer: 10 hours for 20,000."""
    settings = {"exposure_s": 0.8, "break_every": 0, "feedback": False}
    study = write_study(tmp_path, task={"trials": trials}, session=settings)
    lay_out(Study.load(study), "a", "1", "pilot", tmp_path / "data")
    assert ("about 10.0 hours" in caplog.text) == is_said == bool(caplog.text)


def test_a_newer_format_is_refused(tmp_path):
    header = run(tmp_path) / "session.json"
    header.write_text(json.dumps(json.loads(header.read_text()) | {"format_version": 99}))
    with pytest.raises(InputError, match="Upgrade"):
        StoredRecord.open(header.parent)


def test_faulty_trials_leave_the_staircase_alone_and_are_made_up(tmp_path):
    tables = {"task": {"trials": 30}}
    study = Study.load(write_study(tmp_path, **tables))
    session = Session.of(lay_out(study, "007", "1", "simulated", tmp_path / "data"))
    for trial in range(8):
        session.ask()
        session.tell(0, flag="wrong_exposure" if trial in (1, 4, 5) else "")
    session.ask()
    with pytest.raises(InputError, match=r"over 10% .* wrong_exposure"):
        session.tell(0, flag="wrong_exposure")
    rows = StoredRecord.open(run(tmp_path, **tables)).rows
    assert [row.trial for row in rows if not row.valid] == [1, 4, 5, 8]
    assert all(rows[trial + 1].level == rows[trial].level for trial in (1, 4, 5, 8))
    assert len(rows) == 34


def test_a_log_drops_a_half_written_row(tmp_path):
    path = tmp_path / "training.csv"
    Log(path, ["a", "b"]).append(a=1, b=True)
    path.write_bytes(path.read_bytes() + b"2,")
    log = Log(path, ["a", "b"])
    log.append(a=3)
    assert log.rows == [{"a": "1", "b": "1"}, {"a": "3", "b": ""}]
    assert path.read_bytes() == b"a,b\n1,1\n3,\n"


def test_a_log_that_a_spreadsheet_saved_is_not_added_to(tmp_path):
    (path := tmp_path / "training.csv").write_bytes(b"a;b\r\n1;1")
    with pytest.raises(InputError, match="another program"):
        Log(path, ["a", "b"])
    assert path.read_bytes() == b"a;b\r\n1;1"
