"""What study and rig files share: strict TOML tables, and errors that a person can act on."""

import tomllib
from pathlib import PurePath
from typing import Annotated, Any, TypeVar, get_args

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, ValidationError
from pydantic_core import ErrorDetails

from idealview import limits
from idealview.errors import InputError, suggest
from idealview.files import StrPath, read_text

Positive = Annotated[float, Field(gt=0)]
Proportion = Annotated[float, Field(gt=0, lt=1)]


class Settings(BaseModel):
    """A table in which an unknown key, a wrong type or a non-finite number is an error."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, strict=True, allow_inf_nan=False, defer_build=True
    )

    def changed(self, key: str) -> bool:
        """Whether a setting differs from its default."""
        return bool(getattr(self, key) != type(self).model_fields[key].default)


Model = TypeVar("Model", bound=Settings)


def read_toml(path: StrPath) -> dict[str, Any]:
    text = read_text(path, limits.SETTINGS_BYTES)
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        escape = any(sign in str(error).lower() for sign in ("hex value", "backslash", "\\"))
        remedy = "Write paths with / and not \\." if escape else "Mend that line."
        raise InputError(f"{path}: this is not valid TOML: {error}. {remedy}") from None


def validated(model: type[Model], values: dict[str, Any], context: Any = None) -> Model:
    """Build the settings, or explain the first fault. A misspelt key comes before the rest."""
    try:
        return model.model_validate(values, context=context)
    except ValidationError as failure:
        error = min(failure.errors(), key=lambda each: each["type"] != "extra_forbidden")
        key = ".".join(part for part in error["loc"] if isinstance(part, str))
        problem = _explain(error, model)
        raise InputError(f"{key}: {problem}" if key else problem) from None


def plain(value: Any) -> Any:
    """A copy in the types of TOML, of values that may come from a notebook."""
    if isinstance(value, dict):
        return {key: plain(each) for key, each in value.items()}
    if isinstance(value, list | tuple | range):
        return [plain(each) for each in value]
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    return str(value) if isinstance(value, PurePath) else value


def flattened(table: dict[str, Any]) -> dict[str, Any]:
    """The values of nested tables, by dotted key."""
    flat: dict[str, Any] = {}
    for key, value in table.items():
        if isinstance(value, dict) and value:
            flat |= {f"{key}.{inner}": leaf for inner, leaf in flattened(value).items()}
        else:
            flat[key] = value
    return flat


def is_under(key: str, *tables: str) -> bool:
    """Whether a dotted key is one of these, or lies inside one."""
    return f"{key}.".startswith(tuple(f"{table}." for table in tables))


def differences(tables: list[dict[str, Any]]) -> dict[str, list[Any]]:
    """Each table's value, or None, for every dotted key on which the tables differ."""
    flats = [flattened(table) for table in tables]
    keys = dict.fromkeys(key for flat in flats for key in flat)
    values = {key: [flat.get(key) for flat in flats] for key in keys}
    return {key: row for key, row in values.items() if any(value != row[0] for value in row)}


def _explain(error: ErrorDetails, model: type[Settings]) -> str:
    match error["type"]:
        case "extra_forbidden":
            *tables, key = map(str, error["loc"])
            return f"unknown key. {suggest(key, _keys_under(model, tables))}"
        case "missing":
            return "this is required. Add it."
        case "value_error":
            return str(error["ctx"]["error"])
        case "model_type" | "dict_type":
            return f"this should be a table, but is {error['input']!r:.80}."
        case _:
            demand = error["msg"].replace("Input should", "this should")
            return f"{demand}, but is {error['input']!r:.80}."


def _keys_of(model: type[Settings]) -> list[str]:
    """With those of its kinds, where it stands for several."""
    return [
        *model.model_fields,
        *(key for kind in model.__subclasses__() for key in _keys_of(kind)),
    ]


def _keys_under(model: type[Settings], tables: list[str]) -> list[str]:
    for table in tables:
        annotation = model.model_fields[table].annotation
        model = next(
            kind
            for kind in (annotation, *get_args(annotation))
            if isinstance(kind, type) and issubclass(kind, Settings)
        )
    return _keys_of(model)
