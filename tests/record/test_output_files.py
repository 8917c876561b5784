"""Output arrives whole or not at all, readable by the lab, and safe from a power cut."""

import errno
import os
import stat
from pathlib import Path

import pytest
from studies import write_study

import idealview
from idealview.files import staged, staged_results, staged_together


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def open_in_excel(monkeypatch, held):
    """Windows lets such a file be read, but not renamed, replaced or removed."""

    def guarded(function):
        def call(*paths, **options):
            if held in map(Path, paths):
                raise PermissionError(errno.EACCES, "Access is denied")
            return function(*paths, **options)

        return call

    for function in ("replace", "rename", "unlink"):
        monkeypatch.setattr(os, function, guarded(getattr(os, function)))


def write(folder, names, text):
    with staged_results(folder, overwrite=True) as draft:
        for path in (draft / name for name in names):
            path.parent.mkdir(exist_ok=True)
            path.write_text(text)


@pytest.mark.parametrize("name", ["b", "c", "stale", "sub/z"])
def test_one_open_file_keeps_all_of_the_old_results(tmp_path, monkeypatch, name):
    write(tmp_path, ["b", "c", "gone", "stale", "sub/z"], "old")
    before, new = contents(tmp_path), ["a", "b", "c", "more/d", "sub/z"]
    with monkeypatch.context() as patch:
        open_in_excel(patch, tmp_path / name)
        with pytest.raises(
            idealview.InputError, match=f"{name[-1]}: .* nothing was changed. Close"
        ):
            write(tmp_path, new, "new")
    assert contents(tmp_path) == before
    write(tmp_path, new, "new")
    files = [path for path in tmp_path.rglob("[!.]*") if path.is_file()]
    assert {path: path.read_text() for path in files} == {tmp_path / name: "new" for name in new}


def test_a_new_report_never_lies_beside_old_tables(tmp_path, monkeypatch):
    out = tmp_path / "out"
    idealview.simulate(write_study(tmp_path, trials=200), out=out)
    before = contents(out)
    open_in_excel(monkeypatch, out / "thresholds.csv")
    with pytest.raises(idealview.InputError, match=r"thresholds\.csv: Access is denied"):
        idealview.simulate(write_study(tmp_path, trials=200, seed=2), out=out, overwrite=True)
    assert contents(out) == before


def test_folders_made_for_an_output_go_with_it(tmp_path, monkeypatch):
    (tmp_path / "plot.png").write_text("old")
    before, paths = contents(tmp_path), [tmp_path / "a/b/table.csv", tmp_path / "plot.png"]
    open_in_excel(monkeypatch, paths[1])
    with pytest.raises(idealview.InputError), staged_together(paths, overwrite=True) as drafts:
        list(map(Path.touch, drafts))
    assert contents(tmp_path) == before


def test_output_is_built_with_the_folders_usual_rights(tmp_path):
    """On Windows a mode of 0o700 gives a private access list, which moved files take along."""
    (usual := tmp_path / "usual").mkdir()
    with staged(tmp_path / "out", overwrite=False) as draft:
        draft.touch()
        assert draft.parent.stat().st_mode == usual.stat().st_mode


def test_an_unwritable_folder_is_tried_once(tmp_path, monkeypatch):
    """On Windows `mkdtemp` takes this error for a name in use, and tries 2³¹ others."""
    tried = []

    def mkdir(path, mode):
        tried.append(mode)
        raise PermissionError(errno.EACCES, "Access is denied")

    monkeypatch.setattr(os, "mkdir", mkdir)
    with pytest.raises(idealview.InputError, match=r"Access is denied\. Write to another folder"):
        idealview.init("symmetric", tmp_path / "study.toml")
    assert tried == [0o777]


@pytest.mark.parametrize("name", [".DS_Store", "Thumbs.db", "desktop.ini"])
def test_what_a_file_browser_leaves_takes_no_folder(tmp_path, name):
    (tmp_path / name).touch()
    with staged_results(tmp_path, overwrite=False) as draft:
        (draft / "a").touch()
    assert (tmp_path / "a").exists()


@pytest.mark.parametrize("refusal", ["open", "fsync"])
def test_a_system_that_cannot_sync_folders_still_writes(tmp_path, monkeypatch, refusal):
    """Windows cannot open a folder, and some network drives cannot sync one."""
    usual_open, usual_fsync = os.open, os.fsync

    def open_(path, *rest, **options):
        if Path(path) == tmp_path:
            raise PermissionError(errno.EACCES, "Permission denied")
        return usual_open(path, *rest, **options)

    def fsync(descriptor):
        if stat.S_ISDIR(os.fstat(descriptor).st_mode):
            raise OSError(errno.EINVAL, "Invalid argument")
        usual_fsync(descriptor)

    monkeypatch.setattr(os, refusal, {"open": open_, "fsync": fsync}[refusal])
    assert idealview.init("symmetric", tmp_path / "study.toml").is_file()
