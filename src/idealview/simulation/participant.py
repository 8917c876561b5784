"""A simulated participant: an observer with internal noise and lapses, as [simulation] has it."""

import numpy as np

from idealview.arrays import Floats, Ints
from idealview.config.condition import Condition
from idealview.experiments.blocks import Layout
from idealview.experiments.experiment import Experiment
from idealview.experiments.session import Session
from idealview.progress import bar
from idealview.simulation.model_thresholds import ModelSimulator
from idealview.tasks.model import decide
from idealview.tasks.presentation import Presentation


class SimulatedParticipant:
    def __init__(self, experiment: Experiment) -> None:
        self._settings, self._camera = (
            experiment.study.simulation.participant,
            experiment.scene.camera,
        )
        simulator = ModelSimulator(experiment, self._settings.observer)
        self._models = {each: simulator.as_tuned(each) for each in experiment.conditions}

    def evidence(
        self, condition: Condition, shown: Presentation, *, rng: np.random.Generator
    ) -> Floats:
        """For each answer, after the noise that leaves it its efficiency against itself without."""
        settings, model = self._settings, self._models[condition]
        seen, variance = model.seen(shown), shown.sds[:, 0] ** 2
        total_variance = (variance + settings.equivalent_noise_sd**2) / settings.efficiency
        noise = condition.noise.draw(seen.values.shape, self._camera, rng=rng)
        return model.evidence(seen.with_more_noise(noise, np.sqrt(total_variance - variance)))

    def answers(
        self, condition: Condition, shown: Presentation, *, rng: np.random.Generator
    ) -> Ints:
        """The answers to a batch of trials. On a lapse, every answer is equally likely."""
        scores = self.evidence(condition, shown, rng=rng)
        scores[rng.random(len(scores)) < self._settings.lapse] = 0
        return decide(scores, rng.random(scores.shape))


def simulated_session(layout: Layout) -> Session:
    """Let the study's simulated participant answer all the trials that are left."""
    blocks = {cell.number: block for block in layout.blocks for cell in block}

    def participants_of(number: int) -> dict[int, SimulatedParticipant]:
        with layout.study.located():
            return {cell.number: SimulatedParticipant(cell.experiment) for cell in blocks[number]}

    cells = layout.cells_to_run
    participants = participants_of(cells[0].number) if cells else {}  # before anything is stored
    left = sum(cell.trials_left for cell in cells)
    with Session.of(layout) as session, bar(layout.study.name, left) as advance:
        while (trial := session.ask()) is not None:
            assert trial.presentation is not None
            if trial.cell not in participants:
                participants = participants_of(trial.cell)
            answers = participants[trial.cell].answers(
                trial.condition, trial.presentation, rng=trial.rng
            )
            session.tell(int(answers[0]))
            advance(1)
    return session
