"""`init`: start a study from a preset."""

from pathlib import Path

from idealview.config.presets import preset_text
from idealview.files import StrPath, staged


def init(preset: str, file: StrPath | None = None, *, overwrite: bool = False) -> Path:
    """Write a commented study file, by default named after the preset, and return its path."""
    text, path = preset_text(preset), Path(file or f"{preset}.toml")
    with staged(path, overwrite=overwrite) as draft:
        draft.write_text(text, encoding="utf-8")
    return path
