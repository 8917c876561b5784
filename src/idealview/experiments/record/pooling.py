"""Which sessions measure the same thresholds, and so are analysed together."""

import json
import logging
from collections import defaultdict
from dataclasses import dataclass, replace
from typing import Any

from idealview.config.settings import differences, flattened, is_under
from idealview.config.stimuli import READING_KEYS
from idealview.errors import InputError
from idealview.experiments.experiment import Experiment
from idealview.experiments.record.base import Record

log = logging.getLogger(__name__)

# These cannot change a person's threshold, and keep sessions apart only where they are swept.
_INCIDENTAL = (
    "objects.paths",  # what the files hold is compared instead
    *(f"objects.{key}" for key in READING_KEYS),  # and so is how they were read
    "design.order",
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
        return replace(shortest, study=shortest.study.replace(changes))

    @property
    def notes(self) -> list[str]:
        keys = differences([_settings(each) for each in self.sessions])
        named = [key for key in _INCIDENTAL if any(is_under(each, key) for each in keys)]
        note = (
            f"Sessions of {self.sessions[0].header.study.name} are pooled, since they differ only "
            f"in settings that cannot change a person's threshold: {', '.join(named)}."
        )
        if "observers" in named:
            note += " Each observer has its latest session's options."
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


def designs_of(sessions: list[Record]) -> list[list[Record]]:
    """The sessions of each pool. Pools that differ only in whose objects they have are one."""
    designs: dict[str, list[Record]] = defaultdict(list)
    for pool in pools_of(sessions):
        first = pool.sessions[0]
        designs[json.dumps([first.header.study.name, _shared_design(first)], sort_keys=True)] += (
            pool.sessions
        )
    return list(designs.values())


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
        if is_under(key, *swept) or not is_under(key, *_INCIDENTAL)
    }


def _shared_design(session: Record) -> dict[str, Any]:
    """Participants who have objects of their own are in one design, though in separate pools."""
    design = _design(session)
    if session.header.study.design.objects_by_participant:
        design["objects_id"] = None
        if not (session.header.display and session.header.display.rig):
            design["deg_per_pixel"] = round(design["deg_per_pixel"], 9)
    return design


def _telling_settings(sessions: list[Record]) -> list[dict[str, Any]]:
    """For each session, the settings in which it differs from any other."""
    differing = differences([_shared_design(session) for session in sessions])
    if "noise.kind" in differing:  # which says already that the SDs are of another thing
        differing = {
            key: row
            for key, row in differing.items()
            if not is_under(key, "noise.sd", "noise.sd_deg")
            or len({repr(each) for each in row if each}) > 1
        }
    differing.pop("views.interleaved", None)  # it follows from what is swept
    full = [{key: row[index] for key, row in differing.items()} for index in range(len(sessions))]
    brief = [
        (study.name, {key: own[key] for key in own if key not in _DERIVED} | study.cell)
        for study, own in zip((each.header.study for each in sessions), full, strict=True)
    ]
    labelled = list(zip(brief, full, strict=True))
    return [
        long if any(each == short and other != long for each, other in labelled) else short[1]
        for short, long in labelled
    ]


def _warn_of_splits(sessions: list[Record]) -> None:
    """Say where one study's name stands for several designs, other than the cells of its sweep."""
    designs = defaultdict(list)
    for session in sessions:
        designs[session.header.study.name, session.header.study.cell_label].append(
            _shared_design(session)
        )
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
                f"{first.where} and {session.where} are both session {key[1]} of participant "
                f"{key[0]} in one study. Analyse only one of them."
            )
