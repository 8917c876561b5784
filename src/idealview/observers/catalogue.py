"""Observers by name."""

from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

from idealview.config.observers import is_own
from idealview.config.study import Study
from idealview.errors import located
from idealview.observers.ideal import ideal
from idealview.observers.interface import Knowledge, Observer
from idealview.observers.own import OwnObserver, resolve
from idealview.stimuli.scene import Scene, ViewSet
from idealview.stimuli.shapes import Wire

_SMALL_POOL = 32  # new objects; so few do not span what a new one may look like


def build_observer(
    name: str,
    options: dict[str, Any],
    scene: Scene,
    knowledge: Knowledge,
    disclosed: ViewSet | None,
    folder: Path,
) -> Observer:
    """Only `ideal` gets the scene. See `Experiment.disclosed` for the rest."""
    if is_own(name):
        return OwnObserver(name, partial(resolve, name, folder), knowledge, options)
    with located(f"observers.{name}"):
        if name == "ideal":
            return ideal(scene, disclosed, knowledge.noise, **options)
        if name == "affine":
            options = options | {"aimed_at": disclosed}
        return getattr(import_module(f"idealview.observers.{name}"), name)(knowledge, **options)


def false_assumptions(name: str, scene: Scene, study: Study) -> list[str]:
    """What an observer takes for granted that does not hold in this scene."""
    found, noise = [], study.noise.kind
    assumes_symmetry = name == "virtual_view" or (
        name == "linear_combination" and len(scene.learned) == 1
    )
    wires = [shape for shape in scene.shapes if isinstance(shape, Wire)]
    if assumes_symmetry and not all(wire.is_symmetric for wire in wires):
        found.append("symmetry")
    if scene.camera.distance_deg and not is_own(name) and (noise == "vertex" or name == "affine"):
        found.append("orthography")
    is_small_pool = study.objects.total - study.old_objects <= _SMALL_POOL
    if name != "ideal" and study.withholds_new_object and is_small_pool:
        found.append("small_pool")
    return found
