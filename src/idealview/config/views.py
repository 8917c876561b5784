"""The [views] table: which poses are learned, and which are tested."""

import math
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, field_validator

from idealview import limits
from idealview.config.settings import Settings
from idealview.errors import InputError

ViewSpec = list[list[float]] | list[int] | dict[str, int] | Literal["uniform", "learned", "virtual"]


def is_pose(value: object) -> bool:
    return (
        isinstance(value, list)
        and len(value) in (2, 3)
        and all(type(angle) in (int, float) and math.isfinite(angle) for angle in value)
    )


def _size(spec: ViewSpec | None) -> int:
    """How many views a set lists or draws; 0 where it only names others."""
    return spec["random"] if isinstance(spec, dict) else len(spec) if isinstance(spec, list) else 0


def _checked(spec: Any) -> ViewSpec:
    match spec:
        case "uniform" | "learned" | "virtual":
            is_valid = True
        case {"random": count, **others}:
            is_valid = type(count) is int and count > 0 and not others
        case [_, *_]:
            is_valid = all(map(is_pose, spec)) or all(type(view) is int for view in spec)
        case _:
            is_valid = False
    if not is_valid:
        raise InputError(
            f"{str(spec)[:60]} is not a set of views. Give poses such as [[30, 15], [60, 0]], "
            '{ random = 8 }, "uniform", "learned", "virtual", or the indices of ready-made views.'
        )
    limits.check(_size(spec), limits.VIEWS, "views", 'List fewer, or test on "uniform".')
    return spec


_Checked = Annotated[Any, AfterValidator(_checked)]


class Views(Settings):
    learned: _Checked | None = None
    test: dict[str, _Checked] = {}
    # Filled in by a sweep: the other test sets that trials of the same block are drawn from.
    interleaved: list[dict[str, _Checked]] = []

    @field_validator("learned")
    @classmethod
    def _is_fixed(cls, spec: ViewSpec | None) -> ViewSpec | None:
        if isinstance(spec, str):
            raise InputError("learned views are a fixed set. List poses, or use { random = 8 }.")
        return spec

    @field_validator("test")
    @classmethod
    def _has_names(cls, sets: dict[str, ViewSpec]) -> dict[str, ViewSpec]:
        for name in sets:
            if not name.strip() or not name.isprintable():
                raise InputError(f"{name!r} cannot name a test set. Use printable characters.")
        return sets

    @property
    def tested(self) -> dict[str, Any]:
        """The test sets by name: the learned views where none is given."""
        return self.test or {"learned": "learned"}

    @property
    def in_block(self) -> dict[str, tuple[str, Any]]:
        """The name and views of every test set that a participant meets along with these."""
        tested = {name: (name, spec) for name, spec in self.tested.items()}
        return tested | {
            f"{name}\n{number}": (name, spec)  # no set's own name can clash with this
            for number, sets in enumerate(self.interleaved)
            for name, spec in sets.items()
        }

    @property
    def largest(self) -> int:
        """The size of the largest set that is listed or drawn."""
        return max(map(_size, [self.learned, *self.test.values()]))
