"""`affine_nearest` measures what no 2D affine map of a learned view can explain."""

from typing import ClassVar

import numpy as np

from idealview.errors import InputError
from idealview.observers.base import Disclosure, Observer, Setting
from idealview.observers.engines.gaussians import GaussianLikelihood, affine_span
from idealview.observers.interface import Knowledge, Likelihood


class AffineNearest(Observer):
    name: ClassVar[str] = "affine_nearest"
    colour = "#56B4E9"
    needs_vertices = True

    def knows(self, setting: Setting) -> str:
        return "the learned views, under any 2D affine map"

    def learn(self, knowledge: Knowledge, disclosure: Disclosure) -> Likelihood:
        views = knowledge.vertices
        if views.shape[2] < 4:
            raise InputError("an affine map fits any 3 vertices exactly. Use wires of 4 or more.")
        bases, variances = affine_span(views, 1, 1)
        # A view whose vertices lie on a line spans less, and its spare axis must explain nothing.
        spanned = variances > 1e-14 * variances[..., :1]
        return GaussianLikelihood(
            np.zeros_like(views), bases * spanned[:, :, None], unseen=knowledge.unseen
        )
