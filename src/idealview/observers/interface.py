"""What every observer is told, is shown and gives back. Users' observers share this interface."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from idealview.arrays import Floats, Ints
from idealview.stimuli.noise import Noise
from idealview.stimuli.noise.spectrum import WHITE, Spectrum
from idealview.stimuli.scene import ViewSet


@dataclass(frozen=True, eq=False)
class Knowledge:
    """The views that an observer has learned. It holds no 3D shape and no test set.

    Attributes
    ----------
    images
        The learned views at unit contrast, (objects, views, height, width).
    vertices
        Their projected vertices in degrees, (objects, views, n, 2). Empty in pixel noise.
    noise
        "pixel" or "vertex".
    objects, views, image_shape, deg_per_pixel
        Sizes.
    shift_pixels
        How far a stimulus may fall from the centre, in x and in y.
    unseen
        In `old_new`, so many of the last objects are a sample of possible new ones.

    Examples
    --------
    >>> import idealview as iv
    >>> knowledge = iv.simulation.knowledge({"objects": {}, "noise": {"kind": "vertex"}})
    >>> knowledge.images.shape, knowledge.vertices.shape
    ((4, 1, 96, 96), (4, 1, 8, 2))
    """

    noise: str
    objects: int
    views: int
    image_shape: tuple[int, int]
    deg_per_pixel: float
    shift_pixels: int
    draw: Callable[[int, slice], Floats] = field(repr=False)  # some of one object's `images`
    vertices: Floats = field(repr=False)
    unseen: int = 0
    spectrum: Spectrum = field(default=WHITE, repr=False)  # of pixel noise

    @classmethod
    def of(cls, views: ViewSet, noise: Noise, shift_pixels: int) -> "Knowledge":
        camera = views.camera
        return cls(
            noise.kind,
            views.objects,
            len(views),
            (camera.height, camera.width),
            camera.deg_per_pixel,
            shift_pixels,
            lambda object_, part: views.images(object_, part),
            views.vertices if noise.on_vertices else np.empty((views.objects, len(views), 0, 2)),
            spectrum=noise.spectrum(camera),
        )

    @property
    def has_vertices(self) -> bool:
        """Whether stimuli are vertices, and not frames."""
        return bool(self.vertices.size)

    def whiten(self, frames: Floats) -> Floats:
        """Filter frames (..., height, width) so that the noise in them is white, at the same SD."""
        return self.spectrum.whitened(frames)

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
    """A batch of trials, without their truth, as an observer's `score` receives it.

    Parameters
    ----------
    values
        Frames (trials, height, width) in pixel noise. In vertex noise, projected vertices (trials,
        n, 2), which start at either end of the wire.
    sd
        (trials,): the noise in the same units, which is never zero.
    contrast
        (trials,): the signal's, which is 1 in vertex noise.

    Examples
    --------
    >>> import numpy as np, idealview as iv
    >>> stimuli = iv.observers.Stimuli(np.zeros((5, 8, 8)), np.full(5, 0.1), np.ones(5))
    >>> len(stimuli), stimuli.pictures(margin_pixels=2).shape
    (5, (5, 12, 12))
    """

    values: Floats
    sd: Floats
    contrast: Floats
    render: Callable[[int], Floats] | None = field(default=None, repr=False)  # of vertices

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, trials: slice | Ints) -> "Stimuli":
        render = self.render
        part = None if render is None else lambda margin: render(margin)[trials]
        return Stimuli(self.values[trials], self.sd[trials], self.contrast[trials], part)

    def pictures(self, margin_pixels: int = 0) -> Floats:
        """What a person would see, (trials, height, width), with a margin on every side.

        Jitter can throw part of a wire past the margin, and that part is cut off.
        """
        if self.render:
            return self.render(margin_pixels)
        return np.pad(self.values, [(0,), (margin_pixels,), (margin_pixels,)])


class Likelihood(ABC):
    """An observer once it has learned."""

    reads_depth = False  # vertices then have a third coordinate

    @abstractmethod
    def score(self, stimuli: Stimuli) -> Floats:
        """The log likelihood of each object, (trials, objects), up to a constant for each trial.

        For `detect` that constant matters: give the log ratio against a blank frame.
        """

    def score_named(self, stimuli: Stimuli, objects: Ints) -> Floats:
        """Each trial's score for its own object, (trials,)."""
        return self.score(stimuli)[np.arange(len(stimuli)), objects]
