"""Sweeps on a real Dask cluster, whose processes run on this machine."""

import json
import logging
import os
import pickle
import shutil
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path, PureWindowsPath

import pandas as pd
import pytest
from studies import VERTEX, orthogonal_signals, write_study

import idealview
from idealview.simulation.jobs import on_dask
from idealview.simulation.jobs.parcels import Source, packed

OBSERVER = """
import numpy as np
from kit import weights

class Mine:
    def __init__(self, knowledge):
        self.templates = knowledge.images[:, 0] * weights.keep({columns})

    def score(self, stimuli):
        return np.tensordot(stimuli.values, self.templates, [(1, 2), (1, 2)])
"""
WEIGHTS = """
import numpy as np
import spacing

def keep(columns):
    return (np.arange(9) < columns) & (np.arange(9) % spacing.STEP == 0)
"""


def wait_for(condition):
    deadline = time.monotonic() + 180
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.01)
    return result


def cells(out):
    return {path.name: path.stat().st_mtime_ns for path in out.glob(".cells/*.json")}


class Cluster:
    """Its processes start in another folder, so a study's relative paths mean nothing to them."""

    def __init__(self, folder, stack):
        self._folder, self._stack = folder, stack
        folder.mkdir(exist_ok=True)
        self.scheduler = self._start("scheduler", "--port", "0")
        file = folder / "address.json"
        wait_for(lambda: file.exists() and file.read_text().endswith("}"))
        self.address = json.loads(file.read_text())["address"]

    def add_workers(self, count):
        from distributed import Client

        options = "--nthreads", "1", "--no-nanny", "--local-directory", "."
        workers = [self._start("worker", *options) for _ in range(count)]
        with Client(self.address, set_as_default=False) as client:
            client.wait_for_workers(count, timeout=180)
        return workers

    def _start(self, role, *options):
        command = [sys.executable, "-m", "dask", role, "--host", "127.0.0.1", "--no-dashboard"]
        command += ["--dashboard-address", "127.0.0.1:0", "--scheduler-file", "address.json"]
        process = subprocess.Popen(
            [*command, *options], cwd=self._folder, stderr=subprocess.DEVNULL
        )
        self._stack.enter_context(process)
        self._stack.callback(process.kill)
        return process


@contextmanager
def started(folder):
    with ExitStack() as stack:
        yield Cluster(folder, stack)


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    with started(tmp_path_factory.mktemp("cluster")) as cluster:
        cluster.add_workers(1)
        yield cluster.address


def write_observer(folder, columns, step):
    """It looks at some of the 9 pixels of a signal. Its helpers are a package and a module."""
    (folder / "kit").mkdir(exist_ok=True)
    (folder / "kit/weights.py").write_text(WEIGHTS)
    (folder / "mine.py").write_text(OBSERVER.format(columns=columns))
    (folder / "spacing.py").write_text(f"STEP = {step}\n")


def own_study(folder, seeds=2):
    objects = orthogonal_signals(folder, 2)
    return write_study(
        folder, "ideal", "mine:Mine", objects=objects, sweep={"seed": [*range(seeds)]}
    )


def pixels_used(table):
    """An observer's efficiency is the share of a flat signal's pixels that it uses."""
    thresholds = table.groupby("observer").threshold.mean()
    return 9 * (thresholds["ideal"] / thresholds["mine:Mine"]) ** 2


@pytest.mark.parametrize("place", ["here", "shared disk", "no shared disk"])
def test_an_edited_observer_or_helper_runs_as_it_now_is(tmp_path, monkeypatch, address, place):
    if place == "no shared disk":
        monkeypatch.setattr(Path, "absolute", lambda path: tmp_path / "absent" / path.name)
    study, options = own_study(tmp_path), {"out": tmp_path / "out", "overwrite": True}
    for columns, step, pixels in [(9, 1, 9), (4, 1, 4), (4, 2, 2)]:
        write_observer(tmp_path, columns, step)
        table = idealview.simulate(study, scheduler=None if place == "here" else address, **options)
        assert pixels_used(table) == pytest.approx(pixels, rel=0.2)
        pd.testing.assert_frame_equal(idealview.simulate(study, **options), table)
    (tmp_path / "kit/weights.py").write_text(WEIGHTS.replace("< columns", "< 1"))
    table = idealview.simulate(study, scheduler=None if place == "here" else address, **options)
    assert pixels_used(table) == pytest.approx(1, rel=0.2)


def test_an_edit_during_a_sweep_is_not_kept_as_the_old_codes_result(tmp_path):
    write_observer(tmp_path, 9, 1)
    study, out = own_study(tmp_path), tmp_path / "out"
    edit = f"open({str(tmp_path / 'spacing.py')!r}, 'r+b', buffering=0)"
    with (tmp_path / "mine.py").open("a") as file:
        file.write(
            f"import os\nif 'EDIT' in os.environ:\n  with {edit} as f: f.write(b'STEP = 9')\n"
        )
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("EDIT", "1")
        idealview.simulate(study, out=out, workers=1)
    (tmp_path / "spacing.py").write_text("STEP = 1\n")
    table = idealview.simulate(study, out=out, overwrite=True)
    assert pixels_used(table) == pytest.approx(9, rel=0.2)


def test_no_path_travels_as_one_systems_own(tmp_path, monkeypatch, address):
    """Linux cannot unpickle a `WindowsPath`, nor Windows a `PosixPath`."""
    from distributed import Client

    sent, submit = [], Client.submit

    def watched(client, function, *arguments, **options):
        sent.append(pickle.dumps(arguments))
        return submit(client, function, *arguments, **options)

    def received(data):
        sent.append(data)
        return pickle.loads(data)

    monkeypatch.setattr(Client, "submit", watched)
    monkeypatch.setattr(on_dask, "pickle", type("Watched", (), {"loads": received}))
    write_observer(tmp_path, 9, 1)
    study = own_study(tmp_path, seeds=1)
    idealview.simulate(study, scheduler=address)
    remote, local = (idealview.plan(study, runs=1, scheduler=each) for each in (address, None))
    pd.testing.assert_frame_equal(remote.precision, local.precision)
    assert len(sent) == 8
    assert not any(type(tmp_path).__name__.encode() in data for data in sent)


def test_a_windows_clients_observer_is_placed_on_a_worker(tmp_path):
    code = {"kit/weights.py": b"A = 1\r\n", "mine.py": b"import kit\r\n"}
    source = pickle.loads(packed(Source(PureWindowsPath(r"C:\Users\Lab\mine.py"), code)))
    placed = source.placed(tmp_path)
    assert (placed.name, (placed.parent / "kit/weights.py").read_bytes()) == (
        "mine.py",
        b"A = 1\r\n",
    )


def test_a_jobs_own_refusal_comes_back_as_it_is(tmp_path, address):
    given = {"objects": {}, "noise": VERTEX, "sweep": {"objects.vertices": [4]}}
    study = write_study(tmp_path, "linear_combination", **given)
    with pytest.raises(idealview.InputError, match=r"in the cell objects.vertices = 4: .* too few"):
        idealview.simulate(study, scheduler=address)


@pytest.fixture
def sweep(tmp_path, monkeypatch):
    """A study of 16 cells, in the working folder."""
    (home := tmp_path / "home").mkdir()
    monkeypatch.chdir(home)
    shutil.copy(Path(__file__).parents[2] / "examples" / "foveated.py", home)
    objects = orthogonal_signals(home, 3)
    objects["paths"] = [Path(path).name for path in objects["paths"]]
    return write_study(
        Path(), "ideal", "foveated:Foveated", objects=objects, sweep={"seed": [*range(16)]}
    )


@contextmanager
def midway(study, cluster):
    """Give the running sweep, once it has kept a cell."""
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(idealview.simulate, study, out="out", scheduler=cluster.address)
        wait_for(lambda: cells(Path("out")) or running.done())
        try:
            yield running
        finally:
            cluster.scheduler.kill()


def assert_serial(table, study):
    assert set(table.status) == {"ok"}
    pd.testing.assert_frame_equal(table, idealview.simulate(study, workers=1), check_exact=True)


def test_a_cluster_that_loses_a_worker_gives_the_serial_table(tmp_path, sweep):
    with started(tmp_path / "elsewhere") as cluster:
        workers = cluster.add_workers(2)
        with midway(sweep, cluster) as running:
            workers[0].kill()
            assert len(cells(Path("out"))) < 16
            assert_serial(running.result(timeout=180), sweep)


def test_losing_the_last_worker_is_said_and_another_takes_over(tmp_path, sweep, caplog):
    with started(tmp_path / "elsewhere") as cluster:
        (worker,) = cluster.add_workers(1)
        with midway(sweep, cluster) as running:
            worker.kill()
            wait_for(lambda: "The last worker has left" in caplog.text or running.done())
            assert not running.done()
            cluster.add_workers(1)
            assert_serial(running.result(timeout=180), sweep)


@pytest.mark.parametrize(
    ("loss", "message"),
    [
        ("worker", "no worker is left"),
        ("scheduler", "scheduler at .* was lost"),
        pytest.param("network", "scheduler at .* was lost", marks=pytest.mark.slow),
    ],
)
def test_a_lost_cluster_gets_a_message_and_resumes(
    tmp_path, monkeypatch, caplog, sweep, loss, message
):
    if loss == "network" and os.name != "posix":
        pytest.skip("this test sends SIGSTOP")
    monkeypatch.setattr(on_dask, "_WORKERLESS_S", 0.0)
    with started(tmp_path / "elsewhere") as cluster:
        (worker,) = cluster.add_workers(1)
        monkeypatch.setattr(logging.getLogger("distributed"), "propagate", True)
        with midway(sweep, cluster) as running:
            if loss == "network":  # the scheduler falls silent, and closes no connection
                monkeypatch.setattr(on_dask, "_REPLY_TIMEOUT_S", 2.0)
                cluster.scheduler.send_signal(signal.SIGSTOP)
            else:
                {"worker": worker, "scheduler": cluster.scheduler}[loss].kill()
            with pytest.raises(idealview.InputError, match=message):
                running.result(timeout=180)
    assert "finished cells kept. The same command resumes" in caplog.text
    assert "Traceback" not in caplog.text
    kept = cells(Path("out"))
    assert_serial(idealview.simulate(sweep, out="out"), sweep)
    assert kept.items() < cells(Path("out")).items()
