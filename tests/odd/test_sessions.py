"""Whatever has befallen a session folder, a command gives a sound result or a clear message."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import tifffile
from hypothesis import example, given, settings
from hypothesis import strategies as st
from odd.commands import scratch, succeeds
from odd.inputs import JUNK, NUMBERS, are_valid, options, places, writable

from idealview.config.settings import flattened

BASE = {
    "objects": {"count": 2, "vertices": 4},
    "views": {"test": {"learned": "learned", "far": {"random": 2}}},
    "image": {"pixels": 8},
    "task": {"trials": 6},
    "simulation": {"trials": 200},
    "observers": {"snapshot": {}, "ideal": {}},
}
STUDIES = {"pixel": BASE, "vertex": BASE | {"noise": {"kind": "vertex"}}}
RUN = ["run", "odd.toml", "--participant=p", "--simulated"]
SESSION = Path("data/p/odd_session-1")


@pytest.fixture(scope="module")
def unfinished(tmp_path_factory):
    """For each kind of noise, a data folder whose session lacks its last trial."""
    home = tmp_path_factory.mktemp("sessions")
    for noise, study in STUDIES.items():
        with scratch(study):
            assert succeeds(*RUN)
            lines = (SESSION / "trials.csv").read_bytes().splitlines(keepends=True)
            (SESSION / "trials.csv").write_bytes(b"".join(lines[:-1]))
            shutil.copytree("data", home / noise)
    return home


def spoil_file(pick):
    path = pick(sorted(SESSION.rglob("*.*"), key=lambda path: ("frames" in path.parts, path))[:12])
    data = path.read_bytes()
    path.unlink()
    endings = [b"", data[: len(data) // 2], data[:-3], data * 2, data[::-1], b"[]", b"\0" * 99]
    if (ending := pick([*endings, "gone", "folder"])) == "folder":
        path.mkdir()
    elif ending != "gone":
        path.write_bytes(ending)


def spoil_cell(pick):
    path = pick([SESSION / "trials.csv"] * 4 + sorted(SESSION.rglob("*.csv")))
    rows = [line.split(",") for line in path.read_text().splitlines()]
    row = pick(rows[:4])
    row[pick(range(len(row)))] = pick([*NUMBERS, "7", '"', "1,2"])
    path.write_text("".join(",".join(row) + "\n" for row in rows))


def spoil_header(pick):
    inner = header = json.loads((SESSION / "session.json").read_text())
    keys = [key for key in flattened(header) if not key.startswith("study.session")]
    *tables, key = pick([*keys, *header]).split(".")
    for name in tables:
        inner = inner[name]
    inner[key] = pick([*JUNK, None, 3, "vertex", "detect", [[0.1, 0.2]]])
    (SESSION / "session.json").write_text(json.dumps(header))


def spoil_image(pick):
    path = pick([SESSION / "frames/000001.tif", *sorted(SESSION.glob("scene/*.tif"))])
    image = tifffile.imread(path)
    others = [image * np.nan, image * 0, image + 3e38, image[..., 1:], image[:1], image[None]]
    tifffile.imwrite(path, pick([*others, (image > 0).astype(np.uint8)]), photometric="minisblack")


def leave_whole(pick):
    pass


@settings(max_examples=20)
@example(noise="pixel", spoil=leave_whole, data=None)
@example(noise="vertex", spoil=leave_whole, data=None)
@given(
    noise=st.sampled_from(list(STUDIES)),
    spoil=st.sampled_from([spoil_file, spoil_cell, spoil_header, spoil_image]),
    data=st.data(),
)
def test_a_damaged_session(unfinished, noise, spoil, data):
    with scratch(STUDIES[noise]):
        shutil.copytree(unfinished / noise, "data")
        spoil(lambda choices: data.draw(st.sampled_from(choices)))
        succeeds("analyze", "data", "--out=out", valid=spoil is leave_whole)
        succeeds("export", "data", "--bids=bids", valid=spoil is leave_whole)
        succeeds(*RUN, valid=spoil is leave_whole)


@settings(max_examples=10)
@example(paths=["."], out="é $x$ [b]", overwrite=[], observer=["--observer=rbf"])
@given(
    paths=st.lists(
        st.sampled_from(["data", ".", SESSION / "trials.csv", "taken", "x"]), max_size=2
    ),
    out=places(),
    overwrite=options(overwrite=[True]),
    observer=options(observer=["affine", "rbf", "", "a:b", "participant"]),
)
def test_options(unfinished, paths, out, overwrite, observer):
    with scratch(STUDIES["vertex"]):
        shutil.copytree(unfinished / "vertex", "data")
        valid = out in writable() and not {"taken", "x"} & set(paths)
        succeeds("export", "data", *paths, f"--bids={out}", *overwrite, valid=valid)
        if valid:
            shutil.rmtree(out)
        valid = valid and are_valid(observer, observer=["affine", "rbf"])
        succeeds("analyze", "data", *paths, f"--out={out}", *overwrite, *observer, valid=valid)
