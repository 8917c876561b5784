"""`snapshot` knows the learned views and nothing more."""

from idealview.observers.engines.banks import Bank
from idealview.observers.engines.gaussians import GaussianLikelihood
from idealview.observers.engines.templates import TemplateLikelihood
from idealview.observers.engines.warping import turned_likelihood, with_mirror_images
from idealview.observers.interface import Knowledge, Observer


def snapshot(knowledge: Knowledge, *, rotation: bool = False, reflection: bool = False) -> Observer:
    if reflection:
        knowledge = with_mirror_images(knowledge)
    if knowledge.noise == "vertex":
        return GaussianLikelihood(knowledge.vertices, rotation=rotation, unseen=knowledge.unseen)
    if rotation:
        return turned_likelihood(knowledge)
    return TemplateLikelihood(Bank(knowledge, knowledge.views, knowledge.draw))
