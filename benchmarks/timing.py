"""What the benchmarks of simulation share."""

import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import tomli_w

from idealview.config.study import Study
from idealview.experiments.experiment import Experiment

WIRE_PATHS = sorted((Path(__file__).parent.parent / "tests" / "wires").glob("*.csv"))
WIRES = {"kind": "files", "paths": [str(path.resolve()) for path in WIRE_PATHS]}


def best_time(work: Callable[[], Any], repeats: int) -> tuple[float, Any]:
    """The shortest of several runs in seconds, and the last result."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - start)
    return min(times), result


def write_study(folder: str | Path, **tables: Any) -> Path:
    """A study of the reference wires, unless `objects` is given."""
    path = Path(folder) / "study.toml"
    path.write_text(tomli_w.dumps({"seed": 1, "objects": WIRES} | tables), encoding="utf-8")
    return path


def experiment_of(path: Path) -> Experiment:
    return Experiment.of(Study.load(path).cells[0])


def show(rows: list[dict]) -> None:
    for row in rows:
        ratio = row["peer_s"] / row["ours_s"]
        print(f"{row['work']}: {row['ours_s']:.3g} s against {row['peer_s']:.3g} s, {ratio:.3g}×")
