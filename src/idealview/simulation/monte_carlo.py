"""Simulated trials for model observers, with one draw of noise for every level."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property, partial

import numpy as np

from idealview.arrays import Bools, Floats, batches
from idealview.experiments.experiment import Experiment
from idealview.experiments.tasks import decide, evidence, pooled
from idealview.experiments.trials import NoisyTrials, Truths, draw_truths
from idealview.observers.engines.templates import TemplateLikelihood
from idealview.observers.interface import Observer
from idealview.progress import Advance, bar
from idealview.scales import Condition
from idealview.simulation.projected import Memory, ProjectedTrials
from idealview.stimuli.scene import ViewSet
from idealview.streams import stream
from idealview.threads import one_blas_thread, thread_map, worker_count

_BATCH_PIXELS = 2**24
_BATCH_TRIALS = {"pixel": 256, "vertex": 2048}
_SCORES_AT_ONCE = 2**22


@dataclass(frozen=True, eq=False)
class Simulation:
    """One observer on `trials` trials of one condition, which `purpose` seeds.

    Trials come in clusters, which may share signals and noise. Clusters are independent.
    """

    experiment: Experiment
    condition: Condition
    observer: Observer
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
        truths = draw_truths(self.experiment, views, count, balanced=True, rng=self._stream())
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
            if not isinstance(self.observer, TemplateLikelihood):
                return np.hstack(thread_map(partial(self._in_full, levels, advance), parts))
            scores_a_batch = len(levels) * self._batch * self.observer.objects
            rounds = batches(len(parts), max(_SCORES_AT_ONCE // scores_a_batch, worker_count()))
            marks = [self._from_projections(levels, advance, parts[each]) for each in rounds]
            return np.hstack(marks)

    def _in_full(self, levels: Floats, advance: Advance, part: slice) -> Bools:
        study, rng = self.experiment.study, self._stream(part.start)
        trials = NoisyTrials.draw(self.experiment, self.condition, self.truths[part], rng=rng)
        shown = (trials.presentation(level) for level in levels)
        marks = self._marked(part, (evidence(study, self.observer, each) for each in shown))
        advance(part.stop - part.start)
        return marks

    def _from_projections(self, levels: Floats, advance: Advance, parts: list[slice]) -> Bools:
        def marked(part: slice, by_level: Floats) -> Bools:
            study, withheld = self.experiment.study, self.truths[part].withheld
            return self._marked(
                part, (pooled(study, self.observer, scores, withheld) for scores in by_level)
            )

        return np.hstack(list(map(marked, parts, self._projected.scores(levels, parts, advance))))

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
        if not isinstance(self.observer, TemplateLikelihood):
            return 1
        return self._group * (2 if self._mixing is None else 1)

    @property
    def _mixing(self) -> Floats | None:
        assert isinstance(self.observer, TemplateLikelihood)
        return None if self.same_frames else self.observer.noise_mixing

    @property
    def _batch(self) -> int:
        """Trials a batch. It seeds the noise, so it never depends on the number of workers."""
        if isinstance(self.observer, TemplateLikelihood):
            trials = self._projected.batch
        else:
            noise, camera = self.experiment.study.noise.kind, self.experiment.scene.camera
            room = _BATCH_PIXELS // (camera.height * camera.width)
            trials = min(_BATCH_TRIALS[noise], room if noise == "pixel" else self.trials)
        return self.cluster * math.ceil(trials / self.cluster)

    @cached_property
    def _projected(self) -> ProjectedTrials:
        observer, noise_sd = self.observer, self.condition.noise_sd
        assert isinstance(observer, TemplateLikelihood)
        assert noise_sd is not None
        seed = self.experiment.study.seed, self.purpose
        settings = self.trials, self.same_frames, self.repeats, self.near_fresh
        identity = self.experiment, self.condition, self.views, seed, settings
        return ProjectedTrials(
            observer,
            self.truths,
            self._sharing,
            noise_sd,
            self._mixing,
            seed,
            self.memory,
            identity,
        )

    def _stream(self, *part: str | int) -> np.random.Generator:
        return stream(self.experiment.study.seed, self.purpose, self.condition.views, *part)
