"""A process that runs simulated sessions in forks, so that killing one costs no start-up time.

For each line of input it starts a run, and prints that run's process ID and then how it ended.
A run tells of each trial that it has saved, in a file beside the data.
"""

import json
import os
import resource
import sys
import time

import idealview
from idealview import Session


def run(acknowledged, byte_limit, wait_at, **arguments):
    notes = os.open(acknowledged, os.O_WRONLY | os.O_CREAT)

    tell = Session.tell

    def tell_and_note(session, response):
        tell(session, response)
        done = sum(record.trials_done for record in session.records)
        os.pwrite(notes, b"%8d" % done, 0)
        if wait_at and done >= wait_at:  # so that a late kill still finds trials left
            time.sleep(60)

    Session.tell = tell_and_note
    if byte_limit:  # the system then cuts a write short, as on a full disk
        resource.setrlimit(resource.RLIMIT_FSIZE, (byte_limit, byte_limit))
    try:
        idealview.run(**arguments)
    except idealview.InputError as error:
        return 3 if "could not be saved" in str(error) else 4
    return 0


if __name__ == "__main__":
    idealview.run(**json.loads(sys.argv[1]))  # the uninterrupted run, which loads everything
    for line in sys.stdin:
        if not (pid := os.fork()):
            os._exit(run(**json.loads(line)))
        print(pid, flush=True)
        sys.stdin.readline()  # it keeps its ID until it is waited for
        print(os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]), flush=True)
