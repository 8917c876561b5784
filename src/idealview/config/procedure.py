"""The [procedure] table: how the level of each trial is chosen."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from idealview.config.settings import Positive, Settings
from idealview.errors import InputError

Level = Annotated[float, Field(ge=1e-9, le=1e9)]

_OWN_KEYS = {"updown": ("down", "up", "steps_db", "start"), "constant": ("levels",)}


class ProcedureSettings(Settings):
    kind: Literal["quest", "updown", "constant"] = "quest"
    min_level: Level | None = None
    max_level: Level | None = None
    levels: list[Level] = Field([], max_length=1000)
    down: int = Field(3, ge=1)
    up: int = Field(1, ge=1)
    steps_db: list[Positive] = Field([4.0, 2.0, 1.0], min_length=1)
    start: Level | None = None

    @model_validator(mode="after")
    def _keys_suit_the_kind(self) -> Self:
        for kind, keys in _OWN_KEYS.items():
            for key in keys:
                if self.changed(key) and kind != self.kind:
                    raise InputError(f'{key} belongs to kind = "{kind}". Set that, or remove it.')
        if self.kind == "constant" and not self.levels:
            raise InputError('kind = "constant" needs levels = [...]. List them.')
        if self.min_level and self.max_level and self.min_level >= self.max_level:
            raise InputError("min_level is not below max_level. Exchange them.")
        return self
