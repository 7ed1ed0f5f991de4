"""References as fitting works on them."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import grey_closing
from scipy.stats import rankdata
from sklearn.decomposition import PCA

from ae2_ros.encoder.frames import nearest_frames
from ae2_ros.task.graph import StepGraph, frame_periods
from ae2_ros.task.observation.motion import LAG, activity, change, motion, rest_level
from ae2_ros.task.observation.readout import inputs
from ae2_ros.task.references import Reference

COMPONENTS = 256
SAMPLED_FRAMES = 1200
SCENE_WEIGHT = 0.5  # of what sets one clip apart from another, beside what changes within them
PAUSE = 2.5  # seconds
LEAST_WORK = 0.02  # of a frame's time, at rest


@dataclass(eq=False)
class FittedClip:
    """A reference, and where each of its frames is thought to be."""

    reference: Reference
    view: "View"
    steps: NDArray[np.int64] = field(init=False)  # -1: unused; the number of steps: after the end
    parts: NDArray[np.float64] = field(init=False)
    is_labelled: bool = False  # by its own labels, or by those of a clip filmed with it
    good_from: float = 0.0
    good_until: float = np.inf  # seconds; a clip that is not good to its end is placed last

    def __post_init__(self) -> None:
        self.steps, self.parts = np.full(len(self.stamps), -1), np.zeros(len(self.stamps))

    @property
    def stamps(self) -> NDArray[np.float64]:
        return self.reference.stamps

    @cached_property
    def periods(self) -> NDArray[np.float64]:
        return frame_periods(self.stamps)

    @cached_property
    def motion(self) -> NDArray[np.float64]:
        """Around each frame, not before it, since the later frames are known."""
        return np.interp(self.stamps + LAG / 2, self.stamps, motion(self.reference.seen))

    @property
    def activity(self) -> NDArray[np.float32]:
        return activity(self.motion, self.view.rest)

    @property
    def busy(self) -> NDArray[np.float32]:
        """`activity`, but a short pause, as for a grasp, is part of the task."""
        return grey_closing(self.activity, int(PAUSE / np.median(self.periods)) | 1)

    @cached_property
    def stir(self) -> NDArray[np.float64]:
        """The change from frame to frame, as a rank within the clip, from -0.5 to 0.5."""
        glances = self.reference.seen.glances
        gaps = change(glances[1:], glances[:-1])
        return (rankdata(np.append(gaps[0], gaps) + np.append(gaps, gaps[-1])) - 0.5) / len(
            glances
        ) - 0.5

    @cached_property
    def components(self) -> NDArray[np.float32]:
        """(frames, components), of unit total variance over the view."""
        return (
            inputs(self.reference.seen, len(self.view.basis)) - self.view.mean
        ) @ self.view.basis

    def work(self, graph: StepGraph, pauses: bool = False) -> NDArray[np.float64]:
        """Seconds of work in each frame. Waiting counts in a wait."""
        busy = np.maximum(self.busy if pauses else self.activity, np.isin(self.steps, graph.waits))
        return self.periods * np.maximum(busy, LEAST_WORK)

    def place_like(self, twin: "FittedClip") -> None:
        """Take the steps of a clip that was filmed at the same time."""
        rows = twin.rows_at(self.stamps)
        self.steps, self.parts = twin.steps[rows], twin.parts[rows]

    def rows_at(self, times: NDArray) -> NDArray[np.intp]:
        """The frames nearest to these times."""
        return nearest_frames(self.stamps, times)


class View:
    """The clips of one view, and what they share."""

    def __init__(self, references: Sequence[Reference]) -> None:
        self.clips = [FittedClip(reference, self) for reference in references]
        self.rest = rest_level(np.concatenate([clip.motion for clip in self.clips]))

    @property
    def mean(self) -> NDArray[np.float32]:
        return self._principal[0]

    @property
    def basis(self) -> NDArray[np.float32]:
        """(inputs, components)."""
        return self._principal[1]

    @cached_property
    def _principal(self) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        each = -(-SAMPLED_FRAMES // len(self.clips))
        size = min(inputs(clip.reference.seen.take(slice(1))).size for clip in self.clips)
        samples = [
            inputs(
                clip.reference.seen.take(np.linspace(0, len(clip.stamps) - 1, each, dtype=int)),
                size,
            )
            for clip in self.clips
        ]
        mean = np.mean(samples, (0, 1))
        sample = np.concatenate(
            [s - mean - (1 - SCENE_WEIGHT) * (s.mean(0) - mean) for s in samples]
        )
        found = PCA(
            min(COMPONENTS, size), svd_solver="randomized", iterated_power=2, random_state=0
        )
        with np.errstate(invalid="ignore"):  # clips that never change have no variance to explain
            found.fit(sample)
        return mean, found.components_.T / np.sqrt(found.explained_variance_.sum() + 1e-4)


def even_out(steps: Sequence[NDArray], parts: Sequence[NDArray], work: Sequence[NDArray]) -> None:
    """Respace `parts`, in place, so that the clips do equal work in equal parts of each step."""
    all_steps, all_parts, all_work = map(np.concatenate, (steps, parts, work))
    for step in np.unique(all_steps):
        rows = np.flatnonzero(all_steps == step)
        rows = rows[all_parts[rows].argsort(kind="stable")]
        all_parts[rows] = (np.cumsum(all_work[rows]) - all_work[rows] / 2) / all_work[rows].sum()
    for own, new in zip(parts, np.split(all_parts, np.cumsum([*map(len, parts)])), strict=False):
        own[:] = new
