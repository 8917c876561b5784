"""The time from a response to the next 512² trial being ready, and memory over a long session.

    xvfb-run -s "-screen 0 1280x1024x24" python benchmarks/session.py [TRIALS]

The real loop runs in a real window. Only the waiting is left out: the participant answers at once.
The time covers clearing the screen, saving the row, the staircase, rendering, noise, dithering,
saving the frame and uploading it.
"""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import psutil  # comes with PsychoPy
from idealview.experiments.loop import run_trials

from idealview.config.study import Study
from idealview.experiments.experiment import Experiment
from idealview.experiments.record.creation import claimed, new_header
from idealview.experiments.record.stored import frame_path
from idealview.experiments.screen.front_end import seated
from idealview.experiments.screen.lettering import font_file
from idealview.experiments.screen.presenter import Person
from idealview.experiments.screen.stage import Stage
from idealview.simulation.participant import Response

TARGET_MS = 50
GROWTH_TARGET_MB = 20
STUDY = """
objects.kind = "symmetric"
image.pixels = 512
views.test.novel = "uniform"
task.trials = {trials}
session.break_every = 0
"""


class Hasty(Person):
    answered_s = np.nan
    gaps_s: list[float]

    def ask(self, choices: str, keys: list[str], *, mask_s: float = 0) -> Response:
        self.gaps_s.append(time.perf_counter() - self.answered_s)
        self.stage.pressed()
        self.stage.window.flip("stimulus")
        self.answered_s = time.perf_counter()
        self.stage.window.flip()
        return Response(len(self.gaps_s) % len(keys))


def measure(folder: Path, trials: int) -> tuple[np.ndarray, np.ndarray]:
    """Each trial's gap in ms, and the process's memory after it in MB."""
    (folder / "study.toml").write_text(STUDY.format(trials=trials), encoding="utf-8")
    experiment = Experiment.of(Study.load(folder / "study.toml").cells[0])
    process, memory_mb = psutil.Process(), []
    with seated(None, pilot=True) as sitting:
        setup = sitting.set_up(experiment)
        header = new_header(experiment, "benchmark", "1", "simulated", setup.level_ranges)
        person = Hasty(Stage(sitting.window, font_file(None, folder)), setup.display)
        person.gaps_s = []
        with claimed(folder / "session", header, experiment) as session:
            for row in run_trials(session, person):
                began_s = time.perf_counter()
                frame_path(session.folder, row.trial).unlink()  # 5,000 would take 5 GB
                memory_mb.append(process.memory_info().rss / 1e6)
                person.answered_s += time.perf_counter() - began_s
    return 1000 * np.array(person.gaps_s[1:]), np.array(memory_mb)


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
