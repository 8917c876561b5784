"""Reading users' files, and writing ours whole or not at all."""

import secrets
import shutil
import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from itertools import takewhile
from os import PathLike
from pathlib import Path

from idealview import limits
from idealview.durable import sync_folder, sync_tree
from idealview.errors import InputError, located

StrPath = str | PathLike[str]

_LISTING = ".idealview-files"
_LONGEST_NAME_BYTES = 255  # on every common file system
_SYSTEM_FILES = (".ds_store", "thumbs.db", "desktop.ini")


class FileInUseError(InputError):
    """The system will not let a file be changed, as Windows does while Excel has it open."""


def is_system_file(path: Path) -> bool:
    """Whether Finder or Explorer left it there unasked."""
    return path.name.lower() in _SYSTEM_FILES or path.name.startswith("._")


def existing_file(path: StrPath, max_bytes: int | None = None) -> Path:
    """The path, once it is known to be a file of a size that we accept."""
    path = Path(path)
    if not path.is_file():
        raise InputError(f"{path}: there is no such file. Check the name and the folder.")
    if max_bytes is not None:
        with located(path):
            limits.check(path.stat().st_size, max_bytes, "bytes", "Use a smaller file.")
    return path


def read_text(path: StrPath, max_bytes: int) -> str:
    """The text of a UTF-8 file."""
    try:
        return existing_file(path, max_bytes).read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(f"{path}: this is not UTF-8 text. Save it again as UTF-8.") from None


def refuse_existing(
    path: StrPath | None,
    *,
    overwrite: bool,
    folder: bool = False,
    inputs: Sequence[object] = (),
) -> None:
    """Refuse a place where a file, or a folder, cannot go or would replace something unasked.

    None stands for no output. One of the `inputs` is never replaced, even if that is asked.
    """
    if path is None:
        return
    path = Path(path)
    if any(len(part.encode(errors="replace")) > _LONGEST_NAME_BYTES for part in path.parts):
        raise InputError(f"{path}: this name is too long. Choose a shorter one.")
    needed_folders = [path] * folder + [*path.parents]
    if blocking := next(filter(Path.is_file, needed_folders), None):
        raise InputError(f"{blocking} is a file, where a folder is needed. Choose another name.")
    if path.is_dir() and not folder:
        raise InputError(f"{path} is a folder, where a file is needed. Choose another name.")
    read = (Path(each).resolve() for each in inputs if isinstance(each, str | PathLike))
    if path.resolve() in read:
        raise InputError(f"{path} is an input. Choose another name.")
    is_taken = not all(map(is_system_file, path.glob("[!.]*"))) if folder else path.exists()
    if is_taken and not overwrite:
        raise InputError(f"{path} already exists. Choose another name, or pass --overwrite.")


@contextmanager
def staged(path: StrPath, *, overwrite: bool, folder: bool = False) -> Iterator[Path]:
    """Give a scratch path to make a file or folder at, and move it to `path` on success.

    In a folder that exists, only the entries of the same name are replaced.
    """
    with staged_together([path], overwrite=overwrite, folder=folder) as (draft,):
        yield draft


@contextmanager
def staged_together(
    paths: Sequence[StrPath],
    *,
    overwrite: bool,
    folder: bool = False,
    removed: Callable[[], list[Path]] = list,
) -> Iterator[list[Path]]:
    """As `staged`, for several outputs of which all or none arrive.

    `removed` gives the files that go as the outputs arrive.
    """
    for path in paths:
        refuse_existing(path, overwrite=overwrite, folder=folder)
    targets, scratches = [Path(path).resolve() for path in paths], ExitStack()
    try:
        with _uninterrupted():
            homes = [scratches.enter_context(_scratch_for(each)) for each in targets]
        drafts = [home / target.name for home, target in zip(homes, targets, strict=True)]
        yield drafts
        changes = [_Change(None, path, homes[0]) for path in removed()]
        for draft, target, home in zip(drafts, targets, homes, strict=True):
            sync_tree(draft)
            changes += [_Change(*move, home) for move in _moves(draft, target)]
        with _uninterrupted():
            _make_all_or_none(changes)
    finally:
        with _uninterrupted():
            scratches.close()


@contextmanager
def staged_results(path: StrPath, *, overwrite: bool) -> Iterator[Path]:
    """A staged folder that also clears away our earlier results there, and nothing else."""
    target = Path(path).resolve()
    listing, stale = target / _LISTING, list[Path]()
    with staged_together([path], overwrite=overwrite, folder=True, removed=stale.copy) as (draft,):
        draft.mkdir()
        earlier = listing.read_text(encoding="utf-8").splitlines() if listing.is_file() else []
        yield draft
        files = filter(Path.is_file, draft.rglob("*"))
        made = {each.relative_to(draft).as_posix() for each in files}
        (draft / _LISTING).write_text("\n".join(sorted(made)), encoding="utf-8")
        for old in (target / name for name in sorted(set(earlier) - made)):
            if old.is_file() and old.resolve().is_relative_to(target):
                stale.append(old)


@dataclass(frozen=True)
class _Change:
    draft: Path | None  # None removes the target
    target: Path
    scratch: Path

    def make(self, undoing: ExitStack, *, keep_old: bool) -> set[Path]:
        """Leave its reverse on `undoing`, and return the folders whose entries have changed."""
        target, old = self.target, self.scratch / f".old-{secrets.token_hex(8)}"
        new_folders = list(takewhile(lambda folder: not folder.exists(), target.parents))
        for folder in reversed(new_folders):
            folder.mkdir(exist_ok=True)
            undoing.callback(_remove_if_empty, folder)
        if (existed := target.exists()) and keep_old:
            shutil.copy2(target, old)  # not moved, so that a crash never leaves a gap
        if self.draft is None:
            target.unlink()
        else:
            self.draft.replace(target)
        if not existed:
            undoing.callback(target.replace, old)
        elif keep_old:
            undoing.callback(old.replace, target)
        return {path.parent for path in [target, *new_folders]}


def _make_all_or_none(changes: list[_Change]) -> None:
    folders: set[Path] = set()
    with ExitStack() as undoing:
        for change in changes:
            try:
                folders |= change.make(undoing, keep_old=change is not changes[-1])
            except OSError as error:
                problem = f"{change.target}: {error.strerror}, so nothing was changed."
                if isinstance(error, PermissionError):
                    remedy = "Close any program that has it open, and try again."
                    raise FileInUseError(f"{problem} {remedy}") from error
                raise InputError(f"{problem} Mend that, or write to another folder.") from error
        undoing.pop_all()
    for folder in folders:
        sync_folder(folder)


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()


@contextmanager
def _scratch_for(target: Path) -> Iterator[Path]:
    """In the nearest folder that exists, so that a move is a rename and a failure leaves none."""
    home = next(filter(Path.is_dir, [target, *target.parents]))
    scratch = home / f".idealview-{secrets.token_hex(4)}"
    try:
        scratch.mkdir()  # on Windows, what is made in `mkdtemp` stays closed to other users
    except OSError as error:
        raise InputError(f"{home}: {error.strerror}. Write to another folder.") from None
    try:
        yield scratch
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def _moves(draft: Path, target: Path) -> Iterator[tuple[Path, Path]]:
    """The renames that merge a draft into what is there already."""
    refuse_existing(target, overwrite=True, folder=draft.is_dir())
    if target.is_dir():
        for entry in sorted(draft.iterdir()):
            yield from _moves(entry, target / entry.name)
    else:
        yield draft, target


@contextmanager
def _uninterrupted() -> Iterator[None]:
    """Hold back Ctrl-C until the block ends. Only the main thread ever hears it."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    heard = []
    usual = signal.signal(signal.SIGINT, lambda *_: heard.append(True))
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, usual or signal.default_int_handler)
        if heard:
            signal.raise_signal(signal.SIGINT)
