"""Efficiencies that are so far from any person's that the units must differ from the model's."""

from collections.abc import Sequence
from dataclasses import dataclass

from idealview.analysis.external.groups import Group, title
from idealview.config.built_in_names import CEILING
from idealview.errors import InputError

# Contrast in percent divides an efficiency by 10,000, so even 200% comes out under the first.
_TOO_LOW, _ORDINARY = 2e-4, 0.01
_TOO_HIGH = 10  # against the ideal, which no person passes


@dataclass(frozen=True)
class GroupEfficiency:
    group: Group
    value: float
    needs_impossible_contrast: bool = False  # over 1, where the model does not


def check_units(efficiencies: Sequence[GroupEfficiency], observer: str, remedy: str) -> None:
    """Efficiency is truly low in faint noise, so one ordinary value vouches for the others."""
    best = max((each.value for each in efficiencies if each.value > 0), default=0)
    for each in efficiencies:
        is_impossible = each.needs_impossible_contrast and each.value < _ORDINARY
        is_low = each.value < _TOO_LOW and best < _ORDINARY
        if is_impossible or is_low or (each.value > _TOO_HIGH and observer == CEILING):
            subject = f"The efficiency of {title(each.group)}" if each.group else "The efficiency"
            raise InputError(
                f"{subject} would be {100 * each.value:.3g}%, so your units are probably not the "
                f"model's. {remedy} If the units are the same, pass --same-units."
            )
