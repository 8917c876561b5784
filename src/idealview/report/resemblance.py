"""What a report says of the trial-by-trial analyses. `title` names the study in files."""

import math
from collections.abc import Callable
from typing import Any

import pandas as pd

from idealview.analysis.estimates import Estimate
from idealview.analysis.findings import Findings
from idealview.analysis.trialwise.comparison import FEWEST_STIMULI
from idealview.analysis.trialwise.noise_ratio import MOST_LAPSES
from idealview.analysis.trialwise.resemblance import Resemblance
from idealview.plot import trialwise as plots
from idealview.plot.labels import set_and_noise
from idealview.report import wording
from idealview.report.page import Grid, Plot, Section

_MOST_DRAWN = 4  # participants
_FIGURES = {
    "comparison": (
        plots.comparison_figure,
        "Left: each observer, with internal noise, lapses and response bias fitted, predicts "
        "responses that were held out of the fit; 0 is the best of them. Right: how far errors "
        "fall on the same trials, beyond chance, once internal noise matches the observer's "
        "accuracy to the participant's. A cross marks where there is no value, mostly because no "
        "noise can do that.",
    ),
    "classification": (
        plots.classification_figure,
        "The noise that went with each response, smoothed: red where brighter pixels favoured it "
        f"and blue where darker ones did, in full colour at {plots.FULL_COLOUR} standard errors. "
        "An observer's row is the image to expect of it on the same frames, with internal noise "
        "that matches its accuracy to the participant's, and is blank where no noise can. It has "
        "no response noise, and so is clearer. A clear image usually takes thousands of trials.",
    ),
}
_NO_VERDICT = {
    "too_few_trials": f"it takes {FEWEST_STIMULI} trials in external noise to compare observers",
    "no_better_than_guessing": "no observer predicts the responses clearly better than guessing",
    "poor_fit": "even the best observer must put many of the responses down to guessing",
    "one_observer": "there is only one observer, and nothing to compare it with",
}


def comparison_section(findings: Findings, title: str) -> Section:
    people = [each for each in findings.resemblances if len(each.comparison)]
    verdicts = [verdict_sentence(each) for each in people]
    drawn = [each for each in people if each.comparison.status.iloc[0] != "too_few_trials"]
    figures = _figures(findings, drawn, title, "comparison")
    return Section("Which observer?", [verdicts, *figures] if people else [])


def verdict_sentence(person: Resemblance) -> str:
    table, start = person.comparison, f"Participant {_name(person)}: "
    if (status := table.status.iloc[0]) != "ok":
        return f"{start}no winner, since {_NO_VERDICT[status]}."
    ranked = table.sort_values("difference", ascending=False, kind="stable")
    tied, worse = (ranked[ranked.verdict == verdict] for verdict in ("tied", "worse"))
    if len(tied):
        text = f"no winner. The trials cannot tell {wording.listing(tied.observer)} apart."
        if len(worse):
            text += (
                f" {tied.observer.iloc[0]} predicts better than {wording.listing(worse.observer)}."
            )
        return start + text
    second = worse.iloc[0]
    return (
        f"{start}of these observers, {ranked.observer.iloc[0]} predicts the responses best. Its "
        f"held-out log likelihood leads that of {second.observer} by {-second.difference:,.1f} "
        f"({-second.high:,.1f} to {-second.low:,.1f})."
    )


def double_pass_section(findings: Findings) -> Section:
    several = len(findings.study.noise_sds) > 1
    rows = [
        {
            "Participant": _name(each),
            "Test set": set_and_noise(row["views"], row["noise_sd"], several),
            "Pairs": row["pairs"],
            "Agreement": _with_interval(row, "agreement", wording.percent),
            "Internal ÷ external noise": _ratio_text(row),
            "Ceiling": _with_interval(row, "ceiling", wording.percent),
            "Best observer": _best_agreement(each, row),
        }
        for each in findings.resemblances
        for row in each.double_pass.to_dict("records")
    ]
    caption = (
        "Agreement is how often the same stimulus got the same response twice. The noise ratio is "
        "of SDs, in the decision variable, and its interval allows for lapses on up to "
        f"{MOST_LAPSES:.0%} of trials. No model's responses can agree with the participant's more "
        "often than the ceiling; beside it is the highest agreement of an observer that has "
        "internal noise to match the participant's accuracy."
    )
    return Section("Double pass", [Grid(pd.DataFrame(rows), caption)] if rows else [])


def classification_section(findings: Findings, title: str) -> Section:
    people = [each for each in findings.resemblances if each.images]
    tests = [_test_sentence(each) for each in people]
    figures = _figures(findings, people, title, "classification")
    return Section("Classification images", [tests, *figures] if people else [])


def _figures(findings: Findings, people: list[Resemblance], title: str, kind: str) -> list[Plot]:
    draw, caption = _FIGURES[kind]
    return [
        Plot(
            f"{title} {_name(each)} {kind}",
            draw(findings.study, each),
            f"Participant {_name(each)}. {caption}",
        )
        for each in people[:_MOST_DRAWN]
    ]


def _test_sentence(person: Resemblance) -> str:
    tests = [
        f"{row.views}, {wording.p_text(row.p_value) or row.status.replace('_', ' ')}"
        for row in person.classification.itertuples()
    ]
    return (
        f"Participant {_name(person)}: p that noise alone gives images this strong, by permutation "
        f"and for each test set on its own: {'; '.join(tests)}."
    )


def _with_interval(row: dict[str, Any], name: str, show: Callable[[float], str]) -> str:
    return wording.with_interval(Estimate(row[name], row[f"{name}_low"], row[f"{name}_high"]), show)


def _ratio_text(row: dict[str, Any]) -> str:
    if row["status"] == "unbounded":
        return "poorly bounded" + f", at least {row['low']:.2g}" * (row["low"] > 0)
    found = Estimate(row["noise_ratio"], row["low"], row["high"], row["status"])
    return wording.with_interval(found, "{:.2g}".format)


def _best_agreement(person: Resemblance, where: dict[str, Any]) -> str:
    rows = [
        row
        for row in person.consistency.itertuples()
        if row.views == where["views"]
        and (math.isnan(row.noise_sd) or row.noise_sd == where["noise_sd"])
        and not math.isnan(row.agreement)
    ]
    return wording.percent(max(row.agreement for row in rows)) if rows else ""


def _name(person: Resemblance) -> str:
    is_plain = person.mode in ("lab", person.participant)
    return person.participant + f" ({person.mode})" * (not is_plain)
