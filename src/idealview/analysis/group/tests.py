"""Group efficiency, the test of 100%, and contrasts between test sets. See docs/groups.md."""

import math
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import bdtrc

from idealview.analysis.contrasts import set_pairs
from idealview.analysis.estimates import Estimate
from idealview.analysis.group.means import LogSum, Means, group_means, holm
from idealview.analysis.points import Point, participants, shared_labels, without_threshold
from idealview.analysis.rows import Row, condition_cells, grouped
from idealview.analysis.status import Status

ALPHA = 0.05
# A fit allows for lapses, and so overrates by about 2% someone who never lapses. That is the same
# for everyone, and a large group would turn it into a rejection.
FIT_ALLOWANCE = 1.05
# A mean inherits these.
_DOUBTFUL = [
    Status.PARTICIPANT_EXTRAPOLATED,
    Status.PARTICIPANT_NOT_CONVERGED,
    Status.PARTICIPANT_MAY_LEVEL_OFF,
    Status.PARTICIPANT_UNBOUNDED,
]


@dataclass(frozen=True, eq=False)
class Group:
    """Participants of one mode, in one study or in several that differ only in their objects."""

    points: list[Point]
    rows: list[Row]  # one for each observer and condition
    contrasts: list[Row]

    @property
    def labels(self) -> Row:
        return shared_labels(self.points) | {"mode": self.points[0].person.mode}

    @property
    def is_pooled(self) -> bool:
        return len({point.findings for point in self.points}) > 1

    @property
    def family(self) -> Hashable:
        """The cells of a sweep are one experiment, and so their tests are corrected together."""
        names = frozenset(point.findings.study.name for point in self.points)
        return self.points[0].person.mode, names, self.is_pooled


def groups_of(points: Sequence[Point]) -> list[Group]:
    groups = []
    overall = (point for point in points if point.overall)
    for pool in grouped(overall, lambda point: (point.person.mode, point.design)).values():
        studies = list(grouped(pool, lambda point: point.findings).values())
        for members in studies + [pool] * (len(studies) > 1):
            if len(participants(members)) > 1:
                groups.append(_group(members))
    for family in grouped(groups, lambda group: group.family).values():
        _adjust([row for group in family for row in group.rows], "model_rejected")
        _adjust([row for group in family for row in group.contrasts], "differs")
    return groups


def p_over_100(mean: LogSum) -> float:
    """The one-sided p value of a mean log efficiency, were the model true."""
    return replace(mean, value=mean.value - math.log(FIT_ALLOWANCE)).p_above_zero()


def p_of_signs(cell: list[Point]) -> float:
    """The sign test of 100%, in which whoever lacks an efficiency counts as under it."""
    people = grouped(cell, lambda point: point.person.participant).values()
    over = sum(all(point.efficiency.value > FIT_ALLOWANCE for point in points) for points in people)
    return float(bdtrc(over - 1, len(people), 0.5))


def group_mean(means: Means, index: int, cell: list[Point]) -> Estimate:
    """The mean efficiency of a cell's points, with a status that says what it rests on."""
    if all(point.model.estimate.status != Status.OK for point in cell):
        return Estimate(status=cell[0].model.estimate.status)
    statuses = [point.efficiency.status for point in cell]
    mean = means.at(index).estimate()
    lacking = any(math.isnan(point.efficiency.value) for point in cell)
    mean = with_group_status(mean, means.participants[index], lacking=lacking)
    doubtful = next((each for each in _DOUBTFUL if each in statuses), Status.OK)
    return replace(mean, status=doubtful) if mean.status == Status.OK else mean


def with_group_status(mean: Estimate, present: int, *, lacking: bool) -> Estimate:
    if present < 2:
        few = (
            (Status.NO_ESTIMATES, Status.ONE_ESTIMATE)[present]
            if lacking
            else Status.TOO_FEW_PARTICIPANTS
        )
        return replace(mean, status=few)
    return replace(mean, status=Status.INCOMPLETE) if lacking and mean.status == Status.OK else mean


def _group(points: list[Point]) -> Group:
    rows, contrasts = [], []
    for observer, against in grouped(points, lambda point: point.model.observer).items():
        cells = list(grouped(against, lambda point: (point.views, point.noise_sd)).values())
        samples = [point.sample(index) for index, cell in enumerate(cells) for point in cell]
        means = group_means(samples, len(cells))
        tests = [_mean_row(means, index, cell) for index, cell in enumerate(cells)]
        rows += [{"observer": observer} | row for row in tests]
        contrasts += [{"observer": observer} | row for row in _contrast_rows(means, cells, tests)]
    return Group(points, rows, contrasts)


def _mean_row(means: Means, index: int, cell: list[Point]) -> Row:
    mean, present, estimate = (
        means.at(index),
        means.participants[index],
        group_mean(means, index, cell),
    )
    is_incomplete = estimate.status == Status.INCOMPLETE  # the mean then lacks the worst results
    p_value = p_of_signs(cell) if is_incomplete else p_over_100(mean)
    return {
        **condition_cells(cell[0].person.condition),
        **estimate.cells("efficiency"),
        "definition": cell[0].findings.study.definition,
        "participants": len(participants(cell)),
        "without_threshold": without_threshold(cell),
        "better_than_model": len(participants(point for point in cell if point.beats_model)),
        "object_sets": len({point.object_set for point in cell}),
        **{
            f"{term}_sd": means.sds.get(term, math.nan) if present > 1 else math.nan
            for term in ("participant", "object_set", "residual")
        },
        "df": math.nan if is_incomplete else mean.df,
        "p_value": p_value if cell[0].model.is_fair_rival else math.nan,
    }


def _contrast_rows(means: Means, cells: list[list[Point]], tests: list[Row]) -> Iterator[Row]:
    """The `set_pairs` of each noise."""
    unit = np.eye(len(cells))
    for noise_sd, members in grouped(range(len(cells)), lambda i: cells[i][0].noise_sd).items():
        for base, other in set_pairs({index: cells[index][0].views for index in members}):
            difference = means.sum(unit[other] - unit[base])
            ratio = difference.estimate()
            statuses = [tests[other]["status"], tests[base]["status"], ratio.status, Status.OK]
            yield {
                "views": cells[other][0].views,
                "against": cells[base][0].views,
                "noise_sd": noise_sd,
                "ratio": ratio.value,
                "low": ratio.low,
                "high": ratio.high,
                "status": str(
                    min(statuses, key=lambda each: (each == Status.OK, each == Status.INCOMPLETE))
                ),
                "df": difference.df,
                "p_value": difference.p_two_sided(),
            }


def _adjust(rows: list[Row], verdict: str) -> None:
    """Each observer's tests are corrected on their own."""
    for tests in grouped(rows, lambda row: row["observer"]).values():
        for row, p in zip(tests, holm([row["p_value"] for row in tests]).tolist(), strict=True):
            row.update({"p_holm": p, verdict: None if math.isnan(p) else p <= ALPHA})
