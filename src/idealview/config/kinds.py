"""Tables whose `kind` picks the class that reads them, as [noise] and [task] do."""

from collections.abc import Sequence
from typing import Any, TypeVar

from idealview.config.settings import Settings
from idealview.errors import InputError, suggest

Kind = TypeVar("Kind", bound=Settings)


def class_for(table: dict[str, Any], classes: Sequence[type[Kind]]) -> type[Kind]:
    """The first class of the table's kind that knows most of its keys. The very first is usual."""
    kind = table.get("kind", _kind_of(classes[0]))
    if not (candidates := [each for each in classes if _kind_of(each) == kind]):
        known = dict.fromkeys(map(_kind_of, classes))
        raise InputError(f"there is no kind {kind!r:.80}. {suggest(str(kind), known)}")
    return max(candidates, key=lambda each: len(table.keys() & each.model_fields.keys()))


def of_its_kind(table: Any, classes: Sequence[type[Kind]]) -> Any:
    """Read a table. Another kind's key may stay at its default, so that `kind` can be swept."""
    if not isinstance(table, dict):
        return table
    chosen, kept = class_for(table, classes), dict(table)
    for key in table.keys() - chosen.model_fields.keys():
        owner = next((each for each in classes if key in each.model_fields), None)
        if owner and kept.pop(key) not in _spellings(owner.model_fields[key].default):
            raise InputError(
                f'{key} belongs to kind = "{_kind_of(owner)}". Remove it, or change kind.'
            )
    return chosen.model_validate(kept)


def _kind_of(settings: type[Settings]) -> str:
    return settings.model_fields["kind"].default


def _spellings(default: Any) -> list[Any]:
    """A list of one value may be written as that value."""
    return [default, *default] if isinstance(default, list) and len(default) == 1 else [default]
