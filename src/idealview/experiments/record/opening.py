"""Opening the records that a command names, and saying what is in doubt about them."""

import logging
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from os import PathLike
from typing import Protocol, runtime_checkable

from idealview.errors import InputError
from idealview.experiments.record.base import Record
from idealview.experiments.record.conflict_copies import stray_answers
from idealview.experiments.record.names import likeness
from idealview.experiments.record.stored import JOURNAL, TRIALS, StoredRecord, find_sessions
from idealview.files import StrPath

log = logging.getLogger(__name__)


@runtime_checkable
class HasRecords(Protocol):
    """A `Session`."""

    def stored(self) -> StrPath | list[Record]:
        """Its folder or, if it has none, its records."""


Sessions = StrPath | HasRecords | Sequence[StrPath | HasRecords]


def open_sessions(given: Iterable[Sessions]) -> list[Record]:
    """The records of these sessions, or of those at or under these paths, that hold any trials."""
    single = (str, PathLike, HasRecords)
    listed = [one for each in given for one in ([each] if isinstance(each, single) else each)]
    places = [each.stored() if isinstance(each, HasRecords) else each for each in listed]
    records = [record for each in places if isinstance(each, list) for record in each]
    paths = [each for each in places if not isinstance(each, list)]
    if paths or not records:
        records += [StoredRecord.open(folder) for folder in find_sessions(paths)]
    if not any(record.rows for record in records):
        raise InputError(f"{records[0].where}: it holds no trials yet. Run the session first.")
    for record in (each for each in records if not each.is_finished):
        log.warning(
            f"{record.where} is unfinished, with {record.trials_done} of "
            f"{record.header.study.session_trials} trials done."
        )
    _warn_of_lookalikes(records)
    return [record for record in dict.fromkeys(records) if record.rows]


def _warn_of_lookalikes(sessions: list[Record]) -> None:
    """`run` refuses them, but data folders may have been merged."""
    spellings = defaultdict(set)
    for header in (session.header for session in sessions):
        spellings[likeness(header.participant, header.mode)].add(header.participant)
    for names in (sorted(each) for each in spellings.values() if len(each) > 1):
        log.warning(
            f"{' and '.join(names)} are taken as different participants. If they are one, give "
            "them one ID in their session.json files."
        )


def doubts_about(session: Record) -> Iterator[str]:
    """What a reader of the results should know of the state of a session's record."""
    if not isinstance(session, StoredRecord):
        return
    table, rows = session.folder / TRIALS, session.rows
    if problem := stray_answers(session):
        yield problem
    if session.listed < len(rows):
        yield (
            f"{table} has only {session.listed} of the {len(rows)} trials, so the rest are taken "
            f"from {JOURNAL}. The session's `run` command writes them back."
        )
    pairs = zip(rows, session.journal, strict=False)
    if changed := [row.trial for row, entry in pairs if row.response != entry.row.response]:
        yield (
            f"{table}: {len(changed)} of its responses, the first in trial {changed[0]}, are not "
            f"those that {JOURNAL} recorded. They are used as edited."
        )
    if len(session.journal) < len(rows) and not session.can_be_redrawn:
        yield (
            f"{table}: its trials do not follow from the session's seed and IDs, so nothing shows "
            "that the stored stimuli are theirs. Check that no file came from another session."
        )
