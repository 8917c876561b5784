import re
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from scipy.special import ndtr, ndtri
from typer.testing import CliRunner

from idealview.analysis.psychometric.fitting import fit_curve
from idealview.cli import app
from idealview.commands.fit import fit
from idealview.commands.fit_noise import fit_noise
from idealview.commands.simulate import simulate
from idealview.errors import InputError
from idealview.scales import Scale

RIGHT = np.array([21, 24, 30, 36, 39])
COUNTS = pd.DataFrame({"x": [1, 2, 3, 4, 5], "k": RIGHT, "n": 40, "miss": 40 - RIGHT}).assign(
    p=(RIGHT / 40).round(2), percent=RIGHT * 2.5
)
OK = (np.arange(40) < RIGHT[:, None]).ravel()
TRIALS = pd.DataFrame({"x": COUNTS.x.repeat(40), "ok": OK, "due": "left"}).assign(
    key=np.where(OK, "['Left']", "right")
)
AS_COUNTS = {"level": "x", "correct": "k", "total": "n", "chance": 0.5}
ENERGIES = pd.DataFrame({"N": [0, 1, 4, 16], "E": [201, 298, 603, 1795]})
STUDY = """
objects = { kind = "paperclip", count = 2 }
views.learned = [[30, 15]]
image.pixels = 32
noise.sd = [0.1]
task.criterion = 0.8
observers.ideal = {}
"""


def saved(tmp_path, text):
    (tmp_path / "data.csv").write_text(text, encoding="utf-8")
    return tmp_path / "data.csv"


@pytest.mark.parametrize(
    ("frame", "columns"),
    [
        (COUNTS, {"correct": "k", "total": "n"}),
        (COUNTS, {"correct": "k", "wrong": "miss"}),
        (COUNTS, {"wrong": "miss", "total": "n"}),
        (COUNTS, {"proportion": "p", "total": "n"}),
        (COUNTS, {"proportion": "percent", "total": "n"}),
        (TRIALS, {"correct": "ok"}),
        (TRIALS, {"response": "key", "answer": "due"}),
    ],
)
def test_every_form_of_table_gives_the_same_fit(tmp_path, frame, columns):
    row = fit(saved(tmp_path, frame.to_csv()), level="X", chance=0.5, **columns).iloc[0]
    expected = fit_curve(COUNTS.x, RIGHT, 40, chance=0.5, curve="normal").threshold(0.75)
    assert (row.criterion, row.trials, row.status) == (0.75, 200, "ok")
    assert (row.threshold, row.low, row.high) == (expected.value, expected.low, expected.high)


def test_a_psychopy_export_keeps_its_labels_and_counts_its_other_rows(tmp_path, caplog):
    rows = ['0.1,j,j,"[0, 0]",007,', '0.1,j,None,"[0, 0]",007,', '0.2,None,None,"[0, 0]",007,']
    text = "\n".join(["\ufeffc,corrAns,keys,pos,participant,", ",,,,007,", *rows, ",,space,,,"])
    result = fit(
        saved(tmp_path, text),
        level="c",
        response="keys",
        answer="corrAns",
        by="participant",
        chance=0.5,
    )
    assert result[["participant", "trials", "dropped_rows"]].to_numpy().tolist() == [["007", 3, 1]]
    dropped, unanswered = caplog.messages
    assert "2 of 5 rows" in dropped
    assert "rows 2, 6" in dropped
    assert "wrong: 1 " in unanswered


def test_groups_are_fitted_apart_in_the_tables_own_units():
    table = pd.concat(
        [
            COUNTS.assign(size=10, x=COUNTS.x * 100),
            COUNTS.assign(size=2),
            COUNTS.assign(size=30, k=None),
        ]
    )
    result = fit(table, by=["size"], log=True, **AS_COUNTS)
    assert result["size"].tolist() == [2, 10, 30]
    assert result.threshold[0] == fit(COUNTS, log=True, **AS_COUNTS).threshold[0]
    assert result.threshold[1] == pytest.approx(100 * result.threshold[0])
    assert (result.status[2], result.dropped_rows[2]) == ("no_trials", 5)


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("x,k,n\n1,5,10\n2,11,10", {}, "row 3: '11' in column 'k' is more than"),
        ("x,k,n\n1,0.5,10", {}, "row 2: .*--proportion"),
        ("x,k,n\n1,5,10", {"total": None}, "row 2: .*--total"),
        ("x,k,n\n1,5,10", {"wrong": "n"}, "Say where the outcomes are"),
        ("x,k,n\n1,50,10", {"correct": None, "proportion": "k"}, "row 2: .*from 0 to 1"),
        ("x,k,n\n-1,5,10", {"log": True}, "row 2: .*--curve normal"),
        ("x,k,n\n-1,5,10", {"curve": "weibull"}, "row 2: .*--curve normal"),
        ("x,k,n,g\n1,5,10,left\n2,5,10,Left", {"by": "g"}, "row 3: 'Left' .* 'left'"),
        ("x,k,n\n,5,10", {}, "no row has a value"),
        ("x,k,n\n1,5,10", {"chance": 2}, "Chance must be"),
        ("x,k,n\n1,5,10", {"chance": "1/0"}, "--chance takes a rate"),
        ("x,k,n\n1,5,10", {"plot": "fit.doc"}, r"\.svg"),
    ],
)
def test_refusals_name_the_cause(tmp_path, text, options, message):
    with pytest.raises(InputError, match=message):
        fit(saved(tmp_path, text), **AS_COUNTS | options)


def test_files_are_written_only_when_asked_and_never_over_the_input(tmp_path):
    table, out = saved(tmp_path, COUNTS.to_csv()), tmp_path / "fits.csv"
    result = fit(table, **AS_COUNTS)
    assert list(tmp_path.iterdir()) == [table]
    fit(table, out=out, **AS_COUNTS)
    pd.testing.assert_frame_equal(pd.read_csv(out), result)
    with pytest.raises(InputError, match="already exists"):
        fit(table, out=out, **AS_COUNTS)
    with pytest.raises(InputError, match="is an input"):
        fit(table, out=table, overwrite=True, **AS_COUNTS)


def observed(levels, strengths):
    """Many 2AFC trials of an observer whose accuracy is Φ(strength)."""
    return pd.DataFrame({"x": levels, "k": np.round(1e5 * ndtr(strengths)), "n": 100_000})


@pytest.mark.parametrize("criterion", [None, 0.6])
def test_efficiency_is_at_the_ideals_criterion(criterion):
    levels = np.geomspace(0.2, 4, 8)
    table = pd.concat([observed(levels * gain, levels).assign(size=gain) for gain in (1, 2)])
    ideal = pd.DataFrame({"size": [2.0, 1.0], "criterion": 0.9, "threshold": ndtri(0.9) / 2})
    result = fit(table, by="size", ideal=ideal, criterion=criterion, curve="d_prime", **AS_COUNTS)
    assert result.efficiency.tolist() == pytest.approx([1 / 4, 1 / 16], rel=0.01)
    assert (result.efficiency_low < result.efficiency).all()
    assert (result.efficiency < result.efficiency_high).all()
    assert (result.criterion[0], result.efficiency_criterion[0]) == (criterion or 0.9, 0.9)


def test_efficiency_in_jitter_is_a_ratio_of_variances():
    strengths = np.geomspace(0.2, 4, 8)
    ideal = pd.DataFrame({"criterion": [0.75], "threshold": 3 / ndtri(0.75)})
    row = fit(observed(1 / strengths, strengths), ideal=ideal, curve="d_prime", **AS_COUNTS).iloc[0]
    assert (row.definition, row.efficiency) == ("variance", pytest.approx(1 / 9, rel=0.01))


def test_efficiency_in_discrimination_leaves_out_the_targets_variance():
    ideal = pd.DataFrame({"criterion": [0.75], "threshold": 2.0, "noise_sd": 1.0})
    row = fit(COUNTS, ideal=ideal, definition="excess_variance", **AS_COUNTS).iloc[0]
    assert row.efficiency == pytest.approx(3 / (row.threshold**2 - 1))


@pytest.mark.parametrize("definition", ["energy", "variance", "excess_variance"])
def test_by_default_the_ideals_own_data_are_fully_efficient(tmp_path, definition):
    scale, strengths = Scale(definition, 2.0), np.geomspace(0.2, 4, 5)
    threshold = float(scale.level(ndtri(0.75)))
    ideal = pd.DataFrame({"criterion": [0.75], "threshold": threshold, "noise_sd": 2.0})
    table, plot = observed(scale.level(strengths), strengths), tmp_path / "fit.png"
    row = fit(table, ideal=ideal, definition=definition, plot=plot, **AS_COUNTS).iloc[0]
    assert (row.threshold, row.efficiency) == pytest.approx((threshold, 1), rel=0.01)


def test_the_models_own_error_widens_the_interval():
    levels = np.geomspace(0.2, 4, 8)
    ideal = pd.DataFrame({"criterion": [0.75], "threshold": 0.2, "low": 0.1, "high": 0.4})
    row = fit(observed(levels, levels), ideal=ideal, **AS_COUNTS, curve="d_prime").iloc[0]
    assert row.efficiency_high / row.efficiency_low == pytest.approx(16, rel=0.1)


def test_an_ideal_with_several_matching_rows_is_refused():
    ideal = pd.DataFrame({"criterion": 0.75, "threshold": [1, 2], "views": ["learned", "novel"]})
    with pytest.raises(InputError, match="2 rows could be for your table"):
        fit(COUNTS, ideal=ideal, **AS_COUNTS)


def test_levels_of_noise_are_never_set_against_one_models_threshold():
    ideal = pd.DataFrame({"criterion": [0.75], "threshold": 1, "noise_sd": 0.2})
    table = pd.concat([COUNTS.assign(**{"Noise RMS": sd}) for sd in (0.1, 0.2)])
    with pytest.raises(InputError, match="rename it noise_sd"):
        fit(table, by="Noise RMS", ideal=ideal, **AS_COUNTS)
    renamed = table.rename(columns={"Noise RMS": "Noise SD"}).assign(who="a")
    with pytest.raises(InputError, match=r"no threshold for Noise SD = 0\.1\. "):
        fit(renamed, by=["who", "Noise SD"], ideal=ideal, **AS_COUNTS)


@pytest.mark.parametrize("chance", ["1/4", " 1 / 4", "0.25", "0,25", "25%", Fraction(1, 4)])
def test_chance_may_be_written_as_on_the_command_line(chance):
    assert fit(COUNTS, **AS_COUNTS | {"chance": chance}).guess[0] == 0.25


def test_fitted_thresholds_give_equivalent_noise_with_the_zero_noise_level(tmp_path):
    study, sds = tmp_path / "study.toml", [0, 0.1, 0.2, 0.4]
    study.write_text(re.sub("sd = .*", f"sd = {sds}", STUDY), encoding="utf-8")
    ideal = simulate(study).iloc[1]
    strengths = np.geomspace(0.2, 4, 8)
    # A quarter as efficient as the ideal, with noise of their own equal to an SD of 0.1.
    gain = 2 * ideal.threshold / 0.1 / ndtri(0.8)
    table = pd.concat(
        observed(gain * np.hypot(sd, 0.1) * strengths, strengths).assign(noise_sd=sd) for sd in sds
    )
    fits = fit(table, by="noise_sd", study=study, plot=tmp_path / "fits.svg", **AS_COUNTS)
    assert fits.efficiency[1:].tolist() == pytest.approx([1 / 8, 1 / 5, 4 / 17], rel=0.01)
    assert ">Efficiency<" in (tmp_path / "fits.svg").read_text(encoding="utf-8")
    line = fit_noise(fits, noise="noise_density_deg2", energy="energy_deg2", study=study).iloc[0]
    expected = 4, ideal.noise_density_deg2, 0.25
    assert (line.points, line.equivalent_noise, line.efficiency) == pytest.approx(expected, 0.01)


def test_high_noise_efficiency_needs_the_ideals_criterion():
    ideal = pd.DataFrame({"observer": ["ideal", "snapshot"], "criterion": 0.75, "e_over_n": [5, 9]})
    options = {"noise": "N", "energy": "E", "ideal": ideal}
    row = fit_noise(ENERGIES, criterion=0.75, **options).iloc[0]
    assert (row.equivalent_noise, row.slope, row.efficiency) == pytest.approx((2, 100, 0.05), 0.01)
    assert (row.efficiency_low, row.efficiency_high) == pytest.approx(
        (5 / row.slope_high, 5 / row.slope_low)
    )
    for criterion, message in [(None, "--criterion"), (0.82, "no efficiency")]:
        with pytest.raises(InputError, match=message):
            fit_noise(ENERGIES, criterion=criterion, **options)


def test_the_commands_print_and_plot(tmp_path):
    table = pd.concat([COUNTS.assign(g="$a_$"), COUNTS.assign(g="one", x=0)])
    table = saved(tmp_path, table.assign(N=table.x - table.x.clip(upper=1), E=table.k).to_csv())
    for command, options, expected in [
        ("fit", "--level x --correct k --total n --chance 1/2 --log", "too_few_levels"),
        ("fit-noise", "--noise N --energy E", "equivalent_noise"),
    ]:
        plot = tmp_path / f"{command}.svg"
        arguments = [command, str(table), *options.split(), "--by", "g", "--plot", str(plot)]
        assert expected in CliRunner().invoke(app, arguments, catch_exceptions=False).output
        assert "g = $a_$" in plot.read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("noise", "energy"),
    [([10, 20, 40], [98, 201, 399]), ([0, 1, 4], [10, 9.9, 9.8]), ([0, 8], [6, 30]), ([0], [3])],
)
def test_a_fit_that_is_not_ok_is_still_drawn(tmp_path, noise, energy):
    plot = tmp_path / "noise.svg"
    result = fit_noise(pd.DataFrame({"N": noise, "E": energy}), noise="N", energy="E", plot=plot)
    assert f"({result.status[0]})" in plot.read_text(encoding="utf-8")


def test_a_study_stands_in_for_the_ideals_thresholds(tmp_path):
    study = tmp_path / "study.toml"
    study.write_text(STUDY, encoding="utf-8")
    ideal = simulate(study).iloc[0]
    # Between two templates the ideal's accuracy is Φ(k × contrast). This person needs double.
    strengths = np.geomspace(0.2, 4, 8)
    table = observed(2 * ideal.threshold * strengths / ndtri(0.8), strengths)
    row = fit(table, study=study, curve="d_prime", **AS_COUNTS).iloc[0]
    assert (row.criterion, row.definition, row.efficiency_status) == (0.8, "energy", "ok")
    assert row.efficiency == pytest.approx(0.25, rel=0.01)
    with pytest.raises(InputError, match="the tasks differ"):
        fit(table, study=study, **AS_COUNTS | {"chance": 0.25})
    snapshot = fit(table, study=study, observer="snapshot", **AS_COUNTS).iloc[0]
    assert snapshot.efficiency == pytest.approx(row.efficiency)  # on learned views it is the ideal
    with pytest.raises(InputError, match="Did you mean 'ideal'"):
        fit(table, study=study, observer="idael", **AS_COUNTS)
    line = fit_noise(ENERGIES, noise="N", energy="E", criterion=0.8, study=study).iloc[0]
    assert line.efficiency == pytest.approx(ideal.e_over_n / line.slope)
