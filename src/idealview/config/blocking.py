"""Which cells of a sweep share a block, and what their participant can tell apart."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from idealview.config.settings import is_under
from idealview.errors import InputError, suggest

if TYPE_CHECKING:
    from idealview.config.study import Study

_OF_A_WHOLE_BLOCK = (
    "name",
    "session.break_every",
    "session.font",
    "session.keys.go_on",
    "session.keys.stop",
    "session.practice_trials",
)


def blocks_of(cells: Sequence["Study"]) -> list[list[int]]:
    """The numbers of the cells in each block. They differ only in what is interleaved."""
    blocks: dict[str, list[int]] = {}
    for number, study in enumerate(cells):
        blocked = [each for key, each in study.cell.items() if key not in study.design.interleave]
        blocks.setdefault(repr(blocked), []).append(number)
    return list(blocks.values())


def stimulus_set(study: "Study") -> str:
    """Equal for cells with the same objects in the same pictures. Different sets are cued."""
    is_random = study.objects.are_generated or isinstance(study.views.learned, dict)
    return repr((study.objects, study.seed if is_random else 0, study.image, study.views.learned))


def check_interleaving(cells: Sequence["Study"]) -> None:
    first = cells[0]
    for key in first.design.interleave:
        if key not in first.cell:
            hint = suggest(key, first.cell) if first.cell else "Add it to [sweep]."
            raise InputError(f"design.interleave: {key} is not swept. {hint}")
        if is_under(key, *_OF_A_WHOLE_BLOCK):
            raise InputError(f"design.interleave: {key} holds for a whole block. Leave it blocked.")
    for block in blocks_of(cells) if first.design.interleave else ():
        taught: dict[str, Any] = {}
        for study in (cells[number] for number in block):
            if taught.setdefault(_objects(study), _teaching(study)) != _teaching(study):
                raise InputError(
                    "design.interleave: one block would teach the same objects in two ways, and "
                    "what is learned for one trial cannot be forgotten for the next. Leave the "
                    "learning blocked, or list cells with objects of their own."
                )


def other_test_sets(block: Sequence["Study"]) -> list[list[dict[str, Any]]]:
    """For each cell, the other cells' test sets that no cue tells from its own, in proportion."""
    cues = [(stimulus_set(study), study.task.kind) for study in block]
    tables = {repr(study.views.tested): study.views.tested for study in block}
    counts: dict[tuple[str, str], Counter[str]] = {cue: Counter() for cue in cues}
    for cue, study in zip(cues, block, strict=True):
        counts[cue][repr(study.views.tested)] += study.session_trials // len(study.views.tested)
    others = []
    for cue, study in zip(cues, block, strict=True):
        unit = math.gcd(*counts[cue].values())
        reduced = Counter({key: count // unit for key, count in counts[cue].items()})
        if max(reduced.values()) > len(block):
            raise InputError(
                "design.interleave: these test sets have unequal numbers of trials, and the ideal "
                "takes them to be equally likely. Give them the same task.trials and noise SDs."
            )
        reduced[repr(study.views.tested)] -= 1
        others.append([tables[key] for key in reduced.elements()])
    return others


def _objects(study: "Study") -> str:
    """More objects, or larger ones, from one seed start with the same shapes."""
    objects = study.objects
    seed = study.seed if objects.are_generated else 0
    return repr((objects.kind, objects.vertices, objects.paths, objects.solids, seed))


def _teaching(study: "Study") -> tuple[Any, ...]:
    views = study.views.learned, study.seed if isinstance(study.views.learned, dict) else 0
    return views, study.training, study.learned_objects if study.new_objects else None
