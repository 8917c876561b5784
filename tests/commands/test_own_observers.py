import shutil
from pathlib import Path

import numpy as np
import pytest
from studies import write_study

import idealview

EXAMPLES = Path(__file__).parents[2] / "examples"
SOURCE = """
from pathlib import Path
import numpy as np
Path(__file__).with_name("was-run").touch()

class Nearest:
    def __init__(self, knowledge):
        self.views = knowledge.vertices[:, 0]

    def score(self, stimuli):
        both = stimuli.values[:, None], stimuli.values[:, None, ::-1]
        return -np.minimum(*(((x - self.views) ** 2).sum(axis=(2, 3)) for x in both))

class Broken(Nearest):
    def score(self, stimuli):
        return 1 / 0
"""


class Matcher:
    def __init__(self, knowledge):
        self.templates, self.calls = knowledge.images[:, 0], 0

    def score(self, stimuli):
        self.calls += 1
        return self.spoil(np.tensordot(stimuli.values, self.templates, [(1, 2), (1, 2)]), stimuli)

    def spoil(self, scores, stimuli):
        return scores


@pytest.mark.parametrize(
    ("spoil", "fault"),
    [
        (lambda self, s, _: s.T, "wrong shape"),
        (lambda self, s, _: s.argmax(axis=1), "wrong shape"),
        (lambda self, s, _: np.where(s > 0, s, np.nan), "NaN"),
        (lambda self, s, _: s - np.inf, "underflows"),
        (lambda self, s, _: s * self.calls, "second time"),
        (lambda self, s, _: s.cumsum(axis=0), "order of the batch"),
        (lambda self, s, _: s - s.mean(axis=0), "other trials in its batch"),
        (lambda self, s, stimuli: s / stimuli.sd[0], "other trials in its batch"),
        (lambda self, s, _: s * 0, "same score"),
        (lambda self, s, _: -s, "Negate"),
        (lambda self, s, _: s.missing, r"AttributeError.*test_own_observers.py, line \d+"),
    ],
)
def test_the_checker_names_the_fault(spoil, fault):
    with pytest.raises(idealview.ObserverError, match=f"Mine.*{fault}"):
        idealview.check_observer(type("Mine", (Matcher,), {"spoil": spoil}))


def test_the_checker_passes_sound_observers():
    assert "100%" in idealview.check_observer(Matcher)
    assert "passed" in idealview.check_observer(
        "foveated:Foveated", study=EXAMPLES / "foveated.toml"
    )


def test_a_fovea_without_falloff_is_the_ideal(tmp_path):
    shutil.copy(EXAMPLES / "foveated.py", tmp_path)
    observers = {
        "foveated:Foveated": {"half_deg": 0.2, "tune": {"half_deg": [0.2, 1e6]}},
        "ideal": {},
    }
    table = idealview.simulate(write_study(tmp_path, observers=observers, trials=20_000))
    assert table.chosen[0] == "half_deg = 1000000.0"
    assert table.threshold[0] == pytest.approx(table.threshold[1], rel=0.03)


def study_with(folder, *names):
    (folder / "mine.py").write_text(SOURCE)
    return write_study(folder, *names, "ideal", noise={"kind": "vertex"}, task={"trials": 30})


def test_a_failing_observer_is_named_and_the_others_are_kept(tmp_path, caplog):
    study = study_with(tmp_path, "mine:Broken", "mine:Neerest", "mine:Nearest")
    table = idealview.simulate(study, out=tmp_path / "out")
    assert list(table.status) == ["observer_failed", "observer_failed", "ok", "ok"]
    assert "mine:Broken failed while scoring: ZeroDivisionError" in caplog.text
    assert "Did you mean 'Nearest'?" in caplog.text
    assert "ZeroDivisionError" in (tmp_path / "out" / "report.html").read_text(encoding="utf-8")


def test_a_session_runs_code_only_when_it_is_named_again(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    session = idealview.run(study_with(tmp_path, "mine:Nearest"), participant="p", simulated=True)
    assert set(idealview.analyze(session).scores.observer) == {"ideal"}
    assert not (tmp_path / "was-run").exists()
    assert set(idealview.analyze(session, observer="mine:Nearest").scores.observer) == {
        "ideal",
        "mine:Nearest",
    }
    assert (tmp_path / "was-run").exists()
