"""However a session is cut off, resuming it gives the files of an uninterrupted one."""

import json
import os
import shutil
import signal
import stat
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from record.folders import files_of, stop_after
from screen.studies import write_study

import idealview
from idealview.experiments.record.stored import StoredRecord, sessions_under
from idealview.simulation.participant import SimulatedParticipant

STUDIES = {
    "pixel": {"image": {"pixels": 12}, "noise": {"sd": [0.1, 0.2]}},
    "vertex": {
        "image": {"pixels": 12},
        "objects": {"vertices": 4},
        "noise": {"kind": "vertex"},
        "procedure": {"kind": "updown"},
    },
}
CLASS_BY_VIEW = {
    "objects": {"count": 2},
    "views": {"test": {"learned": "learned", "virtual": "virtual"}},
    "image": {"pixels": 16},
    "sweep": {"objects.kind": ["paperclip", "symmetric"], "session.exposure_s": [0.1, 0.5]},
    "design": {"interleave": ["session.exposure_s"], "order": "balanced"},
}


@pytest.mark.skipif(not hasattr(os, "fork"), reason="this test forks, and sends SIGKILL")
@pytest.mark.parametrize("noise", [*STUDIES, "design"])
@pytest.mark.parametrize("kills", [5, pytest.param(50, marks=pytest.mark.slow)])
def test_kills_and_failed_writes_lose_and_double_nothing(tmp_path, noise, kills):
    rng, conditions = np.random.default_rng(kills), {"pixel": 2, "vertex": 1, "design": 8}[noise]
    task = {"trials": (20 + 5 * kills) // conditions, "double_pass": True}
    study = write_study(tmp_path, task=task, **STUDIES.get(noise, CLASS_BY_VIEW))
    arguments = {"study": str(study), "participant": "007", "simulated": True}
    folder, whole = (tmp_path / name / "007/study_session-1" for name in ("cut", "whole"))
    acknowledged = tmp_path / "acknowledged"
    acknowledged.write_text("0")
    victim = subprocess.Popen(
        [
            sys.executable,
            Path(__file__).with_name("victim.py"),
            json.dumps(arguments | {"out": str(tmp_path / "whole")}),
        ],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
        env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
    )

    def attempt(kill=None, byte_limit=None):
        more = {"out": str(tmp_path / "cut"), "acknowledged": str(acknowledged)}
        more |= {"byte_limit": byte_limit, "wait_at": kill and int(acknowledged.read_text()) + 8}
        print(json.dumps(arguments | more), file=victim.stdin, flush=True)
        pid = int(victim.stdout.readline())
        if kill:
            kill(pid)
        print(file=victim.stdin, flush=True)
        ending = int(victim.stdout.readline())
        if any(sessions_under(folder)):
            trials, all_trials = (idealview.Session.open(each).trials for each in (folder, whole))
            assert trials.to_csv() == all_trials[: len(trials)].to_csv()
            assert len(trials) >= int(acknowledged.read_text())
        return ending

    def kill_while_starting(pid):
        time.sleep(rng.uniform(0, 0.02))
        os.kill(pid, signal.SIGKILL)

    def kill_among_trials(pid):
        goal, deadline = int(acknowledged.read_text()) + rng.integers(1, 4), time.monotonic() + 60
        while int(acknowledged.read_text()) < goal:
            assert time.monotonic() < deadline
            time.sleep(0.0005)
        time.sleep(rng.uniform(0, 0.003))
        os.kill(pid, signal.SIGKILL)

    with victim:
        for kill in range(kills):
            assert (
                attempt(kill_among_trials if kill % 4 else kill_while_starting) == -signal.SIGKILL
            )
            if kill % 10 == 3 and noise in STUDIES:
                table = folder / ("trials.csv" if noise == "pixel" else "vertices.csv")
                limit = max(table.stat().st_size, 1200) + int(rng.integers(1, 300))
                assert attempt(byte_limit=limit) == 3
                assert table.stat().st_size == limit
        assert attempt() == 0
    assert files_of(folder) == files_of(whole)


@pytest.mark.parametrize("padding", [b"", b"\0" * 40], ids=["cut", "zeros"])
def test_a_last_row_cut_at_any_byte_is_made_whole(tmp_path, padding):
    views = {"test": {'=près, "far"': "learned"}}
    study = write_study(tmp_path, task={"trials": 2}, views=views, **STUDIES["vertex"])
    folder = idealview.run(study, participant="a", out=tmp_path, simulated=True)
    whole, table = files_of(folder), (folder / "trials.csv").read_bytes()
    assert StoredRecord.open(folder).rows[0].views == '=près, "far"'
    for end in range(table.rindex(b"\n", 0, -1) + 1, len(table) - 1):
        stop_after(folder, 1)
        (folder / "trials.csv").write_bytes(table[:end] + padding)
        assert len(StoredRecord.open(folder).rows) == 1
        if end % 17 == 0:
            idealview.run(study, participant="a", out=tmp_path, simulated=True)
            assert files_of(folder) == whole


@pytest.mark.parametrize("padding", [b"", b"\0" * 40], ids=["cut", "zeros"])
@pytest.mark.parametrize("noise", STUDIES)
def test_a_journal_cut_in_its_last_line_is_made_whole(tmp_path, noise, padding):
    study = write_study(tmp_path, **STUDIES[noise])
    folder = idealview.run(study, participant="a", out=tmp_path, simulated=True)
    whole, lines = files_of(folder), (folder / "answers.log").read_bytes().splitlines(True)
    for end in [0, 1, 30, *range(-12, 0, 3), -1]:
        stop_after(folder, 3)
        (folder / "answers.log").write_bytes(b"".join(lines[:3]) + lines[3][:end] + padding)
        assert len(StoredRecord.open(folder).rows) == 3
        idealview.run(study, participant="a", out=tmp_path, simulated=True)
        assert files_of(folder) == whole


@pytest.mark.parametrize("padding", [b"", b"\0" * 40], ids=["cut", "zeros"])
def test_a_row_that_lacks_only_its_line_break_counts(tmp_path, padding):
    study = write_study(tmp_path, **STUDIES["pixel"])
    folder = idealview.run(study, participant="a", out=tmp_path, simulated=True)
    whole, lines = files_of(folder), (folder / "trials.csv").read_bytes().splitlines()
    stop_after(folder, 2, frames=3)
    (folder / "trials.csv").write_bytes(b"\n".join(lines[:4]) + padding)
    assert len(StoredRecord.open(folder).rows) == 3
    idealview.run(study, participant="a", out=tmp_path, simulated=True)
    assert files_of(folder) == whole


def test_a_frame_that_cannot_be_saved_is_never_shown(tmp_path, monkeypatch):
    study = write_study(tmp_path, **STUDIES["pixel"])
    folder = idealview.run(study, participant="a", out=tmp_path, simulated=True)
    whole, respond = files_of(folder), SimulatedParticipant.answers
    stop_after(folder, 2)
    blocked = folder / "frames/000004.tif"

    def block_and_respond(*arguments, **keywords):
        blocked.mkdir(exist_ok=True)
        return respond(*arguments, **keywords)

    monkeypatch.setattr(SimulatedParticipant, "answers", block_and_respond)
    with pytest.raises(idealview.InputError, match="the same command resumes"):
        idealview.run(study, participant="a", out=tmp_path, simulated=True)
    assert len(StoredRecord.open(folder).rows) == 4
    monkeypatch.undo()
    shutil.rmtree(blocked)
    idealview.run(study, participant="a", out=tmp_path, simulated=True)
    assert files_of(folder) == whole


@pytest.mark.skipif(sys.platform != "linux", reason="other systems sync in other ways")
@pytest.mark.parametrize("noise", STUDIES)
def test_a_power_cut_at_any_response_would_keep_every_file(tmp_path, monkeypatch, noise):
    """All that survives one is what a file, or a folder's list of names, held when last synced."""
    synced, fsync, respond = {}, os.fsync, SimulatedParticipant.answers
    study, checked = write_study(tmp_path, **STUDIES[noise]), []

    def state(place):
        status = os.stat(place)  # noqa: PTH116
        if not stat.S_ISDIR(status.st_mode):
            return status.st_ino, status.st_size
        names = os.listdir(place)  # noqa: PTH208
        return status.st_ino, {name for name in names if name[0] != "."}

    def watched_fsync(descriptor):
        fsync(descriptor)
        synced.update([state(descriptor)])

    def check_and_respond(*arguments, **keywords):
        paths = [tmp_path, *(path for path in tmp_path.rglob("[!.]*") if path != study)]
        assert [path for path in paths if state(path) not in synced.items()] == []
        checked.append(len(paths))
        return respond(*arguments, **keywords)

    monkeypatch.setattr(os, "fsync", watched_fsync)
    monkeypatch.setattr(SimulatedParticipant, "answers", check_and_respond)
    idealview.run(study, participant="a", out=tmp_path / "lab/data", simulated=True)
    assert set(np.diff(checked)) == {1}  # one more frame each time
