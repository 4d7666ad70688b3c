"""Python's values as the words that the command line would have."""

import json
import numbers
import os
from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np

from ._errors import refusal

AnyPath: TypeAlias = str | os.PathLike[str]
Settings: TypeAlias = Mapping[str, Any]

_MOST_THREADS = 1024


def is_path(value: object) -> bool:
    return isinstance(value, (str, os.PathLike))


def path_text(name: str, path: AnyPath | None) -> str:
    """Empty for None."""
    if path is not None and (not is_path(path) or "\0" in os.fsdecode(path)):
        raise refusal(f"{name} must be a path, not {path!r:.60}", "give a str or a pathlib.Path")
    return "" if path is None else os.path.expanduser(os.fsdecode(path))


def plain_text(name: str, text: str | None) -> str:
    """Empty for None."""
    if text is not None and not isinstance(text, str):
        raise refusal(f"{name} must be text, not {text!r:.60}", "give a str")
    return text or ""


def whole(name: str, value: Any, least: int = 1, most: int = 1_000_000_000) -> int:
    if not isinstance(value, numbers.Integral) or not least <= int(value) <= most:
        raise refusal(f"{name} must be a whole number from {least} to {most:,}, not {value!r:.60}",
                      "change it, or leave it out")
    return int(value)


def whole_or_none(name: str, value: Any) -> int | None:
    return None if value is None else whole(name, value)


def thread_count(threads: int | None) -> int:
    """0 for all. joblib tells its workers their share of the cores through OMP_NUM_THREADS."""
    if threads is not None:
        return whole("threads", threads, most=_MOST_THREADS)
    share = os.environ.get("OMP_NUM_THREADS", "")
    return min(int(share), len(os.sched_getaffinity(0))) if share.isdecimal() else 0


def _plain_value(value: Any) -> Any:
    if isinstance(value, (np.ndarray, np.generic)):
        return value.tolist()
    if isinstance(value, (Mapping, range)):
        return dict(value) if isinstance(value, Mapping) else list(value)
    if isinstance(value, os.PathLike):
        return os.fsdecode(value)
    raise TypeError(f"it has a value of the type {type(value).__name__}")


def yaml_text(value: Any, indent: int | None = None) -> str:
    """JSON, which is also YAML."""
    try:
        return json.dumps(value, ensure_ascii=False, indent=indent, default=_plain_value)
    except (TypeError, ValueError, RecursionError) as error:
        raise refusal(f"this cannot be written in an experiment: {error}",
                      "give numbers, texts, lists and dicts; a DataFrame goes in data=, or in "
                      "place of a dataset's path") from None


def settings(name: str, given: Settings | None) -> dict[str, Any]:
    if given is not None and not isinstance(given, Mapping):
        raise refusal(f"{name} must be a dict, not {given!r:.60}",
                      "name each key by its dotted path, as in 'training.epochs'")
    return {str(key): value for key, value in (given or {}).items()}


def override_words(overrides: Settings | None) -> list[str]:
    return [f"{key}={yaml_text(value)}" for key, value in settings("overrides", overrides).items()]
