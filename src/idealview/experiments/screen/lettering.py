"""The font of a session, and whether it can draw the study's words."""

import unicodedata
from itertools import islice
from pathlib import Path

from PIL import ImageFont, features

from idealview import fonts
from idealview.errors import InputError

# Devanagari to Sinhala, Tibetan and Myanmar, and Khmer, whose letters join and change places.
_SHAPED_SCRIPTS = (range(0x0900, 0x0E00), range(0x0F00, 0x10A0), range(0x1780, 0x1800))


def font_file(name: str | None, folder: Path) -> Path:
    """The study's own font, or the usual one."""
    if name is None:
        return fonts.usual_font()
    try:
        # Pillow finds a missing file's namesake among the system's fonts.
        return Path(str(ImageFont.truetype(folder / name).path))
    except OSError:
        raise InputError(f"session.font: {folder / name} is no font. Name a .ttf file.") from None


def check_lettering(font: Path, text: str) -> None:
    """Refuse words that would appear as empty boxes, unjoined or backwards."""
    if missing := fonts.lacking(font, text):
        complete = (path for path, _ in fonts.installed_fonts() if not fonts.lacking(path, text))
        offers = ", ".join(f"'{path}'" for path in islice(complete, 3))
        remedy = f"such as {offers}" if offers else "since none is installed. Noto's fonts are free"
        raise InputError(
            f"session.text: the font {font.name} lacks {fonts.listed(missing)}. Set session.font "
            f"to a font file that has all of the study's letters, {remedy}."
        )
    if not features.check("raqm") and (shaped := set(filter(_needs_shaping, text))):
        raise InputError(
            f"session.text: {fonts.listed(shaped)} would be drawn unjoined or out of order, since "
            "Pillow finds no FriBiDi library. Install it: libfribidi0 on Debian, fribidi from "
            "Homebrew or conda-forge, or fribidi.dll in a folder on the PATH."
        )


def _needs_shaping(character: str) -> bool:
    is_right_to_left = unicodedata.bidirectional(character) in ("R", "AL")
    return is_right_to_left or any(ord(character) in script for script in _SHAPED_SCRIPTS)
