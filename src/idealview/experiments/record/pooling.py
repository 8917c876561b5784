"""Which sessions measure the same thresholds, and so are analysed together."""

import json
import logging
from collections import defaultdict
from dataclasses import dataclass, replace
from typing import Any

from idealview.config.settings import differences, flattened
from idealview.config.stimuli import READING_KEYS
from idealview.errors import InputError
from idealview.experiments.experiment import Experiment
from idealview.experiments.record.stored import Record

log = logging.getLogger(__name__)

# These cannot change a person's threshold, and keep sessions apart only where they are swept.
_INCIDENTAL = (
    "objects.paths",  # what the files hold is compared instead
    *(f"objects.{key}" for key in READING_KEYS),  # and so is how they were read
    "observers",
    "procedure",
    "session.break_every",
    "session.font",
    "session.keys",
    "session.text",
    "simulation.trials",
    "task.double_pass",
    "task.trials",
    "training.max_rounds",
)
_DERIVED = ("objects_id", "deg_per_pixel")  # shown only where nothing else differs


@dataclass(frozen=True, eq=False)
class Pool:
    """Sessions of one design."""

    sessions: list[Record]
    settings: dict[str, Any]  # those that set it apart from the other pools

    @property
    def experiment(self) -> Experiment:
        """The shortest session's, with the most simulated trials and the observers of all.

        An observer has the options of the latest session that lists it.
        """
        by_age = sorted(self.sessions, key=lambda each: each.header.started)
        studies = [each.header.study for each in by_age]
        shortest = min(by_age, key=lambda each: each.header.study.session_trials).experiment
        changes = {
            "observers": dict(item for study in studies for item in study.observers.items()),
            "simulation": max((each.simulation for each in studies), key=lambda each: each.trials),
        }
        return replace(shortest, study=shortest.study.model_copy(update=changes))

    @property
    def notes(self) -> list[str]:
        keys = differences([_settings(each) for each in self.sessions])
        named = [key for key in _INCIDENTAL if any(_is_under(each, key) for each in keys)]
        note = (
            f"Sessions of {self.sessions[0].header.study.name} are pooled, since they differ only "
            f"in settings that cannot change a person's threshold: {', '.join(named)}."
        )
        note += " Each observer has its latest session's options." * ("observers" in named)
        return [note] if named else []


def pools_of(sessions: list[Record]) -> list[Pool]:
    by_design = defaultdict(list)
    for session in sessions:
        key = json.dumps([session.header.study.name, _design(session)], sort_keys=True)
        by_design[key].append(session)
    groups = list(by_design.values())
    for group in groups:
        _refuse_copies(group)
    firsts = [group[0] for group in groups]
    _warn_of_splits(firsts)
    return [Pool(*pair) for pair in zip(groups, _telling_settings(firsts), strict=True)]


def _settings(session: Record) -> dict[str, Any]:
    """By dotted key."""
    header = session.header
    settings = header.study.model_dump(exclude={"name", "cell"})
    settings["views"]["test"] = json.dumps(settings["views"]["test"])  # their order matters
    if header.mode != "simulated":
        del settings["simulation"]["participant"]
    derived = header.scene.digest[:8], header.deg_per_pixel
    return flattened(settings) | dict(zip(_DERIVED, derived, strict=True))


def _design(session: Record) -> dict[str, Any]:
    swept = session.header.study.cell
    return {
        key: value
        for key, value in _settings(session).items()
        if _is_under(key, *swept) or not _is_under(key, *_INCIDENTAL)
    }


def _is_under(key: str, *tables: str) -> bool:
    return f"{key}.".startswith(tuple(f"{table}." for table in tables))


def _telling_settings(sessions: list[Record]) -> list[dict[str, Any]]:
    """For each session, the settings in which it differs from any other."""
    differing = differences([_design(session) for session in sessions])
    full = [{key: row[index] for key, row in differing.items()} for index in range(len(sessions))]
    brief = [
        (study.name, {key: own[key] for key in own if key not in _DERIVED} | study.cell)
        for study, own in zip((each.header.study for each in sessions), full, strict=True)
    ]
    return [
        short[1] if brief.count(short) == 1 else long
        for short, long in zip(brief, full, strict=True)
    ]


def _warn_of_splits(sessions: list[Record]) -> None:
    """Say where one study's name stands for several designs, other than the cells of its sweep."""
    designs = defaultdict(list)
    for session in sessions:
        designs[session.header.study.name, session.header.study.cell_label].append(_design(session))
    for (name, _), own in designs.items():
        if keys := differences(own):
            log.warning(
                f"Sessions of {name} differ in {', '.join(keys)}, so they are fitted apart."
            )


def _refuse_copies(sessions: list[Record]) -> None:
    seen: dict[tuple[str, str], Record] = {}
    for session in sessions:
        key = session.header.participant, session.header.session
        if (first := seen.setdefault(key, session)) is not session:
            raise InputError(
                f"{first.folder} and {session.folder} are both session {key[1]} of participant "
                f"{key[0]} in one study. Analyse only one of them."
            )
