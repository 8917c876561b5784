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
    """Write sessions' trials as a BIDS data set, and return its folder.

    Parameters
    ----------
    *sessions
        Sessions, their folders, or folders that hold them.
    bids
        Where the data set goes.
    overwrite
        Add to an earlier export there, which keeps its labels and all that was added to it.

    Examples
    --------
    >>> import idealview as iv
    >>> study = {"objects": {}, "noise": {"kind": "vertex"}, "observers": {"ideal": {}}}
    >>> folder = iv.run(study | {"task": {"trials": 20}}, participant="p01", simulated=True)
    >>> [path.name for path in iv.export(folder, bids="bids").rglob("*_beh.tsv")]
    ['sub-p01_ses-1_task-study_acq-simulated_beh.tsv']
    """
    refuse_existing(dataset := Path(bids), overwrite=overwrite, folder=True)
    studies = designs_of(open_sessions(sessions))
    for doubt in chain(*map(doubts_about, chain(*studies))):
        log.warning(doubt)
    write_dataset(studies, dataset, overwrite=overwrite)
    return dataset
