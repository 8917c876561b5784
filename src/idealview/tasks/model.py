"""From an observer's likelihoods to its answers."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from idealview.arrays import Floats, Ints
from idealview.observers.engines.templates import TemplateLikelihood
from idealview.observers.interface import Likelihood
from idealview.tasks.base import Task
from idealview.tasks.presentation import Presentation


@dataclass(frozen=True, eq=False)
class Model:
    """An observer that has learned a scene, and faces a task in one noise."""

    name: str
    task: Task
    likelihoods: Sequence[Likelihood]  # for each interval
    learned_objects: int
    knows_every_object: bool

    @property
    def likelihood(self) -> Likelihood:
        """For the test view."""
        return self.likelihoods[-1]

    @property
    def templates(self) -> list[TemplateLikelihood]:
        """The likelihoods, if all of them see a frame only through its projections, which add."""
        found = [each for each in self.likelihoods if isinstance(each, TemplateLikelihood)]
        return found if len(found) == len(self.likelihoods) else []

    def seen(self, shown: Presentation) -> Presentation:
        """With the depths as a third coordinate, if it reads them."""
        if shown.depths is None:
            return shown
        parts = [shown.values, shown.depths]
        values = np.concatenate(parts, axis=-1) if self.likelihood.reads_depth else shown.values
        return replace(shown, values=values, depths=None)

    def evidence(self, shown: Presentation) -> Floats:
        """The log likelihood of each answer, (trials, choices)."""
        return self.combined(self.task.scores(self.likelihoods, self.seen(shown)), shown.withheld)

    def combined(self, scores: Sequence[Floats], withheld: Ints | None) -> Floats:
        """The evidence, from each interval's scores of the objects."""
        if withheld is not None and not self.knows_every_object:
            kept = np.arange(scores[0].shape[1]) != withheld[:, None]
            scores = [each[kept].reshape(len(each), -1) for each in scores]
        return self.task.evidence(scores, self.learned_objects)


def decide(evidence: Floats, tie_breaks: Floats) -> Ints:
    """The likeliest answers. `tie_breaks`, of the same shape, are uniform draws."""
    by_choice = np.ascontiguousarray(evidence.T)
    return np.where(by_choice == by_choice.max(axis=0), tie_breaks.T, -1).argmax(axis=0)
