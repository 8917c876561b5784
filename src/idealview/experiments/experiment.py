"""One cell of a study together with its scene: all that is needed to make its trials."""

from contextlib import nullcontext, suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from idealview.config.condition import Condition
from idealview.config.study import Study
from idealview.errors import ObserverError, located
from idealview.observers.base import Disclosure, Observer
from idealview.observers.interface import Knowledge
from idealview.stimuli.building import build_scene, check_shapes, make_shapes
from idealview.stimuli.noise import Noise
from idealview.stimuli.noise.base import Signal
from idealview.stimuli.noise.spectrum import Spectrum
from idealview.stimuli.scene import Scene
from idealview.stimuli.unseen import unseen_views
from idealview.streams import stream
from idealview.tasks.model import Model

_SMALL_POOL = 32  # new objects; so few do not span what a new one may look like


@dataclass(frozen=True, eq=False)
class Experiment:
    study: Study
    scene: Scene

    @classmethod
    def of(cls, study: Study, participant: str | None = None) -> "Experiment":
        """Build the scene. A design may give the `participant` objects of their own."""
        objects = study.objects
        owner = [participant] if participant and study.design.objects_by_participant else []
        with located("objects.paths" if objects.paths else "objects"):
            shapes = make_shapes(objects, study.folder, rng=stream(study.seed, "objects", *owner))
            names = objects.paths or [f"object {index}" for index in range(len(shapes))]
            study.noise.check_objects(shapes, names)
            check_shapes(shapes, names)
        scene = build_scene(shapes, study.views, study.image, objects.size_deg, study.seed)
        study.noise.check_camera(scene.camera)
        return cls(study, scene)

    @cached_property
    def conditions(self) -> list[Condition]:
        return self.study.conditions

    def knowledge(self, noise: Noise) -> Knowledge:
        """What limited models are told. Equal noises share one value, and what is cached for it."""
        spectrum = noise.spectrum(self.scene.camera)
        return self._by_spectrum.setdefault(spectrum, replace(self._learned, spectrum=spectrum))

    def model(
        self, observer: Observer | str, condition: Condition, disclosure: Disclosure | None = None
    ) -> Model:
        """An observer that has learned this scene. By default it gets what it asks for."""
        study, scene = self.study, self.scene
        observer = study.observer(observer) if isinstance(observer, str) else observer
        if study.withholds_new_object and study.new_objects < 2 and not observer.knows_every_object:
            raise ObserverError(
                f"{observer.name} has nothing to tell it what a new object may look like, since it "
                "must not know the only one. Use 2 or more new objects"
            )
        knowledge = self.knowledge(condition.noise)
        with nullcontext() if observer.is_users_own else located(f"observers.{observer.name}"):
            likelihoods = [
                observer.learn(knowledge, disclosure or self.disclosure(observer, condition))
            ]
            if study.task.has_first_view:
                centred = replace(knowledge, shift_pixels=0)
                first = observer.learn_for_learned_views(centred, scene)
                likelihoods.insert(0, first or likelihoods[0])
        return Model(
            observer.name,
            study.task,
            likelihoods,
            study.learned_objects,
            observer.knows_every_object,
        )

    def disclosure(self, observer: Observer, condition: Condition) -> Disclosure:
        return observer.disclosure(self.scene, self.scene.tests[condition.views], condition.noise)

    def check_observers(self) -> None:
        """Refuse now, and not after the data are in, an observer that these objects defeat."""
        condition = self.conditions[0]
        for observer in map(self.study.observer, self.study.observers):
            if not observer.is_users_own:  # one of ours draws no templates yet
                disclosure = self.disclosure(observer, condition)
                with suppress(ObserverError):  # that leaves the others their results
                    self.model(
                        observer, condition, disclosure if disclosure.scene else Disclosure()
                    )

    def false_assumptions(self, observer: Observer) -> list[str]:
        study = self.study
        assumptions = observer.false_assumptions(self.scene, study.noise)
        has_small_pool = study.withholds_new_object and study.new_objects <= _SMALL_POOL
        if has_small_pool and not observer.knows_every_object:
            assumptions.append("small_pool")
        return assumptions

    def signal(self, views: str) -> Signal:
        return Signal(self.scene, views, self.study.learned_objects)

    def unit_strength(self, condition: Condition) -> float:
        return condition.noise.unit_strength(self.signal(condition.views))

    def __getstate__(self) -> dict[str, Any]:
        return {"study": self.study, "scene": self.scene}

    @cached_property
    def _by_spectrum(self) -> dict[Spectrum, Knowledge]:
        return {}

    @cached_property
    def _learned(self) -> Knowledge:
        """Generated new objects give way to a fresh sample."""
        study, scene, noise = self.study, self.scene, self.conditions[0].noise
        learned = Knowledge.of(scene.learned, noise, scene.shift_pixels)
        if not study.new_objects or study.withholds_new_object:
            return learned
        sample = Knowledge.of(
            unseen_views(study.objects, scene, study.seed), noise, scene.shift_pixels
        )
        return learned.first(study.learned_objects).with_unseen(sample)
