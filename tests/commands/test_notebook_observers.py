"""Observers that are classes or instances in memory, and scoring arrays."""

import numpy as np
import pytest
from studies import VERTEX, discriminate, tables

import idealview as iv

STUDY = tables("snapshot", image={"pixels": 12}, task={"trials": 40}, trials=8000)


class Matcher:
    def __init__(self, knowledge):
        self.templates = knowledge.images[:, 0]

    def score(self, stimuli):
        errors = stimuli.values[:, None] - stimuli.contrast[:, None, None, None] * self.templates
        return -(errors**2).sum(axis=(2, 3)) / (2 * stimuli.sd[:, None] ** 2)


class Learner(Matcher):
    def __init__(self):
        self.templates = None

    def learn(self, knowledge):
        super().__init__(knowledge)


class PictureMatcher:
    def __init__(self, knowledge):
        self.templates = knowledge.images[:, 0]

    def score(self, stimuli):
        return np.einsum("thw,ohw->to", stimuli.pictures(), self.templates)


def test_a_class_and_instances_are_the_model_that_they_restate():
    learner, ready = Learner(), Matcher(iv.simulation.knowledge(STUDY))
    table = iv.simulate(STUDY, observer={"class": Matcher, "learner": learner, "ready": ready})
    assert table.observer.tolist() == ["snapshot", "class", "learner", "ready"]
    assert table.threshold[1] == table.threshold[2] == table.threshold[3]
    assert table.threshold[1] == pytest.approx(table.threshold[0], rel=0.05)
    assert learner.templates is None


def test_an_instance_learns_each_cell_afresh_and_in_other_processes(monkeypatch):
    class Local:  # which no other process can import, like one in a notebook
        name = "local"

        def learn(self, knowledge):
            self.templates = knowledge.images[:, 0]

        def score(self, stimuli):
            means = stimuli.contrast[:, None, None, None] * self.templates
            return -((stimuli.values[:, None] - means) ** 2).sum(axis=(2, 3))

    study = STUDY | {"objects": {}, "sweep": {"seed": [1, 2]}}
    monkeypatch.setattr("idealview.simulation.sweeps._MANY_CELLS", 2)
    thresholds = (
        iv.simulate(study, observer=Local()).pivot(index="seed", columns="observer").threshold
    )
    np.testing.assert_allclose(thresholds.local, thresholds.snapshot, rtol=0.05)


def test_it_can_take_part_be_planned_for_and_be_passed_to_the_analysis(tmp_path, caplog):
    study = iv.Study.of(STUDY).with_observers(Matcher)
    study = study.replace({"simulation.participant.observer": "Matcher"})
    assert iv.plan(study, runs=2).precision.observer.tolist() == ["snapshot", "Matcher"]
    folder = iv.run(study, participant="a", out=tmp_path, simulated=True)
    assert iv.analyze(folder).efficiency.observer.tolist() == ["snapshot"]
    assert "a session never runs code" in caplog.text
    assert iv.analyze(folder, observer="Matcher").efficiency.status[1] == "observer_failed"
    scores = (
        iv.analyze(folder, observer=Matcher)
        .scores.pivot(index="trial", columns="observer")
        .response
    )
    assert (scores.Matcher == scores.snapshot).all()


@pytest.mark.parametrize("projection", ["orthographic", "perspective"])
@pytest.mark.parametrize("style", ["line", "shaded"])
def test_on_vertex_trials_it_can_have_the_picture_that_a_person_sees(style, projection):
    class Looking(PictureMatcher):
        def score(self, stimuli):
            seen.append(
                (stimuli.values, stimuli.pictures(margin_pixels=40), stimuli[2:].pictures())
            )
            return super().score(stimuli)

    study, seen = (
        tables(
            "snapshot", noise=VERTEX, image={"style": style, "projection": projection, "pixels": 32}
        ),
        [],
    )
    trials = iv.simulation.draw_trials(study, 5, level=0.4, rng=0)
    iv.simulation.score(study, trials, observer=Looking)
    ((values, wide, cropped),) = seen
    assert values.shape == (5, 8, 2)
    np.testing.assert_allclose(cropped, wide[2:, 40:-40, 40:-40], atol=1e-4)
    for number, picture in enumerate(wide):
        (frame,) = trials.frames(number)
        np.testing.assert_allclose(
            picture, np.pad(frame, (len(picture) - len(frame)) // 2), atol=1e-4
        )


def test_an_observer_of_pictures_has_a_threshold_in_vertex_noise():
    ours, theirs = iv.simulate(
        tables("snapshot", noise=VERTEX, trials=1000), observer=PictureMatcher
    ).threshold
    assert 0.02 < theirs < ours / 2
    assert "passed on vertex noise" in iv.check_observer(PictureMatcher, noise="vertex")


@pytest.mark.parametrize(
    "given", [{}, {"noise": VERTEX}, discriminate(0.1), {"task": {"kind": "detect"}}]
)
def test_drawn_trials_are_at_the_criterion_at_the_simulated_threshold(given):
    study = tables(image={"pixels": 12}, trials=40_000, **given)
    level = iv.simulation.thresholds(study).one().estimate.value
    trials = iv.simulation.draw_trials(study, 20_000, level=level, rng=0)
    own = iv.simulation.score(
        study, trials.stimuli.tolist(), level=level, named=trials.truth.object
    )
    np.testing.assert_allclose(own, iv.simulation.score(study, trials), rtol=1e-5, atol=1e-5)
    assert np.mean(own.argmax(axis=1) == trials.truth.answer) == pytest.approx(0.75, abs=0.012)


@pytest.mark.parametrize(
    ("changes", "options", "message"),
    [
        ({}, {"stimuli": np.zeros((3, 10, 10))}, r"this study's is \(trials, 1, 12, 12\)"),
        ({}, {"stimuli": np.full((3, 12, 12), np.nan)}, "stimuli: .* NaN"),
        ({}, {"level": None}, "level: it is missing"),
        ({}, {"level": [1, 2]}, "one for each of the 3"),
        ({}, {"factors": {"view": "learned"}}, "Did you mean 'views'"),
        ({}, {"factors": {"views": "far"}}, "Choose from: 'learned'"),
        ({}, {"observer": 3}, "3 is none"),
        (
            {},
            {"observer": [Matcher, Matcher(iv.simulation.knowledge(STUDY))]},
            "two are called Matcher",
        ),
        ({}, {"observer": {"ideal": Matcher}}, "Choose another name"),
        ({"noise": {"sd": [0.1, 0.2]}}, {}, "noise_sd varies"),
        (
            {"noise": VERTEX, "image": {"style": "shaded"}},
            {"stimuli": np.zeros((3, 8, 2))},
            "reads depth",
        ),
        (discriminate(0.05), {"stimuli": np.zeros((3, 2, 8, 2))}, "named: "),
    ],
)
def test_arrays_that_cannot_be_scored_are_refused(changes, options, message):
    with pytest.raises(iv.InputError, match=message):
        iv.simulation.score(
            STUDY | changes, **{"stimuli": np.zeros((3, 12, 12)), "level": 0.1} | options
        )
