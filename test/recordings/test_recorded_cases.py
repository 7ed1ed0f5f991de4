"""Files that were rebuilt from public reports of what recorders write."""

import numpy as np
import pytest
from recording_files import stamps

from ae2_ros.errors import Ae2Error
from ae2_ros.recordings import choose, find_recordings


@pytest.mark.parametrize(
    ("path", "counts", "period"),
    [
        ("lerobot_hardware_stamps/set", [81], 0.104),
        ("lerobot_stale_file_index/set", [81, 108, 81], 0.1),
        ("recorder_clock_zero/run", [81], 0.1),
        ("killed_mcap_reindexed/run", [81], 0.1),
        ("qos_differs_from_storage/run", [81], 0.1),
        ("encoding_8uc3/run", [11], 0.8),
        ("stamp_and_counter_names/run", [12], 0.1),
        ("realsense_viewer_bag/run.bag", [11], 0.8),
        ("renamed_split_bag/task/ego", [30], 0.1),
        ("unpadded_nanoseconds/task/ego", [60], 1 / 30),
    ],
)
def test_every_frame_is_read_at_its_time(shared_data, path, counts, period):
    found = [stamps(one) for one in find_recordings(shared_data / "cases" / path)]
    assert list(map(len, found)) == counts
    np.testing.assert_allclose(np.diff(found[0]), period, rtol=0.15)


@pytest.mark.parametrize(
    ("case", "message"),
    [
        ("lerobot_dropped_frames", "episode 0 has 71 of the 81 frames.*\n.*--exclude 0"),
        ("lerobot_unencoded_episode", "episode 1 has no video.*\n.*--exclude 1"),
    ],
)
def test_an_episode_without_its_frames_is_named(shared_data, case, message):
    with pytest.raises(Ae2Error, match=message):
        choose(find_recordings(shared_data / "cases" / case / "set"))
