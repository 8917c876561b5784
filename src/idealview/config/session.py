"""The [session] and [training] tables: what a person sees and does around each trial."""

from string import ascii_lowercase, digits
from typing import Annotated, Self

from pydantic import AfterValidator, Field, model_validator

from idealview.config.settings import Settings
from idealview.errors import InputError, suggest

# The names that PsychoPy gives on every system. The keypad's digits count as digits.
KEY_NAMES = (
    *digits,
    *ascii_lowercase,
    *(f"f{number}" for number in range(1, 13)),
    *("space", "return", "escape", "tab", "backspace", "left", "right", "up", "down"),
    *("comma", "period", "slash", "semicolon", "minus", "equal", "lctrl", "rctrl"),
)
_ANSWER_KEYS = [*digits[1:], *ascii_lowercase]


def _known_key(name: str) -> str:
    if name not in KEY_NAMES:
        raise InputError(f"no key is named {name!r}. {suggest(name, KEY_NAMES)}")
    return name


Key = Annotated[str, AfterValidator(_known_key)]
Seconds = Annotated[float, Field(ge=0, le=600)]
Duration = Annotated[float, Field(gt=0, le=600)]
Words = Annotated[str, Field(max_length=4000)]


class Keys(Settings):
    go_on: Key = "space"
    stop: Key = "escape"
    answers: list[Key] = []  # in the order of the responses: 0, 1, ...

    def for_choices(self, count: int) -> list[str]:
        """A key for each choice: those that were set, or else 1 to 9 and then the letters."""
        keys = self.answers or [key for key in _ANSWER_KEYS if key not in (self.go_on, self.stop)]
        if len(keys) < count:
            raise InputError(
                f"session.keys.answers: {count} choices need {count} keys, but there are "
                f"{len(keys)}. List a key for each, or use fewer objects."
            )
        return keys[:count]

    @model_validator(mode="after")
    def _distinct(self) -> Self:
        keys = [self.go_on, self.stop, *self.answers]
        if twice := [key for key in keys if keys.count(key) > 1]:
            raise InputError(f"{twice[0]!r} has two meanings. Give each its own key.")
        return self


class Text(Settings):
    """Every word that a participant reads. Names in braces are filled in."""

    instructions: Words | None = None  # these three follow the task unless they are set
    question: Words | None = None
    choices: list[Words] = []
    object: Words = "Object {number}"
    go_on: Words = "Press {key} to go on"
    learning: Words = "First, get to know the objects.\nLook at each one with care."
    test: Words = "Now name each object that you see."
    test_question: Words = "Which object was it?"
    test_again: Words = "You named {percent}% correctly.\nHere are the objects again."
    part: Words = "Part {part} of {parts}"
    new_objects: Words = "This part has new objects."
    same_objects: Words = "The objects are the same as before."
    set: Words = "Set {number}"
    sets: Words = "Before each trial, you will be told which set it is from."
    practice: Words = "Now a few trials for practice."
    start: Words = "The experiment starts now.\nSome trials will be hard. If unsure, guess."
    resume: Words = "Welcome back.\n{done} of {total} trials are done."
    correct: Words = "Correct"
    wrong: Words = "Wrong"
    right_answer: Words = "The right answer: {answer}"
    too_slow: Words = "Too slow"
    rest: Words = "Take a break.\n{done} of {total} trials are done."
    closing: Words = "Finished. Thank you!\n{total} trials, {percent}% correct."


class SessionSettings(Settings):
    exposure_s: Duration = 0.5
    until_response: bool = False  # leave the stimulus on, in place of `exposure_s`
    fixation_s: Seconds = 0.5
    gap_s: Seconds = 0.1  # so that the cross does not mask the stimulus
    cue_s: Duration = 1.0  # of the object that `discriminate` names, or of a set of objects
    interval_s: Seconds = 0.5  # the blank between the two views of `same_different`
    mask_s: Seconds = 0
    response_limit_s: Duration | None = None  # from the stimulus's onset
    choice_pictures: bool = False  # in `identify`, a learned view beside each answer
    feedback: bool = False
    feedback_s: Duration = 0.5
    practice_trials: int = Field(8, ge=0, le=10_000)
    break_every: int = Field(100, ge=0)
    font: str | None = None  # a font file, for scripts that the usual one lacks
    keys: Keys = Keys()
    text: Text = Text()

    @model_validator(mode="after")
    def _times_agree(self) -> Self:
        if self.until_response and self.changed("exposure_s"):
            raise InputError("exposure_s has no effect with until_response. Remove one.")
        shown_s = 0 if self.until_response else self.exposure_s + self.mask_s
        if self.response_limit_s and self.response_limit_s <= shown_s:
            raise InputError(
                "response_limit_s counts from the stimulus's onset, so it would end before the "
                f"choices appear. Set it above {shown_s:g}."
            )
        return self


class Training(Settings):
    view_s: Duration | None = None  # None is self-paced
    rock_deg: float = Field(0, ge=0, le=180)  # to each side, about the vertical
    rock_period_s: float = Field(2.0, ge=0.2, le=60)
    repeats: int = Field(1, ge=1, le=1000)  # of each view, in a round
    accuracy: float | None = Field(None, gt=0, le=1)  # what the naming test must reach
    test_repeats: int = Field(2, ge=1, le=1000)  # of each view, in a test
    max_rounds: int = Field(10, ge=1)
