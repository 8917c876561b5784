"""A virtual screen with idealview running on it, and a hand on its keyboard."""

import json
import os
import subprocess
import sys
import threading
import time
from pathlib import Path
from queue import Queue

import numpy as np
from PIL import ImageGrab

import idealview

WIDTH, HEIGHT = 800, 600
PATIENCE_S = 120  # only a test that has already failed waits this long


class Lab:
    def __init__(self, home, more_screens=()):
        reading, writing = os.pipe()
        screen = ["-screen", "0", f"{WIDTH}x{HEIGHT}x24"]
        for number, (width, height) in enumerate(more_screens, start=1):
            screen += ["-screen", str(number), f"{width}x{height}x24"]
        self._server = subprocess.Popen(
            ["Xvfb", "-displayfd", str(writing), "-nolisten", "tcp", "-noreset", *screen],
            pass_fds=[writing],
            stderr=subprocess.DEVNULL,
        )
        os.close(writing)
        with os.fdopen(reading) as pipe:
            self.display = f":{int(pipe.readline())}"
        tests = str(Path(__file__).parents[1])
        self.environment = os.environ | {
            "DISPLAY": self.display,
            "HOME": str(home),
            "PYTHONPATH": os.pathsep.join([tests, str(Path(idealview.__file__).parents[1])]),
            "LP_NUM_THREADS": "1",
        }
        self.child, self.is_busy, self.notes = None, False, []

    def start(self, name, /, **arguments):
        """Begin a call, such as "idealview:run", in the process that owns the window."""
        if self.is_busy:
            self.kill()
        if self.child is None:
            self.child = subprocess.Popen(
                [sys.executable, "-m", "screen.child"],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                env=self.environment,
                text=True,
            )
            self._events = Queue()
            self._listener = threading.Thread(target=self._listen, daemon=True)
            self._listener.start()
        self.is_busy, self.notes = True, []
        print(json.dumps([name, arguments], default=str), file=self.child.stdin, flush=True)

    def next(self, *, showing=False):
        """The next state: ("waiting", screen), ("returned", value) or ("refused", message)."""
        while True:
            kind, value = self._events.get(timeout=PATIENCE_S)
            assert kind != "crashed", value
            if kind == "note":
                self.notes.append(value)
            elif kind != "showing" or showing:
                self.is_busy = kind in ("waiting", "showing")
                return kind, value

    def call(self, name, /, **arguments):
        self.start(name, **arguments)
        return self.next()

    def reach(self, screen):
        """Go on through pages until this one waits for a key."""
        while (state := self.next()) != ("waiting", screen):
            assert state[0] == "waiting", state
            self.press("space")

    def play(self, answer=lambda screen: "1", go_on="space"):
        """Answer everything. Returns the screens that waited, and how the call ended."""
        screens = []
        while (state := self.next())[0] == "waiting":
            screens.append(state[1])
            self.press(answer(state[1]) if state[1] in ("choices", "names") else go_on)
        return screens, state

    def press(self, *keys):
        self.xdotool("key", "--delay", "0", *keys)

    def xdotool(self, *arguments):
        subprocess.run(["xdotool", *arguments], env=self.environment, check=True)

    def look(self, until=lambda pixels: True):
        """The grey levels that the X server shows, once they meet a condition."""
        deadline = time.monotonic() + PATIENCE_S
        while not until(pixels := np.asarray(ImageGrab.grab(xdisplay=self.display))[..., 0]):
            assert time.monotonic() < deadline
        return pixels

    def kill(self):
        if self.child is not None:
            self.child.kill()
            self._listener.join()
            self.child.communicate()
        self.child, self.is_busy = None, False

    def close(self):
        self.kill()
        self._server.terminate()
        self._server.wait()

    def _listen(self):
        for line in self.child.stdout:
            if line.startswith("event "):
                self._events.put(json.loads(line.removeprefix("event ")))
        self._events.put(["crashed", "the process ended"])
