import matplotlib as mpl
from matplotlib.figure import Figure

from idealview.plot.style import colour, save, styled


def test_labels_stay_text_and_settings_are_restored(tmp_path):
    before = dict(mpl.rcParams.copy().items())
    with styled():
        figure = Figure()
        figure.add_subplot(title=r"$5 \bad{ or <b>$6 翠", xscale="log", xlim=(0.001, 10))
    save(figure, tmp_path / "figure.svg")
    svg = (tmp_path / "figure.svg").read_text(encoding="utf-8")
    assert r">$5 \bad{ or &lt;b&gt;$6 翠</text>" in svg
    assert ">0.01</text>" in svg
    assert "mathdefault" not in svg
    assert dict(mpl.rcParams.copy().items()) == before


def test_each_observer_has_its_own_colour():
    names = ["participant", "snapshot", "affine", "virtual_view", "ideal", "affine_nearest", "rbf"]
    assert len({colour(name) for name in [*names, "linear_combination", "my_model"]}) == 9
