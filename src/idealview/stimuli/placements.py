"""Which object a stimulus shows, in which view and where, before there is any noise."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

from idealview.arrays import Bools, Floats, Ints
from idealview.stimuli import poses
from idealview.stimuli.scene import ViewSet


@dataclass(frozen=True, eq=False)
class Placements:
    """One stimulus on each of a batch of trials. No observer receives this."""

    views: ViewSet
    object: Ints
    view: Ints  # an index into `views`
    present: Bools  # False on a blank trial
    shift: Ints  # (trials, 2): pixels down and to the right
    backwards: Bools  # whether the wire is read from its last vertex

    def __len__(self) -> int:
        return len(self.object)

    def __getitem__(self, trials: slice | Ints) -> Self:
        by_trial = (np.ndarray, Placements)
        columns = {name: each for name, each in vars(self).items() if isinstance(each, by_trial)}
        return replace(self, **{name: each[trials] for name, each in columns.items()})  # type: ignore[arg-type]

    def moved_to(self, views: ViewSet) -> Self:
        """The same trials, each in the nearest pose of `views`."""
        own, other = (
            Rotation.from_matrix(each.rotations).as_quat() for each in (self.views, views)
        )
        nearest = KDTree(np.concatenate([other, -other]), balanced_tree=False).query(own)[1]
        return replace(self, views=views, view=nearest[self.view] % len(views))

    def signals(self) -> Floats:
        """The clean frames at unit contrast, (trials, height, width)."""
        camera = self.views.camera
        frames = np.zeros((len(self), camera.height, camera.width), np.float32)
        for object_ in np.unique(self.object[self.present]):
            trials = np.flatnonzero(self.present & (self.object == object_))
            views, inverse = np.unique(self.view[trials], return_inverse=True)
            images = self.views.images(object_, views)
            frames[trials] = images if np.array_equal(views, self.view[trials]) else images[inverse]
        for trial in np.flatnonzero(self.shift.any(axis=1)):
            frames[trial] = np.roll(frames[trial], self.shift[trial], axis=(0, 1))
        return frames

    def points(self) -> Floats:
        """The posed vertices in the order of reading, (trials, n, 3)."""
        assert self.views.rotations is not None
        vertices = np.stack([wire.vertices for wire in self.views.shapes])[self.object]
        vertices[self.backwards] = vertices[self.backwards, ::-1]
        return poses.turned(vertices, self.views.rotations[self.view])
