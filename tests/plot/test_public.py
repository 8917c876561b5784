"""Each public function draws the result's own numbers, on the user's axes and nowhere else."""

import io

import matplotlib as mpl
import numpy as np
import pandas as pd
import pytest
from made_up import made_up
from matplotlib import pyplot
from matplotlib.figure import Figure

from idealview import InputError, plot
from idealview.analysis import ClassificationImage, fit_equivalent_noise, fit_psychometric
from idealview.analysis.tables import efficiency_table

RIGHT = [59, 68, 84, 97]
FIT = fit_psychometric([1, 2, 4, 8], RIGHT, 100, chance=0.5)
NOISE_FIT = fit_equivalent_noise([0, 1, 4, 16], [201, 298, 603, 1795])
FINDINGS = made_up(lambda *_: 0.3, "ab", sets=["learned", "far"], noise={"kind": "vertex"})
RESULTS = {
    "psychometric_curve": FIT,
    "efficiency": efficiency_table([FINDINGS]),
    "equivalent_noise": NOISE_FIT,
    "classification_image": ClassificationImage(np.ones((3, 8, 8)), ["0", "1", "2"]),
    "stimuli": np.zeros((2, 8, 8)),
}


def new_axes():
    return Figure().subplots()


def line(axes, **wanted):
    (only,) = [each for each in axes.lines if wanted.items() <= looks(each).items()]
    return only.get_xydata()


def looks(drawn):
    return {"label": drawn.get_label(), "marker": drawn.get_marker()}


@pytest.mark.parametrize("name", plot.__all__)
def test_it_draws_on_the_given_axes_and_leaves_matplotlib_alone(name):
    settings, figures, axes = dict(mpl.rcParams.copy().items()), pyplot.get_fignums(), new_axes()
    assert getattr(plot, name)(RESULTS[name], ax=axes) is axes
    axes.figure.savefig(io.BytesIO(), format="png")
    assert axes.has_data()
    assert axes.figure.axes == [axes]
    assert (dict(mpl.rcParams.copy().items()), pyplot.get_fignums()) == (settings, figures)


@pytest.mark.parametrize("name", plot.__all__)
def test_without_axes_it_makes_a_figure_unless_it_refuses(name):
    pyplot.switch_backend("agg")
    with pytest.raises(InputError):
        getattr(plot, name)([])
    assert not pyplot.get_fignums()
    axes = getattr(plot, name)(RESULTS[name])
    assert pyplot.get_fignums() == [axes.figure.number]
    pyplot.close(axes.figure)


def test_people_and_models_are_drawn_in_levels_and_cross_at_their_thresholds():
    person, ideal = FINDINGS.people[0], FINDINGS.models_in(FINDINGS.people[0].condition)[1]
    axes = plot.psychometric_curve([person, ideal], ax=new_axes())
    assert axes.get_xlabel() == "Jitter SD (deg)"
    for name, threshold in {"participant": person, "ideal": ideal}.items():
        levels, accuracy = line(axes, label=name).T
        order = np.argsort(levels)
        at_threshold = np.interp(threshold.estimate.value, levels[order], accuracy[order])
        assert at_threshold == pytest.approx(0.75, abs=0.005)
    assert line(axes, marker="D").tolist() == [[person.estimate.value, 0.75]]


def test_several_people_are_told_apart_and_a_second_call_keeps_the_first_in_view():
    axes = plot.psychometric_curve(FINDINGS.people, ax=new_axes())
    assert axes.get_legend_handles_labels()[1] == ["a, learned", "a, far", "b, learned", "b, far"]
    axes = plot.psychometric_curve(FIT, ax=new_axes())
    plot.psychometric_curve(fit_psychometric([10, 20, 40, 80], RIGHT, 100, chance=0.5), ax=axes)
    assert axes.get_xlim()[0] < 1 < 80 < axes.get_xlim()[1]


@pytest.mark.parametrize(
    ("levels", "options", "scale"),
    [
        ([0, 2, 4, 8], {}, "symlog"),
        ([-9, -6, -3, 0], {"curve": "normal"}, "linear"),
        ([2, 2, 2, 2], {}, "log"),
    ],
)
def test_every_level_is_in_view(levels, options, scale):
    fit = fit_psychometric(levels, RIGHT, 100, chance=0.5, **options)
    axes = plot.psychometric_curve(fit, ax=new_axes())
    assert axes.get_xscale() == scale
    assert axes.get_xlim()[0] < min(levels) <= max(levels) < axes.get_xlim()[1]


def test_contrast_and_jitter_never_share_an_axis():
    in_pixels = made_up(lambda *_: 0.3)
    with pytest.raises(InputError, match="cannot share an axis"):
        plot.psychometric_curve([in_pixels.people[0], FINDINGS.people[0]], ax=new_axes())
    with pytest.raises(InputError, match="each definition"):
        plot.efficiency(efficiency_table([in_pixels, FINDINGS]), ax=new_axes())


def test_each_row_of_efficiency_is_drawn_in_its_series():
    table = RESULTS["efficiency"]
    axes = plot.efficiency(table, ax=new_axes())
    assert [label.get_text() for label in axes.get_xticklabels()] == ["learned", "far"]
    for (who, observer), rows in table.groupby(["participant", "observer"]):
        places, values = line(axes, label=f"{who}, {observer}").T
        assert places.round().tolist() == [0, 1]
        np.testing.assert_array_equal(values, rows.efficiency)


def test_a_fits_efficiency_has_its_own_interval_and_a_band_its_centre():
    table = pd.DataFrame({"noise.band_cpd": ["[1, 4]", "[4.0, 16.0]"], "criterion": 0.75})
    table = table.assign(low=7, high=9, efficiency=0.2, efficiency_low=0.1, efficiency_high=0.3)
    axes = plot.efficiency(table, ax=new_axes())
    assert axes.get_xscale() == "log"
    assert line(axes, marker="o").tolist() == [[2, 0.2], [8, 0.2]]
    assert axes.lines[0].get_ydata()[:2].tolist() == [0.1, 0.3]


def test_equivalent_noise_is_marked_where_the_energy_has_doubled():
    axes = plot.equivalent_noise(NOISE_FIT, ax=new_axes())
    ((noise, energy),) = line(axes, marker="D")
    assert noise == NOISE_FIT.equivalent_noise.value
    assert energy == pytest.approx(2 * NOISE_FIT.predict(0))
    assert line(axes, marker="o")[:, 1].tolist() == [201, 298, 603, 1795]
    assert axes.get_xticklabels()[0].get_text() == "0"


def test_one_frame_is_drawn_as_it_is():
    frame = np.arange(6).reshape(2, 3) / 100
    (image,) = plot.stimuli(frame, ax=new_axes(), limit=0.05).images
    np.testing.assert_array_equal(image.get_array(), frame)
    assert image.get_clim() == (-0.05, 0.05)
