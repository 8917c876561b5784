"""The time from a response to the next 512² trial being ready, and memory over a long session.

    xvfb-run -s "-screen 0 1280x1024x24" python benchmarks/session.py [TRIALS]

The real loop runs in a real window. Only the waiting is left out: the participant answers at once.
The time covers clearing the screen, saving the row, the staircase, rendering, noise, dithering,
saving the frame and uploading it.
"""

import sys
import tempfile
import time
import tomllib
from pathlib import Path

import numpy as np
import psutil  # comes with PsychoPy

from idealview.config.study import Study
from idealview.experiments.blocks import lay_out
from idealview.experiments.record.stored import frame_path
from idealview.experiments.screen.front_end import opened_screen
from idealview.experiments.screen.lettering import font_file
from idealview.experiments.screen.presenter import Presenter
from idealview.experiments.screen.stage import Stage
from idealview.experiments.script import Script
from idealview.experiments.session import Session

TARGET_MS = 50
GROWTH_TARGET_MB = 20
STUDY = """
objects.kind = "symmetric"
image.pixels = 512
views.test.novel = "uniform"
task.trials = {trials}
session.break_every = 0
"""


def measure(folder: Path, trials: int) -> tuple[np.ndarray, np.ndarray]:
    """Each trial's gap in ms, and the process's memory after it in MB."""
    study = Study.of(tomllib.loads(STUDY.format(trials=trials)))
    layout = lay_out(study, "benchmark", "1", "simulated", folder)
    process, gaps_s, memory_mb, answered_s = psutil.Process(), [], [], np.nan
    with opened_screen(None, pilot=True) as screen:
        display = screen.display(layout.cells[0].experiment)
        presenter = Presenter(Stage(screen.window, font_file(None, folder)), display)
        script = Script(layout, {0: display.setup([])}, is_guided=False)
        session = Session(layout.folder, script.records, script.steps())
        while trial := session.ask():
            presenter.prepare(trial)
            gaps_s.append(time.perf_counter() - answered_s)
            screen.window.flip("stimulus")
            frame_path(layout.folder, len(gaps_s) - 1).unlink()  # 5,000 would take 5 GB
            memory_mb.append(process.memory_info().rss / 1e6)
            answered_s = time.perf_counter()
            screen.window.flip()
            session.tell(len(gaps_s) % len(trial.choices))
    return 1000 * np.array(gaps_s[1:]), np.array(memory_mb)


def main() -> None:
    trials = int(sys.argv[1]) if len(sys.argv) > 1 else 5000
    with tempfile.TemporaryDirectory() as folder:
        gaps_ms, memory_mb = measure(Path(folder), trials)
    median, p95, p99 = np.percentile(gaps_ms, [50, 95, 99])
    early, late = np.median(memory_mb[: trials // 10]), np.median(memory_mb[-(trials // 10) :])
    print(f"Response to next trial: median {median:.1f} ms, 95% {p95:.1f}, 99% {p99:.1f}")
    print(
        f"Memory over {trials:,} trials: {early:.0f} MB in the first tenth, {late:.0f} in the last"
    )
    if p95 > TARGET_MS or late - early > GROWTH_TARGET_MB:
        sys.exit(f"Missed: 95% under {TARGET_MS} ms, and growth under {GROWTH_TARGET_MB} MB.")


if __name__ == "__main__":
    main()
