"""Keyword arguments as texts, which the native part parses. Which ones exist is not known here."""

import datetime
import numbers
import os
from collections.abc import Iterable, Mapping


def texts(keywords: Mapping[str, object]) -> dict[str, list[str]]:
    """`None` stands for the default, a list for several values, and a mapping for `NAME=VALUE` pairs."""
    return {name: _several(name, value) for name, value in keywords.items()}


def _several(name: str, value: object) -> list[str]:
    if value is None:
        return []
    if isinstance(value, Mapping):
        return [f"{key}={_one(key, item)}" for key, item in value.items()]
    if isinstance(value, Iterable) and not isinstance(value, str | bytes | os.PathLike):
        return [_one(name, item) for item in value]
    return [_one(name, value)]


def _one(name: str, value: object) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, str | os.PathLike):
        return os.fsdecode(value)
    if isinstance(value, datetime.date | datetime.time):
        return value.isoformat()
    if isinstance(value, numbers.Number):
        return str(value)
    raise TypeError(f"`{name}` takes text, a path, a number, a date or a bool, not {type(value).__name__}")
