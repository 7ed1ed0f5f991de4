"""Change a preset by the words of `ae2 train --set`."""

from collections.abc import Sequence
from dataclasses import fields, replace
from typing import Any, get_args, get_origin

from ae2_ros.errors import Ae2Error
from ae2_ros.learning.config import TrainConfig, choose


def with_settings(config: TrainConfig, settings: Sequence[str]) -> TrainConfig:
    """Apply words such as `steps=400` and `context_seconds=0.5,1`."""
    changes = {}
    for setting in settings:
        name, _, text = setting.partition("=")
        kind = choose("setting", name, {field.name: field.type for field in fields(config)})
        try:
            changes[name] = _value(kind, text)
        except (ValueError, KeyError):
            example = getattr(config, name)
            raise Ae2Error(f"'{setting}' needs a value like its present one, {example}.") from None
    return replace(config, **changes)


def _value(kind: Any, text: str) -> Any:
    """tyro reads only `--name value`, and answers a bad value by ending the process."""
    if get_origin(kind) is tuple:
        return tuple(_value(get_args(kind)[0], part) for part in text.split(","))
    return {"true": True, "false": False}[text.lower()] if kind is bool else kind(text)
