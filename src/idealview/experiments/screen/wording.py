"""The words and keys of one study: the usual ones for its task, unless it sets its own."""

import re
from dataclasses import dataclass
from string import digits

from idealview.config.session import Text
from idealview.config.study import Study
from idealview.errors import InputError
from idealview.experiments.screen.pages import key_label

_BY_TASK = {
    "identify": (
        "On each trial you will see one object.\nIt may be turned, faint or distorted.\n\n"
        "Press the key of the object that you saw.",
        "Which object was it?",
        [],
    ),
    "discriminate": (
        "On each trial you will be reminded of one object.\nThen you will see two distorted "
        "copies of it, which may be turned.\n\nChoose the copy that is more like the object.",
        "Which copy was more like the object?",
        ["Left", "Right"],
    ),
    "detect": (
        "On half of the trials an object appears, which may be very faint.\n\n"
        "Say whether you saw one.",
        "Was an object there?",
        ["No", "Yes"],
    ),
    "old_new": (
        "On each trial you will see one object.\nIt may be turned, faint or distorted.\n\n"
        "Say whether it is one of the objects that you learned.\nHalf of the time, it is.",
        "Was it one of the objects that you learned?",
        ["No", "Yes"],
    ),
}
_CLOSING_ADVICE = "\n\nLook at the cross before each trial. Accuracy matters more than speed."


@dataclass(frozen=True)
class Wording:
    instructions: str
    question: str
    go_on: str
    names: list[str]  # of the learned objects
    choices: list[str]
    keys: list[str]  # of the choices

    @classmethod
    def of(cls, study: Study) -> "Wording":
        text, keys = study.session.text, study.session.keys
        instructions, question, labels = _BY_TASK[study.task.kind]
        if len(text.choices) not in (0, study.choices):
            raise InputError(
                f"session.text.choices: {len(text.choices)} are listed, but the task has "
                f"{study.choices}. List one for each."
            )
        names = [filled(text.object, number=index + 1) for index in range(study.old_objects)]
        if study.task.kind == "identify":
            names = text.choices or names
        if study.session.fixation_s:
            instructions += _CLOSING_ADVICE
        return cls(
            text.instructions or instructions,
            text.question or question,
            filled(text.go_on, key=key_label(keys.go_on)),
            names,
            text.choices or labels or names,
            keys.for_choices(study.choices),
        )

    def characters(self, text: Text) -> str:
        """All that the pages may hold, but for cautions to the experimenter."""
        fixed = text.model_dump(exclude={"choices"}, exclude_none=True).values()
        lines = [*fixed, self.instructions, self.question, self.go_on, *self.choices]
        lines += [*map(key_label, self.keys), digits, ":"]
        return re.sub(r"\{(number|key|percent|done|total)\}", "", "".join(lines))


def filled(text: str, **values: object) -> str:
    """Text with these values in place of their names in braces. Other braces stay."""
    return re.sub(r"\{(\w+)\}", lambda found: str(values.get(found[1], found[0])), text)
