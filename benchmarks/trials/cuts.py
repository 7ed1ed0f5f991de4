"""A good run's frames, played in another order so that the run fails, or still succeeds."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from ae2_ros.cache import digest
from ae2_ros.recordings import Clip, Frame, Outcome
from ae2_ros.task.graph import stretches

from .another_day import as_bytes
from .edited import Edited

REST_NOISE = 2  # grey levels: a still camera never repeats a frame exactly


@dataclass(frozen=True)
class Cut:
    """The frames to play while all is well, those to play after that, and a rest at the end."""

    well: NDArray[np.int64]
    wrong: NDArray[np.int64] | None  # None for a run that succeeds
    rest_seconds: float


def cuts(steps: NDArray[np.int64]) -> dict[str, Cut]:
    """For a run whose frames have these steps. The middle phase is the one that carries."""
    frames, visits = np.arange(len(steps)), stretches(steps)
    _, middle = visits[len(visits) // 2]
    start, stop = middle.start, middle.stop
    half, carried = len(frames) // 2, (start + stop) // 2
    return {
        "a second of rest": Cut(frames, None, 1),
        "joined at 70%": Cut(frames[int(0.7 * len(frames)) :], None, 1),
        "stops half way": Cut(frames[:half], frames[:0], 15),
        "goes home": Cut(frames[: int(0.9 * start)], frames[int(0.9 * start) :: -2], 6),
        "puts the object back": Cut(frames[:carried], frames[carried::-1], 6),
        "skips the middle": Cut(frames[:start], frames[stop:], 6),
        "plays backwards": Cut(frames[:0], frames[::-1], 6),
    }


def cut_runs(clip: Clip, stamps: NDArray[np.float64]) -> dict[str, Clip]:
    """Each cut of a labelled run, as a clip with an outcome and no labels."""
    period = float(np.median(np.diff(stamps)))
    steps = clip.labels.step_at(stamps)
    inside = np.flatnonzero(steps >= 0)

    def clip_of(cut: Cut) -> Clip:
        good = cut.wrong is None
        order = inside[cut.well if good else np.concatenate([cut.well, cut.wrong])]

        def edit(frames: Iterator[Frame]) -> Iterator[Frame]:
            rng, pictures = (
                np.random.default_rng(0),
                [f.rgb for f in frames if f.stamp >= stamps[0]],
            )
            last, resting = pictures[order[-1]], round(cut.rest_seconds / period)
            played = [pictures[frame] for frame in order]
            played += [as_bytes(rng.normal(last, REST_NOISE)) for _ in range(resting)]
            return (Frame(rgb, index * period) for index, rgb in enumerate(played))

        recipe = digest(order, stamps, cut.rest_seconds, REST_NOISE)
        outcome = Outcome("succeeded") if good else Outcome("failed", len(cut.well) * period)
        recording = Edited(clip.recording, recipe, edit)
        return replace(clip, recording=recording, labels=None, outcome=outcome)

    return {name: clip_of(cut) for name, cut in cuts(steps[inside]).items()}
