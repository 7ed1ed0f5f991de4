"""The embedded clips that a model is fitted on, and keeps so that it can be fitted again."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import cv2
import numpy as np
from numpy.typing import NDArray

from ae2_ros.encoder import Embedded
from ae2_ros.recordings import Labels, Outcome
from ae2_ros.task.graph import stretches


@dataclass(frozen=True, eq=False)
class Reference:
    """A demonstration, or one of the robot's training runs: the whole recording."""

    name: str
    view: str  # "ego" or "exo"
    seen: Embedded
    close_ups: NDArray[np.float32] | None = None  # embeddings of crops around the hand
    thumbnails: Sequence[NDArray[np.uint8]] = ()  # one JPEG a frame, or none
    is_demonstration: bool = False  # whether estimates may name and show this clip
    fingerprint: str = ""  # of the recording's content
    episode: str | None = None  # clips with the same one are synchronised
    labels: Labels | None = None
    outcome: Outcome | None = None
    excluded: bool = False

    # What fitting found, for each frame.
    steps: NDArray[np.int64] = field(default_factory=lambda: np.zeros(0, np.int64))  # -1: not task
    parts: NDArray[np.float64] = field(default_factory=lambda: np.zeros(0))  # of the step, done
    progress: NDArray[np.float64] = field(default_factory=lambda: np.zeros(0))

    @property
    def stamps(self) -> NDArray[np.float64]:
        """Seconds from the recording's first frame."""
        return self.seen.stamps

    @property
    def embeddings(self) -> NDArray[np.float32]:
        """The vectors by which the clip is compared with one of the other view."""
        return self.seen.embeddings if self.close_ups is None else self.close_ups

    def visits(self) -> list[tuple[int, float]]:
        """Each step that the clip goes through, with the seconds at which it starts."""
        found = stretches(self.steps)
        return [(step, float(self.stamps[frames.start])) for step, frames in found if step >= 0]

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
