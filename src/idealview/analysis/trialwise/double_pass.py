"""Two answers to each noisy stimulus: their agreement, and the ceiling that it sets on models."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.special import betaincinv

from idealview.analysis.estimates import Estimate
from idealview.analysis.status import Status
from idealview.analysis.trialwise.noise_ratio import noise_ratio
from idealview.arrays import Floats


def paired_passes(trials: pd.DataFrame) -> pd.DataFrame:
    """The first passes among valid trials, each with the `second` response to its stimulus."""
    repeats = trials[trials.repeat_of.notna()]
    second = repeats[["session"]].assign(
        trial=repeats.repeat_of.astype(int), second=repeats.response
    )
    return trials.merge(second, on=["session", "trial"])


def double_pass(pairs: pd.DataFrame, choices: int) -> dict[str, Any]:
    """The cells of one row, from one person's `paired_passes` in one condition."""
    responses = pairs[["response", "second"]].to_numpy(int)
    right = responses == pairs.answer.to_numpy(int)[:, None]
    same, count = int((responses[:, 0] == responses[:, 1]).sum()), len(pairs)
    ends = betaincinv(same + 0.5, count - same + 0.5, [0.025, 0.975])  # Jeffreys's interval
    agreement = np.array([same / count, min(ends[0], same / count), max(ends[1], same / count)])
    ceilings = ceiling(agreement, choices)
    views = pairs.groupby(["answer", "object", "view"], dropna=False).ngroup().to_numpy()
    ratio = noise_ratio(right, np.log(pairs.level.to_numpy()), views, choices)
    if (responses == responses[0, 0]).all():
        ratio = Estimate(status=Status.NO_VARIATION)
    return {
        "pairs": count,
        "accuracy": right.mean(),
        **dict(zip(["agreement", "agreement_low", "agreement_high"], agreement, strict=True)),
        "noise_ratio": ratio.value,
        "low": ratio.low,
        "high": ratio.high,
        "status": ratio.status.value,
        **dict(zip(["ceiling", "ceiling_low", "ceiling_high"], ceilings, strict=True)),
    }


def ceiling(agreement: Floats, choices: int) -> Floats:
    """The most that any model can agree with someone who agrees with themselves this often.

    With response probabilities p, two passes agree with chance Σp², and the best model with chance
    max p. That is highest where the other answers are equally likely (Neri & Levi 2006, for two).
    """
    chance = 1 / choices
    return chance + np.sqrt((1 - chance) * np.maximum(agreement - chance, 0))
