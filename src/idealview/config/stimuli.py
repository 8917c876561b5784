"""The [objects] and [image] tables."""

from itertools import pairwise
from typing import Annotated, Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from idealview import limits
from idealview.config.settings import Settings
from idealview.errors import InputError

Solid = Literal["wedge", "cone", "cylinder", "pyramid"]
WireKind = Literal["paperclip", "symmetric", "balls", "flat", "twice_symmetric"]
Style = Literal["line", "silhouette", "shaded"]
Degrees = Annotated[float, Field(ge=1e-3, le=180)]
Gamma = float | Literal["srgb"]
UpAxis = Literal["x", "y", "z", "-x", "-y", "-z"]

DEFAULT_SIZE_DEG = 2.4
PICTURE_KEYS = ("background", "gamma", "use_declared_gamma")
READING_KEYS = (*PICTURE_KEYS, "up_axis")  # how the files at `paths` are read


def refuse_decimal_comma(values: list[Any]) -> None:
    """TOML reads [0,1], typed for 0.1, as two whole numbers."""
    for whole, fraction in pairwise(values):
        if type(whole) is type(fraction) is int and whole == 0 < fraction:
            raise InputError(
                f"0,{fraction} looks like a decimal comma. Write 0.{fraction} for one value, "
                f"or 0.0, {fraction}.0 for two."
            )


class Objects(Settings):
    kind: Literal[WireKind, "solids", "files"] = "paperclip"
    count: int = Field(4, ge=1, le=limits.OBJECTS)
    vertices: int = Field(8, ge=3, le=limits.GENERATED_VERTICES)
    size_deg: Degrees | None = None
    paths: list[str] = Field([], max_length=limits.OBJECTS)
    solids: list[Solid] = ["wedge", "cone", "cylinder", "pyramid"]
    background: float | None = Field(None, ge=0, le=1)  # luminance: black is 0, and white 1
    gamma: Gamma = 1.0  # of pictures that declare none
    use_declared_gamma: bool = True
    up_axis: UpAxis = "y"

    @field_validator("gamma", mode="before")
    @classmethod
    def _is_a_gamma(cls, value: Any) -> Any:
        if isinstance(value, str) and value.lower() == "srgb":
            return "srgb"
        if type(value) not in (int, float) or not 1 <= value <= 4:
            raise InputError(f'this should be "srgb", or 1 (linear) to 4, but is {value!r:.80}.')
        return value

    @property
    def total(self) -> int:
        """How many objects there are."""
        return {"files": len(self.paths), "solids": len(self.solids)}.get(self.kind, self.count)

    @property
    def are_generated(self) -> bool:
        """Whether they are drawn at random, so that more of their kind can be."""
        return self.kind not in ("files", "solids")

    @model_validator(mode="after")
    def _keys_suit_the_kind(self) -> Self:
        if self.kind == "files" and not self.paths:
            raise InputError('kind = "files" needs paths = [...], one for each object.')
        owners = dict.fromkeys(("paths", *READING_KEYS), "files") | {"solids": "solids"}
        for key, kind in owners.items():
            if self.changed(key) and self.kind != kind:
                raise InputError(f'{key} has no effect here. Set kind = "{kind}", or remove it.')
        if self.changed("count") and self.count != self.total:
            raise InputError(f"count is {self.count}, but {self.total} are listed. Remove count.")
        if self.changed("vertices") and not self.are_generated:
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
