"""The curve of one group of a table, fitted in the way that suits its trials and its model."""

from dataclasses import dataclass

from idealview.analysis.curves import FittedCurve
from idealview.analysis.external.groups import Label
from idealview.analysis.external.task import ModelTask
from idealview.analysis.external.trials import Trials
from idealview.analysis.external.yes_no import fit_free_of_bias, unbiased_counts, yes_answers
from idealview.analysis.psychometric.by_stimulus import refit_by_stimulus
from idealview.analysis.psychometric.fitted import Fit
from idealview.analysis.psychometric.fitting import fit_curve, suits_d_prime
from idealview.analysis.psychometric.strength import read_in_levels
from idealview.arrays import Floats
from idealview.errors import InputError
from idealview.scales import Scale


@dataclass(frozen=True)
class CurveFitter:
    """The options of `fit` that shape a curve."""

    chance: float | None
    curve: str | None
    log: bool
    rising: bool | None
    yes: Label | None
    has_model: bool
    is_session: bool = False  # in which 1 is yes

    @property
    def shape(self) -> str:
        """Efficiency squares any misfit of the threshold, so it gets the ideal's own shape."""
        default = "d_prime" if self.has_model and suits_d_prime(self.chance) else "normal"
        return default if self.curve is None else self.curve

    def is_yes_no(self, trials: Trials, task: ModelTask | None, scale: Scale | None) -> bool:
        """Where a model's task is unknown, any two answers count: bias spoils both kinds alike."""
        if self.yes is not None or (task and task.is_yes_no):
            return True
        if self.chance != 0.5 or (scale and scale.has_target):
            return False
        is_unknown = task is not None and task.is_yes_no is None
        return trials.blank_answer is not None or (is_unknown and len(trials.distinct_answers) == 2)

    def forced_choice(self, trials: Trials, scale: Scale | None) -> FittedCurve:
        def against(levels: Floats) -> Fit:
            fit = fit_curve(
                levels,
                trials.correct,
                trials.total,
                chance=self.chance,
                curve=self.shape,
                log=self.log,
                rising=self.rising,
            )
            if self.is_session and self.shape == "d_prime":
                return refit_by_stimulus(fit, levels, trials.correct == 1, *trials.stimuli.T)
            return fit

        if scale and scale.has_target:  # chance is at the target's SD
            fit = read_in_levels(against(scale.strength(trials.levels)), scale)
        else:
            fit = against(trials.levels)
        return FittedCurve.through(fit.counts, fit)

    def yes_no(self, trials: Trials, scale: Scale | None) -> FittedCurve:
        yeses = yes_answers(trials, 1 if self.yes is None and self.is_session else self.yes)
        if self.chance != 0.5:
            raise InputError("chance is 1/2 in yes/no trials of both kinds. Pass --chance 1/2.")
        if self.curve not in (None, "d_prime"):
            raise InputError(
                "yes/no trials are freed of bias with the d_prime curve. Leave out --curve or, if "
                "they are a forced choice, give the ideal's table a column task holding identify."
            )
        if trials.levels.min() < 0:
            raise InputError("yes/no trials need levels in plain units, not logs or decibels.")
        rising = scale.rises if scale and self.rising is None else self.rising
        fit = fit_free_of_bias(trials, yeses, rising)
        return FittedCurve.through(unbiased_counts(trials, fit.axis), fit, is_bias_free=True)
