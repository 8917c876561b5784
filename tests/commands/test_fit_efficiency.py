"""Tables from an observer who is 10% efficient get that value, or a refusal with the remedy."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import ndtr, ndtri

import idealview
from idealview import InputError, fit, fit_noise

SD, IDEAL = 0.1, 0.01  # the ideal's threshold in that noise
THRESHOLD = IDEAL / np.sqrt(0.1)
STEPS = np.array([0.3, 0.6, 0.9, 1.3, 1.9, 2.7])
COUNTS = {"level": "x", "correct": "k", "total": "n", "chance": 0.5}
TRIALS = {"level": "x", "response": "said", "answer": "due", "chance": 0.5}
HAND_MADE = pd.DataFrame({"criterion": [0.75], "threshold": IDEAL})
MODEL = HAND_MADE.assign(noise_sd=SD, chance=0.5, task="identify")
DETECTOR = MODEL.assign(task="detect")
STUDY = """
objects = {{ kind = "paperclip", count = {objects} }}
views.learned = [[30, 15]]
image.pixels = 16
task = {{ kind = "{task}", criterion = 0.75, trials = 120 }}
simulation.trials = 2000
observers.ideal = {{}}
"""


def counts(threshold=THRESHOLD, steps=STEPS, n=2000):
    """Two-choice counts at their expected values, with d′ in proportion to contrast."""
    right = np.round(n * ndtr(ndtri(0.75) * steps))
    return pd.DataFrame({"x": threshold * steps, "k": right, "n": n})


def by_label(labels, gains):
    pairs = zip(labels, gains, strict=True)
    return pd.concat(counts(THRESHOLD * gain).assign(g=label) for label, gain in pairs)


def yes_no(offset, follow=0.0, n=3000, yes="j", no="f"):
    """Trials at their expected rates. The observer says yes above offset + follow × d′/2."""
    rows = []
    for step in STEPS:
        d_prime = 2 * ndtri(0.75) * step
        for due, mean in [(yes, d_prime), (no, 0)]:
            yeses = round(n * ndtr(mean - offset - follow * d_prime / 2))
            rows += [(THRESHOLD * step, due, yes if i < yeses else no) for i in range(n)]
    return pd.DataFrame(rows, columns=["x", "due", "said"])


def study_file(folder, objects=2, task="identify"):
    (folder / "study.toml").write_text(STUDY.format(objects=objects, task=task), encoding="utf-8")
    return folder / "study.toml"


def assert_ten_percent(result, rel=0.03):
    assert set(result.efficiency_status) == {"ok"}
    assert result.efficiency.tolist() == pytest.approx([0.1] * len(result), rel=rel)


@pytest.mark.parametrize(
    ("labels", "gains"),
    [
        ([0.05, 0.1, 0.2], [0.5, 1, 2]),
        ([5, 10, 20], [0.5, 1, 2]),
        (["5%", "10%", "20%"], [0.5, 1, 2]),
        (["sd0.05", "sd0.1", "sd0.2"], [0.5, 1, 2]),
        ([6, 13, 26], [0.5, 1, 2]),  # grey levels
        ([-26, -20, -14], [0.5, 1, 2]),  # decibels
        ([1, 2, 3], [0.5, 1, 2]),
        ([0.05, 0.1, 0.2], [1, 1, 1]),  # all far under the observer's own noise
        ([5, 10, 20], [1, 1, 1]),
        ([0.2], [2]),
    ],
)
def test_a_column_that_could_be_the_noise_is_refused(labels, gains):
    with pytest.raises(InputError, match=r"column 'g' could be the noise.*--noise-sd"):
        fit(by_label(labels, gains), by="g", ideal=MODEL, **COUNTS)


def test_noise_is_seen_among_other_groups_and_where_it_leaves_no_threshold():
    hard = counts(THRESHOLD * 30, STEPS / 30).assign(g=300)
    table = pd.concat([counts().assign(g=13), hard])
    table = pd.concat([table.assign(who=who) for who in (1, 2)])
    with pytest.raises(InputError, match="column 'g' could be the noise"):
        fit(table, by=["who", "g"], ideal=MODEL, **COUNTS)


def test_noise_is_seen_against_a_hand_made_table_and_where_it_is_pooled():
    table = by_label([0.05, 0.1, 0.2], [0.5, 1, 2])
    with pytest.raises(InputError, match="column 'g' could be the noise"):
        fit(table, by="g", ideal=HAND_MADE, **COUNTS)
    with pytest.raises(InputError, match="column 'g' could be the noise"):
        fit(table, ideal=MODEL, **COUNTS)
    with pytest.raises(InputError, match="no column noise_sd"):
        fit(table, noise_sd="g", ideal=HAND_MADE, **COUNTS)


@pytest.mark.parametrize(
    ("labels", "gains"),
    [
        ([1, 2, 3], [1, 1.1, 1.3]),
        ([1, 2, 3, 4], [1, 2, 0.8, 1.7]),
        ([104, 117, 230], [1.3, 0.8, 1.1]),
        ([1, 2, 7], [2, 1.4, 1]),  # days of practice
        ([0.05, 0.1, 0.2], [2, 1.4, 1]),  # durations
        (["p1", "p2"], [1, 2]),
        (["007", "012"], [1, 2]),
        ([0.1], [1]),
    ],
)
def test_other_columns_pass_whatever_their_names(labels, gains):
    table = by_label(labels, gains).rename(columns={"g": "noise"})
    result = fit(table, by="noise", ideal=MODEL, **COUNTS)
    assert result.efficiency.tolist() == pytest.approx(0.1 / np.square(gains), rel=0.03)
    assert set(result.model_noise_sd) == {SD}


def test_the_noise_can_be_named_or_given():
    sds = np.array([0.05, 0.1, 0.2])
    table = by_label(sds, sds / SD)
    models = pd.concat(MODEL.assign(noise_sd=sd, threshold=IDEAL * sd / SD) for sd in sds)
    named = fit(table, noise_sd="g", ideal=models, **COUNTS)
    assert named.g.tolist() == named.model_noise_sd.tolist() == sds.tolist()
    assert_ten_percent(named)
    assert_ten_percent(fit(table.rename(columns={"g": "noise_sd"}), ideal=models, **COUNTS))
    sizes = by_label([0.5, 1.5], [2, 2])
    assert_ten_percent(fit(sizes, by="g", noise_sd=0.2, ideal=models, **COUNTS))
    for wrong in [{"noise_sd": "g"}, {"noise_sd": "0.2"}]:
        with pytest.raises(InputError, match=r"no threshold for noise_sd = .* It has 0\.1\b"):
            fit(table, ideal=MODEL, **wrong, **COUNTS)


def test_two_choices_are_not_set_against_four(tmp_path):
    study = study_file(tmp_path, objects=4)
    thresholds = idealview.simulate(study)
    for model in [{"study": study}, {"ideal": thresholds}]:
        with pytest.raises(InputError, match=r"chance is 0\.25 here and 0\.5 in your table"):
            fit(counts(), **model, **COUNTS)
    with pytest.raises(InputError, match=r"no column chance.*simulate"):
        fit(counts(), ideal=thresholds.drop(columns=["task", "chance"]), **COUNTS)
    with pytest.raises(InputError, match="only 2 different answers"):
        fit(yes_no(0, 1, n=50), ideal=thresholds, **TRIALS | {"chance": 0.25})
    assert_ten_percent(fit(counts(), ideal=HAND_MADE, **COUNTS))


def test_small_chances_are_told_apart_and_rounded_ones_are_not():
    with pytest.raises(InputError, match="the tasks differ"):
        fit(counts(), ideal=MODEL.assign(chance=1 / 200), **COUNTS | {"chance": 1 / 120})
    result = fit(counts(), ideal=MODEL.assign(chance=1 / 3), **COUNTS | {"chance": 0.33})
    assert result.efficiency[0] > 0


@pytest.mark.parametrize("model", [DETECTOR, HAND_MADE], ids=["detect", "unknown task"])
@pytest.mark.parametrize(("offset", "follow"), [(1.6, 0), (-0.4, 0), (0.9, 1)])
@pytest.mark.parametrize(("yes", "no"), [("j", "f"), (0, 1)])
def test_bias_is_not_inefficiency(model, offset, follow, yes, no):
    table = yes_no(offset, follow, n=1000, yes=yes, no=no)
    assert_ten_percent(fit(table, ideal=model, **TRIALS))


@pytest.mark.parametrize("blank", [0, None])
@pytest.mark.parametrize("no", ["f", "None"])
def test_absent_trials_need_no_level(tmp_path, blank, no):
    table = yes_no(1.6, n=1000, no=no)
    table = table.assign(x=table.x.where(table.due == "j", blank))
    result = fit(table, ideal=DETECTOR, plot=tmp_path / "fit.svg", **TRIALS)
    assert_ten_percent(result)
    assert (result.trials[0], result.dropped_rows[0]) == (12_000, 0)
    assert result.efficiency_high[0] / result.efficiency_low[0] < 1.3
    assert fit(table, **TRIALS).threshold[0] == result.threshold[0]
    with pytest.raises(InputError, match="the tasks differ"):
        fit(table, ideal=MODEL, **TRIALS)


def test_yes_no_counts_and_outcomes_need_only_the_right_answer():
    trials = yes_no(1.6).eval("k = said == due")
    table = trials.groupby(["x", "due"], as_index=False).agg(k=("k", "sum"), n=("k", "size"))
    result = fit(table, answer="due", ideal=DETECTOR, **COUNTS)
    assert_ten_percent(result)
    alone = fit(trials, level="x", correct="k", answer="due", yes="J", chance=0.5)
    assert alone.threshold[0] == pytest.approx(result.threshold[0])


def test_old_and_new_in_jitter_are_fitted_free_of_bias():
    table = yes_no(1.6, n=1000).eval("x = 1 / x")
    model = HAND_MADE.assign(threshold=1 / IDEAL)
    for ideal in [model, model.assign(task="old_new", definition="variance")]:
        assert_ten_percent(fit(table, ideal=ideal, **TRIALS))


def test_our_own_yes_no_trials_get_the_efficiency_of_their_session(tmp_path):
    study = study_file(tmp_path, task="detect")
    session = idealview.run(study, participant="p", simulated=True, out=tmp_path / "data")
    (session / "exclusions.csv").write_text("trial,last_trial,reason\n0,9,a fire alarm\n")
    expected = idealview.analyze(session).efficiency.efficiency[0]
    result = fit(session / "trials.csv", level="level", correct="correct", chance=0.5, study=study)
    assert result.efficiency[0] == pytest.approx(expected)
    assert (result.trials[0], result.dropped_rows[0]) == (110, 10)


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        (counts(), COUNTS | {"ideal": DETECTOR}, "--answer"),
        (yes_no(1, n=20).query("due == 'j'"), TRIALS | {"ideal": DETECTOR}, "hit rates"),
        (yes_no(1, n=20), TRIALS | {"ideal": DETECTOR, "curve": "weibull"}, "Leave out --curve"),
        (yes_no(1, n=20), TRIALS | {"ideal": MODEL, "yes": "j"}, "the tasks differ"),
        (yes_no(1, n=20), TRIALS | {"yes": "y"}, "'y' is none of the answers"),
    ],
)
def test_yes_no_trials_that_cannot_be_freed_of_bias_are_refused(table, options, message):
    with pytest.raises(InputError, match=message):
        fit(table, **options)


@pytest.mark.parametrize("model", [MODEL, DETECTOR, HAND_MADE])
@pytest.mark.parametrize("chance", [0, None])
def test_hit_rates_give_no_efficiency(model, chance):
    hits = counts().assign(k=np.round(2000 * ndtr(2 * ndtri(0.75) * STEPS - 1.6)))
    with pytest.raises(InputError, match="--answer"):
        fit(hits, ideal=model, **COUNTS | {"chance": chance})


def test_a_free_asymptote_passes_only_where_it_is_seen_to_be_chance():
    free, steps = COUNTS | {"chance": None, "log": True}, np.geomspace(0.03, 30, 12)
    table = counts(steps=steps).assign(k=np.round(1000 + 1000 * ndtr(np.log(steps))))
    assert_ten_percent(fit(table, ideal=MODEL, **free))
    for two_choices in [table, counts(n=100)]:
        with pytest.raises(InputError, match=r"--chance 0\.25"):
            fit(two_choices, ideal=MODEL.assign(chance=0.25), **free)


@pytest.mark.parametrize("ideal", [IDEAL, IDEAL / 20])  # the second has all its levels under 1%
@pytest.mark.parametrize("name", ["x", "x (%)"])
def test_contrast_in_percent_is_refused_until_it_is_declared(ideal, name):
    table = counts(100 * ideal / np.sqrt(0.1)).rename(columns={"x": name})
    options = COUNTS | {"level": name, "ideal": HAND_MADE.assign(threshold=ideal)}
    with pytest.raises(InputError, match=r"--percent.*--same-units"):
        fit(table, **options)
    assert_ten_percent(fit(table, percent=True, **options))
    assert fit(table, same_units=True, **options).efficiency[0] == pytest.approx(1e-5, rel=0.03)
    signed = table.assign(**{name: table[name].astype(str) + "%"})
    for percent in (False, True):
        assert_ten_percent(fit(signed, percent=percent, **options))
    plain = table.assign(**{name: table[name] / 100})
    assert_ten_percent(fit(plain, **options))
    with pytest.raises(InputError, match="--same-units"):
        fit(plain, percent=True, **options)


def test_one_group_in_percent_is_refused_and_one_in_faint_noise_is_not():
    with pytest.raises(InputError, match=r"g = b.*--percent"):
        fit(by_label("ab", [1, 100]), by="g", ideal=MODEL, **COUNTS)
    models = pd.concat([MODEL, MODEL.assign(noise_sd=SD / 100, threshold=IDEAL / 100)])
    result = fit(by_label([SD / 100, SD], [1, 1]), noise_sd="g", ideal=models, **COUNTS)
    assert result.efficiency.tolist() == pytest.approx([1e-5, 0.1], rel=0.03)


SDS = np.array([0, 0.1, 0.2, 0.4])
ENERGIES = pd.DataFrame({"sd": SDS, "N": (0.04 * SDS) ** 2}).eval("E = 100 * (N + 1e-5)")
ENERGIES["E"] *= [1.01, 0.99, 1.01, 0.99]
LINE = {"noise": "N", "energy": "E", "criterion": 0.75, "ideal": MODEL.assign(e_over_n=10)}


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        (ENERGIES.eval("E = E * 100**2"), {}, "--same-units"),
        (ENERGIES, {"noise": "sd"}, "--same-units"),
        (ENERGIES, {"chance": "1/4"}, "the tasks differ"),
        (ENERGIES.assign(chance=0.25), {}, "the tasks differ"),
        (ENERGIES, {"chance": 0}, "hit rates"),
        (ENERGIES, {"ideal": pd.concat(MODEL.assign(e_over_n=e) for e in (10, 20))}, "2 rows"),
    ],
)
def test_equivalent_noise_is_guarded_alike(table, options, message):
    with pytest.raises(InputError, match=message):
        fit_noise(table, **LINE | options)


def test_equivalent_noise_passes_where_the_task_and_units_agree():
    assert_ten_percent(fit_noise(ENERGIES, chance="1/2", **LINE))
    low = fit_noise(ENERGIES.eval("E = E * 100**2"), same_units=True, **LINE)
    assert low.efficiency[0] == pytest.approx(1e-5, rel=0.03)
