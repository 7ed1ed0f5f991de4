"""The task's phases laid along progress, from 0 to 1."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

BINS = 48  # about this many places along the task
MIN_BINS_PER_PHASE = 4


@dataclass(frozen=True)
class StepGraph:
    """Progress = the shares of earlier phases + this phase's share x the part of it done."""

    phases: tuple[str, ...]
    shares: tuple[float, ...]  # each phase's mean part of the labelled demonstrations
    seconds: tuple[float, ...]  # how long the robot usually spends in each phase
    waits: tuple[int, ...] = ()  # the steps in which the robot only waits
    loops: tuple[tuple[int, int], ...] = ()  # the first and last step of each repeated group
    optional: tuple[int, ...] = ()  # the steps that some runs leave out
    unordered: tuple[tuple[int, int], ...] = ()  # pairs of steps that come in either order

    def __post_init__(self) -> None:
        if not 0 < len(self.phases) == len(self.shares) == len(self.seconds):
            raise ValueError("each phase needs one share and one duration")

    @property
    def duration(self) -> float:
        """Seconds that a usual run takes."""
        return sum(self.seconds)

    @cached_property
    def edges(self) -> NDArray[np.float64]:
        """The progress at which each phase starts, then 1."""
        return np.append(np.cumsum((0.0, *self.shares[:-1])), 1.0)

    @cached_property
    def bin_edges(self) -> NDArray[np.float64]:
        """Edges of the bins that a belief is kept in. No bin straddles two phases."""
        counts = [max(MIN_BINS_PER_PHASE, round(BINS * share)) for share in self.shares]
        spans = zip(self.edges, self.edges[1:], counts, strict=False)
        return np.concatenate([*(np.linspace(a, b, n, endpoint=False) for a, b, n in spans), [1]])

    @cached_property
    def bin_progress(self) -> NDArray[np.float64]:
        """The progress at the middle of each bin."""
        return (self.bin_edges[:-1] + self.bin_edges[1:]) / 2

    @cached_property
    def bin_steps(self) -> NDArray[np.int64]:
        """The phase of each bin."""
        return self.step_of(self.bin_progress)

    @cached_property
    def bin_phases(self) -> NDArray[np.float64]:
        """(bins, phases), 1 where the bin is of that phase."""
        return np.eye(len(self.phases))[self.bin_steps]

    @cached_property
    def bin_seconds(self) -> NDArray[np.float64]:
        """How long the robot usually spends in each bin."""
        return (np.asarray(self.seconds) / np.bincount(self.bin_steps))[self.bin_steps]

    def likeness(self, spread: float) -> NDArray[np.float64]:
        """(bins, bins): places within `spread` look alike, unless a phase boundary lies between."""
        gaps = self.bin_progress[:, None] - self.bin_progress
        return np.exp(-0.5 * (gaps / spread) ** 2) * (self.bin_phases @ self.bin_phases.T)

    def certain(self, progress: NDArray) -> NDArray[np.float64]:
        """(frames, bins) beliefs that leave no doubt about each frame's progress."""
        return np.eye(len(self.bin_progress))[self.bin_of(progress)]

    def step_of(self, progress: NDArray) -> NDArray[np.int64]:
        """The index of the phase that holds each progress value."""
        return np.searchsorted(self.edges[1:-1], progress, side="right").astype(np.int64)

    def bin_of(self, progress: NDArray) -> NDArray[np.int64]:
        """The index of the bin that holds each progress value."""
        return np.searchsorted(self.bin_edges[1:-1], progress, side="right").astype(np.int64)

    def seconds_left(self, progress: float) -> float:
        """Seconds from `progress` to the end, at the usual pace."""
        spent = np.interp(progress, self.edges, np.cumsum((0.0, *self.seconds)))
        return max(self.duration - float(spent), 0.0)

    def progress_of(self, steps: NDArray[np.int64], stamps: NDArray) -> NDArray[np.float64]:
        """The true progress of a clip whose phase is known at every frame; NaN where it is -1.

        A try that is given up moves at the pace of the try that succeeds, if that one is longer.
        """
        progress = np.full(len(steps), np.nan)
        longest_later: dict[int, float] = {}
        periods = frame_periods(stamps)
        stretches = np.split(np.arange(len(steps)), np.flatnonzero(np.diff(steps)) + 1)
        for frames in reversed(stretches):
            step = int(steps[frames[0]])
            if step < 0:
                continue
            length = float(periods[frames].sum())
            following = steps[frames[-1] + 1] if frames[-1] + 1 < len(steps) else -1
            if 0 <= following < step:
                length = max(length, longest_later.get(step, 0.0))
            longest_later.setdefault(step, length)
            done = (np.cumsum(periods[frames]) - periods[frames] / 2) / length
            progress[frames] = self.edges[step] + self.shares[step] * done
        return progress


def frame_periods(stamps: NDArray) -> NDArray[np.float64]:
    """Seconds that each frame lasts; the last lasts as long as the one before it."""
    gaps = np.maximum(np.diff(stamps), 1e-6)
    return np.append(gaps, gaps[-1] if len(gaps) else 1.0)


def phase_seconds(steps: NDArray[np.int64], stamps: NDArray, phases: int) -> NDArray[np.float64]:
    """Seconds that one clip spends in each of `phases` phases."""
    inside = steps >= 0
    return np.bincount(steps[inside], frame_periods(stamps)[inside], phases).astype(np.float64)


def mean_shares(seconds: Sequence[NDArray[np.float64]]) -> tuple[float, ...]:
    """Each phase's mean part of the clips, given `phase_seconds` of each."""
    shares = np.maximum(np.mean([clip / clip.sum() for clip in seconds], axis=0), 1e-3)
    return tuple((shares / shares.sum()).tolist())
