"""Small studies for tests."""

from pathlib import Path

import numpy as np
import tomli_w

from idealview.config.study import Study
from idealview.experiments.experiment import Experiment

WIRE_PATHS = [str(Path(__file__).parent / "wires" / f"wire{n}.csv") for n in range(1, 5)]
WIRES = {"kind": "files", "paths": WIRE_PATHS}
VERTEX = {"kind": "vertex"}
LEARNED, VIRTUAL = [[30, 15]], [[-30, 15]]
NEAR, FAR = [[10, 15], [50, 15]], [[90, 40], [150, -20], [-120, 10]]


def tables(*names, trials=4000, **given):
    """A study of the four reference wires at 32², with the named observers."""
    base = {"seed": 1, "objects": WIRES, "image": {"pixels": 32}}
    base["observers"] = {name: {} for name in names or ["ideal"]}
    simulation = {"trials": trials} | given.pop("simulation", {})
    return base | given | {"simulation": simulation}


def write_study(folder, *names, file="study.toml", **given):
    (folder / file).write_text(tomli_w.dumps(tables(*names, **given)), encoding="utf-8")
    return folder / file


def experiment_of(*names, **given):
    return Experiment.of(Study.of({"name": "test"} | tables(*names, **given)))


def model_of(experiment, name, views=None, **options):
    """An observer that has learned the experiment, for its first test set or the one named."""
    condition = next(each for each in experiment.conditions if views in (None, each.views))
    return experiment.model(experiment.study.observer(name).with_options(options), condition)


def discriminate(sd_deg):
    return {"task": {"kind": "discriminate"}, "noise": {"kind": "vertex", "sd_deg": sd_deg}}


def orthogonal_signals(folder, count):
    """The [objects] table of signals with one view each, on separate rows of pixels."""
    for row in range(count):
        view = np.zeros((1, count, 9))
        view[0, row] = 1
        np.save(folder / f"signal{row}.npy", view)
    return {"kind": "files", "paths": [str(folder / f"signal{n}.npy") for n in range(count)]}
