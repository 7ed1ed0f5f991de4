import numpy as np
import pytest
from toy_task import build_toy_model, toy_run

from ae2_ros.drawing import side_by_side
from ae2_ros.drawing.canvas import Box, write
from ae2_ros.task import Estimate, State
from ae2_ros.tracker import Tracker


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
def test_any_frame_and_state_give_one_size(shape):
    model = build_toy_model()
    *_, (_, tracking) = Tracker(model, "cpu").track(toy_run()[:30])
    frame = np.full((*shape, 3), (200, 10, 10), np.uint8)
    for estimate in (tracking, Estimate(State.LOST), Estimate(State.WAITING)):
        picture = side_by_side(frame, estimate, model)
        assert picture.shape == (464, 848, 3)
        assert (picture[186, 215] == frame[0, 0]).all()
