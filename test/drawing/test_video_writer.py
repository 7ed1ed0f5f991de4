import av
import numpy as np
import pytest

from ae2_ros.drawing import VideoWriter
from ae2_ros.errors import Ae2Error

RED = np.full((31, 45, 3), (200, 30, 30), np.uint8)


def read(path):
    with av.open(str(path)) as container:
        return [(frame.time, frame.to_ndarray(format="rgb24")) for frame in container.decode()]


@pytest.mark.parametrize("name", ["out.mp4", "out.MKV", "out.mov"])
def test_plays_at_the_pace_of_the_stamps(tmp_path, name):
    with VideoWriter(tmp_path / name) as writer:
        for stamp in (1.7e9, 1.7e9 + 0.1, 1.7e9 + 0.5, 1.7e9 + 0.55):
            writer.write(RED, stamp)
    times, frames = zip(*read(tmp_path / name), strict=True)
    assert times == pytest.approx([0, 0.1, 0.5, 0.55], abs=2e-3)
    assert frames[0].shape == (32, 46, 3)
    assert np.abs(frames[0].astype(int) - RED[0, 0]).max() < 8


@pytest.mark.parametrize(
    ("stamps", "times"),
    [
        ([5.0, 5.2, 5.2, 0.0, 0.1], [0, 0.2, 0.4, 0.6, 0.7]),
        ([0, 0.2, 10_800, 10_800.1, 10_805], [0, 0.2, 0.4, 0.5, 0.6]),  # a clock that is set
        ([0, 1.7e9, 3.4e9], [0, 0.1, 0.2]),
        ([0, 4, 8, 13], [0, 4, 8, 13]),  # a slow camera is no jump
    ],
)
def test_a_frame_whose_stamp_repeats_or_jumps_follows_at_the_latest_pace(tmp_path, stamps, times):
    with VideoWriter(tmp_path / "out.mp4") as writer:
        for stamp in stamps:
            writer.write(RED, stamp)
    assert [time for time, _ in read(tmp_path / "out.mp4")] == pytest.approx(times, abs=2e-3)


def test_a_failure_leaves_the_old_video(tmp_path):
    path = tmp_path / "out.mp4"
    with VideoWriter(path) as writer:
        writer.write(RED[:16], 0.0)
    old = path.read_bytes()
    with pytest.raises(KeyboardInterrupt), VideoWriter(path) as writer:
        writer.write(RED, 0.0)
        raise KeyboardInterrupt
    with pytest.raises(Ae2Error, match="no frames"), VideoWriter(path):
        pass
    assert path.read_bytes() == old
    assert list(tmp_path.iterdir()) == [path]


def test_refuses_a_name_that_is_not_a_video(tmp_path):
    with pytest.raises(Ae2Error, match=r"out\.csv.*\.mp4"):
        VideoWriter(tmp_path / "out.csv")
