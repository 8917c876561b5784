"""Running a command on odd input, and judging what it leaves."""

import io
import re
import tempfile
from contextlib import chdir, contextmanager, redirect_stderr, redirect_stdout
from pathlib import Path

import numpy as np
import pandas as pd
import tomli_w

from idealview.cli import main

_ESTIMATES = ["efficiency", "threshold", "equivalent_noise", "ratio", "complexity", "precision"]


@contextmanager
def scratch(study=None):
    """Work in a new folder, which holds a file of the user's and perhaps odd.toml."""
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        Path("taken").mkdir()
        Path("taken/notes.txt").write_text("mine")
        if study is not None:
            Path("odd.toml").write_text(tomli_w.dumps(study), encoding="utf-8")
        yield


def succeeds(*words, valid=False):
    """Either sound results are added, or one line says why not and nothing has changed.

    Input that is known to be `valid` must not be refused.
    """
    before, printed = contents(), io.StringIO()
    with redirect_stdout(printed), redirect_stderr(printed):
        try:
            main([str(word) for word in words])
        except SystemExit as ending:
            code = ending.code
    after = contents()
    assert not [path for path in after if re.fullmatch(r"\.idealview-\w{8}", path.name)]
    if code:
        assert not valid, f"valid input was refused: {code}"
        assert code == 2 or re.fullmatch(r"Error: [^\n]{10,1500}", code), code  # 2 is for usage
        assert ".idealview-" not in str(code)
        assert after == before
        return False
    changed = [path for path in before if after.get(path) != before[path]]
    assert words[0] == "run" or not changed or "--overwrite" in words
    assert not {"notes.txt", "odd.toml", "odd.csv"} & {path.name for path in changed}
    for path in after.keys() - before.keys():
        if path.suffix == ".csv" and after[path] and words[0] != "init":
            _assert_sound(path)
        elif path.suffix == ".html":
            text = re.sub(r"<svg.*?</svg>|<[^>]*>", " ", after[path].decode(), flags=re.DOTALL)
            assert not re.search(r".{0,60}\b(nan|inf)\b.{0,60}", text)
    return True


def contents():
    paths = (path for path in Path().rglob("*") if path.suffix != ".lock")
    return {path: path.read_bytes() if path.is_file() else None for path in paths}


def _assert_sound(path):
    table = pd.read_csv(path, dtype={"who": str})
    assert not np.isinf(table.select_dtypes("number").to_numpy(float)).any(), path
    if "status" not in table:
        return
    assert table.status.notna().all(), path
    ok = table[table.status == "ok"]
    if value := next((name for name in ok if name in _ESTIMATES), None):
        assert ok[value].notna().all(), path
        if "low" in ok and "power" not in ok:
            assert ((ok.low <= ok[value]) & (ok[value] <= ok.high)).all(), path
