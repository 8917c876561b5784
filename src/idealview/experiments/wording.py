"""The words of a session: the usual ones for its task, unless the study sets its own."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from string import ascii_uppercase

from idealview.config.blocking import stimulus_set
from idealview.config.study import Study
from idealview.experiments.experiment import Experiment
from idealview.stimuli.shapes import Pictures, Shape, radius_deg

_CLOSING_ADVICE = "\n\nLook at the cross before each trial. Accuracy matters more than speed."


@dataclass(frozen=True)
class Wording:
    """Of one cell."""

    instructions: str
    question: str
    names: list[str]  # of the learned objects
    choices: list[str]
    has_new_objects: bool = False  # which no earlier cell of the session taught
    set_name: str = ""  # where its block has several sets of stimuli
    cue: str = ""

    @classmethod
    def of(cls, study: Study, numbers: Sequence[object] = ()) -> "Wording":
        """`numbers` stand for the objects in their names, in place of 1, 2, ..."""
        text, words = study.session.text, study.words
        numbers = numbers or range(1, study.learned_objects + 1)
        names = [filled(text.object, number=number) for number in numbers]
        labels = text.choices if len(text.choices) == study.choices else list(words.answers)
        if study.task.answers_are_objects:
            names = labels or names
        usual = words.instructions + (_CLOSING_ADVICE if study.session.fixation_s else "")
        return cls(
            text.instructions or usual, text.question or words.question, names, labels or names
        )


def session_wordings(blocks: Sequence[Sequence[Experiment]]) -> list[list[Wording]]:
    """For each cell of each block. An object has one name throughout, and no two share one."""
    labels: dict[bytes, str] = {}
    numbers, are_new, sets = [], [], 0
    for experiment in (experiment for block in blocks for experiment in block):
        learned = experiment.scene.shapes[: experiment.study.learned_objects]
        shapes = [_identity(shape) for shape in learned]
        are_new.append(is_new := any(shape not in labels for shape in shapes))
        for number, shape in enumerate(shapes, start=1):
            labels.setdefault(shape, f"{_letters(sets)}{number}")
        numbers.append([labels[shape] for shape in shapes])
        sets += is_new
    cells = zip(numbers if sets > 1 else [[]] * len(numbers), are_new, strict=True)
    return [
        _of_block([each.study for each in block], [next(cells) for _ in block]) for block in blocks
    ]


def filled(text: str, **values: object) -> str:
    """Text with these values in place of their names in braces. Other braces stay."""
    return re.sub(r"\{(\w+)\}", lambda found: str(values.get(found[1], found[0])), text)


def _of_block(studies: list[Study], objects: list[tuple[list[str], bool]]) -> list[Wording]:
    sets = list(dict.fromkeys(map(stimulus_set, studies)))
    has_several_tasks = len({study.task.kind for study in studies}) > 1
    wordings = []
    for study, (numbers, is_new) in zip(studies, objects, strict=True):
        wording, set_name = Wording.of(study, numbers), ""
        if len(sets) > 1:
            set_name = filled(study.session.text.set, number=sets.index(stimulus_set(study)) + 1)
        cue = f"{set_name}\n{wording.question if has_several_tasks else ''}".strip()
        wordings.append(replace(wording, has_new_objects=is_new, set_name=set_name, cue=cue))
    return wordings


def _identity(shape: Shape) -> bytes:
    """The same for one object at any size."""
    if isinstance(shape, Pictures):
        return shape.views[:1].tobytes()
    rounded = (shape.vertices / radius_deg(shape)).round(6) + 0.0
    return rounded.tobytes() + getattr(shape, "form", "").encode()


def _letters(index: int) -> str:
    """A to Z, and then AA."""
    rest, last = divmod(index, len(ascii_uppercase))
    return (_letters(rest - 1) if rest else "") + ascii_uppercase[last]
