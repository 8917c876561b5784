import numpy as np
import pytest
from scipy.special import entr
from studies import FAR, LEARNED, discriminate, experiment_of

from idealview.errors import InputError
from idealview.experiments.levels import level_range
from idealview.experiments.procedures import ConstantStimuli, Quest, QuestPlus, UpDown
from idealview.experiments.schedule import Schedule
from idealview.psychometric import weibull
from idealview.streams import stream

DECIBELS = np.arange(-40.0, 1)


def levels_offered(procedure, outcomes):
    levels = []
    for correct in outcomes:
        levels.append(procedure.ask())
        procedure.tell(levels[-1], correct)
    return [*levels, procedure.ask()]


def test_quest_plus_opens_as_in_watsons_first_example():
    quest = QuestPlus(DECIBELS, weibull(DECIBELS[:, None] / 20, DECIBELS / 20, 3.5, 0.5, 0.02))
    assert levels_offered(quest, [True] * 4 + [False]) == [-18, -22, -25, -28, -30, -22]


def test_quest_plus_minimises_the_expected_entropy_as_defined():
    slopes, lapses = np.array([2, 3, 5])[:, None], np.array([0, 0.04])
    p = weibull(
        DECIBELS[:, None, None, None] / 20, DECIBELS[:, None, None] / 20, slopes, 0.5, lapses
    )
    quest, posterior, rng = QuestPlus(DECIBELS, p), np.ones(p.shape[1:]), np.random.default_rng(0)
    for _ in range(40):
        expected = 0
        for joint in (p * posterior, (1 - p) * posterior):
            chance = joint.sum(axis=(1, 2, 3), keepdims=True)
            expected += (chance * entr(joint / chance)).sum(axis=(1, 2, 3))
        best = expected.argmin()
        assert quest.ask() == DECIBELS[best]
        correct = rng.random() < p[best, 20, 1, 1]
        quest.tell(DECIBELS[best], correct)
        posterior = posterior * (p[best] if correct else 1 - p[best])


def test_quest_finds_the_level_that_crosses_the_criterion():
    strengths, rng = np.geomspace(0.01, 10, 81), np.random.default_rng(0)
    quest = Quest(strengths, chance=0.25, criterion=0.75)
    for _ in range(2000):
        level = quest.ask()
        quest.tell(level, rng.random() < weibull(np.log10(level), np.log10(0.3), 2, 0.25, 0.02))
    crossing = 0.3 * np.sqrt(-np.log(1 - 0.5 / 0.73))
    assert quest.thresholds[quest.posterior.sum(axis=1).argmax()] == pytest.approx(
        crossing, rel=0.1
    )


@pytest.mark.parametrize(("threshold", "end"), [(25, 10), (0.004, 0.01)])
def test_quest_goes_to_the_end_of_its_range_where_the_threshold_lies_beyond(threshold, end):
    quest, rng, levels = Quest(np.geomspace(0.01, 10, 81), 0.25, 0.75), np.random.default_rng(0), []
    for _ in range(200):
        levels.append(quest.ask())
        quest.tell(
            levels[-1], rng.random() < weibull(*np.log10([levels[-1], threshold]), 2, 0.25, 0.02)
        )
    assert np.median(levels[100:]) == pytest.approx(end, rel=0.1)


def test_the_step_shrinks_at_the_reversal_itself():
    assert levels_offered(UpDown(10, [4, 2], 1, 1, (0, 20)), [True, False]) == [10, 6, 8]


def test_a_staircase_stays_inside_its_limits():
    levels = levels_offered(UpDown(50, [4], 1, 1, (0, 10)), [False] * 3 + [True] * 5 + [False])
    assert levels == [10, 10, 10, 10, 6, 2, 0, 0, 0, 4]


def test_a_negative_step_is_refused():
    with pytest.raises(InputError, match="positive"):
        UpDown(10, [4, -2], 1, 1, (0, 20))


def test_three_down_one_up_settles_at_79_percent():
    staircase, rng, outcomes = UpDown(0, [0.02], 3, 1, (-5, 5)), np.random.default_rng(0), []
    for _ in range(30_000):
        outcomes.append(rng.random() < weibull(staircase.ask(), 0, 2, 0.5, 0))
        staircase.tell(staircase.ask(), outcomes[-1])
    assert np.mean(outcomes) == pytest.approx(0.5 ** (1 / 3), abs=0.01)


def test_constant_stimuli_use_every_level_in_each_round():
    procedure = ConstantStimuli(np.arange(5.0), rng=np.random.default_rng(0))
    rounds = np.reshape(levels_offered(procedure, [True] * 19), (4, 5))
    assert (np.sort(rounds) == np.arange(5)).all()
    assert len(np.unique(rounds, axis=0)) > 1


def run_schedule(experiment, valid=lambda trial: True):
    ranges = [level_range(experiment, condition) for condition in experiment.study.conditions]
    schedule, slots = Schedule(experiment, ranges, lambda *purpose: stream(0, *purpose)), []
    while slot := schedule.ask():
        slots.append(slot)
        schedule.tell(slot, correct=True, valid=valid(slot.trial))
    return slots, ranges


@pytest.mark.parametrize("kind", ["quest", "updown"])
@pytest.mark.parametrize("given", [{}, {"noise": {"kind": "vertex"}}, discriminate(0.05)])
def test_right_answers_make_every_task_harder_within_its_range(kind, given):
    experiment = experiment_of(procedure={"kind": kind}, **given)
    slots, [(lowest, highest)] = run_schedule(experiment)
    strengths = experiment.study.conditions[0].scale.strength([slot.level for slot in slots])
    assert strengths[-1] < strengths[0] / 3
    assert all(lowest <= slot.level <= highest for slot in slots)


def test_conditions_are_interleaved_and_invalid_trials_made_up():
    experiment = experiment_of(
        views={"test": {"a": LEARNED, "b": FAR}}, noise={"sd": [0.1, 0.2]}, task={"trials": 10}
    )
    slots, _ = run_schedule(experiment, valid=lambda trial: trial % 7 != 3)
    blocks = np.reshape([slot.condition for slot in slots if slot.trial % 7 != 3], (10, 4))
    assert (np.sort(blocks) == np.arange(4)).all()
    assert len(np.unique(blocks, axis=0)) > 3


def test_a_second_pass_repeats_each_valid_trial_once():
    experiment = experiment_of(task={"trials": 10, "double_pass": True})
    slots, _ = run_schedule(experiment, valid=lambda trial: trial not in (2, 15))
    repeats = [slot for slot in slots if slot.repeat_of is not None and slot.trial != 15]
    assert sorted(slot.repeat_of for slot in repeats) == [0, 1, *range(3, 11)]
    assert all(slot.level == slots[slot.repeat_of].level for slot in repeats)
