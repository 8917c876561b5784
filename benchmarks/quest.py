"""One trial of the QUEST+ rule that sessions use, beside questplus on the same grid.

questplus minimises the entropy of threshold and slope together, and has no rule for the threshold
alone. So it chooses for itself, and is then told our trial, which must give it our posterior.
"""

import time

import numpy as np
from questplus import QuestPlusWeibull
from timing import show

from idealview.experiments.procedures import SLOPES, Quest
from idealview.psychometric import weibull
from idealview.streams import stream

STRENGTHS = np.geomspace(0.01, 1, 81)
CHANCE, LAPSE = 0.25, 0.02
# At this criterion, the threshold is the Weibull's own parameter, as in questplus.
CRITERION = CHANCE + (1 - CHANCE - LAPSE) * (1 - np.exp(-1))
TRIALS = 200


def compare() -> list[dict]:
    ours = Quest(STRENGTHS, CHANCE, CRITERION)
    peer = QuestPlusWeibull(
        intensities=np.log10(STRENGTHS),
        thresholds=np.log10(ours.thresholds),
        slopes=SLOPES,
        lower_asymptotes=[CHANCE],
        lapse_rates=[LAPSE],
    )
    ours_s, peer_s, trials = [], [], []
    for draw in stream(0, "quest").random(TRIALS):
        start = time.perf_counter()
        strength = ours.ask()
        asked = time.perf_counter()
        correct = bool(draw < weibull(np.log10(strength), -1.1, 2, CHANCE, LAPSE))
        answered = time.perf_counter()
        ours.tell(strength, correct)
        ours_s.append(asked - start + time.perf_counter() - answered)
        trials.append((np.log10(STRENGTHS)[np.searchsorted(STRENGTHS, strength)], correct))
    for intensity, correct in trials:
        start = time.perf_counter()
        _ = peer.next_intensity
        peer.update(intensity=intensity, response="Yes" if correct else "No")
        peer_s.append(time.perf_counter() - start)

    np.testing.assert_allclose(ours.posterior, peer.posterior.to_numpy().squeeze(), atol=1e-9)
    work = f"one QUEST+ trial, grid of {len(STRENGTHS)} × {len(ours.thresholds)} × {len(SLOPES)}"
    times = {"peer_s": float(np.median(peer_s)), "ours_s": float(np.median(ours_s))}
    return [{"work": work, "peer": "questplus", "target": 100} | times]


if __name__ == "__main__":
    show(compare())
