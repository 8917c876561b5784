"""All that `analyze` finds, as tables and as objects."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from idealview.analysis.equivalent_noise.fitting import NoiseFit
from idealview.analysis.findings import Findings
from idealview.analysis.results import Results, curve_tables, stacked
from idealview.analysis.selection import Selection
from idealview.analysis.study_thresholds import ModelThreshold, PersonThreshold
from idealview.analysis.tables import efficiency_table, thresholds_table
from idealview.analysis.trialwise.images import ClassificationImage
from idealview.analysis.trialwise.resemblance import COLUMNS, response_names
from idealview.errors import InputError


@dataclass(frozen=True, eq=False, repr=False)
class Analysis:
    """The result of `idealview.analyze`: its tables, and the objects that they were made from.

    Each table is an attribute with the name of its file, and `tables` holds them all. A table
    is empty where it does not apply.

    Parameters
    ----------
    people : Selection of PersonThreshold
        One for each participant and condition, with their sessions pooled.
    sessions : Selection of PersonThreshold
        One for each session and condition.
    models : Selection of ModelThreshold
        One for each observer and condition. `model_for` finds a person's.
    classification_images : Selection of ClassificationImage
        Each participant's in each test set, and those expected of the models on the same trials.
    noise_fits : Selection of NoiseFit
        Equivalent noise, for each participant and test set.

    Examples
    --------
    >>> import idealview as iv
    >>> study = {"objects": {}, "image": {"pixels": 16}, "task": {"kind": "detect", "trials": 60}}
    >>> study |= {"observers": {"ideal": {}}, "simulation": {"trials": 2000}}
    >>> session = iv.Session.start(study, participant="p01", out=None)
    >>> while (trial := session.ask()) is not None:
    ...     session.tell(int(trial.frames.max() > 0.35))
    >>> analysis = iv.analyze(session)
    >>> person = analysis.people.one(participant="p01", views="learned")
    >>> print(analysis.model_for(person, "ideal").estimate.status)
    ok
    >>> analysis.efficiency.observer.tolist()
    ['ideal']
    """

    thresholds: pd.DataFrame
    efficiency: pd.DataFrame
    scores: pd.DataFrame
    comparison: pd.DataFrame
    consistency: pd.DataFrame
    double_pass: pd.DataFrame
    classification: pd.DataFrame
    equivalent_noise: pd.DataFrame
    efficiency_curves: pd.DataFrame
    group: pd.DataFrame
    contrasts: pd.DataFrame
    viewpoint: pd.DataFrame
    detection: pd.DataFrame
    confusion: pd.DataFrame

    people: Selection[PersonThreshold]
    sessions: Selection[PersonThreshold]
    models: Selection[ModelThreshold]
    classification_images: Selection[ClassificationImage]
    noise_fits: Selection[NoiseFit]
    _findings: Sequence[Findings] = field(kw_only=True)

    @classmethod
    def of(cls, findings: Sequence[Findings], results: Results) -> "Analysis":
        scores = [
            each.scores.assign(**each.labels)[[*each.labels, *each.scores]] for each in findings
        ]
        return cls(
            thresholds=thresholds_table(findings),
            efficiency=efficiency_table(findings),
            scores=stacked(scores),
            **{name: _resemblance_table(findings, name) for name in COLUMNS},
            **curve_tables(results),
            people=Selection(person for each in findings for person in each.overall),
            sessions=Selection(
                person for each in findings for person in each.people if person.session is not None
            ),
            models=Selection(model for each in findings for model in each.models),
            classification_images=Selection(image for each in findings for image in _images(each)),
            noise_fits=Selection(
                replace(curve.fit, labels=curve.labels)
                for curves, _ in results.noise
                for curve in curves
            ),
            _findings=findings,
        )

    def __repr__(self) -> str:
        filled = [name for name, value in vars(self).items() if name[0] != "_" and len(value)]
        return f"<Analysis with {', '.join(filled)}>"

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        """Every table, by the name of its file."""
        return {name: each for name, each in vars(self).items() if isinstance(each, pd.DataFrame)}

    def model_for(self, person: PersonThreshold, observer: str = "ideal") -> ModelThreshold:
        """An observer's threshold on the very objects, views and noise that the person had."""
        for findings in self._findings:
            if person in findings.people:
                models = findings.models_in(person.condition, person.participant)
                return Selection(models).one(observer=observer)
        raise InputError("This threshold is not from this analysis. Take one of its `people`.")


def _resemblance_table(findings: Sequence[Findings], name: str) -> pd.DataFrame:
    rows = [
        each.labels | {"participant": person.participant, "mode": person.mode} | row
        for each in findings
        for person in each.resemblances
        for row in getattr(person, name).to_dict("records")
    ]
    return pd.DataFrame(rows, columns=None if rows else ["study", *COLUMNS[name]])


def _images(findings: Findings) -> Iterator[ClassificationImage]:
    study = findings.study
    factors = {"study": study.name} | study.cell | findings.settings
    for person in findings.resemblances:
        who = {"participant": person.participant, "mode": person.mode}
        for views, by_observer in person.images.items():
            p_value = float(person.classification.set_index("views").p_value[views])
            for observer, z in by_observer.items():
                yield ClassificationImage(
                    z,
                    response_names(study),
                    p_value if observer == "participant" else np.nan,
                    who | {"observer": observer, "views": views} | factors,
                )
