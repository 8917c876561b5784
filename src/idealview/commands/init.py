"""`init`: start a study from a preset."""

from pathlib import Path

from idealview.config.presets import preset_text
from idealview.files import StrPath, staged


def init(preset: str, file: StrPath | None = None, *, overwrite: bool = False) -> Path:
    """Write a commented study file, and return its path.

    Parameters
    ----------
    preset
        One of those that `idealview init` lists.
    file
        By default, it is named after the preset.
    overwrite
        Replace earlier output.

    Examples
    --------
    >>> import idealview as iv
    >>> iv.Study.load(iv.init("symmetric")) == iv.Study.preset("symmetric")
    True
    """
    text, path = preset_text(preset), Path(file or f"{preset}.toml")
    with staged(path, overwrite=overwrite) as draft:
        draft.write_text(text, encoding="utf-8")
    return path
