"""The [observers] table: which models face the trials, and their options."""

import math
from itertools import product
from typing import Annotated, Any, Literal, Self

from pydantic import ConfigDict, Field, model_validator

from idealview import limits
from idealview.config.settings import Settings, validated
from idealview.errors import InputError, located, suggest

COORDINATE_ONLY = ("affine_nearest", "linear_combination", "rbf")
MAIN = ("snapshot", "affine", "virtual_view", "ideal")


class Options(Settings):
    """`tune` lists values to try for other options; the best on separate trials is used."""

    tune: dict[str, Annotated[list[Any], Field(min_length=1, max_length=100)]] = {}

    @property
    def values(self) -> dict[str, Any]:
        """The keywords that the observer is built with."""
        return self.model_dump(exclude={"tune"})

    def candidates(self) -> list[Self]:
        """These options with each combination of the values to tune."""
        return [
            validated(type(self), self.values | dict(zip(self.tune, choice, strict=True)))
            for choice in product(*self.tune.values())
        ]

    @model_validator(mode="after")
    def _tunes_own_options(self) -> Self:
        if self.tune:
            with located("tune"):
                count = math.prod(map(len, self.tune.values()))
                limits.check(count, limits.TUNED_COMBINATIONS, "combinations", "List fewer values.")
                self.candidates()
        return self


class ViewOptions(Options):
    rotation: bool = False
    reflection: bool = False


class AffineOptions(ViewOptions):
    matrix_sd: float = Field(0.25, ge=0, le=100)
    shift_sd_deg: float = Field(0.1, ge=0, le=1000)
    max_warps: Literal[2048, 4096, 8192, 16384, 32768, 65536] | None = None


class IdealOptions(Options):
    poses: Literal["tested", "uniform"] = "tested"
    max_poses: int | None = Field(None, ge=4096, le=2**19)


class RbfOptions(Options):
    width_deg: float = Field(1.0, ge=1e-6, le=1e6)
    reflection: bool = False


class OwnOptions(Options):
    """The options of a user's own observer, passed on as they are."""

    model_config = ConfigDict(extra="allow")


_OPTIONS: dict[str, type[Options]] = {
    "snapshot": ViewOptions,
    "affine": AffineOptions,
    "virtual_view": ViewOptions,
    "ideal": IdealOptions,
    "affine_nearest": Options,
    "linear_combination": Options,
    "rbf": RbfOptions,
}


def is_own(name: str) -> bool:
    """Whether a name points at a user's code, as `module:Name`."""
    return ":" in name


def options_for(name: str, table: dict[str, Any]) -> Options:
    """Check an observer's name and options, and fill in the defaults."""
    if is_own(name):
        return validated(OwnOptions, table)
    if name not in _OPTIONS:
        raise InputError(
            f'unknown observer. {suggest(name, _OPTIONS)} Name one of your own as "module:Name".'
        )
    return validated(_OPTIONS[name], table)
