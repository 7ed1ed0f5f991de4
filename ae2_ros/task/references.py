"""Embedded clips with known progress, which live frames are aligned against."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from ae2_ros.task.graph import StepGraph
from ae2_ros.task.readout import Readout

SPREAD = 0.04  # of progress: a bin also learns from frames this near


@dataclass(frozen=True, eq=False)
class Reference:
    """A demonstration, or one of the robot's training runs, which has no thumbnails."""

    name: str
    view: str  # "ego" or "exo"
    stamps: NDArray[np.float64]  # (frames,)
    progress: NDArray[np.float64]  # (frames,)
    embeddings: NDArray[np.float32]  # (frames, dim), unit length
    thumbnails: Sequence[NDArray[np.uint8]] = ()  # one JPEG a frame
    fingerprint: str = ""  # of the recording's content

    @property
    def is_demonstration(self) -> bool:
        """Whether estimates may name and show this clip."""
        return len(self.thumbnails) > 0

    def thumbnail(self, time: float) -> NDArray[np.uint8]:
        """The RGB frame nearest to `time` seconds."""
        jpeg = self.thumbnails[int(np.abs(self.stamps - time).argmin())]
        return np.ascontiguousarray(np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_COLOR))[..., ::-1])


def encode_thumbnail(image: NDArray[np.uint8], aspect: float) -> NDArray[np.uint8]:
    """Give a fitted RGB frame its own width / height back, as a JPEG."""
    side = len(image)
    size = (round(side * max(aspect, 1)), round(side / min(aspect, 1)))
    bgr = cv2.resize(image[..., ::-1], size, interpolation=cv2.INTER_CUBIC)
    return np.asarray(cv2.imencode(".jpg", bgr, [cv2.IMWRITE_JPEG_QUALITY, 75])[1]).ravel()


class ReferenceIndex:
    """Clips summed up by place, so that a frame costs the same for any number of them."""

    def __init__(self, references: Sequence[Reference], graph: StepGraph) -> None:
        self.readouts = {}
        for view in {reference.view for reference in references}:
            own = [reference for reference in references if reference.view == view]
            self.readouts[view] = Readout.fit(
                np.concatenate([reference.embeddings for reference in own]),
                graph.certain(np.concatenate([reference.progress for reference in own])),
                graph,
                SPREAD,
            )
        self._shown = [reference for reference in references if reference.is_demonstration]
        places = graph.bin_progress
        self._candidates = np.stack(  # (bins, demonstrations, dim)
            [r.embeddings[np.abs(r.progress[:, None] - places).argmin(0)] for r in self._shown], 1
        )

    def likeness(self, embedding: NDArray[np.float32], bin_index: int) -> NDArray[np.float32]:
        """How much each demonstration looks like `embedding` at one place: (demonstrations,)."""
        return self._candidates[bin_index] @ embedding

    def moment(self, demonstration: int, progress: float) -> tuple[str, float]:
        """A demonstration's name, and the time at which it reaches `progress`."""
        reference = self._shown[demonstration]
        return reference.name, float(
            reference.stamps[np.abs(reference.progress - progress).argmin()]
        )
