import numpy as np
import pytest
from studies import VERTEX, write_study

import idealview
from idealview.analysis.complexity import levelling_off
from idealview.analysis.estimates import Estimate


def precisely(value):
    return Estimate(value, value / 1.001, value * 1.001)


def test_the_knee_of_a_known_curve_is_found():
    views = [2**power for power in range(13)]
    stored = [precisely(np.sqrt(n / (n + 10))) for n in views]  # 90% of its plateau at 90 views
    assert levelling_off(views, stored, precisely(1), 0.1).value == pytest.approx(90, rel=0.1)
    early = levelling_off(views[:5], stored[:5], precisely(1), 0.1)
    assert early.status == "not_levelled_off"
    assert np.isnan(early.value)


@pytest.mark.slow
def test_the_two_curves_close_in_on_the_exact_threshold_for_all_poses(tmp_path):
    study = write_study(tmp_path, noise=VERTEX, trials=10_000, views={"test": {"any": "uniform"}})
    result = idealview.complexity(study, tolerance=0.2, out=tmp_path / "out")
    exact = idealview.simulate(study).threshold[0]
    stored, fresh = (rows for _, rows in result.thresholds.groupby("tested_on", sort=False))
    assert stored.low.iloc[0] > exact
    assert stored.high.iloc[-1] > exact > fresh.low.iloc[-1]
    assert stored.threshold.iloc[-1] == pytest.approx(exact, rel=0.06)
    found = result.complexity.iloc[0]
    assert found.status == "ok"
    assert found.low < found.complexity < found.high <= stored.stored_views.max()
    assert "levels off at about" in (tmp_path / "out" / "report.html").read_text(encoding="utf-8")
