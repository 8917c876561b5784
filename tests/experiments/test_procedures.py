import numpy as np
import pytest
from scipy.special import entr
from studies import FAR, LEARNED, discriminate, experiment_of, tables

from idealview.errors import InputError
from idealview.experiments.levels import level_range, practice_strength
from idealview.experiments.procedures import ConstantStimuli, Quest, UpDown
from idealview.experiments.schedule import Schedule
from idealview.experiments.session import Session
from idealview.psychometric import weibull
from idealview.streams import stream


def levels_offered(procedure, outcomes):
    levels = []
    for correct in outcomes:
        levels.append(procedure.ask())
        procedure.tell(levels[-1], correct)
    return [*levels, procedure.ask()]


def by_definition(strengths, thresholds, chance, criterion, outcomes):
    """The expected entropy of the threshold after each strength, trial by trial, by plain sums."""
    slopes, lapse = np.geomspace(0.5, 4, 7), 0.02
    at_criterion = -np.log(1 - (criterion - chance) / (1 - chance - lapse))
    ratios = (strengths[:, None, None] / thresholds[:, None]) ** slopes
    p = chance + (1 - chance - lapse) * (1 - np.exp(-at_criterion * ratios))
    posterior = np.full(p.shape[1:], 1 / p[0].size)
    for strength, correct in outcomes:
        expected = 0
        for joint in (p * posterior, (1 - p) * posterior):
            outcome = joint.sum(axis=(1, 2))
            expected += outcome * entr(joint.sum(axis=2) / outcome[:, None]).sum(axis=1)
        yield expected
        shown = p[np.abs(strengths - strength).argmin()]
        posterior = posterior * (shown if correct else 1 - shown)
        posterior /= posterior.sum()


@pytest.mark.parametrize("task", ["identify", "detect"])
@pytest.mark.parametrize("seed", range(3))
def test_a_sessions_levels_minimise_the_expected_entropy_of_the_threshold(task, seed):
    """Only the first trials are easier than the definition asks, coming down from practice."""
    study = tables(task={"kind": task, "trials": 150})
    session, rng = Session.start(study, participant="a", out=None), np.random.default_rng(seed)
    (record,), outcomes = session.records, []
    chance = record.header.study.chance
    while trial := session.ask():
        session.tell(_response(trial, chance, rng))
        outcomes.append((trial.level, record.rows[-1].correct))
    strengths = np.geomspace(*record.header.level_ranges[0], 81)
    thresholds = Quest(strengths, chance, 0.75).thresholds
    entropies = list(by_definition(strengths, thresholds, chance, 0.75, outcomes))
    places = [np.abs(strengths - level).argmin() for level, _ in outcomes]
    np.testing.assert_allclose(strengths[places], [level for level, _ in outcomes], rtol=1e-9)
    for number, (place, expected) in enumerate(zip(places, entropies, strict=True)):
        is_easing = number < 8 and place > expected.argmin()
        assert is_easing or expected[place] == pytest.approx(expected.min(), abs=1e-6)
    assert len(set(places[8:])) > 3


def _response(trial, chance, rng):
    """Of a participant who matches the learned views in more noise."""
    noisy = trial.frames[0] + rng.normal(0, 0.2, trial.frames[0].shape)
    views = trial.level * trial.learned_views[:, 0]
    matches = np.tensordot(views, noisy) - (views**2).sum(axis=(1, 2)) / 2
    return int(matches.argmax() if chance < 0.5 else matches.max() > 0)


@pytest.mark.parametrize("kind", ["quest", "updown"])
@pytest.mark.parametrize("given", [{}, {"noise": {"kind": "vertex"}}, discriminate(0.05)])
def test_a_staircase_comes_down_from_practice_in_small_steps(kind, given):
    experiment = experiment_of(procedure={"kind": kind}, **given)
    (condition,), (slots, [levels]) = experiment.conditions, run_schedule(experiment)
    last_practice = practice_strength(condition, levels, 7 / 8)
    strengths = [last_practice, *condition.scale.strength([slot.level for slot in slots])]
    assert np.diff(20 * np.log10(strengths)).min() >= -4.001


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


def run_schedule(experiment, valid=lambda trial: True, **how):
    ranges = [level_range(experiment, condition) for condition in experiment.study.conditions]
    schedule, slots = Schedule(experiment, ranges, lambda *purpose: stream(0, *purpose), **how), []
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
    assert (
        np.bincount([slot.condition for slot in slots if slot.trial % 7 != 3]).tolist() == [10] * 4
    )


@pytest.mark.parametrize(("is_balanced", "repeats"), [(True, 0.5), (False, 0)])
def test_one_trial_gives_away_the_next_ones_test_set_only_in_format_1(is_balanced, repeats):
    experiment = experiment_of(
        views={"test": {"a": LEARNED, "b": FAR}},
        task={"trials": 1000},
        procedure={"kind": "updown"},
    )
    slots, _ = run_schedule(experiment, is_balanced=is_balanced)
    first, second = np.reshape([slot.condition for slot in slots], (-1, 2)).T
    assert np.mean(first == second) == pytest.approx(repeats, abs=0.05)


def test_a_second_pass_repeats_each_valid_trial_once():
    experiment = experiment_of(task={"trials": 10, "double_pass": True})
    slots, _ = run_schedule(experiment, valid=lambda trial: trial not in (2, 15))
    repeats = [slot for slot in slots if slot.repeat_of is not None and slot.trial != 15]
    assert sorted(slot.repeat_of for slot in repeats) == [0, 1, *range(3, 11)]
    assert all(slot.level == slots[slot.repeat_of].level for slot in repeats)
