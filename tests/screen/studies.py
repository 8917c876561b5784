"""Small studies and rigs for the tests of sessions."""

import numpy as np
import tomli_w
from screen.lab import HEIGHT, WIDTH

from idealview.config.rig import Rig
from idealview.config.study import Study
from idealview.experiments.experiment import Experiment

QUICK = {"fixation_s": 0, "gap_s": 0, "feedback_s": 0.01, "cue_s": 0.01, "practice_trials": 0}
LUMINANCES = 0.5 + 119.5 * np.linspace(0, 1, 256) ** 2.4


def write_study(folder, **tables):
    """A study file of two wires, with these keys added to its tables."""
    study = {
        "objects": {"count": 2},
        "image": {"pixels": 48},
        "task": {"trials": 4},
        "session": QUICK,
        "simulation": {"trials": 200},
        "observers": {"ideal": {}},
    }
    for name, table in tables.items():
        study[name] = study.get(name, {}) | table
    path = folder / "study.toml"
    path.write_text(tomli_w.dumps(study), encoding="utf-8")
    return path


def experiment_of(folder, **tables):
    return Experiment.of(Study.load(write_study(folder, **tables)).cells[0])


def make_rig(**changes):
    """A simulated display, on which a pixel spans 0.025 deg."""
    geometry = {"distance_cm": 57.3, "width_cm": 20, "width_pixels": WIDTH, "height_pixels": HEIGHT}
    light = {"luminance_fit": "simulated", "luminance_cd_m2": LUMINANCES.tolist()}
    return Rig(**geometry | light | {"calibrated": "2026-01-01"} | changes)


def write_rig(folder, **changes):
    path = folder / "rig.toml"
    path.write_text(tomli_w.dumps(make_rig(**changes).model_dump()), encoding="utf-8")
    return path
