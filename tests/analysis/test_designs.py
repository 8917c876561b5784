"""Simulated sessions of known efficiency, through `analyze` and `fit`."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import t as student

import idealview
from idealview import InputError
from idealview.analysis import efficiency
from idealview.config.study import Study
from idealview.experiments.experiment import Experiment
from idealview.experiments.session import Session

BASE = {
    "objects": {"count": 4},
    "views": {"learned": [[30, 15]]},
    "image": {"pixels": 24, "field_deg": 4},
    "task": {"trials": 200},
    "observers": {"ideal": {}},
    "simulation": {"trials": 2000, "participant": {"efficiency": 0.25, "lapse": 0}},
}
BANDS = [[0.25, 0.5], [0.5, 1], [1, 2]]
FIT = {"level": "level", "correct": "correct"}


class Correlator:
    def __init__(self, knowledge):
        self.templates = knowledge.images[:, 0]

    def score(self, stimuli):
        return np.tensordot(stimuli.values, self.templates, axes=[(1, 2), (1, 2)])


def run(folder, changes, people="a"):
    study = Study.of(BASE).replace(changes)
    for who in people:
        idealview.run(study, participant=who, simulated=True, out=folder / "data")
    return study, idealview.analyze(folder / "data", out=folder / "out")


def stored_trials(folder, who="a"):
    return [pd.read_csv(path) for path in sorted((folder / "data" / who).rglob("trials.csv"))]


def assert_near_a_quarter(table):
    """Within four standard errors, so that it holds for any seed."""
    errors = np.log(table.high / table.low) / 3.92
    assert (np.abs(np.log(table.efficiency / 0.25)) < 4 * errors).all()


@pytest.mark.parametrize("noise", [{"sd": [0.1]}, {"kind": "vertex"}])
def test_same_different_is_fitted_free_of_bias_by_both_commands(tmp_path, noise):
    study, analysis = run(tmp_path, {"task.kind": "same_different", "noise": noise})
    assert_near_a_quarter(analysis.efficiency)
    assert analysis.people[0].curve.is_bias_free
    (ideal,) = idealview.simulation.thresholds(study)
    assert efficiency(analysis.people[0], ideal).value == analysis.efficiency.efficiency[0]
    assert analysis.confusion.empty
    assert set(analysis.detection.observer) == {"participant", "ideal"}
    assert all(image.responses == ["same"] for image in analysis.classification_images)
    (trials,) = stored_trials(tmp_path)
    for model in [{"study": study}, {"ideal": idealview.simulate(study)}]:
        row = idealview.fit(trials, chance=0.5, **FIT, **model).iloc[0]
        assert row.accuracy == "bias_free"
        assert row.efficiency == pytest.approx(analysis.efficiency.efficiency[0], rel=0.02)
        with pytest.raises(InputError, match="--answer"):
            idealview.fit(trials[["level", "correct"]], chance=0.5, **FIT, **model)


def test_band_noise_gets_nothing_that_assumes_white_noise(tmp_path):
    study, analysis = run(tmp_path, {"noise": {"sd": [0, 0.1, 0.2], "band_cpd": [0.5, 1]}})
    assert_near_a_quarter(analysis.efficiency)
    assert analysis.equivalent_noise.empty
    assert analysis.classification.empty
    assert not {"e_over_n", "noise_density_deg2"} & set(analysis.thresholds)
    assert analysis.consistency.noise_sd.tolist() == [0, 0.1, 0.2]  # the floor is noise too
    (trials,) = stored_trials(tmp_path)
    fits = idealview.fit(trials.assign(band_cpd="[0.5, 1]"), chance=0.25, study=study, **FIT)
    assert fits.efficiency.tolist() == pytest.approx(analysis.efficiency.efficiency.tolist())
    for band, model in [("[1, 2]", study), ("[0.5, 1]", BASE | {"noise": {"sd": [0, 0.1, 0.2]}})]:
        with pytest.raises(InputError, match=r"noise\.band_cpd"):
            idealview.fit(trials.assign(band_cpd=band), chance=0.25, study=model, **FIT)
    energies = pd.DataFrame({"N": [1, 2, 4], "E": [2, 3, 5]})
    with pytest.raises(InputError, match="no single density"):
        idealview.fit_noise(energies, noise="N", energy="E", criterion=0.75, study=study)


@pytest.mark.parametrize("interleave", [[], ["noise.band_cpd"]])
def test_bands_give_curves_against_their_centre_frequencies(tmp_path, interleave):
    sweep = {"sweep": {"noise.band_cpd": BANDS}, "design.interleave": interleave}
    study, analysis = run(tmp_path, sweep, "ab")
    curves = analysis.efficiency_curves
    assert set(curves.axis) == {"noise.band_cpd"}
    alone, group = curves[curves.participant == "a"], curves[curves.participant.isna()]
    assert alone.x.tolist() == pytest.approx(np.sqrt(np.prod(BANDS, axis=1)))
    assert_near_a_quarter(alone)
    for band, row, mean in zip(BANDS, alone.itertuples(), group.itertuples(), strict=True):
        a, b = analysis.people.select({"noise.band_cpd": band})
        assert row.threshold == a.estimate.value
        assert row.model_threshold == pytest.approx(analysis.model_for(a).estimate.value)
        assert mean.threshold == pytest.approx(np.sqrt(a.estimate.value * b.estimate.value))
    (figure,) = (tmp_path / "out" / "figures").glob("efficiency-by-*")
    assert ">Threshold contrast<" in figure.read_text(encoding="utf-8")
    assert "Centre of noise band" in figure.read_text(encoding="utf-8")

    people = analysis.people.select(participant="a")
    trials = pd.concat(p.trials.assign(band_cpd=str(p.factors["noise.band_cpd"])) for p in people)
    fits = idealview.fit(trials, chance=0.25, ideal=idealview.simulate(study), **FIT)
    assert sorted(fits.efficiency) == pytest.approx(sorted(alone.efficiency))


def test_participants_with_objects_of_their_own_are_one_group(tmp_path):
    sets = {"learned": [[30, 15]], "near": [[45, 15]], "far": [[90, 15]]}
    changes = {"design.objects_by_participant": True, "views.test": sets, "task.trials": 100}
    study, analysis = run(tmp_path, changes, "abc")
    assert analysis.group.views.tolist() == list(sets)
    assert set(analysis.group.participants) == set(analysis.group.object_sets) == {3}
    assert len(analysis.efficiency) == 9

    people = analysis.people.select(views="learned")
    models = [analysis.model_for(person) for person in people]
    assert [model.participant for model in models] == list("abc")
    assert len({model.estimate.value for model in models}) == 3
    logs = np.log([efficiency(*pair).value for pair in zip(people, models, strict=True)])
    row = analysis.group.iloc[0]
    assert (row.efficiency, row.df) == pytest.approx((np.exp(logs.mean()), 2))
    assert np.log(row.high / row.efficiency) >= student.ppf(0.975, 2) * logs.std(ddof=1) / 3**0.5
    with pytest.raises(InputError, match="participant's objects is a for the person and b"):
        efficiency(people[0], models[1])

    alone = idealview.analyze(tmp_path / "data" / "b")
    for name in ("thresholds", "efficiency", "viewpoint"):
        table = analysis.tables[name].query("participant == 'b'").reset_index(drop=True)
        pd.testing.assert_frame_equal(table, alone.tables[name], check_dtype=False)
    assert analysis.efficiency_curves.participants.max() == 3
    methods = (tmp_path / "out" / "methods.txt").read_text(encoding="utf-8")
    assert methods.count("Study ") == 1
    assert "(3 participants, 3 sessions)" in methods
    assert "drawn afresh for each participant" in methods

    trials = pd.concat(person.trials for person in people)
    with pytest.raises(InputError, match="objects of their own"):
        idealview.fit(trials, chance=0.25, study=study, **FIT)
    by = ["participant", "views"]
    fits = idealview.fit(trials, chance=0.25, ideal=analysis.thresholds, by=by, **FIT)
    assert np.log(fits.efficiency).tolist() == pytest.approx(logs)


def test_an_interleaved_factor_is_confounded_with_nothing(tmp_path):
    tests = [{"shown": [[45, 15]]}, {"shown": [[90, 15]]}]
    changes = {"sweep": {"views.test": tests}, "design.interleave": ["views.test"]}
    _, analysis = run(tmp_path, changes | {"task.trials": 60})
    assert set(analysis.efficiency_curves.axis) == {"views.test.shown"}


def test_external_sessions_are_a_group_apart_and_take_a_users_observer(tmp_path):
    study = Study.of(BASE).replace({"task": {"kind": "detect", "trials": 80}})
    sessions = [Session.start(study, participant=who, out=None) for who in "ab"]
    for session in sessions:
        while (trial := session.ask()) is not None:
            session.tell(int(trial.frames.max() > 0.35))
    simulated = idealview.run(study, participant="c", simulated=True, out=tmp_path / "data")
    analysis = idealview.analyze(*sessions, simulated, observer=Correlator, out=tmp_path / "out")
    assert analysis.group[["mode", "observer", "participants"]].to_numpy().tolist() == [
        ["external", "ideal", 2],
        ["external", "Correlator", 2],
    ]
    image = analysis.classification_images.one(participant="a", observer="participant")
    assert image.p_value == analysis.classification.set_index("participant").p_value["a"]
    assert image.z.shape == (1, 24, 24)


@pytest.mark.parametrize("kind", ["class", "instance"])
def test_fit_takes_a_study_as_a_dict_and_a_users_observer_as_code(kind):
    study = Study.of(BASE)
    knowledge = Experiment.of(study).knowledge(study.noise)
    observer = Correlator if kind == "class" else Correlator(knowledge)
    simulated = idealview.simulate(BASE, observer=observer)
    expected = simulated.set_index("observer").loc["Correlator"]
    table = pd.DataFrame({"x": [0.1, 0.2, 0.4, 0.8], "k": [30, 50, 80, 99]})
    options = {"level": "x", "correct": "k", "total": 100, "chance": 0.25, "observer": observer}
    for model in [{"study": BASE}, {"ideal": simulated}]:
        assert idealview.fit(table, **options, **model).model_threshold[0] == expected.threshold
    energies = pd.DataFrame({"N": [1, 2, 4]}).assign(E=lambda t: 10 * expected.e_over_n * (t.N + 1))
    row = idealview.fit_noise(
        energies, noise="N", energy="E", criterion=0.75, study=study, observer=observer
    )
    assert row.efficiency[0] == pytest.approx(0.1)


def test_holms_correction_covers_every_cell_of_a_sweep(tmp_path):
    changes = {
        "sweep.session.exposure_s": [0.1, 0.2, 0.4],
        "views.test": {"learned": "learned", "far": [[90, 0]]},
    }
    _, analysis = run(tmp_path, changes | {"task.trials": 100}, "abc")
    for table, tests in [(analysis.contrasts, 3), (analysis.group, 6)]:
        p = table.sort_values("p_value")
        stepped = np.maximum.accumulate(p.p_value * np.arange(tests, 0, -1)).clip(upper=1)
        np.testing.assert_allclose(p.p_holm, stepped)
