"""A table of a session that grows line by line, while other programs may save over it."""

import logging
from collections.abc import Callable
from itertools import count
from pathlib import Path

from idealview.durable import sync, sync_folder, write_synced
from idealview.files import staged_together

log = logging.getLogger(__name__)

_COMPARED_BYTES = 512  # at the end of the file, before each addition


class GrowingFile:
    """Holds all that the file should, and so can put back what an editor has dropped.

    `with_edits` gives that content afresh, with whatever is to be kept of an editor's version.
    """

    def __init__(
        self, path: Path, content: bytes, with_edits: Callable[[], bytes] | None = None
    ) -> None:
        self._path, self._content, self._with_edits = path, bytearray(content), with_edits

    def append(self, lines: bytes) -> None:
        size, ending = len(self._content), self._content[-_COMPARED_BYTES:]
        self._content += lines
        if self._path.exists():
            with self._path.open("r+b") as file:
                file.seek(size - len(ending))
                if file.read(len(ending) + 1) == ending:
                    file.seek(size)
                    file.write(lines)
                    sync(file)
                    return
        self.mend()

    def mend(self, spare_lines: int = 0) -> None:
        """Make the file whole. A crash may have left a torn line, after up to `spare_lines`."""
        path, ours = self._path, self._content
        found = path.read_bytes() if path.exists() else b""
        written = found.rstrip(b"\0")  # a power cut can leave zeros
        shared = min(len(written), len(ours))
        if written[:shared] != ours[:shared] or written.count(b"\n", shared) > spare_lines:
            self._rewrite(found)
        elif found != ours:
            with path.open("ab") as file:
                file.truncate(shared)
                file.write(ours[shared:])
                sync(file)
            sync_folder(path.parent)

    def _rewrite(self, found: bytes) -> None:
        """What a spreadsheet saved may hold more than we read of it, and is kept aside."""
        path = self._path
        if self._with_edits:
            self._content = bytearray(self._with_edits())
        names = (path.with_stem(f"{path.stem}-edited-{number}") for number in count(1))
        aside = next(name for name in names if not name.exists())
        with staged_together([aside, path], overwrite=True) as drafts:
            for draft, data in zip(drafts, (found, bytes(self._content)), strict=True):
                write_synced(draft, data)
        log.warning(f"{path} was edited, and is rewritten to go on. Your version is {aside.name}.")
