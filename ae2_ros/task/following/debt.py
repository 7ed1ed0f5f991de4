"""What a run that has gone wrong must do again."""

from dataclasses import dataclass

from ae2_ros.task.estimate import Fault
from ae2_ros.task.following.route import Route, Stay

FASTEST = 3.0  # times the usual pace: ground that is gained faster is not yet believed


@dataclass
class Debt:
    """A stretch of the route, by position. The robot must go back before it, and through it."""

    fault: Fault
    since: float
    until: float
    visit: Stay  # in which the stretch ends: another branch does not make up for it
    age: float = 0.0  # seconds
    redone: float | None = None  # how far it has been done again, once that has begun
    right_since: float | None = None  # the position from which it has looked right again

    def add(self, other: "Debt", may_rename: bool) -> None:
        """Something else has gone wrong meanwhile, so any try to put this right starts anew."""
        if other.fault is Fault.SKIPPED:
            self.since = min(self.since, other.since)
            is_renamed = may_rename and self.fault is not other.fault
            if is_renamed:
                self.fault, self.since = other.fault, other.since
            if is_renamed or self.redone is not None:
                self.until, self.visit = other.until, other.visit
        elif other.visit.begun and not self.visit.begun:
            self.since, self.until, self.visit = other.since, other.until, other.visit
        elif self.redone is not None:
            self.since = max(self.since, other.since)
            if other.until < self.until:
                self.until, self.visit = other.until, other.visit
        self.redone, self.right_since, self.age = None, None, max(self.age, other.age)

    def has_rejoined(self, route: Route, looks_right: bool, enough: float) -> bool:
        """The first step builds on nothing, so after a detour in it, going on well is enough.

        In a later step it is not: an empty gripper looks right again once it has opened.
        """
        if self.visit.begun or not (looks_right and self.fault is Fault.DEVIATION):
            self.right_since = None
            return False
        self.right_since = route.position if self.right_since is None else self.right_since
        return route.position - self.right_since >= enough and route.position >= self.until

    def repay(self, route: Route, elapsed: float, leap: float) -> bool:
        """Note where the route is now, and say whether all is repaid. A `leap` repays nothing."""
        if self.redone is None:
            if route.position <= self.since:
                self.redone = route.position
                route.forget_ahead()
            return False
        self.redone = min(route.position, max(self.redone, self.since - leap) + FASTEST * elapsed)
        if route.position - self.redone > leap:
            self.redone = None
            return False
        step, turn, begun = self.visit
        turn = min(turn, route.steps.count(step))  # a new start may take fewer turns
        self.visit, again = Stay(step, turn, begun), route.begun_at(step, turn)
        return again is not None and self.redone - again >= self.until - begun
