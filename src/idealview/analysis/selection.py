"""Results that can be picked out by their labels."""

from collections.abc import Mapping
from typing import Any, Protocol, TypeVar

from idealview.analysis.rows import is_same_value
from idealview.errors import InputError, suggest


class Labelled(Protocol):
    @property
    def labels(self) -> dict[str, Any]: ...


Result = TypeVar("Result", bound=Labelled)


class Selection(list[Result]):
    """A list of results, with `select` and `one` to pick by participant, observer or factor.

    Parameters
    ----------
    iterable : thresholds, classification images or equivalent-noise fits
        Anything with a dict of `labels`.

    Examples
    --------
    >>> from idealview.analysis import Estimate, Selection, Threshold
    >>> thresholds = Selection(
    ...     Threshold(Estimate(sd / 10), 0.75, factors={"noise_sd": sd, "objects.kind": kind})
    ...     for sd in (0.1, 0.2)
    ...     for kind in ("paperclip", "symmetric")
    ... )
    >>> len(thresholds.select(noise_sd=0.2))
    2
    >>> print(thresholds.one({"objects.kind": "symmetric"}, noise_sd=0.2).estimate)
    0.02
    """

    def select(self, dotted: Mapping[str, Any] = {}, /, **labels: Any) -> "Selection[Result]":
        """Those with all these labels. Dotted keys go in a dict. No match is an error."""
        chosen = list(self)
        for key, wanted in {**dotted, **labels}.items():
            having = [result for result in chosen if key in result.labels]
            if not having:
                known = dict.fromkeys(name for result in chosen for name in result.labels)
                advice = suggest(key, known) if chosen else "There are no results."
                raise InputError(f"There is no label '{key}'. {advice}")
            chosen = [result for result in having if is_same_value(result.labels[key], wanted)]
            if not chosen:
                values = ", ".join(dict.fromkeys(repr(result.labels[key]) for result in having))
                raise InputError(f"No result has {key} = {wanted!r}. Choose from: {values}.")
        return Selection(chosen)

    def one(self, dotted: Mapping[str, Any] = {}, /, **labels: Any) -> Result:
        """The only one with these labels."""
        chosen = self.select(dotted, **labels)
        if len(chosen) != 1:
            keys = ", ".join(chosen.varying())
            raise InputError(f"{len(chosen)} results match. Choose by {keys or 'position'}.")
        return chosen[0]

    def varying(self) -> list[str]:
        """The labels in which the results differ."""
        tables = [result.labels for result in self]
        keys = dict.fromkeys(key for table in tables for key in table)
        return [
            key
            for key in keys
            if not all(is_same_value(table.get(key), tables[0].get(key)) for table in tables)
        ]
