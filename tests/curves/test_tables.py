"""The further tables recover what the data were made from."""

from dataclasses import replace

import numpy as np
import pytest
from made_up import ANGLES, made_up
from scipy.stats import norm
from studies import write_study

import idealview
from idealview.analysis.results import curve_tables, results_of


def tables_of(findings):
    return {name: table for name, table in curve_tables(results_of(findings)).items() if len(table)}


def holds(row, truth, low="low", high="high"):
    """Within the interval widened by half, which chance misses about 3 times in 1,000."""
    middle, reach = np.log(row[low] * row[high]) / 2, np.log(row[high] / row[low]) / 2
    return abs(np.log(truth) - middle) < 1.5 * reach


def flat(*_):
    return 0.3


def in_noise(_who, _session, _views, sd):
    return 0.2 * (sd or 0.1) ** 2 / (sd**2 + 0.08**2)


def test_one_participant_in_one_condition_has_confusions_and_viewpoint_only():
    findings = made_up(flat)
    tables = tables_of([findings])
    assert set(tables) == {"confusion", "viewpoint"}
    counts = tables["confusion"].set_index(["object", "response"])["count"]
    assert counts.to_dict() == findings.trials.groupby(["answer", "response"]).size().to_dict()
    right = (findings.trials.answer == findings.trials.response).mean()
    assert tables["viewpoint"].accuracy.item() == pytest.approx(right)


def test_a_groups_equivalent_noise_and_efficiency_are_recovered():
    findings = made_up(in_noise, "abcd", noise={"sd": [0.0, 0.05, 0.15, 0.4]})
    table = tables_of([findings])["equivalent_noise"].query("observer == 'ideal'")
    assert table.participant.isna().tolist() == [False] * 4 + [True]
    for _, row in table.iterrows():
        assert holds(row, (0.08 * 0.1) ** 2)
        assert holds(row, 0.2, "efficiency_low", "efficiency_high")
    assert table.high_noise_efficiency.iloc[-1] == pytest.approx(0.2, rel=0.15)


def test_the_ideals_error_widens_high_noise_efficiency_and_not_equivalent_noise():
    exact, rough = (
        tables_of([made_up(in_noise, noise={"sd": [0.0, 0.1, 0.4]}, model_se=se)])[
            "equivalent_noise"
        ].iloc[-1]
        for se in (1e-9, 0.3)
    )
    assert (rough.low, rough.high) == (exact.low, exact.high)
    below = [np.log(row.high_noise_efficiency / row.efficiency_low) for row in (exact, rough)]
    assert below[1] == pytest.approx(np.hypot(below[0], 1.96 * 0.3), rel=1e-3)


def test_noise_levels_run_as_separate_studies_feed_one_fit():
    parts = [made_up(flat, noise={"sd": [sd]}) for sd in (0.0, 0.1, 0.4)]
    assert tables_of(parts)["equivalent_noise"].noise_levels.tolist() == [3, 3]


@pytest.mark.parametrize("people", ["a", "abcd"])
def test_the_fall_with_angle_is_recovered(people):
    findings = made_up(lambda _a, _b, views, _c: 0.5 * 0.98 ** ANGLES[views], people, sets=ANGLES)
    tables = tables_of([findings])
    curve = tables["efficiency_curves"].query("observer == 'ideal'").tail(5)
    assert curve.x.tolist() == list(ANGLES.values())
    assert set(curve.curve) == {"line"}
    assert curve.participant.isna().all() == (len(people) > 1)
    assert holds(curve.iloc[0], 0.98, "factor_low", "factor_high")
    assert holds(curve.iloc[2], 0.5 * 0.98**40, "fitted_low", "fitted_high")
    matched = tables["viewpoint"].query("basis == 'matched'")
    assert matched.query("views == 'learned'").accuracy.to_numpy() == pytest.approx(0.75, abs=0.005)
    assert matched.query("views == 'remote' and observer == 'participant'").high.max() < 0.65


def test_no_curve_is_drawn_through_points_that_it_does_not_fit():
    findings = made_up(lambda _a, _b, views, _c: 0.05 if views == "middle" else 0.8, sets=ANGLES)
    curve = tables_of([findings])["efficiency_curves"].query("observer == 'ideal'")
    assert set(curve.curve) == {"poor_fit"}
    assert curve.fitted.isna().all()


def test_a_power_law_of_size_and_learning_over_sessions_are_recovered():
    parts = [
        made_up(
            lambda _a, day, _b, _c, size=size: 0.1 * 1.5 ** int(day) / size,
            sessions="123",
            objects={"size_deg": size},
        )
        for size in (1.0, 2.0, 4.0)
    ]
    table = tables_of(parts)["efficiency_curves"].query("observer == 'ideal'")
    size, day = (table[table.axis == axis].iloc[0] for axis in ("objects.size_deg", "session"))
    assert (size.factor_per, day.factor_per) == ("doubling", "unit")
    assert holds(size, 0.5, "factor_low", "factor_high")
    assert holds(day, 1.5, "factor_low", "factor_high")


def test_settings_that_change_together_are_confounded_and_crossed_ones_are_not():
    def study(size, style):
        return made_up(flat, trials=50, objects={"size_deg": size}, image={"style": style})

    parts = [study(1.0, "line"), study(2.0, "shaded"), study(1.0, "shaded"), study(2.0, "line")]
    assert set(tables_of(parts[:2])["efficiency_curves"].curve) == {"confounded"}
    assert "confounded" in results_of(parts[:2]).notes[0]
    assert set(tables_of(parts)["efficiency_curves"].axis) == {
        "objects.size_deg",
        "image.style",
    }
    assert not results_of(parts).notes


def test_efficiencies_of_different_definitions_share_no_curve():
    parts = [made_up(flat, trials=50, noise={"kind": kind}) for kind in ("pixel", "vertex")]
    assert "efficiency_curves" not in tables_of(parts)


def test_a_second_day_is_set_against_the_first():
    findings = made_up(lambda _who, day, *_: 0.1 * int(day), "abc", sessions="12", trials=800)
    curves = tables_of([findings])["efficiency_curves"].query("observer == 'ideal'")
    assert curves.query("x == 1").ratio.isna().all()
    group = curves[curves.participant.isna() & (curves.x == 2)].iloc[0]
    assert 1 < group.ratio_low < 2 < group.ratio_high
    assert curves.query("x == 2").ratio.tolist() == pytest.approx([2] * 4, rel=0.4)


def test_a_group_mean_says_when_it_rests_on_an_extrapolated_threshold():
    findings = made_up(lambda *_: 0.3, "abc")
    first = findings.people[0]
    findings.people[0] = replace(first, strength=replace(first.strength, status="extrapolated"))
    group = tables_of([findings])["group"]
    assert set(group.status) == {"participant_extrapolated"}
    assert group.efficiency.notna().all()


def test_a_group_rejects_a_model_counts_everyone_and_finds_the_contrast():
    def efficiency(who, _session, views, _sd):
        return 2.0 if views == "learned" else 0.5 * (who != "e")

    tables = tables_of([made_up(efficiency, "abcde", sets=["far", "learned"])])
    group = tables["group"].set_index(["observer", "views"])
    assert group.loc["ideal"].model_rejected.tolist() == [False, True]
    assert holds(group.loc["ideal", "learned"], 2)
    far, unreached = group.loc["ideal", "far"], group.loc["snapshot", "far"]
    assert (far.participants, far.without_threshold, far.status) == (5, 1, "incomplete")
    assert (unreached.status, unreached.better_than_model) == ("criterion_not_reached", 4)
    assert np.isnan([unreached.efficiency, unreached.p_value]).all()
    contrast = tables["contrasts"].set_index("observer").loc["ideal"]
    assert (contrast.views, contrast.against, contrast.differs) == ("far", "learned", True)
    assert holds(contrast, 0.25)


def test_modes_are_never_one_group_and_object_sets_are_pooled():
    apart = [
        made_up(flat, who, mode=mode, trials=50) for who, mode in (("a", "lab"), ("b", "pilot"))
    ]
    assert "group" not in tables_of(apart)
    sets = [made_up(flat, "abc", seed=seed, trials=100) for seed in (1, 2)]
    group = tables_of(sets)["group"].query("observer == 'ideal'")
    assert group.object_sets.tolist() == [1, 1, 2]
    assert group.df.tolist() == pytest.approx([2, 2, 1])


def test_d_prime_and_bias_are_recovered():
    levels = made_up(flat, task={"kind": "detect"}, trials=4000, bias=0.4)
    row = tables_of([levels])["detection"].iloc[0]
    assert row.hits + row.misses + row.false_alarms + row.correct_rejections == 4000
    # Pooled over levels, the rates are means of those at each level.
    half = 0.6745 * np.geomspace(0.5, 2, 5)
    hit, false_alarm = (norm.ppf(norm.cdf(sign * half - 0.4).mean()) for sign in (1, -1))
    assert holds(row, hit - false_alarm)
    assert holds(row, -(hit + false_alarm) / 2, "bias_low", "bias_high")


@pytest.mark.slow
def test_a_simulated_group_is_recovered_from_its_sessions(tmp_path):
    participant = {"efficiency": 0.2, "equivalent_noise_sd": 0.08}
    study = write_study(
        tmp_path, noise={"sd": [0.0, 0.05, 0.15, 0.4]}, simulation={"participant": participant}
    )
    for who in "abcde":
        idealview.run(study, participant=who, out=tmp_path / "data", simulated=True)
    analysis = idealview.analyze(tmp_path / "data")
    row, strongest = analysis.equivalent_noise.iloc[-1], analysis.thresholds.iloc[-1]
    pixel_area = strongest.noise_density_deg2 / strongest.noise_sd**2
    assert row.participants == 5
    assert row.equivalent_noise == pytest.approx(0.08**2 * pixel_area, rel=0.3)
    assert row.high_noise_efficiency == pytest.approx(0.2, rel=0.2)
    assert holds(row, 0.2, "efficiency_low", "efficiency_high")
