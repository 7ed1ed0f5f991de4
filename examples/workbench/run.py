"""One attempt at a task: its scene, its clock, its labels and the motion of its hand."""

from collections.abc import Callable, Iterator
from enum import Enum

import numpy as np

from .things import UP, Shape, Thing, Triple, Vector

OPEN, SHUT = 0.04, 0.004  # half the gap between the fingers


class Mishap(Enum):
    """What can go wrong in a run, once. Only a run that retries still succeeds."""

    MISSES = "misses and goes on"
    DROPS = "drops and goes on"
    SKIPS = "skips a step"
    GIVES_UP = "gives up"
    RETRIES = "misses and retries"


class Run:
    """A task moves the hand; `film` is called whenever a frame is due.

    Tasks pick their variants by `number`, so that a few runs in a row show them all.
    """

    def __init__(
        self,
        rng: np.random.Generator,
        film: Callable[["Run"], None],
        number: int,
        person: bool,
        mishap: Mishap | None = None,
    ) -> None:
        self.rng, self.number, self.person, self.mishap = rng, number, person, mishap
        self.mishap_at: float | None = None
        self.rate = 20 if person else 10
        self.things: list[Thing] = []
        self.marks: list[tuple[str, float]] = []
        self.home = np.array([0, -0.12, 0.3]) + rng.uniform(-0.02, 0.02, 3)
        self.hand, self.gap, self.tremor = self.home.copy(), OPEN, np.zeros(3)
        self.held: Thing | None = None
        self._film, self._frames, self._pace = film, 0, 1.0

        self.skin = rng.uniform(0.5, 1) * np.array([0.95, 0.72, 0.58])
        self.shirt = rng.uniform(0.1, 0.8, 3)
        turn, far = rng.uniform(1.35, 2.1) * rng.choice([-1, 1]), rng.uniform(0.55, 0.7)
        self.tripod = np.array([far * np.sin(turn), -far * np.cos(turn), rng.uniform(0.5, 0.65)])
        self.light_direction = [*rng.uniform(-0.6, 0.6, 2), -1]
        self.light_colour = rng.uniform(0.3, 0.6) * rng.uniform(0.9, 1.1, 3)
        for _ in range(3):  # clutter along the back
            at = [rng.uniform(-0.45, 0.45), rng.uniform(0.36, 0.48), 0.02]
            kind = rng.choice(["box", "cylinder"])
            self.add(at, Shape(kind, rng.uniform(0.015, 0.04, 3), rng.uniform(0, 1, 3)), jitter=0)

    @property
    def seconds(self) -> float:
        return self._frames / self.rate

    def add(self, at: Triple, *shapes: Shape, jitter: float = 0.02) -> Thing:
        """Lay a thing on the bench, up to `jitter` from `at`."""
        self.things.append(Thing(np.add(at, [*self.rng.uniform(-jitter, jitter, 2), 0]), *shapes))
        return self.things[-1]

    def phase(self, name: str) -> None:
        """Start a phase, which has a pace of its own."""
        self.marks.append((name, self.seconds))
        self._pace = np.exp(self.rng.uniform(-0.35, 0.35))

    def is_due(self, *mishaps: Mishap) -> bool:
        """Whether one of `mishaps` is still to happen in this run."""
        return self.mishap in mishaps and self.mishap_at is None

    def goes_wrong(self, *mishaps: Mishap) -> bool:
        """If one of `mishaps` is due, it happens now."""
        due = self.is_due(*mishaps)
        if due:
            self.mishap_at = self.seconds
        return due

    def wait(self, seconds: float) -> None:
        for _ in self._parts_of(seconds):
            pass

    def move(self, to: Triple, careful: bool = False, arc: float = 0.0) -> None:
        """Move the hand, and what it holds, in a line or over an arc of this height."""
        start, way = self.hand, np.array(to, float) - self.hand
        far = np.linalg.norm(way)
        seconds = 0.35 + far / 0.6 if self.person else 0.3 + far / (0.07 if careful else 0.2)
        for t in self._parts_of(seconds * self._pace):
            part = t**3 * (10 - 15 * t + 6 * t**2) if self.person else t * t * (3 - 2 * t)
            self._place_hand(start + part * way + UP * arc * np.sin(np.pi * part))

    def go(self, to: Vector) -> None:
        """A person swings over in one arc; the robot lifts, crosses and comes down."""
        if self.person:
            self.move(to, arc=0.09)
            return
        above = max(to[2] + 0.09, 0.17)
        if self.hand[2] < above:
            self.move([*self.hand[:2], above])
        self.move(np.add([*to[:2], above], self.rng.normal(0, 0.008, 3)))
        self.wait(self.rng.uniform(0.1, 0.8))
        self.move(to, careful=True)

    def fingers(self, gap: float) -> None:
        start = self.gap
        for part in self._parts_of(0.2 if self.person else 0.8):
            self.gap = start + part * (gap - start)

    def _place_hand(self, at: Vector) -> None:
        if self.held:
            self.held.at = self.held.at + (at - self.hand)
        self.hand = at

    def _parts_of(self, seconds: float) -> Iterator[float]:
        """Yield the part of `seconds` that is over at each frame, and film that frame."""
        count = max(round(seconds * self.rate), 1)
        for frame in range(1, count + 1):
            yield frame / count
            self.tremor = 0.8 * self.tremor + self.rng.normal(0, 2e-3 if self.person else 4e-4, 3)
            self._film(self)
            self._frames += 1
