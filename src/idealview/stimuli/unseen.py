"""Objects that stand for the new ones of `old_new`, for a model that has never met those."""

from idealview.config.stimuli import DEFAULT_SIZE_DEG, Objects
from idealview.stimuli import wires
from idealview.stimuli.scene import Scene, ViewSet
from idealview.stimuli.shapes import Wire
from idealview.streams import stream

_OBJECTS_A_DRAW = 32  # some kinds of wire are too rare for the generator to give more at once
_MOST_DRAWS = 8
_AFFORDABLE_VIEWS = 2048  # of the whole sample, at every position


def unseen_views(objects: Objects, scene: Scene, seed: int) -> ViewSet:
    """A fresh sample from the generator of the study's wires, in the learned poses."""
    assert objects.kind != "files"
    assert objects.kind != "solids"
    views = len(scene.learned) * (2 * scene.shift_pixels + 1) ** 2
    draws = min(max(_AFFORDABLE_VIEWS // (views * _OBJECTS_A_DRAW), 2), _MOST_DRAWS)
    size_deg, rng = objects.size_deg or DEFAULT_SIZE_DEG, stream(seed, "unseen objects")
    shapes: list[Wire] = []
    for _ in range(draws):
        shapes += wires.generate(objects.kind, _OBJECTS_A_DRAW, objects.vertices, size_deg, rng=rng)
    return ViewSet(shapes, scene.camera, scene.learned.rotations)
