"""Bringing the study that a session stored up to today's format."""

from copy import deepcopy
from typing import Any


def upgraded_study(study: dict[str, Any], format_version: int) -> dict[str, Any]:
    """The settings of `Study.in_full`, with the meaning that they had in that format."""
    study = deepcopy(study)
    if format_version < 2:
        study["session"]["choice_pictures"] = study["task"]["kind"] == "identify"
    return study
