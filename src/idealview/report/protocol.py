"""The sentences of a methods paragraph that say what was shown, and how."""

from collections import Counter
from typing import Any

from idealview.analysis.findings import Findings
from idealview.config.session import Training
from idealview.config.stimuli import DEFAULT_SIZE_DEG
from idealview.config.study import Study
from idealview.plot.labels import percent
from idealview.report.wording import counted, listing

_OBJECTS = {
    "paperclip": "random paper-clip wires",
    "symmetric": "bilaterally symmetric random wires",
    "twice_symmetric": "random wires with two planes of symmetry",
    "balls": "random sets of balls",
    "flat": "flat V-shaped wires",
}
_STYLES = {"line": "line drawings", "silhouette": "silhouettes", "shaded": "shaded surfaces"}
_MOST_POSES = 4  # that are listed one by one


def objects(study: Study) -> str:
    objects = study.objects
    size_deg = objects.size_deg or (None if objects.kind == "files" else DEFAULT_SIZE_DEG)
    size = f", each fitted to a sphere {size_deg:g} deg across" if size_deg else ""
    if objects.kind == "files":
        return f"The stimuli were {counted(objects.total, 'object')} read from files{size}."
    if objects.kind == "solids":
        return f"The objects were solids ({listing(objects.solids)}){size}."
    return (
        f"The objects were {_OBJECTS[objects.kind]} ({objects.total} of them, with "
        f"{objects.vertices} vertices, from seed {study.seed}){size}."
    )


def images(findings: Findings) -> str:
    image = findings.study.image
    drawn = f"rendered as {_STYLES[image.style]} in {image.projection} projection"
    if findings.trials.azimuth_deg.isna().all():
        drawn = "shown as ready-made images"
    moved = f", and displaced at random by up to {image.position_range_deg:g} deg on each axis"
    return (
        f"They were {drawn}, with pixels {findings.deg_per_pixel:.3g} deg wide"
        f"{moved * bool(image.position_range_deg)}."
    )


def _poses(spec: Any) -> str:
    match spec:
        case "learned":
            return "the learned views"
        case "uniform":
            return "a fresh random pose on each trial"
        case {"random": count}:
            return f"a fixed sample of {counted(count, 'random pose')}"
        case [[*_], *_] if len(spec) <= _MOST_POSES:
            return listing(f"[{', '.join(f'{angle:g}°' for angle in pose)}]" for pose in spec)
    return counted(len(spec), "listed view")


def views(findings: Findings) -> str:
    learned, tests = findings.study.views.learned, findings.study.views.tested
    if not learned:  # the default, which the trials show
        shown = findings.trials[findings.trials.from_learned_deg < 0.01]
        poses = shown.filter(["azimuth_deg", "elevation_deg"]).round(2).drop_duplicates()
        learned = poses.to_numpy().tolist()
    default = "the default pose" if findings.trials.azimuth_deg.notna().any() else "all the views"
    sets = listing(f"“{name}” ({_poses(spec)})" for name, spec in tests.items())
    text = f"Learning was on {_poses(learned) if learned else default}. "
    text += f"The test {'sets were' if len(tests) > 1 else 'set was'} {sets}."
    return text + " Poses are given as azimuth, elevation and any roll." * ("°" in text)


def training(study: Study) -> str:
    practice, plan = study.session.practice_trials, study.training or Training()
    pace = f"for {plan.view_s:g} s each" if plan.view_s else "at their own pace"
    text = f"Participants first studied the learned views, without noise and with names, {pace}"
    if plan.repeats > 1:
        text += f", {plan.repeats} times over"
    if plan.rock_deg:
        text += f", rocking by ±{plan.rock_deg:g}° about the vertical"
    if plan.accuracy:
        text += f", until they named {percent(plan.accuracy)} correctly in a test with feedback"
    if practice:
        text += (
            f". Then came {counted(practice, 'easy practice trial')} on the learned views, with "
            "feedback, which were not analysed"
        )
    return f"{text}."


def task(study: Study) -> str:
    task = {
        "identify": f"name which of the {study.choices} objects was shown",
        "discriminate": "pick the less distorted of two copies of a named object, side by side",
        "detect": "say whether an object was present, as it was with probability one half",
        "old_new": f"say whether the object was among the {study.old_objects} learned, as it was "
        "with probability one half",
    }[study.task.kind]
    return f"The task was to {task}."


def noise(study: Study) -> str:
    sds = listing("" if sd is None else f"{sd:g}" for sd in study.noise_sds)
    if study.noise.kind == "pixel":
        return f"Gaussian noise of contrast SD {sds} was added to each pixel, and contrast varied."
    varied = "its SD varied"
    if sds:
        varied = f"its SD was {sds} deg for the target, and varied for the distractor"
    return f"Gaussian jitter was added to each vertex in three dimensions; {varied}."


def timing(study: Study) -> str:
    session = study.session
    cue_s = session.cue_s if study.task.kind == "discriminate" else 0
    exposure = "until the response" if session.until_response else f"for {session.exposure_s:g} s"

    def timed(durations_s: dict[str, float]) -> list[str]:
        return [f"{what} for {seconds:g} s" for what, seconds in durations_s.items() if seconds]

    parts = [
        *timed({"the object's name and first learned view, without noise,": cue_s}),
        *timed({"a fixation cross": session.fixation_s, "a blank": session.gap_s}),
        f"the stimulus {exposure}",
        *timed({"a mask of black and white grains": session.mask_s}),
    ]
    feedback = "with" if session.feedback else "without"
    text = f"A trial was set to show {listing(parts)}, {feedback} feedback."
    if session.response_limit_s:
        text += (
            f" Responses were due within {session.response_limit_s:g} s of stimulus onset; after "
            "that the participant was told, and the trial was made up."
        )
    return text


def response_screen(study: Study) -> str:
    if study.session.until_response:
        return "The answers and their keys stood in words under the stimulus."
    if study.session.choice_pictures and study.task.kind == "identify":
        return (
            "The response screen after each trial showed every object's first learned view, "
            "without noise, with its name and key."
        )
    return "The response screen listed the answers and their keys, without pictures."


def pauses(findings: Findings) -> str:
    """Breaks, and the order of a sweep's cells."""
    spans = dict.fromkeys(study.session.break_every for _, _, study, _ in findings.sessions())
    sentences = []
    if breaks := [str(span) for span in spans if 0 < span < findings.study.session_trials]:
        sentences.append(f"Self-paced breaks came after every {' or '.join(breaks)} trials.")
    if findings.study.cell:
        sentences.append(
            f"The values of {listing(findings.study.cell)} were run as separate blocks in random "
            "order, each with its own learning phase."
        )
    return " ".join(sentences)


def procedure(findings: Findings) -> str:
    plans = Counter(_plan(study) for _, _, study, _ in findings.sessions())
    return " ".join(
        f"{counted(count, 'session') if len(plans) > 1 else 'A session'} had {plan}"
        for plan, count in plans.items()
    )


def _plan(study: Study) -> str:
    procedure, conditions = study.procedure, len(study.conditions)
    method = {
        "quest": "QUEST+ (Watson, 2017), minimising the entropy of the threshold alone",
        "updown": f"a {procedure.down}-down, {procedure.up}-up staircase (Levitt, 1971)",
        "constant": f"constant stimuli, at {counted(len(procedure.levels), 'level')}",
    }[procedure.kind]
    each = f" in each of {conditions} interleaved conditions" * (conditions > 1)
    again = " Each of these trials was shown twice, and the first pass alone was fitted."
    return (
        f"{counted(study.task.trials, 'trial')}{each}, with levels set by {method}."
        + again * study.task.double_pass
    )
