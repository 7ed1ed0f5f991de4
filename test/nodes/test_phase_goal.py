"""What a goal of await_phase makes of a stream of estimates."""

import numpy as np
import pytest

from ae2_ros.nodes.attempt import Attempt
from ae2_ros.nodes.phase_goal import PhaseGoal
from ae2_ros.task import Estimate, State, StepGraph


def graph_of(names, seconds=4.0, **shape):
    phases = tuple(names.split())
    return StepGraph(phases, (1 / len(phases),) * len(phases), (seconds,) * len(phases), **shape)


LINE = graph_of("reach carry place retreat")
TWICE = graph_of("pour stir pour serve")
LOOP = graph_of("open pick wipe put close", loops=((1, 3),), optional=(2,))
EITHER = graph_of("open cup plate close", unordered=((1, 2),))


class Scene:
    """Feeds an attempt at 10 Hz, and keeps each goal's first verdict."""

    def __init__(self, graph, joined=False):
        self.attempt, self.now, self.goals = Attempt(graph, joined), 1.0, []

    def ask(self, phase, **fields):
        goal = PhaseGoal(phase, **fields)
        goal.verdict = goal.outcome = None
        self.goals.append(goal)
        self.judge()
        return goal

    def judge(self):
        for goal in self.goals:
            goal.verdict = goal.verdict or goal.judge(self.attempt, self.now)
            goal.outcome = goal.verdict and goal.verdict.outcome

    def show(self, step, part, seconds=0.1, state=State.TRACKING, **fields):
        graph = self.attempt.graph
        progress = (step + part) / len(graph.phases)
        seen = Estimate(state, graph.phases[step], progress, 1, step, phase_progress=part, **fields)
        for _ in range(round(10 * seconds)):
            self.now += 0.1
            self.attempt = self.attempt.after(seen, self.now)
            self.judge()

    def do(self, *steps, **fields):
        for step in steps:
            for part in np.linspace(0, 0.95, 20):
                self.show(step, part, **fields)
        return self


def test_a_phase_is_reached_at_its_first_frame_and_stays_so_until_a_setback():
    scene = Scene(LINE)
    goal = scene.ask("carry")
    scene.do(0)
    assert goal.outcome is None
    scene.show(1, 0.0)
    assert goal.outcome == "REACHED"
    assert scene.do(1, 2).ask("carry").outcome == "REACHED"
    assert scene.do(0).ask("carry").outcome is None


@pytest.mark.parametrize(("fault", "outcome"), [("", "REACHED"), ("skipped", None)])
def test_a_phase_between_two_frames_counts_unless_it_was_skipped(fault, outcome):
    scene = Scene(LINE).do(0)
    goal = scene.ask("carry")
    scene.do(2, fault=fault)
    assert goal.outcome == outcome
    scene.do(1)
    assert goal.outcome == "REACHED"


def test_a_name_that_comes_twice_means_its_next_time():
    scene = Scene(TWICE).do(0, 1)
    goal = scene.ask("pour")
    scene.do(0, 1)  # a setback
    assert goal.outcome is None
    scene.do(2)
    assert goal.outcome == "REACHED"
    assert scene.do(3).ask("pour").outcome == "REACHED"


@pytest.mark.parametrize("joined", [False, True])
def test_a_picture_left_from_the_last_attempt_reaches_nothing(joined):
    scene = Scene(LINE, joined)
    goals = [scene.ask(phase) for phase in ("carry", "place", "retreat", "done")]
    for step in range(4):  # the tracker finds its place
        scene.show(step, 0.5)
    scene.show(3, 0.9, seconds=20)
    assert [goal.outcome for goal in goals] == [None] * 4
    scene.do(0, 1)
    assert [goal.outcome for goal in goals] == ["REACHED", None, None, None]


def test_the_first_phase_needs_no_second_look():
    scene = Scene(LINE)
    goal = scene.ask("reach")
    scene.show(0, 0.0)
    assert goal.outcome == "REACHED"


@pytest.mark.parametrize(("joined", "earlier"), [(True, "REACHED"), (False, None)])
def test_steps_before_the_first_one_seen_count_only_for_a_tracker_that_joined_late(joined, earlier):
    scene = Scene(LINE, joined).do(2)
    assert scene.ask("place").outcome == "REACHED"
    assert scene.ask("carry").outcome == earlier


def test_stamps_that_never_change_do_not_keep_an_attempt_at_its_first_glance():
    scene = Scene(LINE)
    for part in np.linspace(0, 1, 60):
        scene.now = 1.0
        scene.show(0, part)
    assert scene.attempt.after(Estimate(State.TRACKING, "carry", 0.3, step=1), 1.1).place == (1, 0)


@pytest.mark.parametrize("stamps_restart", [False, True])
def test_goals_after_the_end_wait_for_the_next_attempt(stamps_restart):
    scene = Scene(LINE).do(0, 1, 2, 3)
    scene.show(3, 1.0, state=State.DONE)
    scene.attempt.is_over = True
    carry, done, hasty = scene.ask("carry"), scene.ask("done"), scene.ask("done", timeout=1)
    scene.show(3, 0.9)  # a flicker is no new attempt
    scene.show(3, 1.0, seconds=2, state=State.DONE)
    assert (carry.outcome, done.outcome, hasty.outcome) == (None, None, "TIMED_OUT")
    assert "No new attempt" in hasty.verdict.reason
    if stamps_restart:
        scene.now = 1.0
        scene.do(2, 3)
        assert carry.outcome is None
    else:
        scene.do(0, 1)
        assert carry.outcome == "REACHED"
    assert done.outcome is None
    scene.show(3, 1.0, state=State.DONE)
    assert done.outcome == "REACHED"


def test_a_phase_of_a_loop_means_its_next_turn():
    scene = Scene(LOOP).do(0, 1, 2, 3)
    second = scene.ask("pick")
    assert second.outcome is None
    scene.do(1, repetition=1)
    assert second.outcome == "REACHED"
    put = scene.ask("put")
    assert put.outcome is None  # although the first turn had one
    scene.do(3, repetition=1)
    third = scene.ask("pick")
    scene.do(4)
    assert (put.outcome, third.outcome) == ("REACHED", "LEFT_OUT")
    assert scene.ask("pick").outcome == "REACHED"


def test_a_goal_can_name_its_turn():
    scene = Scene(LOOP)
    goals = [scene.ask("put", repetition=turn) for turn in range(3)]
    scene.do(0, 1, 3)
    assert [goal.outcome for goal in goals] == ["REACHED", None, None]
    scene.do(1, repetition=1)
    assert scene.ask("put", repetition=0).outcome == "REACHED"
    scene.do(3, repetition=1).do(4)
    assert [goal.outcome for goal in goals] == ["REACHED", "REACHED", "LEFT_OUT"]
    assert "without repetition 2 of 'put'" in goals[2].verdict.reason
    assert scene.ask("close", repetition=1).outcome == "UNKNOWN_PHASE"


@pytest.mark.parametrize(("second_turn", "outcome"), [((1, 2, 3), "REACHED"), ((1, 3), "LEFT_OUT")])
def test_an_optional_step_of_a_loop_is_awaited_until_the_loop_ends(second_turn, outcome):
    scene = Scene(LOOP)
    goal = scene.ask("wipe")
    scene.do(0, 1, 3)
    assert goal.outcome is None
    scene.do(*second_turn, repetition=1).do(4)
    assert goal.outcome == outcome


@pytest.mark.parametrize(("steps", "outcome"), [((0, 1, 2), "REACHED"), ((0, 2), "LEFT_OUT")])
def test_an_optional_step_counts_only_if_it_was_seen(steps, outcome):
    scene = Scene(graph_of("open wipe close", optional=(1,)))
    early = scene.ask("wipe")
    assert scene.do(*steps).ask("wipe").outcome == early.outcome == outcome


@pytest.mark.parametrize("order", [(1, 2), (2, 1)])
def test_of_two_steps_in_either_order_neither_stands_for_the_other(order):
    first, second = (EITHER.phases[step] for step in order)
    scene = Scene(EITHER).do(0)
    scene.show(order[1], 0.1)  # a wrong guess
    goal = scene.do(order[0]).ask(second)
    assert goal.outcome is None
    scene.do(order[1])
    assert goal.outcome == scene.ask(first).outcome == "REACHED"
    assert scene.do(0, order[1]).ask(first).outcome is None  # after a setback


def test_a_wait_is_no_stall_until_it_is_overdue():
    scene = Scene(graph_of("load brew unload", seconds=40, waits=(1,))).do(0)
    goal = scene.ask("unload", stall_timeout=5)
    scene.show(1, 0.5, seconds=44)
    assert goal.outcome is None
    scene.show(1, 0.5, seconds=2)
    assert goal.outcome == "STALLED"


def test_steady_work_at_a_long_task_is_no_stall():
    scene = Scene(graph_of(" ".join(f"step{n}" for n in range(30)), seconds=20))
    goal = scene.ask("done", stall_timeout=3)
    for part in np.linspace(0, 1, 200):
        scene.show(0, part)
    assert goal.outcome is None


def test_a_fault_holds_back_and_aborts_only_the_goals_that_ask_for_it():
    scene = Scene(LINE).do(0)
    plain, strict, patient = (scene.ask("carry", fault_timeout=limit) for limit in (0, 0.5, 5))
    scene.do(1, fault="deviation")
    assert (plain.outcome, strict.outcome, patient.outcome) == ("REACHED", "FAULT", None)
    assert "deviation" in strict.verdict.reason
    scene.do(0, 1)
    assert patient.outcome == "REACHED"


def test_jumps_of_simulated_time_do_not_count_as_waiting():
    goal, attempt = PhaseGoal("done", timeout=5), Attempt(LINE)
    assert not any(goal.judge(attempt, now) for now in (0, 1000, 1003, 10, 11))
    assert goal.judge(attempt, 13).outcome == "TIMED_OUT"
