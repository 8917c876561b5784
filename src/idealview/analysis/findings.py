"""What is known of one study once its models are simulated and its sessions fitted."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import pandas as pd

from idealview.analysis.estimates import Estimate
from idealview.analysis.psychometric.by_stimulus import refit_by_stimulus
from idealview.analysis.psychometric.ceiling import checked_threshold
from idealview.analysis.psychometric.fitted import Fit
from idealview.analysis.psychometric.fitting import fit_curve
from idealview.analysis.sdt import fit_yes_no
from idealview.analysis.status import Status
from idealview.analysis.study_thresholds import ModelThreshold, PersonThreshold
from idealview.analysis.trialwise.resemblance import Resemblance
from idealview.arrays import Floats
from idealview.config.condition import Condition
from idealview.config.study import Study


class SessionFacts(NamedTuple):
    """How a session was run, by its record. The defaults are those of the oldest records."""

    is_balanced: bool = False  # a balanced deck, eased staircases, and right answers in practice
    is_cued: bool = False
    blocks: list[list[int]] = []  # a sweep's cells, block by block in the order of running
    constant: list[str] = []  # the swept keys that had one value throughout this cell's block


@dataclass(frozen=True, eq=False)
class Findings:
    study: Study
    settings: dict[str, Any]  # those that set this study apart from others analysed with it
    deg_per_pixel: float  # as shown
    energies: dict[str, float]  # each test set's mean Σ image² at unit contrast; pixel noise only
    gallery: list[tuple[str, list[Floats]]]  # rows of example frames, by title
    models: list[ModelThreshold]
    notes: list[str] = field(default_factory=list)
    people: list[PersonThreshold] = field(default_factory=list)
    trials: pd.DataFrame = field(default_factory=pd.DataFrame)  # all of them, valid or not
    scores: pd.DataFrame = field(default_factory=pd.DataFrame)
    displays: list[dict[str, Any]] = field(default_factory=list)  # each distinct rig
    resemblances: list[Resemblance] = field(default_factory=list)  # for each participant
    # By participant and session. Pooled ones may differ in length and procedure.
    session_studies: dict[tuple[str, str], Study] = field(default_factory=dict)
    session_facts: dict[tuple[str, str], SessionFacts] = field(default_factory=dict)
    # The `energies` of each participant who had objects of their own.
    participant_energies: dict[str, dict[str, float]] = field(default_factory=dict)

    @property
    def labels(self) -> dict[str, Any]:
        return labels_of(self.study, self.settings)

    @property
    def overall(self) -> list[PersonThreshold]:
        """One result for each participant and condition: the pooled one, where there is one."""
        pooled = {(each.participant, each.mode) for each in self.people if each.session is None}
        return [
            each
            for each in self.people
            if each.session is None or (each.participant, each.mode) not in pooled
        ]

    @property
    def has_several_object_sets(self) -> bool:
        return len(self.participant_energies) > 1

    def energy_deg2(self, views: str, contrast: float, participant: str | None = None) -> float:
        energies = self.participant_energies.get(participant or "", self.energies)
        return (contrast * self.deg_per_pixel) ** 2 * energies[views]

    def noise_density_deg2(self, condition: Condition) -> float:
        return ((condition.noise_sd or 0) * self.deg_per_pixel) ** 2

    def sessions(self) -> Iterator[tuple[str, str, Study, pd.DataFrame]]:
        """Each session's participant, name, own study and trials."""
        for (who, name), rows in self.trials.groupby(["participant", "session"], sort=False):
            yield who, name, self.session_studies.get((who, name), self.study), rows

    def models_in(
        self, condition: Condition, participant: str | None = None
    ) -> list[ModelThreshold]:
        """On the objects that everyone had, or on the participant's own."""
        return [
            model
            for model in self.models
            if model.condition == condition and model.participant in (None, participant)
        ]


def labels_of(study: Study, settings: dict[str, Any]) -> dict[str, Any]:
    """The columns that say which study a row of a table belongs to."""
    plain = (str, int, float, type(None))
    return {"study": study.name} | {
        key: value if isinstance(value, plain) else str(value) for key, value in settings.items()
    }


def reasons_left_out(trials: pd.DataFrame) -> pd.Series:
    """Why each trial that is not valid is so: its fault, or else the experimenter's words."""
    void = trials[~trials.valid]
    given = void.reindex(columns=["exclusion"]).exclusion.map("“{}”".format, na_action="ignore")
    return void.flag.astype(object).where(void.flag.notna(), given).fillna("marked invalid")


def fit_people(
    study: Study, trials: pd.DataFrame, settings: dict[str, Any] | None = None
) -> list[PersonThreshold]:
    """Fit each session, and each participant's sessions together where there are several.

    A second pass is left out, since it repeats the noise of the first.
    """
    results, criterion = [], study.task.criterion
    for (participant, mode), answered in trials.groupby(["participant", "mode"], sort=False):
        sessions: list[tuple[Any, pd.DataFrame]] = list(answered.groupby("session", sort=False))
        if len(sessions) > 1:
            sessions.append((None, answered))
        for session, rows in sessions:
            usable = rows[rows.valid & rows.repeat_of.isna()]
            for index, condition in enumerate(study.conditions):
                chosen = usable[usable.condition == index]
                chosen = chosen.assign(strength=condition.scale.strength(chosen.level))
                fit = fit_trials(study, chosen) if len(chosen) else None
                strength = (
                    checked_threshold(fit, criterion) if fit else Estimate(status=Status.NO_TRIALS)
                )
                results.append(
                    PersonThreshold(
                        study,
                        condition,
                        strength,
                        participant,
                        session,
                        mode,
                        chosen,
                        fit,
                        settings=settings or {},
                    )
                )
    return results


def fit_trials(study: Study, trials: pd.DataFrame) -> Fit:
    """One condition's curve, from `strength`, `answer`, `response` and any `object` and `view`."""
    answer, response = trials.answer.to_numpy(int), trials.response.to_numpy(int)
    if study.task.is_yes_no:
        return fit_yes_no(trials.strength, answer == 1, response == 1)
    strengths, correct = trials.strength.to_numpy(float), answer == response
    fit = fit_curve(strengths, correct, chance=study.chance, log=True, rising=True)
    if "object" not in trials:
        return fit
    objects, views = (trials[name].fillna(0).to_numpy(int) for name in ("object", "view"))
    return refit_by_stimulus(fit, strengths, correct, objects, views)
