"""Does `plan` forecast what real simulated sessions give, and how long does it take?

Run: python benchmarks/planning.py [widths] [speed]
"""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
import tomli_w

import idealview
from idealview.commands.demo import demo_study

NOISES = ["vertex", "pixel"]


def study_file(folder, noise, **tables):
    path = folder / f"{noise}.toml"
    path.write_text(tomli_w.dumps(demo_study("symmetric", noise) | tables), encoding="utf-8")
    return path


def widths(folder, sessions=50):
    """The median of ln(high ÷ low): forecast, and from sessions stored by `run` and analysed."""
    for noise in NOISES:
        study = study_file(folder, noise, observers={"ideal": {}})
        forecast = idealview.plan(study).precision.set_index("views").precision
        for number in range(sessions):
            idealview.run(study, participant=f"s{number}", out=folder / noise, simulated=True)
        found = idealview.analyze(folder / noise).efficiency
        for views, width in np.log(found.high / found.low).groupby(found.views).median().items():
            expected = 2 * np.log1p(forecast[views])
            yield {
                "noise": noise,
                "views": views,
                "forecast": expected,
                "sessions": width,
                "ratio": expected / width,
                "passed": abs(expected / width - 1) <= 0.15,
            }


def speed(folder):
    """200 runs with all four observers, on two cores, with the report."""
    for noise in NOISES:
        study, start = study_file(folder, noise), time.perf_counter()
        idealview.plan(study, out=folder / f"plan-{noise}", workers=2)
        seconds = time.perf_counter() - start
        yield {"noise": noise, "seconds": seconds, "passed": seconds < 60}


PARTS = {"widths": widths, "speed": speed}

if __name__ == "__main__":
    passed = True
    for part in sys.argv[1:] or PARTS:
        with tempfile.TemporaryDirectory() as scratch:
            table = pd.DataFrame(PARTS[part](Path(scratch)))
        print(f"{part}\n{table.round(3).to_string(index=False)}\n", flush=True)
        passed &= table.passed.all()
    sys.exit(not passed)
