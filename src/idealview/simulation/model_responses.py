"""Putting the stored trials of one study's sessions to each model, and comparing the answers."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from idealview.analysis.trialwise.classification import binned
from idealview.analysis.trialwise.predictions import Predictions
from idealview.analysis.trialwise.resemblance import Resemblance, resemblances
from idealview.arrays import Bools, Floats, Ints
from idealview.experiments.record.base import Record
from idealview.simulation.internal_noise import NOISE_RATIOS
from idealview.simulation.scoring import Scorer, StoredTrials, noise_fields
from idealview.tasks.model import Model

_MOST_LISTED = 10


class Replay:
    """Collects each model's answers as `score` is called, one model at a time."""

    def __init__(self, sessions: list[Record]) -> None:
        self._sessions, self._study = sessions, sessions[0].experiment.study
        self._stored = StoredTrials()
        self._responses: dict[str, Ints] = {}
        self._predictions: dict[str, Predictions] = {}
        self.trials = pd.concat([each.table() for each in sessions], ignore_index=True)

    def score(self, name: str, models: list[Model]) -> None:
        scorer = Scorer(self._sessions[0].experiment, models)
        scored = [
            scorer.score(self._stored.of(session), len(session.rows), rng=session.stream("ties"))
            for session in self._sessions
        ]
        responses, logs = zip(*scored, strict=True)
        self._responses[name] = np.concatenate(responses)
        self._predictions[name] = Predictions(NOISE_RATIOS, np.concatenate(logs, axis=1))

    def scores(self) -> pd.DataFrame:
        where, answers = self.trials[["participant", "session", "trial"]], self.trials.answer
        has_stimulus = self._has_stimulus()
        tables = [
            where.assign(observer=name, response=each, correct=(each == answers).astype(int))
            for name, each in self._responses.items()
        ]
        scored = [table[has_stimulus] for table in tables]
        return pd.concat(scored, ignore_index=True) if tables else pd.DataFrame()

    def resemblances(self) -> list[Resemblance]:
        trials = self.trials.assign(has_stimulus=self._has_stimulus())
        return list(resemblances(self._study, trials, self._predictions, self._noise_of))

    def notes(self) -> Iterator[str]:
        for session in self._sessions:
            if faults := self._stored.faults(session):
                listed = ", ".join(map(str, sorted(faults)[:_MOST_LISTED]))
                if len(faults) > _MOST_LISTED:
                    listed += ", …"
                yield (
                    f"{faults[min(faults)]} The models' scores of {len(faults):,} of this "
                    f"session's {len(session.rows):,} trials are left out ({listed}). Thresholds "
                    "and efficiency need no stimuli, and lose nothing."
                )

    def _has_stimulus(self) -> Bools:
        return np.concatenate(
            [
                ~np.isin(np.arange(len(session.rows)), list(self._stored.faults(session)))
                for session in self._sessions
            ]
        )

    def _noise_of(self, rows: Ints) -> Floats:
        """The pixel noise of some rows of `trials`, which rise."""
        places, fields, start = [], [], 0
        for session in self._sessions:
            for batch in self._stored.of(session, holding=rows - start):
                wanted = np.isin(start + batch[1], rows)
                places.append(start + batch[1][wanted])
                fields.append(binned(noise_fields(session, batch)[wanted]))
            start += len(session.rows)
        return np.concatenate(fields)[np.concatenate(places).argsort()]
