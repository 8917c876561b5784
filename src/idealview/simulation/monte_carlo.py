"""Simulated trials for model observers, with one draw of noise for every level."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property, partial

import numpy as np

from idealview.arrays import Bools, Floats, batches
from idealview.config.condition import Condition
from idealview.experiments.experiment import Experiment
from idealview.experiments.trials import NoisyTrials, Truths, draw_truths
from idealview.observers.engines.templates import TemplateLikelihood
from idealview.progress import Advance, bar
from idealview.simulation.projected import Memory, ProjectedTrials
from idealview.stimuli.scene import ViewSet
from idealview.streams import stream
from idealview.tasks.model import Model, decide
from idealview.threads import one_blas_thread, thread_map, worker_count

_BATCH_PIXELS = 2**24
_BATCH_FRAMES = 256
_BATCH_WIRES = 2048
_SCORES_AT_ONCE = 2**22


@dataclass(frozen=True, eq=False)
class Simulation:
    """One observer on `trials` trials of one condition, which `purpose` seeds.

    Trials come in clusters, which may share signals and noise. Clusters are independent.
    """

    experiment: Experiment
    condition: Condition
    model: Model
    views: ViewSet | None
    trials: int
    purpose: str = "simulation"
    same_frames: bool = False  # noise frames don't depend on the bank, so banks can be compared
    repeats: int = 1  # trials that show each signal drawn, in different noise
    near_fresh: bool = False  # show the view nearest the pose that `views = None` would show
    memory: Memory = field(default_factory=Memory)

    @property
    def cluster(self) -> int:
        return math.lcm(self._group * self.repeats, self._sharing)

    @cached_property
    def truths(self) -> Truths:
        """A whole number of turns through the objects, and so a few more trials than asked."""
        study, repeats = self.experiment.study, self.repeats
        objects = 1 if study.task.is_yes_no else study.objects.total
        turn = math.lcm(self.cluster // repeats, objects)
        count = turn * math.ceil(self.trials / repeats / turn)
        views = None if self.near_fresh else self.views
        truths = draw_truths(self.experiment, views, count, in_turn=True, rng=self._stream())
        if self.near_fresh and self.views is not None:
            truths = truths.moved_to(self.views)
        if repeats == 1:
            return truths
        return truths[np.arange(count).reshape(-1, self._group).repeat(repeats, axis=0).ravel()]

    @one_blas_thread()
    def outcomes(self, strengths: Floats, trials: int | None = None) -> Bools:
        """Whether each answer is right, (strengths, trials), on all trials or the first few."""
        levels, count = self.condition.scale.level(strengths), len(self.truths)
        parts = [part for part in batches(count, self._batch) if part.start < (trials or count)]
        with bar(f"A pass over {parts[-1].stop:,} trials", parts[-1].stop) as advance:
            if not self.model.templates:
                return np.hstack(thread_map(partial(self._in_full, levels, advance), parts))
            scores_a_batch = len(levels) * self._batch * self.model.templates[-1].objects
            rounds = batches(len(parts), max(_SCORES_AT_ONCE // scores_a_batch, worker_count()))
            marks = [self._from_projections(levels, advance, parts[each]) for each in rounds]
            return np.hstack(marks)

    def _in_full(self, levels: Floats, advance: Advance, part: slice) -> Bools:
        rng = self._stream(part.start)
        trials = NoisyTrials.draw(self.experiment, self.condition, self.truths[part], rng=rng)
        shown = (trials.presentation(level) for level in levels)
        marks = self._marked(part, map(self.model.evidence, shown))
        advance(part.stop - part.start)
        return marks

    def _from_projections(self, levels: Floats, advance: Advance, parts: list[slice]) -> Bools:
        def marked(part: slice, *intervals: Floats) -> Bools:
            withheld, by_level = self.truths[part].withheld, zip(*intervals, strict=True)
            return self._marked(part, (self.model.combined(each, withheld) for each in by_level))

        *earlier, last = self._projected
        scores = [each.scores(levels, parts, lambda _: None) for each in earlier]
        return np.hstack(list(map(marked, parts, *scores, last.scores(levels, parts, advance))))

    def _marked(self, part: slice, evidence_by_level: Iterable[Floats]) -> Bools:
        answers, choices = self.truths.answer[part], self.experiment.study.choices
        tie_breaks = self._stream("ties", part.start).random((len(answers), choices))
        return np.array([decide(each, tie_breaks) == answers for each in evidence_by_level])

    @property
    def _group(self) -> int:
        """Trials in a row that differ in their answer or their object."""
        study = self.experiment.study
        return 2 if study.task.is_yes_no else min(study.objects.total, 4)

    @property
    def _sharing(self) -> int:
        """Trials in a row that share one draw of noise."""
        if not self.model.templates:
            return 1
        return self._group * (2 if self._mixing(self.model.templates[-1]) is None else 1)

    def _mixing(self, likelihood: TemplateLikelihood) -> Floats | None:
        return None if self.same_frames else likelihood.noise_mixing

    @property
    def _batch(self) -> int:
        """Trials a batch. It seeds the noise, so it never depends on the number of workers."""
        camera = self.experiment.scene.camera
        if self.model.templates:
            trials = min(each.batch for each in self._projected)
        elif self.condition.noise.on_vertices:
            trials = min(_BATCH_WIRES, self.trials)
        else:
            trials = min(_BATCH_FRAMES, _BATCH_PIXELS // (camera.height * camera.width))
        return self.cluster * math.ceil(trials / self.cluster)

    @cached_property
    def _projected(self) -> list[ProjectedTrials]:
        """For each interval."""
        noise, projected = self.condition.noise, []
        settings = self.trials, self.same_frames, self.repeats, self.near_fresh
        for likelihood, placements in zip(self.model.templates, self.truths.intervals, strict=True):
            purpose = self.purpose if placements is self.truths else f"{self.purpose}, first view"
            seed = self.experiment.study.seed, purpose
            identity = self.experiment, self.condition, self.views, seed, settings, self._sharing
            projected.append(
                ProjectedTrials(
                    likelihood,
                    placements,
                    self._sharing,
                    noise.pixel_sd,
                    self._mixing(likelihood),
                    seed,
                    self.memory,
                    identity,
                )
            )
        return projected

    def _stream(self, *part: str | int) -> np.random.Generator:
        return stream(self.experiment.study.seed, self.purpose, self.condition.views, *part)
