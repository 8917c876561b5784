"""Words and numbers for axes and legends."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from idealview.config.condition import Condition
    from idealview.config.study import Study


def percent(proportion: float) -> str:
    return f"{proportion:,.0%}" if proportion >= 0.0995 else f"{100 * proportion:.2g}%"


def scientific(value: float) -> str:
    digits, power = f"{value:e}".split("e")
    raised = str(int(power)).translate(str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹"))
    return f"{float(digits):g}×10{raised}".removeprefix("1×")


def condition_name(study: "Study", condition: "Condition") -> str:
    return set_and_noise(condition.views, condition.noise_sd, len(study.noise.fixed_sds) > 1)


def set_and_noise(views: str, noise_sd: float | None, several_noises: bool) -> str:
    return f"{views}, SD {noise_sd:g}" if several_noises else views


def measure_name(study: "Study") -> str:
    return accuracy_name(study.task.is_yes_no)


def accuracy_name(is_bias_free: bool) -> str:
    return "Φ(d′/2)" if is_bias_free else "Proportion correct"


def series_name(labels: Mapping[str, Any]) -> str:
    """Words speak for themselves, and a number needs its key: `p01, noise_sd 0.1`."""
    return ", ".join(
        value if isinstance(value, str) and key != "session" else f"{key} {value}"
        for key, value in labels.items()
        if value is not None and value == value  # NaN is empty too
    )
