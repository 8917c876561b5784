"""`export`: sessions as a behavioural data set in the Brain Imaging Data Structure (BIDS)."""

import logging
from itertools import chain
from pathlib import Path

from idealview.experiments.record.opening import Sessions, doubts_about, open_sessions
from idealview.experiments.record.pooling import designs_of
from idealview.files import StrPath, refuse_existing
from idealview.io.bids.dataset import write_dataset

log = logging.getLogger(__name__)


def export(*sessions: Sessions, bids: StrPath, overwrite: bool = False) -> Path:
    """Write the trials of session folders, or of folders that hold them, to the folder `bids`.

    With `overwrite`, an earlier export there keeps its labels and all that was added to it.
    """
    refuse_existing(dataset := Path(bids), overwrite=overwrite, folder=True)
    studies = designs_of(open_sessions(sessions))
    for doubt in chain(*map(doubts_about, chain(*studies))):
        log.warning(doubt)
    write_dataset(studies, dataset, overwrite=overwrite)
    return dataset
