"""Tell when the latest estimate is too old to act on."""

from collections import deque
from itertools import pairwise
from statistics import median_low

PERIODS = 3  # that a slow camera may be silent for


class Watchdog:
    """Expires after `timeout` seconds, or a few periods of the camera if that is longer."""

    def __init__(self, timeout: float) -> None:
        self._timeout = timeout
        self._times: deque[float] = deque(maxlen=6)

    def feed(self, now: float) -> None:
        """Note that an estimate was made."""
        self._times.append(now)

    def expired(self, now: float) -> bool:
        """Whether the next estimate is overdue."""
        gaps = [later - earlier for earlier, later in pairwise(self._times)]
        period = median_low(gaps) if len(gaps) > 1 else 0.0  # one gap may be an outage
        return not self._times or now - self._times[-1] > max(self._timeout, PERIODS * period)
