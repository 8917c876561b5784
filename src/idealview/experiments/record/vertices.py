"""vertices.csv: where each vertex of each trial lay, after posing and jitter."""

from contextlib import suppress
from pathlib import Path

import numpy as np

from idealview.arrays import Floats
from idealview.experiments.record.integrity import LARGEST, corruption_reported
from idealview.experiments.record.rows import csv_line

HEADING = b"trial,copy,vertex,x_deg,y_deg,z_deg\n"


def vertex_lines(trial: int, points: Floats) -> bytes:
    """For one trial's points, (copies, n, 3)."""
    places = (at for at in np.ndindex(points.shape[:2]) if not np.isnan(points[at]).any())
    return b"".join(csv_line([trial, *at, *points[at].tolist()]) for at in places)


def read_points(path: Path, shape: tuple[int, int, int]) -> Floats:
    """(trials, copies, n, 3), with NaN where a line is missing or damaged."""
    points = np.full((*shape, 3), np.nan)
    with corruption_reported(path), path.open(encoding="utf-8", errors="replace") as file:
        if file.readline().count(",") != HEADING.count(b","):
            raise ValueError("it should have 6 columns, separated by commas")
        for line in file:
            with suppress(ValueError, IndexError, OverflowError):
                trial, copy, vertex, x, y, z = line.rstrip("\0").split(",")
                points[int(trial), int(copy), int(vertex)] = float(x), float(y), float(z)
    return np.where(np.abs(points) < LARGEST, points, np.nan)
