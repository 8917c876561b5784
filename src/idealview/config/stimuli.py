"""The [objects], [image] and [noise] tables."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from idealview import limits
from idealview.config.settings import Settings
from idealview.errors import InputError

Solid = Literal["wedge", "cone", "cylinder", "pyramid"]
WireKind = Literal["paperclip", "symmetric", "balls", "flat", "twice_symmetric"]
Style = Literal["line", "silhouette", "shaded"]
NoiseKind = Literal["pixel", "vertex"]
Degrees = Annotated[float, Field(ge=1e-3, le=180)]

DEFAULT_SIZE_DEG = 2.4


class Objects(Settings):
    kind: Literal[WireKind, "solids", "files"] = "paperclip"
    count: int = Field(4, ge=1, le=limits.OBJECTS)
    vertices: int = Field(8, ge=3, le=limits.GENERATED_VERTICES)
    size_deg: Degrees | None = None
    paths: list[str] = Field([], max_length=limits.OBJECTS)
    solids: list[Solid] = ["wedge", "cone", "cylinder", "pyramid"]

    @property
    def total(self) -> int:
        """How many objects there are."""
        return {"files": len(self.paths), "solids": len(self.solids)}.get(self.kind, self.count)

    @model_validator(mode="after")
    def _keys_suit_the_kind(self) -> Self:
        if self.kind == "files" and not self.paths:
            raise InputError('kind = "files" needs paths = [...], one for each object.')
        for key, kind in (("paths", "files"), ("solids", "solids")):
            if self.changed(key) and self.kind != kind:
                raise InputError(f'{key} has no effect here. Set kind = "{kind}", or remove it.')
        if self.changed("count") and self.count != self.total:
            raise InputError(f"count is {self.count}, but {self.total} are listed. Remove count.")
        if self.changed("vertices") and self.kind in ("files", "solids"):
            raise InputError(f'vertices has no effect on kind = "{self.kind}". Remove it.')
        return self


class Image(Settings):
    style: Style = "line"
    pixels: int = Field(96, ge=8, le=limits.PIXELS)  # one screen pixel each, on a usual desk
    field_deg: Degrees | None = None
    line_width_deg: Degrees | None = None
    projection: Literal["orthographic", "perspective"] = "orthographic"
    distance_deg: float = Field(57.3, gt=0, le=1e6)  # the eye's, in the objects' units
    position_range_deg: float = Field(0, ge=0, le=90)


class Noise(Settings):
    kind: NoiseKind = "pixel"
    sd: list[Annotated[float, Field(ge=0, le=1e6)]] = Field([0.1], min_length=1, max_length=100)
    sd_deg: list[Annotated[float, Field(ge=1e-6, le=180)]] = Field([], max_length=100)

    @field_validator("sd", "sd_deg", mode="before")
    @classmethod
    def _one_or_many(cls, value: Any) -> Any:
        return value if isinstance(value, list) else [value]

    @field_validator("sd", "sd_deg")
    @classmethod
    def _distinct(cls, values: list[float]) -> list[float]:
        if len(set(values)) < len(values):
            raise InputError("a value is listed twice. Each is a condition: list it once.")
        if any(0 < value < 1e-6 for value in values):
            raise InputError("a value is under 1e-6. Use 0 for no noise.")
        return values

    @model_validator(mode="after")
    def _keys_suit_the_kind(self) -> Self:
        key, other = ("sd_deg", "vertex") if self.kind == "pixel" else ("sd", "pixel")
        if self.changed(key):
            raise InputError(f'{key} belongs to kind = "{other}". Remove it, or change kind.')
        return self
