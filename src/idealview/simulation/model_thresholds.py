"""Each model's threshold in each condition: tuned where asked, and converged where sampled."""

import math
from dataclasses import astuple, replace

from idealview.analysis.estimates import Estimate
from idealview.analysis.status import Status
from idealview.analysis.study_thresholds import ModelThreshold
from idealview.config.condition import Condition
from idealview.errors import located
from idealview.experiments.experiment import Experiment
from idealview.observers.base import Disclosure, Options, Sample, doubling_sizes
from idealview.observers.engines.templates import TemplateLikelihood
from idealview.simulation.bracketing import SCREENING_TRIALS, bracketed_threshold
from idealview.simulation.convergence import audited, doubled_threshold
from idealview.simulation.monte_carlo import Simulation
from idealview.simulation.projected import Memory
from idealview.simulation.threshold_search import find_threshold
from idealview.stimuli.noise.spectrum import Spectrum
from idealview.stimuli.scene import ViewSet
from idealview.tasks.model import Model

_CLEAR_GAIN = 0.005  # in ln strength or in accuracy, for a later candidate to displace an earlier
_KEPT_BYTES = 2**28


class ModelSimulator:
    """Finds one observer's thresholds, and builds each form of that observer once."""

    def __init__(self, experiment: Experiment, name: str) -> None:
        self._experiment, self._observer = experiment, experiment.study.observer(name)
        self._sampling = self._observer.sampling
        self._models: dict[tuple[Disclosure, Spectrum, str], Model] = {}
        self._found: dict[Condition, ModelThreshold] = {}
        self._memory = Memory()

    def model(
        self, condition: Condition, chosen: Options, disclosure: Disclosure | None = None
    ) -> Model:
        experiment, observer = self._experiment, self._observer.with_options(chosen)
        disclosure = disclosure or experiment.disclosure(observer, condition)
        spectrum = condition.noise.spectrum(experiment.scene.camera)
        if (key := (disclosure, spectrum, _key(chosen))) in self._models:
            return self._models[key]
        sampling, smaller = self._sampling, None
        if sampling and sampling.option in chosen:
            half = chosen | {sampling.option: chosen[sampling.option] // 2}
            if sampling.is_nested:
                smaller = self._models.get((disclosure, spectrum, _key(half)))
            else:  # two such banks may not fit in memory
                self._models, self._memory = {}, Memory()
        model = experiment.model(observer, condition, disclosure)
        self._models[key] = _sharing_banks(model, smaller) if smaller else model
        return self._models[key]

    def for_scoring(self, condition: Condition, chosen: Options) -> Model:
        """The model that stored trials are put to."""
        sampling = self._sampling
        if sampling and sampling.largest_for_scoring and sampling.option in chosen:
            chosen = chosen | {
                sampling.option: min(chosen[sampling.option], sampling.largest_for_scoring)
            }
        return self.model(condition, chosen)

    def as_tuned(self, condition: Condition) -> Model:
        """The model that `threshold` describes, which is simulated only if it is tuned."""
        if not self._observer.tuned:
            return self.model(condition, {})
        if condition.noise.is_absent:  # only contrast ÷ noise SD counts, so any SD will do
            condition = replace(condition, noise=condition.noise.at(1.0))
        return self.model(condition, self.threshold(condition).chosen)

    def threshold(self, condition: Condition) -> ModelThreshold:
        if condition.noise.is_absent:
            study, none = self._experiment.study, Estimate(status=Status.NO_EXTERNAL_NOISE)
            return ModelThreshold(
                study, condition, none, self._observer.name, chosen=self._observer.untuned
            )
        if self._observer.is_users_own:
            return self._tuned(condition)
        noise, gain = condition.noise.standardised()
        if (standard := replace(condition, noise=noise)) not in self._found:
            self._found[standard] = self._tuned(standard)
        found = self._found[standard]
        value, low, high = (gain * each for each in astuple(found.strength)[:3])
        strength = Estimate(value, low, high, found.strength.status)
        return replace(
            found, condition=condition, strength=strength, strengths=gain * found.strengths
        )

    def _tuned(self, condition: Condition) -> ModelThreshold:
        """Choose the options that suit the model best, on trials that are not used again."""
        scene, chosen = self._experiment.scene, self._observer.untuned
        screened: dict[str, tuple[Options, ModelThreshold]] = {}

        def is_aimed(options: Options) -> bool:
            sample = self._sample(condition, options)
            return sample is not None and sample.aimed_at is not None

        def screen(candidate: Options) -> ModelThreshold:
            if (key := _key(candidate)) not in screened:
                small = candidate
                if self._sampling and is_aimed(candidate):
                    small = candidate | {self._sampling.option: self._sampling.first_size}
                screened[key] = candidate, self._search(condition, small, "tuning")
                self._release_banks(_KEPT_BYTES)
            return screened[key][1]

        is_learned = scene.tests[condition.views] is scene.learned
        is_known = is_learned and not self._experiment.study.new_objects
        for candidates in self._observer.searches(knows_every_stimulus=is_known):
            best = chosen | candidates[0]
            for candidate in (chosen | each for each in candidates[1:]):
                best = candidate if _is_better(screen(candidate), screen(best)) else best
            chosen = best
        found = self._converged(condition, chosen)
        sampled = [pair for pair in screened.values() if is_aimed(pair[0])]
        if (
            found.strength.status == Status.CRITERION_NOT_REACHED
            and sampled
            and not is_aimed(chosen)
        ):
            # The samples that lost were small, and a small sample proves no ceiling.
            other = self._converged(condition, max(sampled, key=lambda p: p[1].best_accuracy)[0])
            if not other.best_accuracy <= found.best_accuracy:
                found = other
        if sampled:
            self._release_banks(0)  # they were aimed at this test set
        return found

    def _sample(self, condition: Condition, chosen: Options) -> Sample | None:
        scene, knowledge = self._experiment.scene, self._experiment.knowledge(condition.noise)
        with located(f"observers.{self._observer.name}"):
            return self._observer.with_options(chosen).sample(
                knowledge, scene, scene.tests[condition.views]
            )

    def _converged(self, condition: Condition, chosen: Options) -> ModelThreshold:
        experiment, sampling = self._experiment, self._sampling
        if not (sampling and (sample := self._sample(condition, chosen))):
            return replace(self._search(condition, chosen), chosen=chosen)

        def sized(size: int) -> Options:
            return chosen | {sampling.option: size}

        tested, aimed_at = experiment.scene.tests[condition.views], sample.aimed_at
        if tested is None and sample.poses:
            found, size = bracketed_threshold(
                experiment,
                condition,
                lambda size: self.model(condition, sized(size)),
                sampling.first_size,
                sample,
            )
            return replace(found, chosen=sized(size))
        found, size = doubled_threshold(
            lambda size: self._search(condition, sized(size), "convergence"),
            lambda size: self._search(condition, sized(size)),
            doubling_sizes(sampling.first_size, sample.largest_size),
            condition.task.criterion,
            None if aimed_at is None else aimed_at.objects * len(aimed_at),
        )
        if (
            aimed_at is not None
            and aimed_at is not tested
            and found.strength.status != Status.NOT_CONVERGED
        ):
            found = self._audited(condition, sized(size), found, aimed_at)
        return replace(found, chosen=sized(size))

    def _audited(
        self, condition: Condition, chosen: Options, found: ModelThreshold, some: ViewSet
    ) -> ModelThreshold:
        """Where a test set is too large to aim the sample at, try aiming it at `some` of it."""
        observer = self._observer.with_options(chosen)
        models = (
            self.model(condition, chosen, Disclosure()),
            self._experiment.model(observer, condition, Disclosure(views=some)),
        )
        plain, aimed = (
            find_threshold(replace(self._simulation(condition, model, "audit"), views=some))
            for model in models
        )
        return audited(found, plain, aimed, some.objects * len(some), condition.task.criterion)

    def _release_banks(self, kept_bytes: int) -> None:
        """One model may fill the memory that is allowed, so the candidates cannot all stay."""
        self._memory = Memory()
        self._models = {
            key: model
            for key, model in self._models.items()
            if all(each.nbytes < kept_bytes for each in model.templates)
        }

    def _search(self, condition: Condition, chosen: Options, screening: str = "") -> ModelThreshold:
        return find_threshold(self._simulation(condition, self.model(condition, chosen), screening))

    def _simulation(self, condition: Condition, model: Model, screening: str) -> Simulation:
        """On the study's trials or, for the purpose named in `screening`, on a few others."""
        experiment, trials = self._experiment, self._experiment.study.simulation.trials
        return Simulation(
            experiment,
            condition,
            model,
            experiment.scene.tests[condition.views],
            min(trials, SCREENING_TRIALS) if screening else trials,
            screening or "simulation",
            same_frames=bool(screening),
            memory=self._memory,
        )


def _key(options: Options) -> str:
    return repr(sorted(options.items()))


def _sharing_banks(model: Model, smaller: Model) -> Model:
    """A nested sample takes over what the one half its size has drawn and scored."""
    if not (model.templates and smaller.templates) or len(model.templates[-1].banks) < 2:
        return model
    grown = TemplateLikelihood(*smaller.templates[-1].banks, model.templates[-1].banks[-1])
    return replace(model, likelihoods=[*smaller.likelihoods[:-1], grown])


def _is_better(found: ModelThreshold, other: ModelThreshold) -> bool:
    """By threshold or, where neither has one, by best accuracy."""
    ours, theirs = found.strength, other.strength
    if Status.OK not in (ours.status, theirs.status):
        return found.best_accuracy > other.best_accuracy + _CLEAR_GAIN
    if ours.status != theirs.status:
        return ours.status == Status.OK
    return math.log(theirs.value / ours.value) > _CLEAR_GAIN
