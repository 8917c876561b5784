"""Bringing the study that a session stored up to today's format."""

from copy import deepcopy
from typing import Any

from idealview.config.stimuli import READING_KEYS
from idealview.config.study import Study

_FORMAT_1_WIDTHS = {"matrix_sd": 0.25, "shift_sd_deg": 0.1}
_NEWER_WORDS = ("right_answer", "part", "new_objects", "same_objects", "set", "sets")


def continued_study(study: Study, format_version: int) -> Study:
    """A cell of a sweep, as it is run in a session that began in this format."""
    if format_version > 1:
        return study
    settings = upgraded_study(study.in_full(), format_version)
    observers = {
        name: table if study.observer(name).is_users_own else settings["observers"][name]
        for name, table in study.observers.items()
    }
    pictures = settings["session"]["choice_pictures"]
    return study.replace({"observers": observers, "session.choice_pictures": pictures})


def upgraded_study(study: dict[str, Any], format_version: int) -> dict[str, Any]:
    """The settings of `Study.in_full`, with the meaning that they had in that format."""
    study = deepcopy(study)
    if format_version < 2:
        study["session"]["choice_pictures"] = study["task"]["kind"] == "identify"
        for key in READING_KEYS:  # its objects are stored, however their files are read today
            study["objects"].pop(key, None)
        for key in _NEWER_WORDS:  # so they can be translated before it resumes
            study["session"]["text"].pop(key, None)

        # Defaults were stored like any other value, so these are taken never to have been set.
        ideal, affine = (study["observers"].get(name, {}) for name in ("ideal", "affine"))
        if ideal:
            ideal["depth"] = None
        if ideal.get("poses") == "tested":
            ideal["poses"] = "session"
        affine |= {key: None for key, width in _FORMAT_1_WIDTHS.items() if affine.get(key) == width}
    return study
