"""A task small enough to train on in a second: a square crosses the frame."""

from dataclasses import dataclass, field

import numpy as np

from ae2_ros.learning.config import TrainConfig
from ae2_ros.recordings import Boxes, Clip, Labels, Recording
from ae2_ros.recordings.recording import Stored

TINY = TrainConfig(
    image_size=64,
    context_seconds=(0.3,),
    close_up=0.0,
    backbone="test_resnet",
    pretrained=False,
    head="paper",
    objective="ae2",
    width=8,
    embedding_size=16,
    transformer_width=16,
    steps=6,
    learning_rate=1e-3,
    anneal=False,
    clips_per_step=4,
    frames_per_clip=8,
    hinge_frames=4,
    augmented_copies=0,
)
SIDE = 0.25


@dataclass
class Square(Recording):
    """Ego clips go left to right, exo clips top to bottom."""

    name: str
    count: int = 20
    rate: float = 10.0
    exo: bool = False
    decodes: list = field(default_factory=list)

    def boxes(self):
        along = np.linspace(0, 1 - SIDE, self.count)
        start = np.column_stack([along, np.full(self.count, 0.3)])[:, :: -1 if self.exo else 1]
        corners, scores = np.zeros((self.count, 4, 4)), np.zeros((self.count, 4))
        corners[:, 0], scores[:, 0] = np.hstack([start, start + SIDE]), 0.9
        return Boxes(np.arange(self.count) / self.rate, corners, scores)

    def stored(self, rate=None):
        self.decodes.append(1)
        for index, corners in enumerate(self.boxes().corners[:, 0]):
            left, top, right, bottom = np.round(corners * [96, 64, 96, 64]).astype(int)
            rgb = np.full((64, 96, 3), 40, np.uint8)
            rgb[top:bottom, left:right] = (250, 200 * self.exo, 30)
            yield Stored(rgb.copy, index / self.rate)

    def fingerprint(self):
        return f"{self.count} {self.rate} {self.exo}"


def square_clips(counts=(18, 23), split="train", synchronised=False):
    return [
        Clip(
            square := Square(f"{view}/{count}.mp4", count, exo=view == "exo"),
            view,
            split,
            Labels((0, 1), (0.0, count / 20), names=("a", "b")),
            square.boxes(),
            episode=str(count) if synchronised else None,
        )
        for view in ("ego", "exo")
        for count in counts
    ]
