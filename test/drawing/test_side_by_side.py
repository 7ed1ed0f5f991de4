from dataclasses import replace

import numpy as np
import pytest
from toy_task import build_toy_model, toy_run

from ae2_ros.drawing import side_by_side
from ae2_ros.drawing.canvas import Box, write
from ae2_ros.drawing.step_bar import draw_steps
from ae2_ros.errors import Ae2Error
from ae2_ros.task import Estimate, Fault, State, StepGraph
from ae2_ros.task.places import Places
from ae2_ros.tracker import Tracker

BLACK = np.zeros((300, 300, 3), np.uint8)  # drawn from x = 66 and y = 36, at its own size


@pytest.fixture(scope="module")
def model():
    return build_toy_model()


@pytest.fixture(scope="module")
def tracking(model):
    *_, (_, estimate) = Tracker(model, "cpu").track(toy_run()[:30])
    return estimate


def written(text):
    canvas = np.zeros((40, 200, 3), np.uint8)
    write(canvas, Box(50, 0, 100, 40), text)
    return canvas


def test_other_scripts_are_transliterated():
    assert np.array_equal(written("gießen"), written("giessen"))
    assert not np.array_equal(written("倒水"), written("搅拌"))


def test_a_long_name_stays_in_its_box():
    canvas = written("put the cup down " * 500)
    assert canvas[:, 50:150].any()
    assert not canvas[:, :49].any() and not canvas[:, 151:].any()


@pytest.mark.parametrize("shape", [(1, 1), (720, 1280), (4000, 2)])
def test_any_frame_and_state_give_one_size(shape, model, tracking):
    frame = np.full((*shape, 3), (200, 10, 10), np.uint8)
    for estimate in (tracking, Estimate(State.LOST), Estimate(State.WAITING)):
        picture = side_by_side(frame, estimate, model)
        assert picture.shape == (464, 848, 3)
        assert (picture[186, 215] == frame[0, 0]).all()


def test_each_fault_is_named(model, tracking):
    faults = ["", *(fault.value for fault in Fault)]
    banners = {
        side_by_side(BLACK, replace(tracking, fault=f), model)[:36].tobytes() for f in faults
    }
    assert len(banners) == len(faults)


def test_the_region_of_a_fault_is_marked_on_the_frame(model, tracking):
    faulty = replace(tracking, fault="deviation", fault_region=(0.5, 0.25, 0.75, 0.75))
    rows, columns = np.nonzero(side_by_side(BLACK, faulty, model)[40:332, 66:366].any(2))
    corners = columns.min(), rows.min() + 4, columns.max(), rows.max() + 4
    assert corners == pytest.approx((150, 75, 225, 225), abs=4)


@pytest.mark.parametrize(("loops", "pictures"), [((), 1), (((1, 1),), 2)])
def test_the_turn_is_shown_inside_a_loop(model, tracking, loops, pictures):
    model = replace(model, places=Places(replace(model.graph, loops=loops)))
    drawn = {side_by_side(BLACK, replace(tracking, repetition=n), model).tobytes() for n in (0, 1)}
    assert len(drawn) == pictures


def test_each_of_30_steps_has_a_label_however_short_it_is():
    graph = StepGraph(("put the cup down",) * 30, (0.971, *[0.001] * 29), (1.0,) * 30)
    canvas = np.zeros((60, 816, 3), np.uint8)
    draw_steps(canvas, Box(0, 10, 816, 36), Estimate(State.WAITING), graph)
    edges = np.flatnonzero(np.diff(canvas[10].any(1), prepend=False)).reshape(-1, 2)
    assert len(edges) == 30
    assert all(canvas[:, left:right].min(2).max() > 180 for left, right in edges)  # white ink


def test_an_estimate_of_another_model_is_refused(tracking):
    with pytest.raises(Ae2Error, match="other steps"):
        side_by_side(BLACK, tracking, build_toy_model(("open",)))
