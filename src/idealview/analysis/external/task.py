"""Whether a table and a model had the same task, without which there is no efficiency."""

from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

import numpy as np

from idealview.analysis.efficiencies import is_other_chance
from idealview.analysis.external.trials import Trials
from idealview.analysis.psychometric.fitted import Fit
from idealview.config.built_in_names import IS_YES_NO
from idealview.errors import InputError
from idealview.io.tables.cells import is_number, to_number

_FOR_HIT_RATES = (
    "For yes/no trials, include those without a signal, name the column of right answers with "
    "--answer, and pass --chance 1/2."
)
_NEAR_CHANCE = 0.15  # under the gap between two choices and three
_TELLING_ERRORS = 20  # so many would not all avoid an answer that was on offer


def read_chance(chance: float | str | None) -> float | None:
    """From a number, or from text such as 0.25, 25% or 1/4. None or `free` leaves it open."""
    text = str(chance).strip()
    if chance is None or text.casefold() == "free":
        return None
    try:
        return to_number(text) if is_number(text) else float(Fraction(text.replace(" ", "")))
    except (ValueError, ZeroDivisionError, OverflowError):
        raise InputError(
            f"--chance takes a rate such as 0.5 or 1/16, or free, not '{text}'."
        ) from None


def is_yes_no(kind: str) -> bool | None:
    """None where a table names no task, or one that we do not know."""
    if not kind or kind in IS_YES_NO:
        return IS_YES_NO.get(kind)
    from idealview.tasks import TASKS  # slow to load

    named = (task for task in TASKS if task.model_fields["kind"].default == kind)
    return next((task(kind=kind).is_yes_no for task in named), None)


@dataclass(frozen=True)
class ModelTask:
    """What a model's table says of its task."""

    path: Path
    chance: float  # NaN where it does not say
    is_yes_no: bool | None

    def check_chance(self, chance: float | None) -> None:
        """Chance 0 suits only a choice among hundreds. A free one is checked once it is fitted."""
        if chance == 0 and self.chance < 0.005:
            return
        if chance == 0 or (chance is None and (self.is_yes_no or np.isnan(self.chance))):
            raise InputError(
                "Efficiency needs the task's own chance rate, since hit rates depend on bias. For "
                f"a forced choice, give it with --chance, such as 1/4. {_FOR_HIT_RATES}"
            )
        if chance is not None and is_other_chance(chance, self.chance):
            raise self._differs(f"chance is {self.chance:g} here and {chance:g} in your table")

    def check_trials(self, trials: Trials, *, yes_no: bool) -> None:
        if yes_no and self.is_yes_no is False:
            raise self._differs("this is a forced choice and your trials are yes/no")
        answers, given = set(trials.distinct_answers), trials.responses != ""
        errors = (given & (trials.correct == 0)).sum()
        has_no_others = errors >= _TELLING_ERRORS and set(trials.responses[given]) <= answers
        if has_no_others and 1 < len(answers) < 1 / self.chance - 0.5:
            raise self._differs(
                f"chance is {self.chance:g} here, but your trials have only {len(answers)} "
                "different answers and responses"
            )

    def check_asymptote(self, fit: Fit) -> None:
        """A fitted lower asymptote must be seen to be the model's chance."""
        low, high = fit.posterior.quantiles(fit.curves.guess, (0.005, 0.995))
        lowest = fit.predict(fit.counts.levels).min()
        if not (low <= self.chance <= high and lowest < self.chance + _NEAR_CHANCE):
            raise InputError(
                f"{self.path}: chance is {self.chance:g} here, and your curve is not seen to start "
                f"from there. If the task is the same, pass --chance {self.chance:g}. "
                + _FOR_HIT_RATES
            )

    def _differs(self, evidence: str) -> InputError:
        return InputError(
            f"{self.path}: {evidence}, so the tasks differ. "
            "Give the ideal's thresholds for the same task."
        )
