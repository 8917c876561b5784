"""Putting a session's stored trials to a model."""

from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from idealview.arrays import Floats, Ints, batches
from idealview.errors import InputError
from idealview.experiments.experiment import Experiment
from idealview.experiments.record.base import Record
from idealview.simulation.internal_noise import NOISE_RATIOS, NoisyModel, pick_draws
from idealview.stimuli import poses
from idealview.stimuli.placements import Placements
from idealview.tasks.model import Model, decide
from idealview.tasks.presentation import Presentation

_BATCH_PIXELS = 2**24
_KEPT_BYTES = 2**30

Batch = tuple[int, Ints, Presentation]  # a condition, the numbers of some trials, their stimuli


class StoredTrials:
    """The stimuli of some sessions. They are read from disk once, as far as memory allows.

    A trial is passed over if its stimulus is missing, damaged or another trial's.
    """

    def __init__(self) -> None:
        self._kept: dict[tuple[Record, int], Batch] = {}
        self._bytes = 0
        self._faults: dict[Record, dict[int, str]] = defaultdict(dict)
        self._read_whole: set[Record] = set()

    def of(self, session: Record, holding: Ints | None = None) -> Iterator[Batch]:
        """A session's trials in batches that fit in memory: all, or those `holding` some trials."""
        camera = session.experiment.scene.camera
        conditions = np.array([row.condition for row in session.rows])
        for condition in np.unique(conditions):
            trials = np.flatnonzero(conditions == condition)
            for part in batches(len(trials), _BATCH_PIXELS // (camera.height * camera.width)):
                is_wanted = holding is None or np.isin(trials[part], holding).any()
                if is_wanted and (batch := self._batch(session, int(condition), trials[part])):
                    yield batch
        if holding is None:
            self._read_whole.add(session)

    def faults(self, session: Record) -> dict[int, str]:
        """What is wrong with each trial that is passed over."""
        if session not in self._read_whole:
            deque(self.of(session), maxlen=0)
        return self._faults[session]

    def _batch(self, session: Record, condition: int, trials: Ints) -> Batch | None:
        key, faults = (session, int(trials[0])), self._faults[session]
        if key in self._kept:
            return self._kept[key]
        if not len(sound := trials[~np.isin(trials, list(faults))]):
            return None
        try:
            shown = session.presentation(sound)
        except InputError:
            if not (found := dict(_faults_among(session, sound))):
                raise
            faults |= found
            return self._batch(session, condition, trials)
        if self._bytes < _KEPT_BYTES:
            self._kept[key] = condition, sound, shown
            self._bytes += shown.values.nbytes
        return condition, sound, shown


def _faults_among(session: Record, trials: Ints) -> Iterator[tuple[int, str]]:
    for trial in trials.tolist():
        try:
            session.presentation(np.array([trial]))
        except InputError as error:
            yield trial, str(error)


class Scorer:
    """One observer, given its model for each condition."""

    def __init__(self, experiment: Experiment, models: Sequence[Model]) -> None:
        self._experiment, self._models = experiment, models
        self._noisy: dict[Model, NoisyModel] = {}

    def score(
        self, stored: Iterable[Batch], trials: int, *, rng: np.random.Generator
    ) -> tuple[Ints, Floats]:
        """The model's own answers (trials,), and their log probabilities under internal noise.

        Those are (ratios, trials, choices), and at chance where a trial has no external noise.
        """
        study = self._experiment.study
        scores = np.zeros((trials, study.choices))
        tie_breaks, draws = rng.random(scores.shape), pick_draws(trials, rng=rng)
        logs = np.full((len(NOISE_RATIOS), *scores.shape), np.log(study.chance), np.float32)
        for condition, numbers, shown in stored:
            model, noise = self._models[condition], self._experiment.conditions[condition].noise
            shown = model.seen(shown)
            scores[numbers] = model.evidence(shown)
            if not noise.is_absent:
                noisy = NoisyModel(self._experiment, noise, model, shown.values.shape[1:])
                noisy = self._noisy.setdefault(model, noisy)
                logs[:, numbers] = noisy.log_probabilities(shown, draws[numbers])
        return decide(scores, tie_breaks), logs


def noise_fields(session: Record, batch: Batch) -> Floats:
    """What is left of stored test views without their signal, in SDs: (trials, height, width)."""
    condition, numbers, shown = batch
    rows, scene = [session.rows[number] for number in numbers], session.experiment.scene
    views = scene.tests[session.experiment.study.conditions[condition].views]
    view = np.array([row.view or 0 for row in rows])
    if views is None:
        angles = [[row.azimuth_deg or 0, row.elevation_deg or 0, row.roll_deg or 0] for row in rows]
        views, view = scene.posed(poses.listed(angles)), np.arange(len(rows))
    placements = Placements(
        views,
        object=np.array([row.object or 0 for row in rows]),
        view=view,
        present=np.array([row.object is not None for row in rows]),
        shift=np.array([[row.shift_down, row.shift_right] for row in rows]),
        backwards=np.zeros(len(rows), bool),
    )
    contrast, sd = (
        each.astype(np.float32)[:, None, None] for each in (shown.contrast, shown.sds[:, 0])
    )
    return (shown.values[:, -1] - contrast * placements.signals()) / sd
