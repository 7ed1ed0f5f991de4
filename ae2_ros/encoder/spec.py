"""What a model records of its encoder."""

from dataclasses import dataclass
from typing import Any, TypeVar

Value = TypeVar("Value")

GRID = 4  # the descriptor has this many cells a side


@dataclass(frozen=True)
class EncoderSpec:
    """How to feed the ONNX graph, and the names of its inputs and outputs."""

    image_size: int
    context_seconds: tuple[float, ...]
    feature_size: int
    inputs: tuple[str, ...] = ("image", "past", "context")
    outputs: tuple[str, ...] = ("embedding", "features", "descriptor")
    close_up: float = 0.0  # of their height: demonstrations are cropped around the hand

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> "EncoderSpec":
        """The inverse of `dataclasses.asdict`, after JSON has made lists of the tuples."""
        plain: dict = {k: tuple(v) if isinstance(v, list) else v for k, v in fields.items()}
        return cls(**plain)

    def feed(self, *values: Value) -> dict[str, Value]:
        """The image, the past and the context, under the graph's names for them."""
        return dict(zip(self.inputs, values, strict=True))
