"""A scripted operator, who is practised or makes a beginner's mistakes."""

from collections.abc import Iterator
from itertools import islice

import numpy as np
from table import GRIPS, REST, TOP_SPEED, Table, Vector

OPEN, CLOSE = 1.0, -1.0
Actions = Iterator[Vector]

# How often a beginner makes each mistake, at each chance to.
HESITATES = 0.5  # for 1 to 3 s: before starting, closing, carrying and letting go
TURNS_WRONG = 0.4  # sets off the wrong way: to the block, and to the red tray
LEAVES_IT_WRONG = 0.4  # having come to the red tray, puts the block there and stops
DROPS = 0.3  # opens the fingers on the way
GIVES_UP = 0.3  # after a drop


class Operator:
    """Does the task once. `phase` is what it means to be doing, and `mistakes` what it did."""

    def __init__(self, table: Table, rng: np.random.Generator, practised: bool) -> None:
        self.phase = "reach"
        self.mistakes: set[str] = set()
        self._table, self._rng, self._practised = table, rng, practised
        self._tremor = np.zeros(3)

    def actions(self) -> Actions:
        """Yield an action for each step of the table, which the caller makes."""
        table, rng = self._table, self._rng
        yield from self._hesitate(OPEN)
        if self._errs("wrong turn", TURNS_WRONG):
            aside = np.array([rng.choice((-0.16, 0.16)), rng.uniform(-0.04, 0.04), 0])
            yield from self._go(table.hand + aside, OPEN, low=False)
        yield from self._pick()
        if self._errs("wrong turn", TURNS_WRONG):
            if self._errs("wrong tray", LEAVES_IT_WRONG):
                yield from self._put(table.red)
                return
            yield from self._go(table.red + np.array([0, 0, 0.06]), CLOSE, low=False)
        if self._errs("drop", DROPS):
            steps = round(rng.uniform(0.5, 1.0) * table.fps)
            yield from islice(self._go(table.blue, CLOSE), steps)
            yield from islice(self._go(table.blue, OPEN), round(0.6 * table.fps))
            if self._errs("gave up", GIVES_UP):
                yield from self._leave()
                return
            yield from self._pick()
        yield from self._put(table.blue)

    def _pick(self) -> Actions:
        table = self._table
        self.phase = "reach"
        for action in self._go(table.block, OPEN):
            if np.linalg.norm(table.hand - table.block) < 0.06:
                self.phase = "grasp"
            yield action
        yield from self._hesitate(OPEN)
        while table.opening > GRIPS:
            yield self._act(np.zeros(3), CLOSE)
        yield from self._stay(0.2, CLOSE)
        self.phase = "carry"
        yield from self._hesitate(CLOSE)

    def _put(self, tray: Vector) -> Actions:
        for action in self._go(tray, CLOSE):
            if np.linalg.norm(self._table.hand - tray) < 0.05:
                self.phase = "place"
            yield action
        yield from self._hesitate(CLOSE)
        yield from self._stay(0.4, OPEN)
        yield from self._leave()

    def _leave(self) -> Actions:
        yield from self._go(np.array([*self._table.hand[:2], 0.13]), OPEN, low=False)
        yield from self._stay(self._rng.uniform(0.5, 1.5), OPEN)

    def _go(self, target: Vector, grip: float, low: bool = True) -> Actions:
        """Move until there. A `low` target is come down on from above."""
        speed = self._rng.uniform(0.6, 0.9)
        while np.linalg.norm(way := target - self._table.hand) > 0.007:
            if low:
                way[2] += min(np.linalg.norm(way[:2]), 0.11 - REST)
            wanted = way / (0.2 * TOP_SPEED)
            yield self._act(wanted * min(1, speed / np.linalg.norm(wanted)), grip)

    def _hesitate(self, grip: float) -> Actions:
        if self._errs("hesitation", HESITATES):
            yield from self._stay(self._rng.uniform(1, 3), grip)

    def _stay(self, seconds: float, grip: float) -> Actions:
        for _ in range(round(seconds * self._table.fps)):
            yield np.array([0, 0, 0, grip])

    def _act(self, velocity: Vector, grip: float) -> Vector:
        self._tremor = 0.7 * self._tremor + self._rng.normal(0, 0.06, 3)
        return np.array([*np.clip(velocity + self._tremor, -1, 1), grip])

    def _errs(self, mistake: str, chance: float) -> bool:
        errs = not self._practised and self._rng.random() < chance
        if errs:
            self.mistakes.add(mistake)
        return errs
