"""Words and numbers for axes and legends."""

from idealview.config.condition import Condition
from idealview.config.study import Study


def percent(proportion: float) -> str:
    return f"{proportion:,.0%}" if proportion >= 0.0995 else f"{100 * proportion:.2g}%"


def scientific(value: float) -> str:
    digits, power = f"{value:e}".split("e")
    raised = str(int(power)).translate(str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹"))
    return f"{float(digits):g}×10{raised}".removeprefix("1×")


def condition_name(study: Study, condition: Condition) -> str:
    return set_and_noise(condition.views, condition.noise_sd, len(study.noise.fixed_sds) > 1)


def set_and_noise(views: str, noise_sd: float | None, several_noises: bool) -> str:
    return f"{views}, SD {noise_sd:g}" if several_noises else views


def measure_name(study: Study) -> str:
    return "Φ(d′/2)" if study.task.is_yes_no else "Proportion correct"
