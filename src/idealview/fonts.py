"""Which characters a font can draw, and which installed fonts can draw the others."""

import unicodedata
from collections.abc import Iterable, Iterator
from importlib.util import find_spec
from pathlib import Path

_LISTED = 8  # characters in a message


def usual_font() -> Path:
    """DejaVu Sans, which comes with Matplotlib. It has Latin, Greek, Cyrillic and a few more."""
    package = find_spec("matplotlib")
    assert package is not None
    return Path(str(package.origin)).parent / "mpl-data/fonts/ttf/DejaVuSans.ttf"


def lacking(font: Path, text: Iterable[str]) -> set[str]:
    """The characters that this font would draw as empty boxes."""
    from matplotlib.ft2font import FT2Font

    face = FT2Font(str(font))
    drawn = {each for each in set(text) - {"\n", "\r"} if unicodedata.category(each) != "Cf"}
    return {character for character in drawn if not face.get_char_index(ord(character))}


def installed_fonts() -> Iterator[tuple[Path, str]]:
    """The file and family of each font on this computer that can draw text, plainest first."""
    from matplotlib import font_manager
    from matplotlib.ft2font import FT2Font

    fonts = []
    for path in font_manager.findSystemFonts():
        try:
            face = FT2Font(path)
        except (OSError, RuntimeError):
            continue
        family = face.family_name
        # A last-resort font has every character, each as a box.
        if face.scalable and "lastresort" not in family.lower().replace(" ", ""):
            fonts.append((face.style_name != "Regular", "Sans" not in family, path, family))
    return ((Path(path), family) for *_, path, family in sorted(fonts))


def listed(characters: set[str]) -> str:
    """The first few, with their code points, since the terminal may lack them too."""
    first = [f"{each} (U+{ord(each):04X})" for each in sorted(characters)[:_LISTED]]
    return ", ".join(first) + (" and more" if len(characters) > _LISTED else "")
