"""No answer is lost to an editor or a sync tool that puts an older table in place."""

import errno
import os
import shutil
from itertools import count
from pathlib import Path

import pandas as pd
import pytest
from record.folders import as_format_1, deal_as_in, files_of, keep_rows, stop_after
from screen.studies import write_study

import idealview
from idealview import InputError
from idealview.experiments.record.log import Log
from idealview.experiments.record.stored import StoredRecord
from idealview.simulation.participant import SimulatedParticipant

TABLES = {"noise": {"kind": "vertex"}, "image": {"pixels": 12}, "task": {"trials": 30}}


def run(folder, out="data"):
    study = write_study(folder, **TABLES)
    return idealview.run(study, participant="a", out=folder / out, simulated=True)


def run_with(folder, monkeypatch, events):
    """Each event is called with the session's folder, while its trial is shown."""
    respond, trials = SimulatedParticipant.answers, count()

    def meddle_and_respond(*arguments, **keywords):
        if event := events.get(next(trials)):
            event(folder / "data/a/study_session-1")
        return respond(*arguments, **keywords)

    monkeypatch.setattr(SimulatedParticipant, "answers", meddle_and_respond)
    return run(folder)


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    return run(tmp_path_factory.mktemp("whole"))


def save_in_place(path):
    keep_rows(path, 5)


def save_by_renaming(path):
    keep_rows(draft := Path(shutil.copy(path, path.with_suffix(".tmp"))), 5)
    draft.replace(path)


@pytest.mark.parametrize("name", ["trials.csv", "answers.log", "vertices.csv"])
@pytest.mark.parametrize("save", [save_in_place, save_by_renaming, Path.unlink])
def test_an_older_file_saved_over_a_running_session(tmp_path, monkeypatch, whole, name, save):
    events = dict.fromkeys([20, 28], lambda folder: save(folder / name))
    assert files_of(run_with(tmp_path, monkeypatch, events)) == files_of(whole)


def test_an_edit_saved_with_the_older_table_holds(tmp_path, monkeypatch, whole):
    def save(folder):
        table = pd.read_csv(folder / "trials.csv")[:5].round(4).assign(notes="mine")
        table.loc[3, "valid"] = 0
        table.to_csv(folder / "trials.csv", sep=";", decimal=",", index=False)

    folder = run_with(tmp_path, monkeypatch, {20: save})
    expected = pd.read_csv(whole / "trials.csv")
    expected.loc[3, "valid"] = 0
    pd.testing.assert_frame_equal(pd.read_csv(folder / "trials.csv"), expected)
    assert "mine" in (folder / "trials-edited-1.csv").read_text()


def test_nonsense_saved_over_a_running_session_is_kept_aside(tmp_path, monkeypatch, whole):
    folder = run_with(tmp_path, monkeypatch, {20: lambda f: (f / "trials.csv").write_text("oops")})
    assert files_of(folder) == files_of(whole) | {Path("trials-edited-1.csv"): b"oops"}


@pytest.mark.parametrize("closed_at", [20, None])
def test_a_table_that_excel_holds_stops_nothing(tmp_path, monkeypatch, caplog, whole, closed_at):
    held, usual_open = set(), Path.open

    def open_as_on_windows(path, mode="r", *rest, **options):
        if path in held and mode not in ("r", "rb"):
            raise PermissionError(errno.EACCES, "Permission denied", os.fspath(path))
        return usual_open(path, mode, *rest, **options)

    monkeypatch.setattr(Path, "open", open_as_on_windows)
    events = {10: lambda folder: held.add(folder / "trials.csv"), closed_at: lambda _: held.clear()}
    folder = run_with(tmp_path, monkeypatch, events)
    assert caplog.text.count("open in another program") == 1
    assert StoredRecord.open(folder).rows == StoredRecord.open(whole).rows
    if held:
        held.clear()
        run(tmp_path)
    assert files_of(folder) == files_of(whole)


@pytest.mark.parametrize("answered", [20, 30])
@pytest.mark.parametrize("save", [save_in_place, Path.unlink])
def test_an_older_table_saved_afterwards(tmp_path, caplog, whole, answered, save):
    stop_after(folder := run(tmp_path), answered)
    save(folder / "trials.csv")
    assert idealview.analyze(folder).thresholds.trials[0] == answered
    assert "the rest are taken from answers.log" in caplog.text
    run(tmp_path)
    assert files_of(folder) == files_of(whole)


COPIES = [
    "trials (lab PC's conflicted copy 2026-03-04).csv",
    "trials.sync-conflict-20260304-101500-ABCDEFG.csv",
    "trials-LABPC.csv",
    "trials 2.csv",
    "trials.csv.conflict1",
    "Copy of Trials.csv",
]


@pytest.mark.parametrize(("version", "name"), [*((1, name) for name in COPIES), (2, COPIES[0])])
def test_a_conflict_copy_with_more_answers_is_named(tmp_path, caplog, version, name, monkeypatch):
    deal_as_in(version, monkeypatch)
    whole = run(tmp_path, "whole")
    stop_after(folder := run(tmp_path), 20)
    if version == 1:
        as_format_1(folder)
    shutil.copy(folder / "trials.csv", folder / name)
    keep_rows(folder / "trials.csv", 19)
    before = files_of(folder)
    with pytest.raises(InputError) as caught:
        run(tmp_path)
    assert str(caught.value).startswith(f"{folder / name} holds answers that trials.csv lacks")
    assert files_of(folder) == before
    idealview.analyze(folder)
    assert str(caught.value) in caplog.text
    (folder / name).replace(folder / "trials.csv")
    assert files_of(run(tmp_path)) == files_of(whole)


def test_a_copy_is_refused_only_if_its_answers_differ(tmp_path):
    stop_after(folder := run(tmp_path), 20)
    table = pd.read_csv(folder / "trials.csv")
    table[:10].to_csv(folder / "trials backup.csv", index=False)
    (folder / "notes on trials.txt").write_text("She sneezed.")
    table.assign(response=(table.answer + 1) % 2, correct=0).to_csv(other := folder / COPIES[0])
    with pytest.raises(InputError, match="conflicted copy"):
        run(tmp_path)
    other.unlink()
    assert StoredRecord.open(run(tmp_path)).is_finished


def test_answered_frames_are_not_overwritten_where_no_table_has_their_rows(tmp_path, monkeypatch):
    deal_as_in(1, monkeypatch)
    stop_after(folder := run(tmp_path), 20)
    as_format_1(folder)
    keep_rows(folder / "trials.csv", 12)
    before = files_of(folder)
    with pytest.raises(InputError, match=r"has 12 trials, but .* 20 or more .* 000012\.tif"):
        run(tmp_path)
    assert files_of(folder) == before
    for trial in range(12, 21):
        (folder / f"frames/{trial:06d}.tif").unlink()
    assert StoredRecord.open(run(tmp_path)).is_finished


def test_an_older_training_table_loses_no_row(tmp_path):
    log = Log(path := tmp_path / "training.csv", ["a"])
    for value in range(4):
        log.append(a=value)
    keep_rows(path, 1)
    log.append(a=4)
    assert path.read_text().split() == [*"a01234"]


def test_a_damaged_journal_is_named_with_its_remedy(tmp_path, whole):
    journal = run(tmp_path) / "answers.log"
    journal.write_bytes(journal.read_bytes().replace(b"\n7,", b"\n\xff\0,"))
    with pytest.raises(InputError, match=r"answers\.log: this file is damaged.* delete it"):
        idealview.analyze(journal.parent)
    journal.unlink()
    assert StoredRecord.open(journal.parent).rows == StoredRecord.open(whole).rows
