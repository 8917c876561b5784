"""Reading the data set that an export goes into, and keeping what its authors have added."""

import io
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd

from idealview import limits
from idealview.errors import InputError
from idealview.files import is_system_file, read_text

OUR_KEY = "Idealview"  # in a session's sidecar


def read_json(path: Path) -> dict[str, Any]:
    """Empty where there is no such file."""
    text = read_text(path, limits.HEADER_BYTES) if path.exists() else "{}"
    try:
        values = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: this is not valid JSON ({error}). Mend it first.") from None
    if not isinstance(values, dict):
        raise InputError(f"{path}: this should hold one JSON object, in braces. Mend it first.")
    return values


def read_tsv(path: Path, key: str) -> pd.DataFrame:
    """Each cell as it was typed, by the value of the column `key`."""
    text = read_text(path, limits.TABLE_BYTES)
    try:
        table = pd.read_csv(io.StringIO(text), sep="\t", dtype=str, keep_default_na=False)
    except ValueError as error:
        raise InputError(f"{path}: this is not a TSV table ({error}). Mend it first.") from None
    if key not in table or not table[key].is_unique or not isinstance(table.index, pd.RangeIndex):
        raise InputError(
            f"{path}: this should be a table with tabs, a name for each column, and one row for "
            f"each {key}. Mend it first."
        )
    return table.set_index(key)


def participant_rows(dataset: Path) -> list[dict[Any, Any]]:
    path = dataset / "participants.tsv"
    return (
        read_tsv(path, "participant_id").reset_index().to_dict("records") if path.exists() else []
    )


def exported_sessions(dataset: Path) -> Iterator[tuple[Path, dict[str, Any]]]:
    """Each sidecar that an export wrote, with the session's header."""
    for path in sorted(dataset.glob("sub-*/ses-*/beh/*_beh.json")):
        header: Any = None if is_system_file(path) else read_json(path).get(OUR_KEY)
        match header:
            case {
                "participant": str(),
                "session": str(),
                "mode": str(),
                "started": str(),
                "study": {"name": str(), "cell": dict()},
            }:
                yield path, header


def filled_in(theirs: dict[str, Any], ours: dict[str, Any]) -> dict[str, Any]:
    """Their keys and values, and ours where they have none."""
    merged = dict(theirs)
    for key, value in ours.items():
        if isinstance(value, dict) and isinstance(theirs.get(key), dict):
            merged[key] = filled_in(theirs[key], value)
        merged.setdefault(key, value)
    return merged


def keep_participants(draft: Path, earlier: Path) -> None:
    """Bring further rows and columns into our draft, and any `source_id` made anonymous."""
    if earlier.exists():
        ours, theirs = (read_tsv(path, "participant_id") for path in (draft, earlier))
        merged = theirs.filter(["source_id"]).combine_first(ours.combine_first(theirs))
        _write_tsv(merged.loc[_joined(theirs.index, ours.index)], theirs, ours, draft)


def keep_trial_columns(draft: Path, earlier: Path, *, is_same_run: bool) -> None:
    """Bring further columns into our draft of a session's trials."""
    if not earlier.exists():
        return
    ours, theirs = (read_tsv(path, "trial") for path in (draft, earlier))
    added = theirs.drop(columns=ours.columns, errors="ignore")
    if len(added.columns) and not (is_same_run and theirs.index.isin(ours.index).all()):
        raise InputError(
            f"{earlier}: its column '{added.columns[0]}' belongs to other trials than the "
            "session now has. Move the file away first."
        )
    _write_tsv(ours.join(added), theirs, ours, draft)


def _write_tsv(merged: pd.DataFrame, theirs: pd.DataFrame, ours: pd.DataFrame, path: Path) -> None:
    columns = _joined(theirs.columns, ours.columns)
    merged[columns].to_csv(path, sep="\t", na_rep="n/a", lineterminator="\n")


def _joined(first: pd.Index, second: pd.Index) -> pd.Index:
    return first.append(second.difference(first, sort=False))
