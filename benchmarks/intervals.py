"""How often 95% intervals hold the truth, in simulated experiments.

    python benchmarks/intervals.py [EXPERIMENTS]

An experiment has four noise levels of 200 trials each. Its simulated observer has a known
efficiency and equivalent noise, and lapses on 1% of trials. Each experiment gives four thresholds,
three efficiencies (none at zero noise) and one equivalent noise.
"""

import sys
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass

import numpy as np
from scipy.optimize import brentq
from scipy.special import ndtr

from idealview.analysis.curves import FittedCurve
from idealview.analysis.efficiencies import efficiency
from idealview.analysis.equivalent_noise.fitting import fit_equivalent_noise
from idealview.analysis.estimates import Estimate
from idealview.analysis.psychometric.by_stimulus import refit_by_stimulus
from idealview.analysis.psychometric.ceiling import checked_threshold
from idealview.analysis.psychometric.fitted import Fit
from idealview.analysis.psychometric.fitting import fit_curve
from idealview.analysis.sdt import fit_yes_no
from idealview.analysis.threshold import Threshold
from idealview.arrays import Z95
from idealview.experiments.procedures import ConstantStimuli, InDecibels, Procedure, Quest, UpDown
from idealview.psychometric import accuracy_afc, weibull
from idealview.streams import stream
from idealview.threads import one_blas_thread

NOISE = np.array([0.0, 1.0, 4.0, 16.0])
EQUIVALENT_NOISE = 1.5
HIGH_NOISE_EFFICIENCY = 0.1
CRITERION = 0.75
LAPSE = 0.01
MODEL_LOG_SE = 0.01  # the Monte Carlo error of the model's threshold


@dataclass(frozen=True)
class Case:
    procedure: str  # constant, quest or updown
    alternatives: int
    truth: str = "ideal"
    curve: str = "d_prime"
    trials: int = 200

    def true_curves(self) -> list[Callable[[float], float]]:
        """For each view, accuracy before lapses, against a strength of any scale."""
        chance = 1 / self.alternatives
        logs = np.linspace(-4, 4, 801)

        def mixed(*views: float) -> np.ndarray:
            """An ideal observer of views with these relative strengths."""
            return accuracy_afc(np.outer(views, 10**logs), self.alternatives)

        rates = {
            "ideal": mixed(1),
            "uneven": mixed(0.7, 1, 1.4),
            "shallow": mixed(0.4, 1, 2.5),
            "plateau": mixed(0, 0.5, 1, 1.4, 2),
            "steep": [accuracy_afc(100**logs, self.alternatives)],
            "weibull": [weibull(logs, 0, 3.0, chance, 0)],
            "yes_no": [ndtr(10**logs / 2)],
        }[self.truth]
        return [lambda x, each=each: np.interp(np.log10(x), logs, each) for each in rates]

    def start(self, guess: float, rng: np.random.Generator) -> Procedure:
        if self.procedure == "constant":
            return ConstantStimuli(guess * np.geomspace(1 / 3, 3, 8), rng=rng)
        if self.procedure == "quest":
            strengths = guess * np.geomspace(1 / 10, 30, 81)
            return Quest(strengths, 1 / self.alternatives, CRITERION)
        level_db = 20 * np.log10(guess)
        return InDecibels(UpDown(level_db + 12, [4, 2, 1], 3, 1, (level_db - 20, level_db + 30)))


CASES = [
    Case(procedure, *rest)
    for rest in [
        (2,),
        (4,),
        (10,),
        (2, "yes_no"),
        (4, "uneven"),
        (2, "shallow"),
        (2, "steep"),
        (4, "weibull", "weibull"),
        (4, "plateau"),
    ]
    for procedure in ("constant", "quest")
] + [Case("updown", 4)]


@one_blas_thread()
def measure(case: Case, experiments: int, seed: int = 0) -> dict[str, float]:
    """The share of intervals that hold the truth, and the median bias in efficiency.

    An estimate that is withheld counts as a miss.
    """
    rng = stream(seed, "coverage", str(case))
    curves = case.true_curves()
    wanted = (CRITERION - LAPSE / case.alternatives) / (1 - LAPSE)
    unit = brentq(lambda x: np.mean([curve(x) for curve in curves]) - wanted, 0.1, 20)
    thresholds = np.sqrt((NOISE + EQUIVALENT_NOISE) / HIGH_NOISE_EFFICIENCY)
    held: dict[str, list[bool]] = {"threshold": [], "efficiency": [], "equivalent_noise": []}
    errors, are_ok = [], []
    for _ in range(experiments):
        fits = [_run(case, curves, threshold, unit, rng) for threshold in thresholds]
        estimates = [checked_threshold(fit, CRITERION) for fit in fits]
        are_ok += [estimate.status == "ok" for estimate in estimates]
        held["threshold"] += map(_holds, estimates, thresholds)
        for fit, noise, threshold in zip(fits[1:], NOISE[1:], thresholds[1:], strict=True):
            efficiency = _efficiency(fit, np.sqrt(noise), rng)
            held["efficiency"].append(_holds(efficiency, noise / threshold**2))
            errors.append(efficiency.value * threshold**2 / noise - 1)
        held["equivalent_noise"].append(_holds(_equivalent_noise(fits), EQUIVALENT_NOISE))
    shares = {name: float(np.mean(found)) for name, found in held.items()}
    return shares | {"ok": float(np.mean(are_ok)), "efficiency_bias": float(np.nanmedian(errors))}


def _run(
    case: Case,
    curves: list[Callable[[float], float]],
    threshold: float,
    unit: float,
    rng: np.random.Generator,
) -> Fit:
    """One condition, planned around a guess of the threshold that is off by up to 60%."""
    procedure = case.start(threshold * 10 ** rng.uniform(-0.2, 0.2), rng)
    signal, lapsed = rng.random((2, case.trials)) < [[0.5], [LAPSE]]
    luck = rng.random(case.trials)
    objects, views = rng.integers([4, len(curves)], size=(case.trials, 2)).T
    levels, correct = np.empty(case.trials), np.empty(case.trials, dtype=bool)
    for trial in range(case.trials):
        levels[trial] = procedure.ask()
        strength = unit * levels[trial] / threshold
        if case.truth == "yes_no":  # leans to no, and follows the level only in part
            criterion = 0.5 + strength / 4
            rate = ndtr(strength - criterion if signal[trial] else criterion)
        else:
            rate = curves[views[trial]](strength)
        correct[trial] = luck[trial] < (1 / case.alternatives if lapsed[trial] else rate)
        procedure.tell(levels[trial], bool(correct[trial]))
    if case.truth == "yes_no":
        return fit_yes_no(levels, signal, signal == correct)
    fit = fit_curve(levels, correct, chance=1 / case.alternatives, curve=case.curve, rising=True)
    if case.curve == "d_prime":  # as in a session
        return refit_by_stimulus(fit, levels, correct, objects, views)
    return fit


def _efficiency(fit: Fit, ideal_threshold: float, rng: np.random.Generator) -> Estimate:
    found = ideal_threshold * np.exp(MODEL_LOG_SE * (rng.normal() + np.array([0, -Z95, Z95])))
    curve = FittedCurve.through(fit.counts, fit)
    person = Threshold(fit.threshold(CRITERION), CRITERION, curve=curve)
    return efficiency(person, Threshold(Estimate(*found), CRITERION))


def _equivalent_noise(fits: list[Fit]) -> Estimate:
    value = np.array([fit.threshold(CRITERION).value for fit in fits])
    log_energy_se = 2 * np.array([fit.log_threshold_se(CRITERION) for fit in fits])
    known = np.isfinite(value + log_energy_se)
    fit = fit_equivalent_noise(NOISE[known], value[known] ** 2, log_energy_se[known])
    return fit.equivalent_noise


def _holds(estimate: Estimate, truth: float) -> bool:
    """An end that the data leave open excludes nothing."""
    return bool(np.isfinite(estimate.value) and not (truth < estimate.low or truth > estimate.high))


def main(experiments: int = 1000) -> None:
    print("| procedure | choices | truth | fitted | threshold | efficiency | Neq | `ok` | bias |")
    print("|---" * 9 + "|")
    # Constant stimuli give the widest scatter, and are the quickest to run.
    counts = [experiments * (2 if case.procedure == "constant" else 1) for case in CASES]
    with ProcessPoolExecutor() as pool:
        results = pool.map(measure, CASES, counts)
        for case, found in zip(CASES, results, strict=True):
            *shares, bias = found.values()
            labels = [case.procedure, str(case.alternatives), case.truth, case.curve]
            cells = [*labels, *(f"{share:.1%}" for share in shares), f"{bias:+.1%}"]
            print("|", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
