"""Ctrl-C at any moment leaves nothing, or the whole result, or something that resumes."""

import os
import signal
import subprocess
import sys
import time
from glob import glob  # unlike Path.glob, it allows a folder to vanish meanwhile
from pathlib import Path

import pytest
from odd.commands import contents, scratch, succeeds

from idealview.files import staged_results

pytestmark = pytest.mark.skipif(os.name != "posix", reason="these tests send SIGINT")

STUDY = {
    "objects": {"count": 2, "vertices": 5},
    "image": {"pixels": 16},
    "task": {"trials": 150},
    "simulation": {"trials": 1000},
    "observers": {"snapshot": {}, "ideal": {}},
}
SWEEP = STUDY | {"sweep": {"seed": [*range(12)]}}
RUN = "run odd.toml --participant=p --simulated"
COMMANDS = {
    "init": "init symmetric out/new.toml",
    "preview": "preview odd.toml --out=out/sheet.png",
    "simulate": "simulate odd.toml --out=out",
    "sweep": "simulate odd.toml --out=out --workers=2",
    "plan": "plan odd.toml --out=out --runs=5 --workers=1",
    "complexity": "complexity odd.toml --out=out --max-views=4",
    "run": RUN + " --out=out",
    "analyze": "analyze data --out=out",
    "export": "export data --bids=out",
    "fit": "fit odd.csv --level=level --correct=k --total=n --chance=0 --out=a/a.csv --plot=b.png",
    "fit-noise": "fit-noise odd.csv --noise=level --energy=luminance --out=a.csv --plot=b.png",
    "calibrate": "calibrate --readings=odd.csv --distance-cm=57 --width-cm=50 --pixels=800x600",
    "demo": "demo --out=out",
}
# A job in the background starts deaf to Ctrl-C. The first line of output says that it has begun.
CHILD = """
import signal
signal.signal(signal.SIGINT, signal.default_int_handler)
from idealview.cli import main
print(flush=True)
main()
"""


def set_up(name):
    rows = (f"{level},{1 + (level / 25) ** 2},{level // 13},20\n" for level in range(0, 256, 15))
    Path("odd.csv").write_text("level,luminance,k,n\n" + "".join(rows))
    if name in ("analyze", "export"):
        assert succeeds(*RUN.split())
    return results()


def results():
    """The files, but for those that hold the time of day or are there to resume from."""
    return {
        path: None if path.name == "session.json" else data
        for path, data in contents().items()
        if data is not None and ".cells" not in path.parts
    }


def interrupt(name, is_time):
    """Press Ctrl-C once `is_time(seconds)`, as a terminal does: for the whole process group."""
    with subprocess.Popen(
        [sys.executable, "-c", CHILD, *COMMANDS[name].split()],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
    ) as child:
        child.stdout.readline()
        began = time.monotonic()
        while child.poll() is None and not is_time(time.monotonic() - began):
            time.sleep(0.001)
        if child.poll() is None:
            os.killpg(child.pid, signal.SIGINT)
        return child.communicate(timeout=120)[1], child.returncode


def exists(*patterns):
    return lambda seconds: any(glob(p, include_hidden=True) for p in patterns)  # noqa: PTH207


def check(name, *moments):
    """Returns what each interrupted command said."""
    study, words, said = SWEEP if name == "sweep" else STUDY, COMMANDS[name].split(), []
    with scratch(study):
        set_up(name)
        assert succeeds(*words)
        whole = results()
    for moment in moments:
        with scratch(study):
            before = set_up(name)
            errors, code = interrupt(name, moment)
            said.append(errors)
            left = results()
            assert not list(Path().rglob(".idealview-????????"))
            assert "Traceback" not in errors or left.keys() == whole.keys(), errors
            assert code in (0, 130, -signal.SIGINT)
            if "The same command resumes" in errors and left != whole:
                assert name in ("run", "sweep")
                assert succeeds(*words)
                assert results() == whole
            else:
                assert left == before or left.keys() == whole.keys()
    return said


def test_a_simulated_session_says_that_it_resumes_and_does():
    (said,) = check("run", exists("out/p/*/frames/000010.tif"))
    assert said == "Stopped before the end. The same command resumes.\n"


def test_a_sweep_says_that_it_resumes_and_does():
    (said,) = check("sweep", exists("out/.cells/*.json"))
    assert "cells kept. The same command resumes." in said


@pytest.mark.slow
def test_a_single_study_promises_nothing_and_leaves_nothing():
    assert check("simulate", exists(".idealview-*")) == [""]


def test_results_that_have_begun_to_arrive_all_arrive(tmp_path):
    """Ctrl-C comes just after the first of the files has been moved into place."""

    def write(names, text):
        with staged_results(tmp_path, overwrite=True) as folder:
            for name in names:
                (folder / name).write_text(text)

    def after_a_move(frame, event, function):
        if event == "c_return" and function is os.replace:
            signal.raise_signal(signal.SIGINT)

    write("abc", "old")
    usual = signal.signal(signal.SIGINT, signal.default_int_handler)
    sys.setprofile(after_a_move)
    try:
        with pytest.raises(KeyboardInterrupt):
            write("bcd", "new")
    finally:
        sys.setprofile(None)
        signal.signal(signal.SIGINT, usual)
    found = {path.name: path.read_text() for path in tmp_path.glob("?")}
    assert found == dict.fromkeys("bcd", "new")
    assert len(list(tmp_path.iterdir())) == 4  # with the listing


@pytest.mark.slow
@pytest.mark.parametrize("name", COMMANDS)
def test_every_command_as_it_starts_works_and_writes(name):
    drafts = [".idealview-*", "out/p/.idealview-*"]
    check(name, lambda s: s > 0.2, exists(*drafts), exists(*(f"{each}/*/*" for each in drafts)))
