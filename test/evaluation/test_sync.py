import shutil

import numpy as np
import pytest
from toy_task import toy_run

from ae2_ros import cli
from ae2_ros.drawing import VideoWriter
from ae2_ros.evaluation import warping
from ae2_ros.recordings import open_recording
from ae2_ros.tracker import Tracker

STEADY = [(0, 0), (4, 1)]
SLOW_THEN_FAST = [(0, 0), (5, 0.3), (6, 1)]


def write_run(path, waypoints, rate=10):
    with VideoWriter(path) as writer:
        for rgb, stamp in toy_run(*waypoints, rate=rate):
            writer.write(rgb, stamp)
    return str(path)


def least_total(cost):
    total = {(-1, -1): 0.0}
    for (i, j), here in np.ndenumerate(cost):
        before = [(i - 1, j - 1), (i - 1, j), (i, j - 1)]
        total[i, j] = here + min(total.get(cell, np.inf) for cell in before)
    return total[i, j]


@pytest.mark.parametrize("shape", [(1, 1), (1, 7), (7, 1), (13, 29), (29, 13)])
def test_the_path_is_connected_and_no_other_is_cheaper(shape):
    cost = np.random.default_rng(0).random(shape)
    path = warping.cheapest_path(cost)
    assert path[0].tolist() == [0, 0]
    assert path[-1].tolist() == [shape[0] - 1, shape[1] - 1]
    assert set(map(tuple, np.diff(path, axis=0))) <= {(0, 1), (1, 0), (1, 1)}
    assert cost[tuple(path.T)].sum() == pytest.approx(least_total(cost))


def test_long_clips_are_matched_on_a_sample_of_their_frames(toy_model, monkeypatch):
    monkeypatch.setattr(warping, "MOST_FRAMES", 40)
    tracker = Tracker.load(toy_model)
    encoder = tracker.encoder
    leader = encoder.embed(toy_run(*STEADY, rate=30))
    follower = encoder.embed(toy_run((0, 0), (8, 1), rate=30))
    times = warping.matching_times(tracker.model, leader, follower)
    assert (np.diff(times) >= 0).all()
    assert times == pytest.approx(2 * leader.stamps, abs=0.5)


def test_both_halves_of_the_video_show_the_same_moment(toy_model, tmp_path):
    a = write_run(tmp_path / "a.mp4", STEADY)
    b = write_run(tmp_path / "b.mp4", SLOW_THEN_FAST, rate=30)
    assert cli.main(["sync", str(toy_model), a, b, "--video", str(tmp_path / "out.mp4")]) == 0
    frames = list(open_recording(tmp_path / "out.mp4").frames())
    assert [frame.stamp for frame in frames] == pytest.approx(np.arange(41) / 10, abs=2e-3)
    for rgb, _ in frames:
        left, right = rgb[200, 16:496, 0].argmax(), rgb[200, 512:992, 0].argmax()
        assert abs(left - right) < 0.08 * 480  # played at their own paces, they differ by 0.6


def test_a_clip_of_one_frame_can_lead_or_follow(toy_model, tmp_path):
    run, still = write_run(tmp_path / "a.mp4", STEADY), write_run(tmp_path / "b.mp4", [(0, 0)])
    for pair, count in (((run, still), 41), ((still, run), 1)):
        assert cli.main(["sync", str(toy_model), *pair, "--video", str(tmp_path / "out.mp4")]) == 0
        assert len(list(open_recording(tmp_path / "out.mp4").frames())) == count


def test_a_recording_is_never_overwritten(toy_model, tmp_path, capsys):
    a = write_run(tmp_path / "a.mp4", STEADY)
    b = shutil.copy(a, tmp_path / "b.mp4")
    assert cli.main(["sync", str(toy_model), a, str(b), "--video", str(b)]) == 1
    assert "is named twice" in capsys.readouterr().err
    assert b.read_bytes() == (tmp_path / "a.mp4").read_bytes()
