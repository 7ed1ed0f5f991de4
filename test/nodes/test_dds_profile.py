import signal
from pathlib import Path

import pytest
from ros_images import raw_image, stamped
from toy_task import toy_frame

from ae2_ros.nodes.dds_profile import RECEIVE_BYTES, profile_environment

VARIABLES = ["FASTDDS_DEFAULT_PROFILES_FILE", "FASTRTPS_DEFAULT_PROFILES_FILE"]


def test_the_profile_asks_for_the_buffer_that_the_remedy_allows():
    (file,) = profile_environment({"ROS_LOCALHOST_ONLY": "0"}).values()
    assert f">{RECEIVE_BYTES}<" in Path(file).read_text()


@pytest.mark.skipif(
    int(Path("/proc/sys/net/core/rmem_max").read_text()) < 4 * 2**20,
    reason="net.core.rmem_max is too small for a whole frame",
)
def test_a_raw_best_effort_720p_frame_arrives_however_busy_the_tracker_is(rig):
    tracker = rig.start_tracker()
    camera = rig.add_camera(reliable=False)
    rig.answer(raw_image(toy_frame(0.1)), 1000, repeat=True)
    tracker.popen.send_signal(signal.SIGSTOP)
    camera.publish(stamped(raw_image(toy_frame(0.1, 720, 1280)), 1001))
    tracker.popen.send_signal(signal.SIGCONT)
    rig.until(lambda: any(e.header.stamp.sec == 1001 for e in rig.heard["estimate"]))
    assert "PROFILES_FILE" not in tracker.log and "XML" not in tracker.log


@pytest.mark.parametrize("name", [*VARIABLES, "FASTDDS_BUILTIN_TRANSPORTS", "ROS_LOCALHOST_ONLY"])
def test_the_users_own_transports_are_left_alone(name):
    assert not profile_environment({name: "1"})
