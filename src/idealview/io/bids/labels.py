"""The labels of subjects, sessions and tasks. One that a data set has given never moves."""

import re
import unicodedata
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass
from hashlib import blake2s
from itertools import chain, count
from pathlib import Path
from typing import Any, TypeVar

from idealview.experiments.record.base import Record
from idealview.io.bids.earlier import exported_sessions, participant_rows

Key = TypeVar("Key", bound=Hashable)
Subject = tuple[str, bool]  # a model is never the same subject as a person, whatever their IDs

_ENTITIES = re.compile(r"sub-([^_]+)_ses-([^_]+)_task-([^_]+)_")


@dataclass(frozen=True)
class Labels:
    subjects: dict[Subject, str]
    visits: dict[str, str]  # by session ID
    tasks: dict[int, str]  # by the index of a study

    @classmethod
    def of(cls, studies: list[list[Record]], dataset: Path) -> "Labels":
        """`studies` holds the sessions of each design."""
        subjects: dict[Subject, str] = {}
        visits: dict[str, str] = {}
        tasks: dict[tuple[Any, ...], str] = {}
        for row in participant_rows(dataset):
            if row.get("source_id") and row.get("mode") not in (None, "n/a"):
                label = row["participant_id"].removeprefix("sub-")
                subjects[row["source_id"], row["mode"] == "simulated"] = label
        for path, header in exported_sessions(dataset):
            if entities := _ENTITIES.match(path.name):
                subjects[_subject(header)], visits[header["session"]], task = entities.groups()
                tasks |= dict.fromkeys(_identities(header), task)
        headers = [[each.header.model_dump(mode="json") for each in group] for group in studies]
        by_age = sorted(chain(*headers), key=lambda header: header["started"])
        others = [path.name.removeprefix("sub-") for path in dataset.glob("sub-*")]
        task_names = {index: task_name(group[0]) for index, group in enumerate(studies)}
        return cls(
            _labels({_subject(each): each["participant"] for each in by_age}, subjects, others),
            _labels({each["session"]: each["session"] for each in by_age}, visits),
            _labels(task_names, _earlier_tasks(headers, tasks), tasks.values()),
        )

    def subject(self, session: Record) -> str:
        return self.subjects[session.header.participant, session.header.mode == "simulated"]


def task_name(session: Record) -> str:
    study = session.header.study
    return " ".join([study.name, *map(str, study.cell.values())])


def _subject(header: dict[str, Any]) -> Subject:
    return header["participant"], header["mode"] == "simulated"


def _identities(header: dict[str, Any]) -> list[tuple[Any, ...]]:
    """Of this very session, and of any that was run again in its place."""
    study = header["study"]
    place = *_subject(header), header["session"], study["name"], repr(study["cell"])
    return [(*place, header["started"]), place]


def _earlier_tasks(
    studies: list[list[dict[str, Any]]], tasks: dict[tuple[Any, ...], str]
) -> dict[int, str]:
    earlier: dict[int, str] = {}
    for closeness in (0, 1):
        for index, headers in enumerate(studies):
            for header in headers:
                label = tasks.get(_identities(header)[closeness])
                if label and label not in earlier.values():
                    earlier.setdefault(index, label)
    return earlier


def _labels(
    names: Mapping[Key, str], earlier: Mapping[Key, str], others: Iterable[str] = ()
) -> dict[Key, str]:
    """Letters and digits for each name, distinct even where the file system ignores case.

    A name that BIDS allows is its own label, unless an `earlier` one has that. The rest are served
    in order, and also avoid the labels of `others`.
    """
    labels = {key: earlier[key] for key in names if key in earlier}
    taken = {label.lower() for label in earlier.values()}
    reserved = {name.lower() for name in chain(names.values(), others)}
    new = [key for key in names if key not in labels]
    for key in sorted(new, key=lambda key: _stem(names[key]) != names[key]):
        stem = _stem(names[key])
        avoided = taken | (reserved - {names[key].lower()})
        options = chain([stem], (f"{stem}x{number}" for number in count(2)))
        labels[key] = next(each for each in options if each.lower() not in avoided)
        taken.add(labels[key].lower())
    return labels


def _stem(name: str) -> str:
    """Where letters of another script are dropped, a hash of the name stands for them."""
    plain = unicodedata.normalize("NFKD", name)
    stem = re.sub("[^A-Za-z0-9]", "", plain)[:64]
    if stem and not any(each.isalnum() and not each.isascii() for each in plain):
        return stem
    return f"{stem}x{blake2s(plain.encode(), digest_size=3).hexdigest()}"
