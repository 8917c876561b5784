"""Which axes a set of sessions varies along, and which settings cannot be told apart."""

import math
from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import Any

from idealview.analysis.findings import Findings
from idealview.analysis.points import Design, Point, participants
from idealview.analysis.rows import grouped
from idealview.analysis.trends.axis import FROM_EITHER, FROM_LEARNED, TrendAxis, numeric_axis
from idealview.analysis.trends.fitting import Trend

_REDEFINING = {"noise.kind", "task.kind"}  # efficiency is another quantity when these change
_LEAST_ANGLES = 3


def trends_of(points: Sequence[Point]) -> tuple[list[Trend], list[str]]:
    """Every trend, and a note on each setting that has none of its own."""
    trends, notes = [], []
    for chosen in grouped(points, lambda point: point.person.mode).values():
        overall = [point for point in chosen if point.overall]
        trends += [*_by_target_jitter(overall), *_by_angle(overall), *_by_session(chosen)]
        entangled = []
        for keys in _bundles(overall):
            if redefining := sorted(_REDEFINING & {*keys}):
                notes.append(
                    f"Efficiency means another thing for each {redefining[0]}, "
                    "so no curve joins them."
                )
            elif along := list(_by_setting(overall, keys)):
                trends += along
                notes += _confounds(overall, keys)
            else:
                entangled += keys
        if entangled:
            notes.append(
                "These settings have no curve, since each is confounded with another setting, the "
                f"condition or the participant: {', '.join(entangled)}."
            )
    return trends, list(dict.fromkeys(notes))


def set_angles(findings: Findings) -> dict[str, dict[str, float]]:
    """On each angular axis, each test set's mean over its trials. Empty without poses."""
    trials = findings.trials.dropna(subset=FROM_LEARNED)
    angles = {FROM_LEARNED: trials[FROM_LEARNED]}
    study = findings.study
    stored = any(study.observer(name).stores_virtual_views for name in study.observers)
    if stored or "symmetric" in study.objects.kind:
        angles[FROM_EITHER] = trials[FROM_LEARNED].clip(upper=trials.from_virtual_deg)
    return {
        name: each.groupby(trials.views).mean().round(1).to_dict() for name, each in angles.items()
    }


def _trends(
    axis: TrendAxis,
    points: Sequence[Point],
    held: Callable[[Point], Design],
    place: Callable[[Point], tuple[Any, Hashable]],
    least: int = 2,
) -> Iterator[Trend]:
    """`place` gives a point's x, and what else tells two cells at one x apart."""
    for (fixed, _), chosen in grouped(points, lambda p: (held(p), p.model.observer)).items():
        people: dict[Any, list[Point]] = grouped(chosen, lambda point: point.person.participant)
        for participant, members in (people | {None: chosen}).items():
            cells = grouped(members, place)
            order = sorted(cells, key=lambda cell: cell[0]) if axis.numeric else list(cells)
            enough = [key for key in order if participant or len(participants(cells[key])) > 1]
            if len(enough) >= least and len({x for x, _ in enough}) > 1:
                xs = [x for x, _ in order]
                yield Trend(axis, fixed, participant, xs, [cells[key] for key in order])


def _condition(point: Point) -> Design:
    return ("views", point.views), ("noise_sd", point.noise_sd)


def _by_target_jitter(points: list[Point]) -> Iterator[Trend]:
    points = [point for point in points if point.person.scale.has_target]
    if points:
        axis = numeric_axis("noise_sd", [point.noise_sd for point in points])
        yield from _trends(
            axis, points, lambda p: (*p.design, ("views", p.views)), lambda p: (p.noise_sd, None)
        )


def _by_angle(points: list[Point]) -> Iterator[Trend]:
    angles = {each: set_angles(each) for each in {point.findings for point in points}}

    def held(point: Point) -> Design:
        others = (each for each in point.design if not each[0].startswith("views.test"))
        return *others, ("noise_sd", point.noise_sd)

    def test_set(point: Point) -> Hashable:
        return point.design, point.views

    for name in (FROM_LEARNED, FROM_EITHER):
        posed = [p for p in points if p.is_in_noise and p.views in angles[p.findings].get(name, ())]
        xs = {}
        for key, chosen in grouped(posed, test_set).items():
            means = [angles[each][name][chosen[0].views] for each in {p.findings for p in chosen}]
            xs[key] = round(math.fsum(means) / len(means), 1)
        if name == FROM_LEARNED:
            from_learned = xs
        elif xs == from_learned:
            return
        places = {point: (xs[test_set(point)], test_set(point)) for point in posed}
        yield from _trends(TrendAxis(name, True), posed, held, places.__getitem__, _LEAST_ANGLES)


def _by_session(points: list[Point]) -> Iterator[Trend]:
    points = [point for point in points if not point.overall and point.is_in_noise]
    names = {point: str(point.person.session) for point in points}
    numeric = all(name.isdecimal() for name in names.values())
    yield from _trends(
        TrendAxis("session", numeric),
        points,
        lambda point: (*point.design, *_condition(point)),
        lambda point: (int(names[point]) if numeric else names[point], None),
    )


def _bundles(points: list[Point]) -> list[list[str]]:
    """The settings that vary, gathered where one's value gives away the other's."""
    designs = [dict(design) for design in dict.fromkeys(point.design for point in points)]

    def partition(key: str) -> tuple[int, ...]:
        firsts: dict[Any, int] = {}
        return tuple(firsts.setdefault(design[key], len(firsts)) for design in designs)

    return list(grouped(designs[0], partition).values())


def _by_setting(points: list[Point], keys: list[str]) -> Iterator[Trend]:
    def x(point: Point) -> Any:
        values = [value for key, value in point.design if key in keys]
        return values[0] if len(keys) == 1 else ", ".join(map(str, values))

    def held(point: Point) -> Design:
        return *(each for each in point.design if each[0] not in keys), *_condition(point)

    points = [point for point in points if point.is_in_noise]
    if points:
        axis = numeric_axis(keys[0], [x(point) for point in points])
        if len(keys) > 1:
            axis = TrendAxis(", ".join(keys), False, confounded=True)
        yield from _trends(axis, points, held, lambda point: (axis.value(x(point)), None))


def _confounds(points: list[Point], keys: list[str]) -> list[str]:
    if len(keys) > 1:
        return [
            f"These settings are confounded, so none has a curve of its own: {', '.join(keys)}."
        ]
    # Objects that are drawn afresh for each participant vary within a value too.
    shared = (point for point in points if point.model.participant is None)
    sets = grouped(shared, lambda point: point.object_set).values()
    if len(sets) > 1 and all(
        len({dict(p.design)[keys[0]] for p in chosen}) == 1 for chosen in sets
    ):
        return [f"Each value of {keys[0]} has objects of its own, so the two are confounded."]
    return []
