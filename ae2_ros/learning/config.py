"""Every training setting, and the named presets. It imports no torch, so `--help` is quick."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from typing import TypeVar

from ae2_ros.errors import Ae2Error

Choice = TypeVar("Choice")


@dataclass(frozen=True)
class TrainConfig:
    """The defaults are the `default` preset: a small head on a frozen trunk, for a CPU."""

    # Frames
    image_size: int = 128  # pixels a side; a multiple of 32
    frame_rate: float = 10.0  # at most this many frames a second are trained on
    context_seconds: tuple[float, ...] = (0.5,)  # how long before a frame its context frames are
    close_up: float = 0.24  # of their height: exo clips are cropped around the hand; 0 for whole
    most_frames: int = 100  # of each clip are trained on; 0 for all

    # Encoder
    backbone: str = "resnet18.a1_in1k"  # one of timm's ResNets
    pretrained: bool = True
    fine_tune: bool = False  # otherwise the trunk is frozen and its features are cached
    head: str = "pooled"  # a name in heads.HEADS
    width: int = 64  # channels of the paper's head
    embedding_size: int = 128
    objects: bool = False  # the paper's head: add tokens for hands and objects; needs boxes
    object_slots: int = 2
    transformer_width: int = 256
    transformer_layers: int = 1

    # Objective
    objective: str = "ae2"  # a name in objectives.OBJECTIVES
    hinge_weight: float = 1.0  # lambda of Eq. 5
    hinge_frames: int = 16  # "# Pos. Frames" of Table 5
    cyclic: bool = False  # the hinge takes half of its frames: the action undoes itself

    # Optimisation
    seed: int = 0
    steps: int = 100
    clips_per_step: int = 8  # on each rank
    frames_per_clip: int = 32
    learning_rate: float = 3e-3
    anneal: bool = True  # lower the learning rate in a straight line to 0
    weight_decay: float = 0.0
    augmented_copies: int = 0  # cached for each clip; fine-tuning augments every draw instead
    validations: int = 0  # how often to score the val clips, keeping the best weights
    checkpoint_seconds: float = 30.0

    def __post_init__(self) -> None:
        for field in fields(self):
            value, least = getattr(self, field.name), _LEAST.get(field.name, 0)
            for number in value if isinstance(value, tuple) else [value]:
                if isinstance(number, int | float) and not least <= number < math.inf:
                    raise Ae2Error(f"{field.name} must be {least:g} or more, not {number}.")
        if self.image_size % 32:
            raise Ae2Error(f"image_size must be a multiple of 32, not {self.image_size}.")
        if self.close_up and self.objects:
            raise Ae2Error("Boxes are of the whole frame, so objects=true needs close_up=0.")
        if not self.context_seconds:
            raise Ae2Error("context_seconds needs a value; 0 makes a frame its own context.")


_LEAST = {
    "image_size": 32,
    "frame_rate": 0.01,
    "width": 4,
    "embedding_size": 2,
    "transformer_width": 4,
    "transformer_layers": 1,
    "hinge_frames": 4,
    "steps": 1,
    "clips_per_step": 2,
    "frames_per_clip": 4,
}

_PAPER = TrainConfig(
    image_size=224,
    frame_rate=30.0,
    context_seconds=(0.5,),  # 15 frames at 30 a second
    close_up=0.0,
    most_frames=0,
    backbone="resnet50.a1_in1k",
    fine_tune=True,
    head="paper",
    width=256,
    embedding_size=128,
    objects=True,
    transformer_width=256,
    transformer_layers=1,
    objective="ae2",
    hinge_weight=1.0,
    hinge_frames=32,
    steps=3000,
    clips_per_step=8,  # 4 pairs
    frames_per_clip=32,
    learning_rate=5e-5,
    anneal=False,
    weight_decay=1e-5,
    augmented_copies=0,
    validations=30,
    checkpoint_seconds=120.0,
)

# Table 5. The steps are 300 epochs of 4 pairs a step over Table 3's training clips.
PRESETS = {
    "default": TrainConfig(),
    "paper": _PAPER,
    "break_eggs": replace(_PAPER, steps=300 * 118 // 4),
    "pour_milk": replace(
        _PAPER,
        steps=300 * 77 // 4,
        learning_rate=1e-4,
        hinge_frames=8,
        hinge_weight=2.0,
        cyclic=True,
    ),
    "pour_liquid": replace(
        _PAPER,
        steps=300 * 137 // 4,
        transformer_width=128,
        transformer_layers=3,
        hinge_frames=16,
        hinge_weight=2.0,
        cyclic=True,
    ),
    "tennis_forehand": replace(
        _PAPER,
        steps=300 * 173 // 4,
        transformer_width=128,
        object_slots=1,
        frames_per_clip=20,
        hinge_frames=10,
        hinge_weight=4.0,
    ),
}


def choose(kind: str, name: str, choices: Mapping[str, Choice]) -> Choice:
    """Look `name` up, or list the names that there are."""
    if name not in choices:
        raise Ae2Error(f"There is no {kind} '{name}'; the choices are: {', '.join(choices)}.")
    return choices[name]
