"""A methods paragraph for each study, from its settings, its rig and what was analysed."""

from collections.abc import Iterable
from importlib.metadata import version
from typing import Any

from idealview.analysis.findings import Findings, reasons_left_out
from idealview.analysis.group.tests import FIT_ALLOWANCE
from idealview.analysis.psychometric.by_stimulus import MeanRises
from idealview.analysis.results import Results
from idealview.analysis.rows import grouped
from idealview.config.study import Study
from idealview.report import protocol
from idealview.report.knowledge import knowledge, new_objects
from idealview.report.wording import (
    DEFINITIONS,
    counted,
    listing,
    simulated_participant,
)

_IN_WORDS = ("poses", "depth", "rotation", "reflection", "max_poses", "max_warps")
_TRIAL_BY_TRIAL = {
    "comparison": "Observers were compared by the log likelihood of held-out responses, in ten "
    "folds, after fitting each one's internal noise, lapse rate and response bias.",
    "consistency": "Error consistency was Cohen's κ between the errors of participant and model on "
    "the same stimuli, beyond what their levels explain.",
    "double_pass": "The ratio of internal to external noise came from the agreement between two "
    "passes, allowing for up to 3% of lapses.",
    "classification": "Classification images were weighted sums of the noise fields, tested by "
    "permutation among stimuli with one true answer.",
}


def methods_paragraphs(results: Results, titles: dict[Findings, str]) -> list[str]:
    """One for each study, then one on the analysis. A study's variants give only what differs."""
    paragraphs = []
    for first, *variants in grouped(titles, lambda each: each.study.name).values():
        base = _sentences(first)
        paragraphs.append(f"Study {titles[first]}. " + " ".join(filter(None, base)))
        for each in variants:
            own = _sentences(each)
            changed = [new for new, old in zip(own, base, strict=True) if new != old]
            start = f"Study {titles[each]}. "
            if all(changed):
                ending = ", except as follows. " if changed else ", but for the settings named."
                start += f"As {titles[first]}{ending}"
            paragraphs.append(start + " ".join(changed if all(changed) else filter(None, own)))
    return [*paragraphs, _analysis(results) + _trial_by_trial(titles)]


def _sentences(findings: Findings) -> list[str]:
    """One for each topic, empty where it does not apply."""
    study = findings.study
    has_people = any(person.mode != "simulated" for person in findings.people)
    return [
        _participants(findings),
        " ".join(dict.fromkeys(map(_display, findings.displays))),
        protocol.objects(study),
        protocol.images(findings),
        protocol.views(findings),
        protocol.training(study) * has_people,
        protocol.task(study),
        protocol.noise(study),
        protocol.timing(study) * has_people,
        protocol.response_screen(study) * has_people,
        protocol.procedure(findings),
        protocol.pauses(findings) * has_people,
        _exclusions(findings),
        _thresholds(study),
        _observers(findings),
    ]


def _participants(findings: Findings) -> str:
    trials, sentences = findings.trials, []
    for mode, rows in trials.groupby("mode", sort=False):
        people = counted(rows.participant.nunique(), "participant")
        sessions = counted(rows.groupby(["participant", "session"]).ngroups, "session")
        if mode == "simulated":
            sentences.append(
                f"Simulated data ({people}, {sessions}) came from no person, but from "
                f"{simulated_participant(findings.study)}."
            )
        elif mode == "pilot":
            sentences.append(
                f"Pilot data ({people}, {sessions}) were taken without the checks of a real "
                "session, so their contrasts, sizes and durations are nominal."
            )
        else:
            sentences.append(f"{people} took part, in {sessions} in all.")
    return " ".join(sentences)


def _display(facts: dict[str, Any]) -> str:
    screen = f"display of {facts['width_pixels']} × {facts['height_pixels']} pixels"
    screen += f" at {facts['refresh_hz']} Hz" if facts["refresh_hz"] else ""
    timing = "" if facts["timing"] == "frames" else " Durations were timed by clock, not by frame."
    if frames := facts["exposure_frames"]:
        lasted_ms = 1000 * frames / facts["refresh_hz"]
        timing = f" An exposure lasted {counted(frames, 'frame')} ({lasted_ms:.0f} ms)."
    if not (rig := facts["rig"]):
        gamma = facts["assumed_gamma"]
        return f"An uncalibrated {screen} was used, with gamma taken as {gamma:g}.{timing}"
    ratio = facts["size_ratio"]
    return (
        f"Stimuli were shown with PsychoPy on a {screen}, {rig['width_cm']:g} cm wide and viewed "
        f"from {rig['distance_cm']:g} cm, on a background of {facts['background_cd_m2']:.3g} "
        f"cd/m². Luminance was linearised from a calibration of {rig['calibrated']}, and dithered "
        "between grey levels (Allard & Faubert, 2008). Each image pixel was "
        f"{counted(facts['magnification'], 'screen pixel')} wide"
        + f", which made sizes {ratio:.3g} times the nominal ones given here"
        * (abs(ratio - 1) >= 0.005)
        + f".{timing}"
    )


def _exclusions(findings: Findings) -> str:
    trials = findings.trials
    reasons = reasons_left_out(trials).value_counts()
    text = f"None of the {len(trials):,} trials was invalid."
    if len(reasons):
        why = listing(f"{count} for {reason}" for reason, count in reasons.items())
        kinds = "invalid"
        if any(reason.startswith("“") for reason in reasons.index):
            kinds = "invalid or excluded by the experimenter,"
        text = f"Of {len(trials):,} trials, {reasons.sum():,} were {kinds} and left out ({why})."
    sessions = findings.sessions()
    if short := sum(int(rows.valid.sum()) < study.session_trials for _, _, study, rows in sessions):
        text += f" {counted(short, 'session')} had fewer valid trials than planned."
    if lacking := sum(not person.estimate.value > 0 for person in findings.overall):
        text += f" Of {counted(len(findings.overall), 'fit')}, {lacking} gave no threshold."
    return text


def _thresholds(study: Study) -> str:
    measure = "Φ(d′/2)" if study.task.is_yes_no else "accuracy"
    return (
        f"A threshold was the level at which {measure}, lapses included, reached "
        f"{100 * study.task.criterion:.4g}%, and efficiency was {DEFINITIONS[study.definition]}."
    )


def _observers(findings: Findings) -> str:
    described = []
    for name in dict.fromkeys(model.observer for model in findings.models):
        options = findings.study.options(name)
        knows = knowledge(findings.study, name)
        notes = [f"knows {knows}" if knows else "the study's own"]
        notes += [
            f"{key} = {value}"
            for key, value in options.values.items()
            if value and key not in (*_IN_WORDS, *options.tuned)
        ]
        if options.tuned:
            notes.append(f"{listing(options.tuned)} tuned for each condition, on separate trials")
        described.append(f"{name} ({'; '.join(notes)})")
    pool = ""
    if findings.study.task.kind == "old_new":
        pool = f"For all but ideal, new objects were represented by {new_objects(findings.study)}. "
    return (
        f"The model observers were {listing(described)}. {pool}Their thresholds were read from "
        f"{findings.study.simulation.trials:,} simulated trials of the same objects, views "
        "and noise."
    )


def _analysis(results: Results) -> str:
    sentences = [
        f"Analysis. Data were analysed with idealview {version('idealview')}. Psychometric "
        "functions, with d′ a power of signal strength, a free share of trials that need ten times "
        "the strength, and a free lapse rate, were fitted by Bayesian inference to each "
        "participant's sessions, singly and together. Estimates are posterior medians with 95% "
        "credible intervals; those of efficiency include the Monte Carlo error of the model's "
        "threshold."
    ]
    fits = (point.person.fit for point in results.points)
    if any(fit and isinstance(fit.curves.rises, MeanRises) for fit in fits):
        sentences.append(
            "Where accuracy clearly differed between objects or views (χ² test), each had a "
            "function of its own, which could level off early, and their mean gave the threshold."
        )
    if results.noise:
        sentences.append(
            "Threshold energy E against noise density N was fitted by E = slope × (N + Neq), by "
            "weighted least squares on log E, with profile-likelihood intervals. High-noise "
            "efficiency was the model's E/N ÷ the slope."
        )
    if any(trend.model in ("line", "parabola") for trend in results.trends):
        sentences.append(
            "Efficiency curves were lines in log efficiency, or parabolas where no line fitted."
        )
    if results.groups:
        crossed = any(row["object_sets"] > 1 for group in results.groups for row in group.rows)
        sentences.append(
            "Group efficiencies came from a linear mixed model on log efficiency (statsmodels, "
            f"REML), with a mean for each condition and random intercepts for participants"
            f"{' and object sets' * crossed} where the design identified them. Standard errors "
            "were cluster-robust (CR2), with Satterthwaite's degrees of freedom. A model was "
            "rejected where efficiency exceeded 100%, by more than an allowance of "
            f"{FIT_ALLOWANCE - 1:.0%} for bias in the fits, in a one-sided test at 5%: a sign "
            "test where some participants had no threshold, who counted as under 100%. These "
            "tests, and the contrasts between test sets, were each corrected by Holm's method "
            "within observer."
        )
    return " ".join(sentences)


def _trial_by_trial(findings: Iterable[Findings]) -> str:
    """A sentence on each such analysis that gave a result."""
    people = [person for each in findings for person in each.resemblances]
    return "".join(
        f" {sentence}"
        for name, sentence in _TRIAL_BY_TRIAL.items()
        if any(
            {"ok", "unbounded"} & {*getattr(person, name).get("status", ())} for person in people
        )
    )
