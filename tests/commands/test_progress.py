import contextlib
import os
import re
import subprocess
import sys
from types import SimpleNamespace

import pytest
from studies import write_study

from idealview import progress

pty = pytest.importorskip("pty", reason="this test needs a pseudo-terminal")

SLOW = """
import time

class Slow:
    def __init__(self, knowledge):
        self.templates = knowledge.images[:, 0].reshape(knowledge.objects, -1)

    def score(self, stimuli):
        time.sleep(0.02)
        return stimuli.values.reshape(len(stimuli), -1) @ self.templates.T
"""


def test_the_bar_moves_within_a_single_threshold(tmp_path):
    (tmp_path / "own.py").write_text(SLOW)
    study = write_study(tmp_path, "own:Slow", trials=1000)
    ours, theirs = pty.openpty()
    command = [sys.executable, "-m", "idealview", "simulate", study, "--workers=1"]
    environment = os.environ | {"TERM": "xterm", "COLUMNS": "100"}
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=theirs, env=environment) as child:
        os.close(theirs)
        shown = b""
        with os.fdopen(ours, "rb", buffering=0) as terminal, contextlib.suppress(OSError):
            while more := terminal.read(4096):
                shown += more
        assert b"own:Slow" in child.stdout.read()
    assert len(set(re.findall(rb"(\d+)%", shown)) - {b"0", b"100"}) >= 2


@pytest.mark.parametrize(("step_s", "said"), [(1, []), (5, ["2.8 hours are left"])])
def test_work_of_hours_says_so_once_near_its_start(monkeypatch, caplog, step_s, said):
    """The first of 2,000 steps takes a minute, as when code is compiled."""
    now_s = 0
    monkeypatch.setattr(progress, "time", SimpleNamespace(monotonic=lambda: now_s))
    for step in progress.track(range(2000), "Sweeping"):
        now_s += step_s if step else 60
        if step in (3, 1999):
            assert re.findall(r"[\d.]+ hours are left", caplog.text) == said
