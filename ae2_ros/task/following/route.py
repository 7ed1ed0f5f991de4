"""The steps that one run has gone through so far."""

from collections import defaultdict
from typing import NamedTuple

from ae2_ros.task.places import Places

TURN_DONE = 0.6  # of a loop's last step: a return from before this is a setback, not a new turn
BRIEF = 0.6  # seconds; nobody can say that a shorter step was left out


class Stay(NamedTuple):
    """One visit to a step, and where on the route it began."""

    step: int
    turn: int  # how often the route had come to the step before
    begun: float  # the position at its start


class Route:
    """Counts turns, takes back what a setback undoes, and knows which steps were passed over."""

    def __init__(self, places: Places, step: int) -> None:
        self._graph, self._joins = places.graph, places.step_joins
        self._joined = 0 if step in self._graph.firsts else step  # earlier steps are taken on trust
        self._seen: dict[tuple[int, int], float] = defaultdict(float)  # by index and step
        self.part = self._reached = 0.0
        self._set([step])

    @property
    def position(self) -> float:
        """Seconds of usual work from the route's first step."""
        return self.begun + self.part * self._graph.seconds[self.steps[-1]]

    @property
    def progress(self) -> float:
        """From 0 at the task's start to 1 at its end."""
        return self._span[0] + self.part * (self._span[1] - self._span[0])

    @property
    def seen_share(self) -> float:
        """How long the present step has been seen for, over how long it usually takes."""
        seconds = self._graph.seconds[self.steps[-1]]
        seen = self._seen[len(self.steps), self.steps[-1]]
        return 1.0 if seen and seconds < BRIEF else seen / seconds

    @property
    def visit(self) -> Stay:
        """The present one."""
        return Stay(self.steps[-1], self.steps.count(self.steps[-1]) - 1, self.begun)

    def begun_at(self, step: int, turn: int) -> float | None:
        """The position at which a visit to `step` began, if the route holds it."""
        indices = [index for index, own in enumerate(self.steps) if own == step]
        return self._before(indices[turn]) if turn < len(indices) else None

    def is_beside(self, step: int) -> bool:
        """Whether `step` is the present one, is joined to it, or is another branch."""
        near = {self.steps[-1], *self.steps[-2:-1]}
        return step in near or any((other, step) in self._joins for other in near)

    def note(self, part: float, seconds: float) -> None:
        """Spend `seconds` of work at this part of the present step."""
        self.part, self._reached = part, max(self._reached, part)
        self._seen[len(self.steps), self.steps[-1]] += seconds

    def reconsider(self, step: int) -> bool:
        """At a fork, the branches begin alike. Take back one just begun, if `step` is another."""
        is_fork = len(self.steps) > 1 and (self.steps[-2], step) in self._joins
        if not is_fork or self._reached >= TURN_DONE:
            return False
        self._seen[len(self.steps), step] += self._seen.pop((len(self.steps), self.steps[-1]), 0.0)
        self._set([*self.steps[:-1], step])
        return True

    def goes_back(self, step: int, repairing: bool) -> bool:
        """Take the route back to `step`, unless going there is a move on."""
        graph, present = self._graph, self.steps[-1]
        loop = graph.loop_of(present)
        if (present, step) in graph.returns and self._reached >= TURN_DONE and not repairing:
            return False
        if step in loop and graph.precedes(present, step):  # on within the turn, or back a turn?
            last_turn = self.steps[-2:-1] == [step] and (step, present) in graph.returns
            skipped = any(o not in graph.optional for o in range(present + 1, step))
            if not (last_turn and (skipped or self._reached < 1 - TURN_DONE)):
                return False
        if (back := graph.taken_back(self.steps, step)) is None:
            return False
        self._joined = min(self._joined, step)
        self._set(back)
        return True

    def go_on(self, step: int, unseen: float) -> list[int]:
        """Enter `step`, and give the steps that were due first and take over `unseen` seconds."""
        due = self.due_before(step)
        self._set([*self.steps, *due, step])
        return [other for other in due if self._graph.seconds[other] > max(unseen, BRIEF)]

    def due_before(self, step: int) -> list[int]:
        """What is still to be done before `step`, which may be the one after the task."""
        graph, steps = self._graph, self.steps
        loop = graph.loop_of(steps[-1])
        turn = steps
        if loop and loop[0] in steps:
            begun = len(steps) - 1 - steps[::-1].index(loop[0])
            turn = [*(done for done in steps if done not in loop), *steps[begun:]]
        due = [
            other
            for other in range(len(graph.phases))
            if graph.precedes(other, step) and other not in turn and other not in graph.optional
            if self._joined == 0 or graph.precedes(self._joined, other)
        ]
        if loop and step > loop[-1] and self._joined < max(loop[0], 1):
            fewest = min(graph.turns(route, loop) for route in graph.routes)
            due = [*loop, *due] if graph.turns(steps, loop) < fewest else due
        return due

    def forget_ahead(self) -> None:
        """Steps that are done again must be seen again."""
        for key in [key for key in self._seen if key[0] > len(self.steps)]:
            del self._seen[key]

    def _set(self, steps: list[int]) -> None:
        graph = self._graph
        self.steps, self._span, self._reached = steps, graph.span(steps), 0.0
        self.begun = self._before(len(steps) - 1)
        self.repetition = max(graph.turns(steps, graph.loop_of(steps[-1])) - 1, 0)

    def _before(self, index: int) -> float:
        return sum(self._graph.seconds[s] for s in (*range(self._joined), *self.steps[:index]))
