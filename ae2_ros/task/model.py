"""A trained model, in memory. The package `folder` reads and writes it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ae2_ros.encoder import EncoderSpec
from ae2_ros.errors import Ae2Error
from ae2_ros.task.dynamics import Dynamics, Habits
from ae2_ros.task.following.matching import Demonstrations
from ae2_ros.task.following.outcome import Limits
from ae2_ros.task.graph import StepGraph
from ae2_ros.task.observation.appearance import Appearance
from ae2_ros.task.observation.observer import Trust
from ae2_ros.task.observation.oddness import Moments
from ae2_ros.task.observation.readout import Readout
from ae2_ros.task.places import Places
from ae2_ros.task.references import Reference


class Exported(NamedTuple):
    """An encoder as a model keeps it. It knows nothing of the task's steps."""

    onnx: bytes
    spec: EncoderSpec
    int8: bytes | None = None


@dataclass(frozen=True)
class Boundary:
    """Where one step gives way to the next in the robot's runs."""

    before: int
    after: int  # the number of steps, for the task's end
    doubt: float  # from 0 to 1
    unsure: bool


@dataclass(frozen=True)
class Check:
    """What fitting has to say of itself."""

    warnings: tuple[str, ...] = ()
    boundaries: tuple[Boundary, ...] = ()
    notes: tuple[str, ...] = ()  # what was checked, and what the boundaries rest on
    demonstrated: tuple[float, ...] = ()  # each step's usual seconds in the labelled clips
    performed: tuple[float, ...] = ()  # and in the robot's runs, rests included
    good_runs: tuple[int, ...] = ()  # the references that show what a good run looks like


@dataclass(frozen=True, eq=False)
class Model:
    """Everything that tracking needs, and all that fitting again does."""

    exported: Exported
    references: tuple[Reference, ...]
    appearance: Appearance
    places: Places
    readouts: Mapping[str, Readout]  # by view
    habits: Habits = field(default_factory=Habits)
    trust: Trust = field(default_factory=Trust)
    limits: Limits = field(default_factory=Limits)
    check: Check = field(default_factory=Check)
    training: Mapping[str, Any] = field(default_factory=dict)  # the encoder's settings
    scales: tuple[float, ...] = ()  # of `moments`; without them, no frame is odd

    @staticmethod
    def load(path: Path | str) -> "Model":
        """Open a model folder, or the sample model for the word `sample`."""
        from ae2_ros.task.folder import read_model

        return read_model(path)

    @property
    def onnx(self) -> bytes:
        """The encoder's graph, in fp32."""
        return self.exported.onnx

    @property
    def int8(self) -> bytes | None:
        """The same graph with its trunk in integers."""
        return self.exported.int8

    @property
    def spec(self) -> EncoderSpec:
        """How to feed the graph."""
        return self.exported.spec

    @property
    def graph(self) -> StepGraph:
        """The task's steps."""
        return self.places.graph

    @cached_property
    def dynamics(self) -> Dynamics:
        """How a run moves through the places."""
        return Dynamics(self.places, self.habits)

    @cached_property
    def moments(self) -> Moments:
        """What each moment of the task looks like in a good run."""
        runs = [self.references[index] for index in self.check.good_runs]
        return Moments(self.places, runs, self.appearance.drifts, self.scales)

    @cached_property
    def demonstrations(self) -> list[Reference]:
        """The references that are shown to the user."""
        shown = [reference for reference in self.references if reference.is_demonstration]
        return [reference for reference in shown if (reference.steps >= 0).any()] or shown

    @cached_property
    def shown(self) -> Demonstrations:
        """The demonstrations, arranged by place."""
        return Demonstrations(self.demonstrations, self.places)

    def thumbnail(self, demonstration: str, time: float) -> NDArray[np.uint8]:
        """The RGB frame of a demonstration that is nearest to `time` seconds."""
        for reference in self.demonstrations:
            if reference.name == demonstration:
                return reference.thumbnail(time)
        names = ", ".join(reference.name for reference in self.demonstrations)
        raise Ae2Error(f"No demonstration '{demonstration}' in this model. It has: {names}.")
