"""What the paper's metrics need to know of a clip."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ae2_ros.recordings import Clip

# Each setting's name, the view that is learned from or asked with, and the view that answers.
SETTINGS = {"regular": (None, None), "ego2exo": ("ego", "exo"), "exo2ego": ("exo", "ego")}


@dataclass(frozen=True)
class EmbeddedClip:
    """The frames of one clip that are part of the task."""

    embeddings: NDArray[np.floating]  # (frames, dim)
    phases: NDArray[np.integer] | None  # (frames,), each frame's step; None without labels
    view: str  # "ego" or "exo"

    @classmethod
    def of(
        cls, clip: Clip, stamps: NDArray[np.floating], embeddings: NDArray[np.floating]
    ) -> "EmbeddedClip":
        """Label a clip's embeddings, and leave out the frames before and after the task."""
        if clip.labels is None:
            return cls(embeddings, None, clip.view)
        steps = clip.labels.step_at(stamps)
        return cls(embeddings[steps >= 0], steps[steps >= 0], clip.view)


def labelled(clips: Iterable[EmbeddedClip], view: str | None = None) -> list[EmbeddedClip]:
    """Keep the clips that have labels, of one view or of both."""
    return [clip for clip in clips if clip.phases is not None and view in (None, clip.view)]


def stack(clips: Iterable[EmbeddedClip]) -> tuple[NDArray[np.floating], NDArray[np.integer]]:
    """Join the labelled clips' frames: embeddings (frames, dim) and phases (frames,)."""
    pairs = [(clip.embeddings, clip.phases) for clip in clips if clip.phases is not None]
    return np.concatenate([x for x, _ in pairs]), np.concatenate([y for _, y in pairs])
