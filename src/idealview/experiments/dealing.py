"""Dealing a condition's trials from a deck in which answers, objects and views are balanced.

One deck holds all of a condition's trials. Short runs that were each balanced would tell a
participant what must come next.
"""

from collections import Counter
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from idealview.config.condition import Condition
from idealview.experiments.experiment import Experiment
from idealview.experiments.record.rows import TrialRow
from idealview.experiments.trials import Truths

if TYPE_CHECKING:
    from idealview.experiments.record.base import Record


class Truth(NamedTuple):
    """What one trial shows, as its row has it. A blank has no object, and a fresh pose no view."""

    answer: int
    object: int | None
    view: int | None
    first_object: int | None
    first_view: int | None

    @classmethod
    def of_row(cls, row: TrialRow) -> "Truth":
        return cls(*(getattr(row, name) for name in cls._fields))

    @classmethod
    def of_trial(cls, truths: Truths, *, is_listed: bool) -> "Truth":
        present, first = truths.present[0], truths.first
        return cls(
            int(truths.answer[0]),
            int(truths.object[0]) if present else None,
            int(truths.view[0]) if present and is_listed else None,
            None if first is None else int(first.object[0]),
            None if first is None else int(first.view[0]),
        )


class Dealer:
    """A card leaves its deck only once it is validly answered, so a made-up trial is a new draw."""

    def __init__(self, record: "Record") -> None:
        self._record, experiment = record, record.experiment
        self._decks = [
            _deck(experiment, condition, record.stream("deck", index))
            for index, condition in enumerate(experiment.conditions)
            if record.header.is_balanced
        ]

    def deal(self, trial: int, condition: int, repeat_of: int | None) -> Truth | None:
        """None leaves it to chance, as sessions of format 1 did."""
        if repeat_of is not None:
            return Truth.of_row(self._record.rows[repeat_of])
        if not self._decks:
            return None
        deck = self._decks[condition]
        place = self._record.stream("card", trial).random() * deck.total()
        return list(deck)[np.searchsorted(np.cumsum(list(deck.values())), place, side="right")]

    def discard(self, row: TrialRow) -> None:
        if self._decks and row.valid and row.repeat_of is None:
            deck, truth = self._decks[row.condition], Truth.of_row(row)
            deck[truth] = max(deck[truth] - 1, 0)


def _deck(experiment: Experiment, condition: Condition, rng: np.random.Generator) -> Counter[Truth]:
    count, scene = condition.task.trials, experiment.scene
    deal = condition.task.deal(
        rng.integers(2**31) + np.arange(count), experiment.study.objects.total
    )
    present = np.ones(count, bool) if deal.present is None else deal.present

    def in_turn(views: int, objects: np.ndarray) -> np.ndarray:
        """Views, spread as evenly as can be over each object, and over each of its answers."""
        ranks = np.lexsort((rng.random(count), deal.answer, objects, ~present)).argsort()
        return rng.permutation(views)[ranks % views]

    tested, nothing = scene.tests[condition.views], np.full(count, None)
    columns = [
        deal.answer,
        np.where(present, deal.object, nothing),
        nothing
        if tested is None
        else np.where(present, in_turn(len(tested), deal.object), nothing),
        nothing if deal.first_object is None else deal.first_object,
        nothing if deal.first_object is None else in_turn(len(scene.learned), deal.first_object),
    ]
    return Counter(map(Truth, *(column.tolist() for column in columns)))
