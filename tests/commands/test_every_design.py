"""Every preset, and every pairing of task and noise, from its plan to its export."""

import html
import re
import tomllib

import pandas as pd
import pytest
import tomli_w
from studies import VERTEX, discriminate

import idealview
from idealview.config.presets import preset_names, preset_text
from idealview.config.settings import flattened
from idealview.simulation.participant import SimulatedParticipant

PAIRINGS = {
    "identify in pixels": {},
    "identify in vertices": {"noise": VERTEX},
    "detect in pixels": {"task": {"kind": "detect"}},
    "discriminate in vertices": discriminate(0.1),
    "old_new in pixels": {"task": {"kind": "old_new"}},
    "old_new in vertices": {"task": {"kind": "old_new"}, "noise": VERTEX},
    "same_different in pixels": {"task": {"kind": "same_different"}},
    "same_different in vertices": {"task": {"kind": "same_different"}, "noise": VERTEX},
    "identify in a band": {"noise": {"band_cpd": [0.5, 2], "floor_sd": 0.02}},
    "interleaved, with own objects": {
        "noise": VERTEX,
        "sweep": {"session.exposure_s": [0.1, 0.5]},
        "design": {"interleave": ["session.exposure_s"], "objects_by_participant": True},
    },
}


def small_study(name):
    """With few trials and pixels, and two cells of any sweep."""
    sets = {"learned": "learned", "far": [[120, 40]]}
    study = {"objects": {}, "views": {"test": sets}} | PAIRINGS.get(name, {})
    if name not in PAIRINGS:
        study = tomllib.loads(preset_text(name))
    for table, values in {"task": {"trials": 50}, "image": {"pixels": 16}}.items():
        study[table] = study.get(table, {}) | values
    study["simulation"] = study.get("simulation", {}) | {"trials": 400}
    swept = [*flattened(study.get("sweep", {})).items()]
    study["sweep"] = {key: values[:2] for key, values in swept[:1]}
    observers = study.setdefault("observers", {"snapshot": {}, "affine": {}, "ideal": {}})
    observers.get("affine", {})["max_warps"] = 2048
    return study


def guesses(self, condition, shown, *, rng):
    return rng.integers(2, size=len(shown.values))


@pytest.mark.parametrize(
    "name",
    [
        pytest.param(name, marks=() if name == "identify in vertices" else pytest.mark.slow)
        for name in [*PAIRINGS, *preset_names()]
    ],
)
def test_one_participant_and_three_of_whom_one_guesses(tmp_path, monkeypatch, name):
    study, data = tmp_path / "study.toml", tmp_path / "data"
    study.write_text(tomli_w.dumps(small_study(name)), encoding="utf-8")
    for participant in ("a", "b", "guesser"):
        if participant == "guesser":
            monkeypatch.setattr(SimulatedParticipant, "answers", guesses)
        idealview.run(study, participant=participant, out=data, simulated=True)
    monkeypatch.undo()

    for folder, people in [(data / "guesser", {"guesser"}), (data, {"a", "b", "guesser"})]:
        out, bids = tmp_path / f"results-{len(people)}", tmp_path / f"bids-{len(people)}"
        analysis = idealview.analyze(folder, out=out)
        efficiency = analysis.efficiency
        assert set(efficiency.participant) == people
        assert "ok" not in set(efficiency.status[efficiency.participant == "guesser"])
        assert set(analysis.group.get("participants", [3])) == {3}
        page = (out / "report.html").read_text(encoding="utf-8")
        text = html.unescape(re.sub(r"<style.*?</style>|<[^>]*>", " ", page, flags=re.DOTALL))
        assert not re.search(r"\b(nan|None\W+[A-Z]|inf)\b|guesser \S+ did better", text)
        idealview.export(folder, bids=bids)
        assert set(pd.read_csv(bids / "participants.tsv", sep="\t").source_id) == people
    assert efficiency.efficiency.notna().any()

    plan = idealview.plan(study, runs=2, out=tmp_path / "plan", workers=1)
    assert set(plan.precision.observer) == set(efficiency.observer)
    assert (plan.duration.minutes > 0).all()
