import numpy as np
import pytest

from ae2_ros.encoder import context_indices, fit_frame
from ae2_ros.task import StepGraph

GRAPH = StepGraph(("a", "b", "c"), (0.2, 0.5, 0.3), (4.0, 2.0, 1.0))


def test_progress_is_earlier_shares_plus_the_part_done():
    progress = GRAPH.progress_of(np.array([-1, 0, 0, 1, 2, 2, -1]), np.arange(7.0))
    np.testing.assert_allclose(progress, [np.nan, 0.05, 0.15, 0.45, 0.775, 0.925, np.nan])


def test_a_try_that_is_given_up_does_not_reach_the_end_of_its_phase():
    steps = np.array([0, 1, 0, 1, 1, 1, 1, 2])
    progress = GRAPH.progress_of(steps, np.arange(8.0))
    assert progress[1] == pytest.approx(progress[3]) == pytest.approx(0.2 + 0.5 / 8)


def test_seconds_left_is_at_the_robots_pace():
    assert [GRAPH.seconds_left(at) for at in (0, 0.1, 0.7, 1)] == pytest.approx([7, 5, 1, 0])


@pytest.mark.parametrize(("rate", "back"), [(10, 5), (30, 15), (4, 2)])
def test_context_is_counted_in_seconds(rate, back):
    frames = np.arange(40)
    found = context_indices(frames / rate, [0.5])[:, 0]
    assert found.tolist() == np.maximum(frames - back, 0).tolist()


@pytest.mark.parametrize("shape", [(720, 1280), (1281, 721), (50, 88), (1, 1)])
def test_fitting_crops_nothing_away(shape):
    rgb = np.zeros((*shape, 3), np.uint8)
    rgb[: -(-shape[0] // 16), : -(-shape[1] // 16), 0] = 255
    rgb[-shape[0] // 16 :, -shape[1] // 16 :, 2] = 255
    fitted = fit_frame(rgb, 64)
    assert fitted.shape == (64, 64, 3)
    assert fitted[0, 0, 0] == fitted[-1, -1, 2] == 255
