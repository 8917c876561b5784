"""Reading users' files, and writing ours whole or not at all."""

import shutil
import signal
import tempfile
import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from os import PathLike
from pathlib import Path

from idealview import limits
from idealview.errors import InputError, located

StrPath = str | PathLike[str]

_LISTING = ".idealview-files"
_LONGEST_NAME_BYTES = 255  # on every common file system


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
    if (any(path.glob("[!.]*")) if folder else path.exists()) and not overwrite:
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
    paths: Sequence[StrPath], *, overwrite: bool, folder: bool = False
) -> Iterator[list[Path]]:
    """As `staged`, for several outputs of which all or none arrive."""
    for path in paths:
        refuse_existing(path, overwrite=overwrite, folder=folder)
    targets, scratches = [Path(path).resolve() for path in paths], ExitStack()
    try:
        with _uninterrupted():
            drafts = [scratches.enter_context(_scratch_for(each)) / each.name for each in targets]
        yield drafts
        moves = [move for pair in zip(drafts, targets, strict=True) for move in _moves(*pair)]
        with _uninterrupted():
            for draft, target in moves:
                target.parent.mkdir(parents=True, exist_ok=True)
                draft.replace(target)
    finally:
        with _uninterrupted():
            scratches.close()


@contextmanager
def staged_results(path: StrPath, *, overwrite: bool) -> Iterator[Path]:
    """A staged folder that also clears away our earlier results there, and nothing else."""
    target = Path(path).resolve()
    listing = target / _LISTING
    with ExitStack() as finishing:
        with staged(path, overwrite=overwrite, folder=True) as draft:
            draft.mkdir()
            earlier = listing.read_text(encoding="utf-8").splitlines() if listing.is_file() else []
            yield draft
            files = filter(Path.is_file, draft.rglob("*"))
            made = {each.relative_to(draft).as_posix() for each in files}
            (draft / _LISTING).write_text("\n".join(sorted(made)), encoding="utf-8")
            finishing.enter_context(_uninterrupted())
        for stale in (target / name for name in set(earlier) - made):
            if stale.is_file() and stale.resolve().is_relative_to(target):
                stale.unlink()


@contextmanager
def _scratch_for(target: Path) -> Iterator[Path]:
    """In the nearest folder that exists, so that a move is a rename and a failure leaves none."""
    home = next(filter(Path.is_dir, [target, *target.parents]))
    try:
        scratch = tempfile.mkdtemp(prefix=".idealview-", dir=home)
    except OSError as error:
        raise InputError(f"{home}: {error.strerror}. Write to another folder.") from None
    try:
        yield Path(scratch)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def _moves(draft: Path, target: Path) -> Iterator[tuple[Path, Path]]:
    """The renames that merge a draft into what is there already."""
    refuse_existing(target, overwrite=True, folder=draft.is_dir())
    if target.is_dir():
        for entry in draft.iterdir():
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
