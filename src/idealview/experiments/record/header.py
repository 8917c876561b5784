"""session.json: all that is fixed when a session starts."""

import json
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field

from idealview import limits
from idealview.config.rig import Rig
from idealview.config.settings import Positive, Settings
from idealview.config.study import Study
from idealview.errors import InputError
from idealview.experiments.record.archive import SceneIndex
from idealview.experiments.record.migration import upgraded_study
from idealview.files import read_text

FORMAT_VERSION = 2

Mode = Literal["lab", "pilot", "simulated", "external"]  # the last was shown by other software


class DisplayFacts(Settings):
    """What a methods paragraph needs. All of it must hold again for a session to resume."""

    rig: Rig | None
    assumed_gamma: float | None
    width_pixels: int
    height_pixels: int
    magnification: int
    size_ratio: float
    background_level: int
    background_cd_m2: float | None
    max_contrast: float
    dither_sd: float
    timing: Literal["frames", "clock"]
    refresh_hz: int | None
    exposure_frames: int | None


class Header(Settings):
    format_version: int = FORMAT_VERSION
    idealview_version: str
    started: str
    participant: str
    session: str
    mode: Mode
    deg_per_pixel: Annotated[float, Field(ge=1e-12, le=1e12)]  # as really shown
    level_ranges: list[tuple[Positive, Positive]]  # for each condition
    display: DisplayFacts | None
    scene: SceneIndex
    study: Study
    sweep: dict[str, list[Any]] = {}  # the values of each swept setting; format 1 lacks them
    blocks: list[
        list[int]
    ] = []  # a sweep's cells by number, block by block in the order of running
    cell_number: int = 0
    is_balanced: bool = False  # trials were dealt from balanced decks, and staircases eased in
    is_cued: bool = False  # each trial's set of objects, or its task, was announced

    @property
    def block(self) -> int | None:
        """This cell's place in the order of blocks, from 0."""
        places = (place for place, cells in enumerate(self.blocks) if self.cell_number in cells)
        return next(places, None)


def read_header(path: Path) -> Header:
    values = json.loads(read_text(path, limits.HEADER_BYTES))
    if (stored := values["format_version"]) > FORMAT_VERSION:
        raise InputError(f"{path}: its format, {stored}, is newer. Upgrade idealview.")
    values["study"] = upgraded_study(values["study"], stored)
    header = Header.model_validate_json(json.dumps(values))
    study, scene = header.study, header.scene
    agreements = {
        "level_ranges": len(header.level_ranges) == len(study.conditions),
        "scene.tests": [*scene.tests] == [*study.views.in_block],
        "blocks": not header.blocks or header.block is not None,
        "scene.forms": len(scene.forms) in (0, study.objects.total),  # 0 for ready-made views
    }
    for key, agrees in agreements.items():
        if not agrees:
            raise ValueError(f"{key} does not agree with the study")
    return header
