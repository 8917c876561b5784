"""What the text in a cell means."""

import re
import unicodedata
from collections.abc import Iterable

MISSING = frozenset({"", "na", "n/a", "#n/a", "<na>", "nan", "none", "null", "-", "--", ".", "[]"})
OUTCOMES = {
    **dict.fromkeys(("true", "t", "yes", "y", "correct", "right", "wahr", "vrai"), 1.0),
    **dict.fromkeys(("false", "f", "no", "n", "incorrect", "wrong", "falsch", "faux"), 0.0),
}
SPREADSHEET_ERROR = re.compile(r"#N/A$|#[A-Z/0]+[!?]$|##+$")  # such as #DIV/0!
FORMULA_STARTS = ("=", "+", "-", "@")

_NUMBER = re.compile(r"[-+−]?([0-9]+[.,]?[0-9]*|[.,][0-9]+)([eE][-+−]?[0-9]+)?(\s*%)?")
_AFFIXED = re.compile(  # a dash straight after a letter may be no minus sign, and does not match
    r"([^\W\d]*[ =]*)((?:(?<!\w)[-−])?[0-9]{1,15}(?:[.,][0-9]{1,15})?)( ?(?:[^\W\d]*|°))"
)
_THOUSANDS = re.compile(r"[-+−]?[1-9][0-9]{0,2}[.,][0-9]{3}")


def cleaned(cell: str) -> str:
    """Without padding, or the apostrophe that keeps a spreadsheet from running a label."""
    cell = cell.strip().strip("\ufeff\u200b")
    if not cell.isascii():
        cell = unicodedata.normalize("NFC", cell)
    return cell[1:] if cell[:1] == "'" and cell[1:2] in FORMULA_STARTS else cell


def folded(name: str) -> str:
    """A name without its letter case, and with any run of spaces or underscores as one space."""
    return " ".join(name.casefold().replace("_", " ").split())


def is_missing(cell: str) -> bool:
    return cell.casefold() in MISSING


def is_number(cell: str) -> bool:
    return _NUMBER.fullmatch(cell) is not None


def to_number(cell: str) -> float:
    """The value of a cell that `is_number`, taking a comma or a point as the decimal mark."""
    value = float(cell.replace(",", ".").replace("−", "-").removesuffix("%"))
    return value / 100 if cell.endswith("%") else value


def number_texts(cells: Iterable[str]) -> dict[str, str] | None:
    """The number in each cell, if all are numbers or all have the same letters around one."""
    distinct = list(dict.fromkeys(cells))
    if all(map(is_number, distinct)):
        return {cell: cell for cell in distinct}
    matches = {cell: match for cell in distinct if (match := _AFFIXED.fullmatch(cell))}
    affixes = {(match[1].casefold(), match[3].strip()) for match in matches.values()}
    if len(matches) < len(distinct) or len(affixes) > 1:
        return None
    return {cell: match[2] for cell, match in matches.items()}


def may_group_thousands(cell: str) -> bool:
    """Whether a cell is like 1,234 or 1.234, which are a thousand apart in different countries."""
    return _THOUSANDS.fullmatch(cell) is not None


def decimal_marks(cells: Iterable[str]) -> set[str]:
    """The marks that these cells use where they can only be decimal marks."""
    clear = [cell for cell in cells if is_number(cell) and not may_group_thousands(cell)]
    return {mark for mark in ".," if any(mark in cell for cell in clear)}
