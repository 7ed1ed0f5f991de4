"""A trained model, in memory. `model_folder` reads and writes it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ae2_ros.encoder import EncoderSpec
from ae2_ros.errors import Ae2Error
from ae2_ros.task.appearance import Appearance
from ae2_ros.task.graph import StepGraph
from ae2_ros.task.references import Reference, ReferenceIndex


@dataclass(frozen=True, eq=False)
class Model:
    """Everything that tracking needs."""

    onnx: bytes
    spec: EncoderSpec
    graph: StepGraph
    references: tuple[Reference, ...]
    appearance: Appearance
    training: Mapping[str, Any] = field(default_factory=dict)  # configuration and self-check
    temperature: float = 1.0  # softens the phases' probabilities, which the filter overstates

    @staticmethod
    def load(path: Path | str) -> "Model":
        """Open a model folder, or the sample model for the word `sample`."""
        from ae2_ros.task.model_folder import read_model

        return read_model(path)

    @cached_property
    def index(self) -> ReferenceIndex:
        """The references, arranged by progress."""
        return ReferenceIndex(self.references, self.graph)

    @property
    def demonstrations(self) -> list[Reference]:
        """The references that are shown to the user."""
        return [reference for reference in self.references if reference.is_demonstration]

    def thumbnail(self, demonstration: str, time: float) -> NDArray[np.uint8]:
        """The RGB frame of a demonstration that is nearest to `time` seconds."""
        for reference in self.demonstrations:
            if reference.name == demonstration:
                return reference.thumbnail(time)
        names = ", ".join(reference.name for reference in self.demonstrations)
        raise Ae2Error(f"No demonstration '{demonstration}' in this model. It has: {names}.")
