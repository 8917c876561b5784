"""`rbf` interpolates between the learned views with Gaussian units (Poggio & Edelman 1990)."""

from typing import ClassVar

import numpy as np
from pydantic import Field
from scipy.spatial.distance import cdist

from idealview import limits
from idealview.arrays import Floats, Ints
from idealview.observers.base import Disclosure, Observer, Setting
from idealview.observers.engines.gaussians import both_directions
from idealview.observers.engines.warping import with_mirror_images
from idealview.observers.interface import Knowledge, Likelihood, Stimuli

_RIDGE = 1e-6  # keeps the fit stable where two learned views coincide


class RadialBasis(Observer):
    width_deg: float = Field(1.0, ge=1e-6, le=1e6)
    reflection: bool = False

    name: ClassVar[str] = "rbf"
    colour = "#999933"
    options_in_words = ("reflection",)
    needs_vertices = True

    def knows(self, setting: Setting) -> str:
        knows = "the learned views, interpolated by Gaussian units"
        return f"{knows}, with their mirror images" if self.reflection else knows

    def learn(self, knowledge: Knowledge, disclosure: Disclosure) -> Likelihood:
        return _Networks(knowledge, width_deg=self.width_deg, reflection=self.reflection)


class _Networks(Likelihood):
    """One network for each object, with a unit on each of its views, fitted to give 1 on them."""

    def __init__(self, knowledge: Knowledge, *, width_deg: float, reflection: bool = False) -> None:
        limits.check(knowledge.views, limits.RBF_VIEWS, "learned views", "Use fewer.")
        views = both_directions(
            (with_mirror_images(knowledge) if reflection else knowledge).vertices
        )
        self._width_deg = width_deg
        self._centres = views.reshape(*views.shape[:2], -1)
        units = views.shape[1]
        responses = np.exp([self._log_responses(centres, centres) for centres in self._centres])
        self._weights = np.linalg.solve(responses + _RIDGE * np.eye(units), np.ones(units))

    def score(self, stimuli: Stimuli) -> Floats:
        objects = range(len(self._centres))
        return np.column_stack([self._log_output(stimuli.values, each) for each in objects])

    def score_named(self, stimuli: Stimuli, objects: Ints) -> Floats:
        scores = np.empty(len(stimuli))
        for each in np.unique(objects):
            scores[objects == each] = self._log_output(stimuli.values[objects == each], each)
        return scores

    def _log_output(self, vertices: Floats, object_: int) -> Floats:
        """Of one object's network. The output is held just above zero."""
        logs = self._log_responses(self._centres[object_], vertices.reshape(len(vertices), -1))
        peak = logs.max(axis=0)
        return peak + np.log(np.maximum(self._weights[object_] @ np.exp(logs - peak), 1e-12))

    def _log_responses(self, centres: Floats, inputs: Floats) -> Floats:
        return cdist(centres, inputs, "sqeuclidean") / (-2 * self._width_deg**2)
