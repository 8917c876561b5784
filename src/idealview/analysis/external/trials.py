"""A table's rows as trials: each one's level, outcome and right answer."""

from dataclasses import dataclass, replace

import numpy as np

from idealview.analysis.external.forms import Outcomes
from idealview.analysis.external.groups import Label
from idealview.arrays import Bools, Floats, Ints
from idealview.io.tables import Table

_SESSION_COLUMNS = ("valid", "flag", "repeat_of", "answer")


@dataclass(frozen=True)
class Trials:
    """One entry for each row, with NaN for an empty cell."""

    levels: Floats
    correct: Floats
    total: Floats
    answers: np.ndarray  # of labels, or of None where the table does not give the right answers
    responses: np.ndarray  # likewise
    valid: Bools
    stimuli: Ints  # (rows, 2): the object and the view of a session's trial, or else zeros

    @classmethod
    def read(cls, table: Table, levels: Floats, outcomes: Outcomes) -> "Trials":
        """Of a session's own trials.csv, the same trials count as in `analyze`."""
        valid, (correct, total) = np.ones(len(table), dtype=bool), outcomes.read(table)
        stimuli = np.zeros((len(table), 2), int)
        if is_session(table):
            for column, name in enumerate(("object", "view")):
                stimuli[:, column] = np.nan_to_num(table.numbers(name)) if name in table else 0
            valid = table.numbers("valid", outcomes=True) == 1
            valid &= np.isnan(table.numbers("repeat_of"))
            outcomes = replace(outcomes, answer=outcomes.answer or "answer")
        answers, responses = outcomes.choices(table)
        if outcomes.answer is not None:
            valid &= [answer is not None for answer in answers]
        return cls(levels, correct, total, answers, responses, valid, stimuli)

    def __getitem__(self, rows: Ints | Bools) -> "Trials":
        return Trials(**{name: column[rows] for name, column in vars(self).items()})

    @property
    def usable(self) -> Bools:
        return self.valid & ~np.isnan(self.levels + self.correct + self.total)

    @property
    def distinct_answers(self) -> list[Label]:
        return sorted(set(self.answers[self._scored]) - {None}, key=str)

    @property
    def blank_answer(self) -> Label | None:
        """Of two answers, the one that is due only at level 0 or at none: the signal is absent."""
        answers, shown = self.distinct_answers, self._scored & (np.nan_to_num(self.levels) != 0)
        blank = [answer for answer in answers if not (self.answers[shown] == answer).any()]
        return blank[0] if (len(answers), len(blank)) == (2, 1) else None

    def with_blanks_at_zero(self) -> "Trials":
        if (blank := self.blank_answer) is None:
            return self
        return replace(self, levels=np.where(self.answers == blank, 0.0, self.levels))

    @property
    def _scored(self) -> Bools:
        return self.valid & (self.total > 0) & ~np.isnan(self.correct)


def is_session(table: Table) -> bool:
    return all(name in table for name in _SESSION_COLUMNS)
