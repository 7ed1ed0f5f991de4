"""The one thread that decodes and tracks. The newest frame wins: nothing queues behind it."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, NamedTuple

from rclpy.node import Node

from ae2_ros.encoder import BadEmbedding
from ae2_ros.errors import Ae2Error
from ae2_ros.recordings import BadFrame, decode_image
from ae2_ros.task import Estimate
from ae2_ros.tracker import Tracker


class Arrival(NamedTuple):
    """An image message, as the node received it."""

    message: Any
    stamp: float  # seconds, for the tracker
    received: float  # time.monotonic()


class Worker:
    """All methods and both callbacks run on the executor's thread, so they need no lock.

    A failure of the thread is raised there as well, which ends the process.
    """

    def __init__(
        self,
        node: Node,
        on_estimate: Callable[[Arrival, Estimate], None],
        on_bad_frame: Callable[[str, str], None],
    ) -> None:
        self.dropped = 0  # frames that a newer one overtook
        self._on_estimate = on_estimate
        self._on_bad_frame = on_bad_frame
        self._thread = ThreadPoolExecutor(1, "tracker")
        self._finished = node.create_guard_condition(self._collect)
        self._next: tuple[Tracker, Arrival] | None = None
        self._running: Future[Estimate] | None = None
        self._awaited: Arrival | None = None
        self._reset_due = False

    def offer(self, tracker: Tracker, arrival: Arrival) -> None:
        """Track this frame next, unless a newer one comes first."""
        self.dropped += self._next is not None
        self._next = tracker, arrival
        self._start_next()

    def discard(self) -> None:
        """Report on no frame that has been offered so far."""
        self._next = self._awaited = None

    def reset(self) -> None:
        """Make the next frame the first of a new attempt."""
        self.discard()
        self._reset_due = True

    def close(self) -> None:
        """Wait for the thread to end."""
        self.discard()
        self._thread.shutdown()

    def _start_next(self) -> None:
        if self._running is not None or self._next is None:
            return
        (tracker, arrival), self._next = self._next, None
        if self._reset_due:
            tracker.reset()
            self._reset_due = False
        self._awaited = arrival
        self._running = self._thread.submit(
            lambda: tracker.update(decode_image(arrival.message), arrival.stamp)
        )
        self._running.add_done_callback(lambda _: self._finished.trigger())

    def _collect(self) -> None:
        if self._running is None or not self._running.done():
            return
        outcome, arrival = self._running, self._awaited
        self._running = self._awaited = None
        error = outcome.exception()
        if error is None:
            if arrival is not None:
                self._on_estimate(arrival, outcome.result())
        elif isinstance(error, BadFrame):
            self._on_bad_frame(error.kind, str(error))
        elif isinstance(error, BadEmbedding):
            self._on_bad_frame("embedding", str(error))
        else:
            raise Ae2Error(f"Inference failed: {type(error).__name__}: {error}") from error
        self._start_next()
