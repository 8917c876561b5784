"""Bringing the study that a session stored up to today's format."""

from copy import deepcopy
from typing import Any

from idealview.config.stimuli import READING_KEYS


def upgraded_study(study: dict[str, Any], format_version: int) -> dict[str, Any]:
    """The settings of `Study.in_full`, with the meaning that they had in that format."""
    study = deepcopy(study)
    if format_version < 2:
        study["session"]["choice_pictures"] = study["task"]["kind"] == "identify"
        for key in READING_KEYS:  # its objects are stored, however their files are read today
            study["objects"].pop(key, None)
    return study
