"""A read-only installation, and output in a Windows code page."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from screen.studies import write_study

import idealview

USE_A_KERNEL = """
import numpy as np
from idealview.experiments.screen.greys import Greys
print(Greys.of(np.arange(256) + 1).levels(np.array([-0.5, 0, 0.5])))
"""


@pytest.mark.parametrize(
    ("home_is_writable", "first_line"), [(True, ""), (False, ""), (False, "import numba")]
)
def test_kernels_run_from_a_read_only_installation(tmp_path, home_is_writable, first_line):
    """A file stands where each folder would be made, which stops even the superuser."""
    package, home, scratch = tmp_path / "idealview", tmp_path / "home", tmp_path / "scratch"
    shutil.copytree(
        Path(idealview.__file__).parent, package, ignore=shutil.ignore_patterns("__pycache__")
    )
    for module in package.rglob("__init__.py"):
        module.with_name("__pycache__").touch()
    scratch.mkdir()
    if not home_is_writable:
        home.touch()
    environment = {
        name: value for name, value in os.environ.items() if not name.startswith(("NUMBA", "XDG"))
    }
    environment |= {"HOME": str(home), "USERPROFILE": str(home), "TMPDIR": str(scratch)}
    done = subprocess.run(
        [sys.executable, "-c", first_line + USE_A_KERNEL],
        cwd=tmp_path,
        env=environment,
        capture_output=True,
        text=True,
    )
    assert (done.stdout, done.stderr) == ("[ 63 127 191]\n", "")
    assert any(tmp_path.rglob("*.nbi")) == home_is_writable
    assert list(scratch.iterdir()) == []


def test_any_name_can_be_printed_to_a_file_under_a_windows_code_page(tmp_path):
    def idealview_says(*words):
        environment = os.environ | {"PYTHONIOENCODING": "cp1252"}
        command = [sys.executable, "-m", "idealview", *words]
        done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True)
        return done.returncode, (done.stdout + done.stderr).decode("utf-8")

    run = ["run", write_study(tmp_path), "--participant", "Łukasz", "--simulated"]
    code, saved = idealview_says(*run)
    assert (code, "Łukasz" in saved) == (0, True)
    code, refused = idealview_says("preview", "佐藤.toml")
    assert (code, refused.startswith("Error: 佐藤.toml")) == (1, True)
