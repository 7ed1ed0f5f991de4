"""From labelled demonstrations and unlabelled runs to live phases, on a task of many steps."""

from dataclasses import replace

import numpy as np
import pytest
from long_task import (
    ENCODER,
    PERSON,
    ROBOT,
    demonstration,
    demonstrations,
    fit,
    long_model,
    perform,
    phases_of,
    plan,
    robot_run,
    robot_runs,
)
from toy_task import toy_reference

from ae2_ros.task import State
from ae2_ros.task.following.follower import Follower

EITHER_ORDER = (
    ["open", "take", "put", "close", "wipe", "home"],
    ["open", "close", "take", "put", "home"],
)


def follow(model, moves):
    frames, marks = perform(moves, seed=7)
    return Follower(model).follow(ENCODER.embed(frames)), phases_of(frames, marks)


def accuracy(model, moves=None):
    estimates, truth = follow(model, moves or plan())
    return np.mean([estimate.phase for estimate in estimates] == truth)


def start_of(phase, model, run):
    [reference] = [own for own in model.references if own.name == run]
    return dict(reference.visits())[model.graph.phases.index(phase)]


def test_the_demonstrations_give_the_steps_the_loop_and_the_wait():
    graph, check = long_model().graph, long_model().check
    assert (graph.phases, graph.loops, graph.waits) == (tuple(ROBOT), ((1, 2),), (3,))
    assert check.demonstrated == pytest.approx(list(PERSON.values()), abs=0.3)
    assert check.performed == pytest.approx(list(ROBOT.values()), abs=0.7)
    assert not check.warnings


@pytest.mark.parametrize("turns", [1, 2, 4])
def test_it_follows_any_number_of_turns_and_counts_them(turns):
    estimates, truth = follow(long_model(), plan(turns))
    assert np.mean([estimate.phase for estimate in estimates] == truth) > 0.9
    assert max(estimate.repetition for estimate in estimates) == turns - 1
    progress = np.array([estimate.progress for estimate in estimates])
    assert (np.maximum.accumulate(progress) - progress).max() < 0.03
    assert {estimate.fault for estimate in estimates} == {""}
    assert estimates[-1].state is State.DONE


def test_progress_rises_through_a_wait():
    estimates, truth = follow(long_model(), plan())
    waiting = [e.phase_progress for e, own in zip(estimates, truth, strict=True) if own == "wait"]
    assert waiting[-2] - waiting[5] > 0.4


def test_without_the_demonstrations_pictures_it_does_worse_and_says_so():
    grey = [demonstration(number, plan(number + 1), grey=True) for number in range(3)]
    model = fit(*grey, *robot_runs())
    assert accuracy(model) < accuracy(long_model()) - 0.1
    assert "boundaries may be misplaced" in " ".join(model.check.warnings)


def test_the_robots_runs_alone_do_with_one_of_them_labelled():
    assert accuracy(fit(robot_run(20, plan(), labelled=True), *robot_runs())) > 0.9


def test_a_loop_that_the_one_demonstration_shows_once_is_found_in_the_runs():
    model = fit(demonstration(0, plan(1)), *robot_runs())
    assert model.graph.loops == ((1, 2),)
    assert accuracy(model, plan(3)) > 0.85


@pytest.mark.parametrize("moves", EITHER_ORDER)
def test_steps_may_come_in_either_order_or_be_left_out(moves):
    shown = [demonstration(number, own) for number, own in enumerate(EITHER_ORDER * 2)]
    model = fit(*shown, *(robot_run(n, own) for n, own in enumerate(EITHER_ORDER * 4)))
    assert [model.graph.phases[step] for step in model.graph.optional] == ["wipe"]
    estimates, truth = follow(model, moves)
    assert np.mean([estimate.phase for estimate in estimates] == truth) > 0.9
    assert {estimate.fault for estimate in estimates} == {""}
    assert estimates[-1].state is State.DONE


def test_a_boundary_that_is_moved_in_one_run_moves_as_far_in_the_others():
    frames, marks = perform(plan(), seed=20)
    starts = []
    for later in (0, 1):
        moved = [(phase, start + later * (phase == "wipe")) for phase, start in marks]
        labelled = toy_reference(ENCODER, "ego/labelled.mp4", frames, moved)
        model = fit(*demonstrations(), labelled, *robot_runs())
        starts.append([start_of("wipe", model, run.name) for run in robot_runs()])
    assert np.median(np.diff(starts, axis=0)) == pytest.approx(1, abs=0.3)


def test_an_end_row_says_when_it_is_done_in_runs_that_go_on():
    shown = []
    for number in range(3):
        frames, marks = perform(plan(number + 1), number, person=True)
        marks[-1] = (None, marks[-1][1])
        shown.append(toy_reference(ENCODER, f"exo/{number}.mp4", frames, marks))
    estimates, truth = follow(fit(*shown, *robot_runs()), plan())
    done = [estimate.state is State.DONE for estimate in estimates]
    assert done.index(True) == pytest.approx(list(truth).index("home"), abs=5)
    assert done[-1]


def test_spoiled_runs_are_named_and_do_not_mislead():
    runs = list(robot_runs())
    for number in (1, 3, 5):
        half = slice(len(runs[number].stamps) // 2)
        runs[number] = replace(runs[number], seen=runs[number].seen.take(half))
    still = perform(["open"])[0][0][0]
    for name, rgb in (("black", 0 * still), ("frozen", still)):
        runs.append(toy_reference(ENCODER, f"ego/{name}", [(rgb, t / 5) for t in range(200)]))
    model = fit(*demonstrations(), *runs)
    named = {warning.split()[0] for warning in model.check.warnings}
    assert named == {"ego/1.mp4", "ego/3.mp4", "ego/5.mp4", "ego/black", "ego/frozen"}
    assert accuracy(model) > accuracy(long_model()) - 0.03


def test_too_few_runs_are_warned_of():
    model = fit(*demonstrations(), *robot_runs()[:2])
    assert "There are 2 whole runs" in " ".join(model.check.warnings)
