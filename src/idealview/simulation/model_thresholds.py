"""Each model's threshold in each condition: tuned where asked, and converged where sampled."""

import math
from dataclasses import dataclass, field, replace
from typing import Any

from idealview.config.observers import is_own
from idealview.experiments.experiment import Experiment
from idealview.observers.affine import FIRST_WARPS, affordable_warps, doubling_sizes
from idealview.observers.engines.templates import TemplateLikelihood
from idealview.observers.ideal import FIRST_POSES, affordable_poses, expected_sets
from idealview.observers.interface import Observer
from idealview.scales import Condition
from idealview.simulation.bracketing import SCREENING_TRIALS, bracketed_threshold
from idealview.simulation.convergence import audited, doubled_threshold
from idealview.simulation.monte_carlo import Simulation
from idealview.simulation.projected import Memory
from idealview.simulation.threshold_search import Crossing, find_threshold
from idealview.stimuli.scene import ViewSet

_FIRST_SAMPLE = {"max_warps": FIRST_WARPS, "max_poses": FIRST_POSES}
_CLEAR_GAIN = 0.005  # in ln strength or in accuracy, for a later candidate to displace an earlier
_SCORING_WARPS = 2048
_KEPT_BYTES = 2**28

Options = dict[str, Any]


@dataclass(frozen=True, eq=False)
class Tuned:
    crossing: Crossing
    chosen: Options = field(default_factory=dict)  # tuned values, and the sample's size


class ModelSimulator:
    """Finds one observer's thresholds, and builds each form of that observer once."""

    def __init__(self, experiment: Experiment, name: str) -> None:
        self._experiment, self._name = experiment, name
        self._options = experiment.study.options(name)
        self._observers: dict[tuple[ViewSet | None, str], Observer] = {}
        self._found: dict[Condition, Tuned] = {}
        self._memory = Memory()

    def observer(self, views: str, chosen: Options) -> Observer:
        return self._built(chosen, self._experiment.disclosed(self._name, views, chosen))

    def for_scoring(self, views: str, chosen: Options) -> Observer:
        """Each stored trial is scored hundreds of times, so the sample of warps stays small."""
        if "max_warps" in chosen:
            chosen = chosen | {"max_warps": min(chosen["max_warps"], _SCORING_WARPS)}
        return self.observer(views, chosen)

    def as_tuned(self, condition: Condition) -> Observer:
        """The observer that `threshold` describes, which is simulated only if it is tuned."""
        if not self._options.tuned:
            return self.observer(condition.views, {})
        if condition.noise_sd == 0:  # only contrast ÷ noise SD counts, so any SD will do
            condition = replace(condition, scale=replace(condition.scale, noise_sd=1.0))
        return self.observer(condition.views, self.threshold(condition).chosen)

    def threshold(self, condition: Condition) -> Tuned:
        noise_sd = condition.noise_sd
        if noise_sd == 0:
            return Tuned(Crossing("no_external_noise"), self._options.untuned)
        if self._experiment.study.noise.kind == "vertex" or is_own(self._name):
            return self._tuned(condition)
        # A template observer knows only contrast ÷ noise SD, so one simulation serves every SD.
        assert noise_sd is not None
        unit = replace(condition, scale=replace(condition.scale, noise_sd=1.0))
        if unit not in self._found:
            self._found[unit] = self._tuned(unit)
        found = self._found[unit]
        scaled = {
            key: getattr(found.crossing, key) * noise_sd
            for key in ("value", "low", "high", "strengths")
        }
        return replace(found, crossing=replace(found.crossing, **scaled))

    def _built(self, chosen: Options, disclosed: ViewSet | None) -> Observer:
        key = disclosed, repr(sorted(chosen.items()))
        if key not in self._observers:
            if "max_poses" in chosen:  # two such banks may not fit in memory
                self._observers, self._memory = {}, Memory()
            observer = self._experiment.build(self._name, chosen, disclosed)
            if "max_warps" in chosen and isinstance(observer, TemplateLikelihood):
                half = chosen | {"max_warps": chosen["max_warps"] // 2}
                smaller = self._observers.get((disclosed, repr(sorted(half.items()))))
                if isinstance(smaller, TemplateLikelihood) and len(observer.banks) > 1:
                    observer = TemplateLikelihood(*smaller.banks, observer.banks[-1])
            self._observers[key] = observer
        return self._observers[key]

    def _tuned(self, condition: Condition) -> Tuned:
        """Choose the options that suit the model best, on trials that are not used again."""
        scene, chosen = self._experiment.scene, self._options.untuned
        screened: dict[str, tuple[Options, Crossing]] = {}

        def screen(candidate: Options) -> Crossing:
            if (key := repr(sorted(candidate.items()))) not in screened:
                small = {"max_warps": FIRST_WARPS} if self._has_warps(candidate) else {}
                screened[key] = candidate, self._cross(condition, candidate | small, "tuning")
                self._release_banks(_KEPT_BYTES)
            return screened[key][1]

        is_learned = scene.tests[condition.views] is scene.learned
        is_known = is_learned and self._experiment.study.task.kind != "old_new"
        for candidates in self._options.searches(knows_every_stimulus=is_known):
            best = chosen | candidates[0]
            for candidate in (chosen | each for each in candidates[1:]):
                best = candidate if _is_better(screen(candidate), screen(best)) else best
            chosen = best
        found = self._converged(condition, chosen)
        sampled = [pair for pair in screened.values() if self._has_warps(pair[0])]
        if (
            found.crossing.status == "criterion_not_reached"
            and sampled
            and not self._has_warps(chosen)
        ):
            # The samples that lost were small, and a small sample proves no ceiling.
            other = self._converged(condition, max(sampled, key=lambda p: p[1].best_accuracy)[0])
            if not other.crossing.best_accuracy <= found.crossing.best_accuracy:
                found = other
        if sampled:
            self._release_banks(0)  # they were aimed at this test set
        return found

    def _converged(self, condition: Condition, chosen: Options) -> Tuned:
        experiment, settings = self._experiment, self._options.values | chosen
        scene, tested = experiment.scene, experiment.scene.tests[condition.views]
        if self._has_warps(chosen):
            limit = settings["max_warps"] or affordable_warps(
                experiment.knowledge, settings["reflection"]
            )
            some = experiment.views_to_aim_at(condition.views)
            found = self._doubled(condition, chosen, "max_warps", limit, some.objects * len(some))
            return found if some is tested else self._audited(condition, found, some)
        on_pixels = self._name == "ideal" and experiment.study.noise.kind == "pixel"
        if on_pixels and None in expected_sets(scene, tested, settings["poses"]):
            self.observer(condition.views, chosen)  # refuses objects that have no poses
            limit = settings["max_poses"] or affordable_poses(scene)
            if tested is None:
                return self._bracketed(condition, chosen, limit)
            return self._doubled(condition, chosen, "max_poses", limit, None)
        return Tuned(self._cross(condition, chosen), chosen)

    def _has_warps(self, chosen: Options) -> bool:
        return self._experiment.is_warped(self._name, chosen)

    def _release_banks(self, kept_bytes: int) -> None:
        """One observer may fill the memory that is allowed, so the candidates cannot all stay."""
        self._memory = Memory()
        self._observers = {
            key: each
            for key, each in self._observers.items()
            if not isinstance(each, TemplateLikelihood) or each.nbytes < kept_bytes
        }

    def _doubled(
        self, condition: Condition, chosen: Options, key: str, limit: int, images: int | None
    ) -> Tuned:
        crossing, size = doubled_threshold(
            lambda size: self._cross(condition, chosen | {key: size}, "convergence"),
            lambda size: self._cross(condition, chosen | {key: size}),
            doubling_sizes(_FIRST_SAMPLE[key], limit),
            self._experiment.study.task.criterion,
            images,
        )
        return Tuned(crossing, chosen | {key: size})

    def _audited(self, condition: Condition, found: Tuned, some: ViewSet) -> Tuned:
        """Where a test set is too large to aim the warps at, try aiming them at `some` of it."""
        experiment, chosen = self._experiment, found.chosen
        if found.crossing.status == "not_converged":
            return found
        plain, aimed = (
            find_threshold(replace(self._simulation(condition, observer, "audit"), views=some))
            for observer in (self._built(chosen, None), experiment.build(self._name, chosen, some))
        )
        images, criterion = some.objects * len(some), experiment.study.task.criterion
        return replace(found, crossing=audited(found.crossing, plain, aimed, images, criterion))

    def _bracketed(self, condition: Condition, chosen: Options, limit: int) -> Tuned:
        def observer_of(size: int) -> Observer:
            return self.observer(condition.views, chosen | {"max_poses": size})

        crossing, size = bracketed_threshold(self._experiment, condition, observer_of, limit)
        return Tuned(crossing, chosen | {"max_poses": size})

    def _cross(self, condition: Condition, chosen: Options, screening: str = "") -> Crossing:
        observer = self.observer(condition.views, chosen)
        return find_threshold(self._simulation(condition, observer, screening))

    def _simulation(self, condition: Condition, observer: Observer, screening: str) -> Simulation:
        """On the study's trials or, for the purpose named in `screening`, on a few others."""
        experiment, trials = self._experiment, self._experiment.study.simulation.trials
        return Simulation(
            experiment,
            condition,
            observer,
            experiment.scene.tests[condition.views],
            min(trials, SCREENING_TRIALS) if screening else trials,
            screening or "simulation",
            same_frames=bool(screening),
            memory=self._memory,
        )


def _is_better(found: Crossing, other: Crossing) -> bool:
    """By threshold or, where neither has one, by best accuracy."""
    if "ok" not in (found.status, other.status):
        return found.best_accuracy > other.best_accuracy + _CLEAR_GAIN
    if found.status != other.status:
        return found.status == "ok"
    return math.log(other.value / found.value) > _CLEAR_GAIN
