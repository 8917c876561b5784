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
USUAL_WIDTHS = {"matrix_sd": 0.25, "shift_sd_deg": 0.1}  # of an `affine` that is not yet tuned
_WIDTHS = {"matrix_sd": [0.0, 0.04, 0.1, 0.25, 0.5, 1.0, 2.0], "shift_sd_deg": [0.0, 0.03, 0.1]}


class Options(Settings):
    """`tune` lists values to try for other options; the best on separate trials is used."""

    tune: dict[str, Annotated[list[Any], Field(min_length=1, max_length=100)]] = {}

    @property
    def values(self) -> dict[str, Any]:
        """The keywords that the observer is built with."""
        return self.model_dump(exclude={"tune"})

    @property
    def tuned(self) -> list[str]:
        """The options that are chosen in each condition."""
        return list(self.tune)

    @property
    def untuned(self) -> dict[str, Any]:
        """Where the search starts."""
        return {}

    def searches(self, *, knows_every_stimulus: bool = False) -> list[list[dict[str, Any]]]:
        """Lists of options to try. The best of each list is kept for the next."""
        candidates = (
            dict(zip(self.tune, each, strict=True)) for each in product(*self.tune.values())
        )
        checked = (validated(type(self), self.values | each).values for each in candidates)
        return [[{key: each[key] for key in self.tune} for each in checked]]

    @model_validator(mode="after")
    def _tunes_own_options(self) -> Self:
        if self.tune:
            with located("tune"):
                count = math.prod(map(len, self.tune.values()))
                limits.check(count, limits.TUNED_COMBINATIONS, "combinations", "List fewer values.")
                self.searches()
        return self


class ViewOptions(Options):
    rotation: bool = False
    reflection: bool = False


class AffineOptions(ViewOptions):
    """A width that is not set is tuned, from 0 up."""

    matrix_sd: float | None = Field(None, ge=0, le=100)
    shift_sd_deg: float | None = Field(None, ge=0, le=1000)
    max_warps: Literal[2048, 4096, 8192, 16384, 32768, 65536] | None = None

    @property
    def values(self) -> dict[str, Any]:
        given = super().values
        return given | {key: usual for key, usual in USUAL_WIDTHS.items() if given[key] is None}

    @property
    def tuned(self) -> list[str]:
        return [*self.tune, *self.untuned]

    @property
    def untuned(self) -> dict[str, Any]:
        return {key: 0.0 for key in _WIDTHS if getattr(self, key) is None and key not in self.tune}

    def searches(self, *, knows_every_stimulus: bool = False) -> list[list[dict[str, Any]]]:
        """Where only learned views are shown, widths of 0 are the truth, and cannot be bettered."""
        free = {} if knows_every_stimulus else self.untuned
        return super().searches() + [[{key: width} for width in _WIDTHS[key]] for key in free]


class IdealOptions(Options):
    poses: Literal["session", "tested", "uniform"] = "session"
    depth: bool | None = None  # on vertex noise; None gives it where the wires are shaded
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
