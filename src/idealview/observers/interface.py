"""What every observer is told, is shown and gives back. Users' observers share this interface."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Protocol

import numpy as np

from idealview.arrays import Floats, Ints
from idealview.config.stimuli import NoiseKind
from idealview.stimuli.scene import ViewSet


@dataclass(frozen=True, eq=False)
class Knowledge:
    """The views that an observer has learned. It holds no 3D shape and no test set."""

    noise: NoiseKind
    objects: int
    views: int
    image_shape: tuple[int, int]
    deg_per_pixel: float
    shift_pixels: int  # how far a stimulus may fall from the centre, in x and in y
    draw: Callable[[int, slice], Floats] = field(repr=False)  # some of one object's `images`
    vertices: Floats = field(repr=False)  # (objects, views, n, 2) degrees; empty on pixel noise
    unseen: int = 0  # in `old_new`, so many of the last objects are a sample of possible new ones

    @classmethod
    def of(cls, views: ViewSet, noise: NoiseKind, shift_pixels: int) -> "Knowledge":
        camera = views.camera
        return cls(
            noise,
            views.objects,
            len(views),
            (camera.height, camera.width),
            camera.deg_per_pixel,
            shift_pixels,
            lambda object_, part: views.images(object_, part),
            views.vertices if noise == "vertex" else np.empty((views.objects, len(views), 0, 2)),
        )

    def first(self, objects: int) -> "Knowledge":
        """That of the first few objects."""
        unseen = max(self.unseen - (self.objects - objects), 0)
        return replace(self, objects=objects, vertices=self.vertices[:objects], unseen=unseen)

    def with_unseen(self, sample: "Knowledge") -> "Knowledge":
        def draw(object_: int, part: slice) -> Floats:
            if object_ < self.objects:
                return self.draw(object_, part)
            return sample.draw(object_ - self.objects, part)

        objects, vertices = self.objects + sample.objects, [self.vertices, sample.vertices]
        return replace(
            self, objects=objects, draw=draw, vertices=np.vstack(vertices), unseen=sample.objects
        )

    @cached_property
    def images(self) -> Floats:
        """Every learned view at unit contrast, (objects, views, height, width)."""
        return np.stack([self.draw(object_, slice(None)) for object_ in range(self.objects)])


@dataclass(frozen=True, eq=False)
class Stimuli:
    """A batch of trials, without their truth.

    `values` holds frames (trials, height, width) on pixel noise, and projected vertices
    (trials, n, 2) on vertex noise. `sd` (trials,) is the noise in the same units, and is never
    zero. `contrast` (trials,) is the signal's, and is 1 on vertex noise.
    """

    values: Floats
    sd: Floats
    contrast: Floats

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, trials: slice | Ints) -> "Stimuli":
        return Stimuli(self.values[trials], self.sd[trials], self.contrast[trials])


class Observer(Protocol):
    """Built as `Name(knowledge, **options)`."""

    def score(self, stimuli: Stimuli) -> Floats:
        """The log likelihood of each object, (trials, objects), up to a constant for each trial.

        For `detect` that constant matters: give the log ratio against a blank frame.
        """
        ...
