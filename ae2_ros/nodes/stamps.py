"""Turn messages' stamps into seconds."""

import time
from typing import Any


def stamp_seconds(message: Any) -> float:
    """The stamp in a message's header."""
    return message.header.stamp.sec + message.header.stamp.nanosec / 1e9


class StampFiller:
    """Gives a frame whose stamp is zero the last stamp plus the time between their arrivals.

    The arrival time itself would look like a jump to a stream that is stamped from zero on.
    """

    def __init__(self) -> None:
        self._offset: float | None = None  # of the stamps from the arrival times

    def __call__(self, stamp: float, node_time: float) -> float:
        arrival = node_time or time.monotonic()  # simulated time is 0 until /clock is heard
        if stamp or self._offset is None:
            self._offset = stamp - arrival
            return stamp
        return arrival + self._offset
