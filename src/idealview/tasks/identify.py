"""`identify`: which object is it? The answer is its index."""

from collections.abc import Sequence
from typing import ClassVar

from idealview.arrays import Floats, Ints
from idealview.tasks.base import Deal, Task, Words


class Identify(Task):
    kind: str = "identify"
    is_yes_no: ClassVar[bool] = False
    answers_are_objects = True

    def words(self, objects: int) -> Words:
        return Words(
            instructions="On each trial you will see one object.\nIt may be turned, faint or "
            "distorted.\n\nPress the key of the object that you saw.",
            question="Which object was it?",
            answers=[],
            methods=f"name which of the {objects} objects was shown",
            summary=f"Name one of {objects} objects",
            coding="the object's index, from 0",
        )

    def deal(self, turns: Ints, objects: int) -> Deal:
        return Deal(turns % objects, turns % objects)

    def evidence(self, scores: Sequence[Floats], learned_objects: int) -> Floats:
        return scores[0]
