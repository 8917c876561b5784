"""Each model's threshold in each condition: tuned where asked, and converged where sampled."""

import math
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from idealview.config.observers import is_own
from idealview.experiments.bracketing import SCREENING_TRIALS, SETTLED, bracketed_crossing
from idealview.experiments.crossing import Crossing, find_crossing
from idealview.experiments.experiment import Experiment
from idealview.experiments.projected import Memory
from idealview.experiments.simulation import Simulation
from idealview.observers.affine import FIRST_WARPS, affordable_warps, doubling_sizes
from idealview.observers.ideal import FIRST_POSES, affordable_poses
from idealview.observers.interface import Observer
from idealview.observers.templates import TemplateObserver
from idealview.scales import Condition

_FIRST_SAMPLE = {"max_warps": FIRST_WARPS, "max_poses": FIRST_POSES}
# A sampled model is said to miss the criterion only if it would still do so after gaining this
# many times what its last two doublings gave, and its sampling error.
_GAINS_TO_COME = 4
_ACCURACY_ERROR = 0.03
_KEPT_BYTES = 2**28

Options = dict[str, Any]


@dataclass(frozen=True, eq=False)
class ModelThreshold:
    crossing: Crossing
    chosen: Options = field(default_factory=dict)  # tuned values, and the sample's size


class ModelSimulator:
    """Finds one observer's thresholds, and builds each form of that observer once."""

    def __init__(self, experiment: Experiment, name: str) -> None:
        self._experiment, self._name = experiment, name
        self._observers: dict[tuple[str, str], Observer] = {}
        self._found: dict[Condition, ModelThreshold] = {}
        self._memory = Memory()

    def observer(self, views: str, chosen: Options) -> Observer:
        knows_views = self._name == "ideal" and "max_poses" not in chosen
        key = views if knows_views else "", repr(chosen)
        if key not in self._observers:
            if self._name == "ideal" and not knows_views:  # two such banks may not fit in memory
                self._observers, self._memory = {}, Memory()
            observer = self._experiment.observer(self._name, views, chosen)
            if "max_warps" in chosen and isinstance(observer, TemplateObserver):
                half = chosen | {"max_warps": chosen["max_warps"] // 2}
                smaller = self._observers.get(("", repr(half)))
                if isinstance(smaller, TemplateObserver) and len(observer.banks) > 1:
                    observer = TemplateObserver(*smaller.banks, observer.banks[-1])
            self._observers[key] = observer
        return self._observers[key]

    def threshold(self, condition: Condition) -> ModelThreshold:
        noise_sd = condition.noise_sd
        if noise_sd == 0:
            return ModelThreshold(Crossing("no_external_noise"))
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

    def _tuned(self, condition: Condition) -> ModelThreshold:
        """Choose the options that suit the model best, on trials that are not used again."""
        options = self._experiment.study.options(self._name)
        choices = [{key: each.values[key] for key in options.tune} for each in options.candidates()]

        def shortfall(chosen: Options) -> tuple[float, float]:
            found = self._cross(condition, chosen, screening="tuning")
            self._release_large_banks()
            return (found.value, 0) if found.status == "ok" else (math.inf, -found.best_accuracy)

        chosen = min(choices, key=shortfall) if len(choices) > 1 else choices[0]
        settings, scene = options.values | chosen, self._experiment.scene
        fresh_poses = scene.tests[condition.views] is None
        if self._experiment.study.noise.kind == "pixel":
            if self._name == "affine":
                images = len(scene.shapes) * len(scene.learned) * (1 + settings["reflection"])
                limit = settings["max_warps"] or affordable_warps(images, scene.shift_pixels)
                return self._doubled(condition, chosen, "max_warps", limit)
            if self._name == "ideal" and (fresh_poses or settings["poses"] == "uniform"):
                self.observer(condition.views, chosen)  # refuses objects that have no poses
                limit = settings["max_poses"] or affordable_poses(scene)
                if fresh_poses:
                    return self._bracketed(condition, chosen, limit)
                return self._doubled(condition, chosen, "max_poses", limit)
        return ModelThreshold(self._cross(condition, chosen), chosen)

    def _release_large_banks(self) -> None:
        """One observer may fill the memory that is allowed, so the candidates cannot all stay."""
        self._observers = {
            key: each
            for key, each in self._observers.items()
            if not isinstance(each, TemplateObserver) or each.nbytes < _KEPT_BYTES
        }

    def _doubled(
        self, condition: Condition, chosen: Options, key: str, limit: int
    ) -> ModelThreshold:
        """Double a sample until the threshold settles, or clearly does not exist.

        One small move can be luck, since a sparse sample's threshold wanders. So the move before
        it must be small too, and both go into the interval.
        """
        criterion, history = self._experiment.study.task.criterion, []
        for size in doubling_sizes(_FIRST_SAMPLE[key], limit):
            chosen = chosen | {key: size}
            history.append(last := self._cross(condition, chosen, screening="convergence"))
            if len(history) < 3:
                continue
            earlier, latest = np.abs(np.diff(np.log([each.value for each in history[-3:]])))
            if latest < SETTLED and earlier < 2 * SETTLED:
                return ModelThreshold(
                    _widened(self._cross(condition, chosen), earlier + latest), chosen
                )
            gain = abs(last.best_accuracy - history[-3].best_accuracy)
            if last.best_accuracy + _GAINS_TO_COME * gain + _ACCURACY_ERROR < criterion:
                return ModelThreshold(last, chosen)
        return ModelThreshold(
            Crossing("not_converged", strengths=last.strengths, accuracy=last.accuracy), chosen
        )

    def _bracketed(self, condition: Condition, chosen: Options, limit: int) -> ModelThreshold:
        def observer_of(size: int) -> Observer:
            return self.observer(condition.views, chosen | {"max_poses": size})

        crossing, size = bracketed_crossing(self._experiment, condition, observer_of, limit)
        return ModelThreshold(crossing, chosen | {"max_poses": size})

    def _cross(self, condition: Condition, chosen: Options, screening: str = "") -> Crossing:
        """On the study's trials or, for the purpose named in `screening`, on a few others."""
        experiment, trials = self._experiment, self._experiment.study.simulation.trials
        simulation = Simulation(
            experiment,
            condition,
            self.observer(condition.views, chosen),
            experiment.scene.tests[condition.views],
            min(trials, SCREENING_TRIALS) if screening else trials,
            screening or "simulation",
            same_frames=bool(screening),
            memory=self._memory,
        )
        return find_crossing(simulation)


def _widened(found: Crossing, slack: float) -> Crossing:
    """Add what is left of a sample's own error, in ln strength, to the interval."""
    below, above = (
        math.hypot(math.log(end / found.value), slack) for end in (found.low, found.high)
    )
    return replace(found, low=found.value * math.exp(-below), high=found.value * math.exp(above))
