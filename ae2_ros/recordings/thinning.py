"""Take fewer of a recording's frames."""

import math
from collections.abc import Iterable, Iterator

from ae2_ros.recordings.recording import Frame

EARLY = 0.25  # of a period: a frame this early still counts, so jitter at the rate drops none


def thinned(frames: Iterable[Frame], rate: float, every_stamp: list[float]) -> Iterator[Frame]:
    """Yield at most `rate` frames a second. The stamps of all are added to `every_stamp`."""
    last_period = -math.inf
    for frame in frames:
        every_stamp.append(frame.stamp)
        period = math.floor(frame.stamp * rate + EARLY)
        if period > last_period:
            last_period = period
            yield frame
