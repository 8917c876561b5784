import contextlib
import os
import re
import subprocess
import sys

import pytest
from studies import write_study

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
