"""Writing so that a power cut loses nothing. A file's name is kept by its folder: sync both."""

import errno
import os
import sys
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO


def sync(file: BinaryIO) -> None:
    file.flush()
    if sys.platform == "darwin":  # its fsync leaves the data in the drive's own cache
        import fcntl

        with suppress(OSError):  # as on a network drive
            fcntl.fcntl(file, fcntl.F_FULLFSYNC)
            return
    os.fsync(file.fileno())


def sync_folder(folder: Path) -> None:
    """Does nothing where a folder cannot be synced: on Windows, and on some network drives."""
    try:
        descriptor = os.open(folder, os.O_RDONLY)
    except PermissionError:
        return
    try:
        os.fsync(descriptor)
    except OSError as error:
        if error.errno not in (errno.EINVAL, errno.ENOTSUP, errno.EBADF):
            raise
    finally:
        os.close(descriptor)


def sync_tree(path: Path) -> None:
    """A file, or a folder with all that is in it."""
    if path.is_dir():
        for entry in path.iterdir():
            sync_tree(entry)
        sync_folder(path)
    else:
        with path.open("r+b") as file:  # Windows syncs only what is open for writing
            os.fsync(file.fileno())


def write_synced(path: Path, data: bytes) -> None:
    with path.open("wb") as file:
        file.write(data)
        sync(file)
    sync_folder(path.parent)
