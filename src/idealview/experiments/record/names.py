"""The names of participants, sessions and studies, and the slips that would split one in two."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from idealview.config.settings import read_toml
from idealview.config.study import Study
from idealview.errors import InputError
from idealview.experiments.record.creation import study_changes
from idealview.experiments.record.header import Header, Mode, read_header
from idealview.experiments.record.integrity import corruption_reported
from idealview.experiments.record.stored import HEADER

_WINDOWS_DEVICES = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\.|$)", re.IGNORECASE)
_JOINERS = "\u200c\u200d"  # part of the spelling in Persian, Sinhala and other scripts
# What Explorer, Finder, browsers and sync tools add to the name of a copy.
_COPY_MARKS = re.compile(
    r"^copy of | ?\(\d+\)| ?\([^()]*(copy|conflict)[^()]*\)|\.sync-conflict-.*| \d+$"
    r"|( -)? (copy|copie|copia|kopie|kopia|копия|コピー|副本)( \d+)?$",
    re.IGNORECASE,
)


def folder_name(key: str, text: str) -> str:
    """The text itself, once it is known to be a plain folder name on every system."""
    if not isinstance(text, str):
        raise InputError(f"{key}: give this as text, such as '007', so that nothing is lost.")
    # Vowel signs and accents are parts of letters, though `\w` does not take them.
    spelt = text[:1] + "".join("a" if _is_mark(each) else each for each in text[1:])
    if not re.fullmatch(r"\w([\w .-]{0,62}\w)?", spelt) or _WINDOWS_DEVICES.match(text):
        raise InputError(
            f"{key}: {text!r} cannot name a folder. Use up to 64 letters, digits, - and _."
        )
    return text


def likeness(name: str, mode: Mode) -> str:
    """What is left of an ID without letter case and leading zeros.

    A person's is typed by hand at each visit, so its separators go too, except between digits.
    """
    name = (
        unicodedata.normalize("NFKC", name).casefold().translate(dict.fromkeys(map(ord, _JOINERS)))
    )
    name = re.sub(r"(?<!\d)0+(?=\d)", "", name)
    if mode == "simulated":
        return name
    return re.sub(r"(?<!\d)-|-(?!\d)", "", re.sub("[ ._-]+", "-", name))


def refuse_lookalike_ids(out: Path, participant: str, session: str, name: str, mode: Mode) -> None:
    """`name` is the study's. An ID that is in use already is always taken."""
    alike = likeness(participant, mode)
    folders = (each for each in out.glob("*/") if likeness(each.name, mode) == alike)
    headers = [header for folder in folders for _, header in sessions_in(folder)]
    _refuse_lookalike("participant", participant, (each.participant for each in headers), mode)
    own = (each for each in headers if (each.participant, each.study.name) == (participant, name))
    _refuse_lookalike("session", session, (each.session for each in own), mode)


def refuse_copied_study(study: Study, out: Path) -> None:
    """A study without a `name` has its file's, so a copy of the file would be a new study."""
    name, path, original = study.name, study.path, None
    if path is None or "name" in read_toml(path):
        return
    by_cell = {cell.cell_label: cell for cell in study.cells}
    for folder, header in (each for home in out.glob("*/") for each in sessions_in(home)):
        if (other := header.study.name) == name:
            return
        twin = by_cell.get(header.study.cell_label)
        if _without_copy_marks(name).casefold() == other.casefold() or (
            twin and [*study_changes(header, twin)] == ["study.name"]
        ):
            original = folder, other
    if original:
        folder, other = original
        raise InputError(
            f"{path} looks like a copy of the study {other!r}, as in {folder}, but would start a "
            f'new study. Put name = "{other}" on its first line to go on with that one, or '
            f'name = "{name}" if this is another.'
        )


def _refuse_lookalike(key: str, given: str, known: Iterable[str], mode: Mode) -> None:
    alike = {each for each in known if likeness(each, mode) == likeness(given, mode)}
    if alike and given not in alike:
        raise InputError(
            f"{key}: {given!r} is nearly {min(alike)!r}, which the data folder has already. For "
            f"that {key}, pass --{key} {min(alike)}. For another, use an ID that differs more."
        )


def sessions_in(home: Path) -> Iterator[tuple[Path, Header]]:
    """A participant's sessions, with one header for each. Damage is for `analyze` to report."""
    for folder in sorted(home.glob("[!.]*/")):
        with suppress(InputError, OSError):
            path = min(folder.glob(f"cell-*/{HEADER}"), default=folder / HEADER)
            with corruption_reported(path):
                header = read_header(path)
            yield folder, header


def _without_copy_marks(name: str) -> str:
    shorter = _COPY_MARKS.sub("", name)
    return name if shorter == name else _without_copy_marks(shorter)


def _is_mark(character: str) -> bool:
    return unicodedata.category(character).startswith("M") or character in _JOINERS
