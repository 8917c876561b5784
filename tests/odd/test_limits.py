"""Input past each limit is refused within a cap on memory and on processor time."""

import json
import os
import shutil
import struct
import subprocess
import sys
import zipfile
import zlib
from pathlib import Path

import numpy as np
import openpyxl
import pytest
import tifffile
import tomli_w
from PIL import Image

from idealview import limits

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the caps need Linux")

# One process loads the libraries, and each command runs in a fork of it under the caps.
SERVER = """
import json, os, resource, sys
import openpyxl, trimesh
import idealview.cli
for name in idealview.__all__:
    getattr(idealview, name)
for line in sys.stdin:
    folder, words = json.loads(line)
    if not (pid := os.fork()):
        os.chdir(folder)
        with open("/proc/self/statm") as sizes:
            held = int(sizes.read().split()[5]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_DATA, (held + 2**30,) * 2)
        resource.setrlimit(resource.RLIMIT_CPU, (10, 10))
        try:
            idealview.cli.main(words)
        except BaseException as ending:
            with open("said.txt", "w") as said:
                said.write(str(ending))
        os._exit(0)
    print(os.waitpid(pid, 0)[1], flush=True)
"""
SIMULATE, RUN = "simulate s.toml", "run s.toml --participant=p --simulated"
FIT = "fit {} --level=x --correct=k --chance=0.5"
FIXTURE = Path(__file__).parents[1] / "fixtures" / "session-format-1-pixel"


@pytest.fixture(scope="module")
def server():
    with subprocess.Popen(
        [sys.executable, "-c", SERVER],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
        env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
    ) as process:
        yield process


@pytest.fixture
def refusal(server, tmp_path, monkeypatch):
    """Runs a command in the test's folder, and returns its message."""

    def run(command, **study):
        if study:
            Path("s.toml").write_text(tomli_w.dumps({"objects": {}} | study))
        print(json.dumps([str(tmp_path), command.split()]), file=server.stdin, flush=True)
        assert server.stdout.readline() == "0\n"
        assert not Path("data").exists()
        return Path("said.txt").read_text()

    monkeypatch.chdir(tmp_path)
    yield run
    shutil.rmtree(tmp_path)  # some files are large


def files(name):
    return {"objects": {"kind": "files", "paths": [name, name]}}


def past(limit):
    return f"past the limit of {limit:,}"


def sparse(name, size):
    with Path(name).open("ab") as file:
        file.truncate(size)


VERTEX = {"noise": {"kind": "vertex"}}
HUNDRED = [step / 100 for step in range(1, 101)]


@pytest.mark.parametrize(
    ("study", "words"),
    [
        ({"image": {"pixels": limits.PIXELS + 1}}, "less than or equal to 2048"),
        ({"objects": {"count": 10**9}}, "less than or equal to 1000"),
        ({"objects": {"vertices": 10**9}}, "less than or equal to 32"),
        ({"noise": {"sd": [*HUNDRED, 2]}}, "at most 100"),
        ({"simulation": {"trials": 10**12}}, "less than or equal to 10000000"),
        ({"task": {"trials": 10**12}}, past(limits.SESSION_TRIALS)),
        ({"views": {"learned": {"random": 10**12}}}, past(limits.VIEWS)),
        ({"sweep": {f"axis{n}": HUNDRED for n in range(9)}}, past(limits.SWEEP_CELLS)),
        (
            {"observers": {"a:B": {"tune": dict.fromkeys("abcdef", HUNDRED)}}},
            past(limits.TUNED_COMBINATIONS),
        ),
        (
            VERTEX | {"objects": {"count": 1000}, "views": {"learned": {"random": 10**5}}},
            past(limits.TEMPLATES),
        ),
        ({"image": {"pixels": 2048, "position_range_deg": 9}}, past(limits.TEMPLATES)),
        (
            {"views": {"learned": {"random": 99}}, "observers": {"affine": {"max_warps": 65536}}},
            past(limits.TEMPLATES),
        ),
        (
            VERTEX | {"views": {"learned": {"random": 10**5}}, "observers": {"rbf": {}}},
            past(limits.RBF_VIEWS),
        ),
    ],
)
def test_a_setting(refusal, study, words):
    assert words in refusal(SIMULATE, **study)


def test_the_options(refusal):
    assert past(limits.PLAN_RUNS) in refusal("plan s.toml --runs=1000000000", seed=1)
    assert past(limits.VIEWS) in refusal("complexity s.toml --max-views=1000000000", seed=1)
    Path("t.csv").write_text("x,k\n" + "".join(f"{x},1\n" for x in range(5000)))
    assert past(limits.PLOT_GROUPS) in refusal(FIT.format("t.csv") + " --by=x --plot=a.png")


def test_the_views_of_a_session(refusal):
    study = {"image": {"pixels": 2048}, "views": {"test": {"a": {"random": 10**5}}}}
    assert past(limits.SESSION_VIEW_BYTES) in refusal(RUN, **study)


def test_the_frame_of_a_jittered_wire(refusal):
    assert past(limits.FRAME_PIXELS) in refusal(RUN, **VERTEX, procedure={"max_level": 1000})
    study = {"task": {"kind": "discriminate"}, "noise": {"kind": "vertex", "sd_deg": 180}}
    assert past(limits.FRAME_PIXELS) in refusal("preview s.toml", **study)


@pytest.mark.parametrize(
    ("name", "limit", "command"),
    [
        ("big.toml", limits.SETTINGS_BYTES, "simulate big.toml"),
        ("rig.toml", limits.SETTINGS_BYTES, "plan s.toml --rig=rig.toml"),
        ("r.csv", limits.SETTINGS_BYTES, "calibrate --readings=r.csv"),
        ("wire.csv", limits.SETTINGS_BYTES, SIMULATE),
        ("mesh.stl", limits.MESH_BYTES, SIMULATE),
        ("views.npy", limits.VIEW_FILE_BYTES, SIMULATE),
        ("t.csv", limits.TABLE_BYTES, FIT.format("t.csv")),
        ("t.xlsx", limits.TABLE_BYTES, FIT.format("t.xlsx")),
        ("old/trials.csv", limits.TABLE_BYTES, "export old --bids=data"),
        ("old/session.json", limits.HEADER_BYTES, "export old --bids=data"),
    ],
)
def test_a_files_size(refusal, name, limit, command):
    shutil.copytree(FIXTURE, "old")
    sparse(name, limit + 1)
    assert f"{name}: {limit + 1:,} bytes is {past(limit)}" in refusal(command, **files(name))


PLY = (
    "ply\nformat ascii 1.0\nelement vertex 3\nproperty float x\nproperty float y\nproperty float z"
)
PLY += "\nelement face 5000000\nproperty list uchar int vertex_indices\nend_header\n"
FACET = "facet normal 0 0 1\nouter loop\n" + "vertex 0 0 1\n" * 3 + "endloop\nendfacet\n"
# Files within their size in bytes: how they start, a line, how many of it, and the limit passed.
CROWDED = {
    "faces.obj": ("v 0 0 0\nv 0 1 0\nv 1 0 0\n", "f 1 2 3\n", 5_000_000, limits.MESH_FACES),
    "points.obj": ("", "v 0 0 1\n", 5_000_000, limits.MESH_VERTICES),
    "polygon.obj": ("v 0 0 0\nv 0 1 0\nv 1 0 0\nf", " 1 2 3", 5_000_000, limits.MESH_FACES),
    "text.ply": (PLY + "0 0 0\n0 1 0\n1 0 0\n", "3 0 1 2\n", 5_000_000, limits.MESH_FACES),
    "text.stl": ("solid\n", FACET, 600_000, limits.MESH_FACES),
    "binary.stl": ("\0" * 82 + "\x10\0", "\0" * 50, 2**20, limits.MESH_FACES),
    "long.csv": ("", "1,2,3\n", 600_000, limits.NUMBER_ROWS),
    "wire.csv": ("", "1,2,3\n", limits.VERTICES + 1, limits.VERTICES),
    "rows.tsv": ("x\tk\n", "1\t1\n", 10_000_000, limits.TABLE_ROWS),
    "cells.tsv": ("x\tk\n", "1\t" * 99 + "1\n", 250_000, limits.TABLE_CELLS),
}


@pytest.mark.slow
@pytest.mark.parametrize("name", CROWDED)
def test_what_a_file_holds(refusal, name):
    start, line, count, limit = CROWDED[name]
    Path(name).write_text(start + line * count)
    assert past(limit) in refusal(FIT.format(name) if ".tsv" in name else SIMULATE, **files(name))


ROW = '<row r="{0}"><c r="{1}{0}"><v>1</v></c></row>'


@pytest.mark.slow
@pytest.mark.parametrize(
    ("rows", "command", "limit"),
    [
        (lambda: " " * limits.TABLE_BYTES, FIT.format("t.xlsx"), limits.TABLE_BYTES),
        (lambda: " " * limits.SETTINGS_BYTES, SIMULATE, limits.SETTINGS_BYTES),
        (lambda: ROW.format(10**12, "A"), FIT.format("t.xlsx"), limits.TABLE_ROWS),
        (
            lambda: "".join(ROW.format(number, "XFD") for number in range(1, 50_000)),
            FIT.format("t.xlsx"),
            limits.TABLE_CELLS,
        ),
    ],
    ids=["table", "wire", "a far row", "far columns"],
)
def test_a_workbook_that_is_small_only_on_disk(refusal, rows, command, limit):
    openpyxl.Workbook().save("empty.xlsx")
    with (
        zipfile.ZipFile("empty.xlsx") as empty,
        zipfile.ZipFile("t.xlsx", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as book,
    ):
        for name in empty.namelist():
            start, tag, end = empty.read(name).partition(b"<sheetData>")
            book.writestr(name, start + tag + (rows().encode() if tag else b"") + end)
    assert Path("t.xlsx").stat().st_size < 2**21
    assert past(limit) in refusal(command, **files("t.xlsx"))


@pytest.mark.parametrize("side", [limits.PIXELS + 1, 12_000, 100_000])
def test_an_image_that_is_small_only_on_disk(refusal, side):
    Path("cup").mkdir()
    Image.new("L", (1, 1)).save("cup/a.png")
    data = bytearray(Path("cup/a.png").read_bytes())
    data[16:24] = struct.pack(">II", side, side)
    data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
    Path("cup/a.png").write_bytes(data)
    assert past(limits.PIXELS) in refusal(SIMULATE, **files("cup"))


def test_many_images_that_are_small_only_on_disk(refusal):
    Path("cup").mkdir()
    Image.new("L", (2048, 2048)).save("a.png")
    for number in range(500):
        shutil.copy("a.png", f"cup/{number}.png")
    assert past(limits.VIEW_FOLDER_BYTES) in refusal(SIMULATE, **files("cup"))


@pytest.mark.parametrize(
    ("shape", "limit"), [((1, 50_000, 50_000), limits.PIXELS), ((10**7, 16, 16), limits.VIEWS)]
)
def test_an_array_that_is_small_only_on_disk(refusal, shape, limit):
    np.lib.format.open_memmap("v.npy", "w+", np.float32, shape)
    assert past(limit) in refusal(SIMULATE, **files("v.npy"))


def test_a_sessions_image_that_is_small_only_on_disk(refusal):
    name = "scene/views-0.tif"
    shutil.copytree(FIXTURE, "old")
    tifffile.imwrite(f"old/{name}", shape=(30_000, 30_000), dtype=np.float32)
    assert f"{name}: this file is damaged (its shape is" in refusal("analyze old --out=data")
