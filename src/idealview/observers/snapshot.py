"""`snapshot` knows the learned views and nothing more."""

from idealview.observers.banks import Bank
from idealview.observers.gaussians import GaussianObserver
from idealview.observers.interface import Knowledge, Observer
from idealview.observers.templates import TemplateObserver
from idealview.observers.warping import turned_observer, with_mirror_images


def snapshot(knowledge: Knowledge, *, rotation: bool = False, reflection: bool = False) -> Observer:
    if reflection:
        knowledge = with_mirror_images(knowledge)
    if knowledge.noise == "vertex":
        return GaussianObserver(knowledge.vertices, rotation=rotation, unseen=knowledge.unseen)
    if rotation:
        return turned_observer(knowledge)
    return TemplateObserver(Bank(knowledge, knowledge.views, knowledge.draw))
