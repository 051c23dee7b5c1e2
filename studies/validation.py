"""Turns pydantic's findings into messages that name the key and the nearest valid one."""

from typing import Any, TypeVar, get_args

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from studies.errors import suggestion
from studies.spec import KeyPath, SpecError

S = TypeVar("S", bound=BaseModel)

_EXPECTED = {
    "string_type": "must be text. Put quotes around text that starts with { or [",
    "dict_type": "must be a mapping of keys to values",
    "model_type": "must be a mapping of keys to values",
    "list_type": "must be a list",
    "int_parsing": "must be a whole number",
    "int_type": "must be a whole number",
    "float_parsing": "must be a number",
    "float_type": "must be a number",
    "bool_parsing": "must be true or false",
}


def validated(schema: type[S], data: Any, *path: str | int) -> S:
    """Check `data`, which stands at `path` in the study file; raise `SpecError` for its first fault."""
    try:
        return schema.model_validate(data)
    except ValidationError as error:
        # A misspelt key is also a missing one, and the misspelling is the cause.
        fault = min(error.errors(), key=lambda fault: fault["type"] != "extra_forbidden")
        location = tuple(part for part in fault["loc"] if part != "[key]")
        raise SpecError(_cause(schema, fault, location), *path, *location) from None


def _cause(schema: type[BaseModel], fault: ErrorDetails, location: KeyPath) -> str:
    key = next((part for part in reversed(location) if isinstance(part, str)), None)
    if fault["type"] == "extra_forbidden":
        return f"unknown key '{key}'. {suggestion(str(key), _keys_at(schema, location[:-1]))}"
    if fault["type"] == "missing":
        return f"the key '{key}' is missing"
    if fault["input"] is None and location and isinstance(location[-1], int):
        return f"{key}: an entry is empty. Remove it, or put quotes around null if you mean the word"
    message = _EXPECTED.get(fault["type"]) or fault["msg"].removeprefix("Value error, ").replace("Input should", "must")
    if fault["type"] != "value_error" and isinstance(fault["input"], str):
        message += f", not '{fault['input'][:60]}'"
    return f"{key}: {message}" if key else message


def _keys_at(schema: type[BaseModel], location: KeyPath) -> list[str]:
    """The valid keys of the mapping at `location`."""
    depth = 0
    while depth < len(location):
        fields = {info.alias or name: info for name, info in schema.model_fields.items()}
        info = fields.get(str(location[depth]))
        inner = _schema_in(info.annotation) if info else None
        if inner is None:
            break
        schema, depth = inner[0], depth + 1 + inner[1]
    return [info.alias or name for name, info in schema.model_fields.items()]


def _schema_in(annotation: Any, containers: int = 0) -> tuple[type[BaseModel], int] | None:
    """The schema inside a type, and the number of lists and mappings around it."""
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return annotation, containers
    containers += getattr(annotation, "__origin__", None) in (list, dict)
    return next(filter(None, (_schema_in(part, containers) for part in get_args(annotation))), None)
