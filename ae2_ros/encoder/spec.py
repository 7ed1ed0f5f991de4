"""What a model records of its encoder."""

from dataclasses import dataclass
from typing import TypeVar

Value = TypeVar("Value")


@dataclass(frozen=True)
class EncoderSpec:
    """How to feed the ONNX graph, and the names of its inputs and outputs."""

    image_size: int
    context_seconds: tuple[float, ...]
    feature_size: int
    inputs: tuple[str, ...] = ("image", "past", "context")
    outputs: tuple[str, ...] = ("embedding", "features", "descriptor")

    def feed(self, *values: Value) -> dict[str, Value]:
        """The image, the past and the context, under the graph's names for them."""
        return dict(zip(self.inputs, values, strict=True))
