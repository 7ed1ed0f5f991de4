"""Stamps as cameras, simulators and bags really give them."""

import pytest
from rclpy.time import Time
from ros_images import raw_image
from rosgraph_msgs.msg import Clock
from toy_task import toy_run

from ae2_ros.nodes.stamps import StampFiller
from ae2_ros.nodes.watchdog import Watchdog
from ae2_ros.tracker import Tracker

RUN = toy_run()
STREAMS = {
    "repeated": [(rgb, round(stamp * 5) / 5) for rgb, stamp in RUN],
    "out of order": [RUN[index ^ 1] for index in range(len(RUN) - 1)],
    "gap": RUN[:15] + [(rgb, stamp + 20) for rgb, stamp in RUN[35:]],
}


@pytest.mark.parametrize("name", STREAMS)
def test_awkward_stamps_give_the_trackers_own_answer(running, toy_model, name):
    running.add_camera()
    heard = running.play(STREAMS[name])
    tracker = Tracker.load(toy_model, "cpu")
    expected = [tracker.update(rgb, 1000 + stamp).progress for rgb, stamp in STREAMS[name]]
    assert [estimate.progress for estimate in heard] == pytest.approx(expected, abs=1e-4)
    assert heard[-1].phase == "retreat"


def test_a_bag_that_loops_starts_a_new_attempt(running):
    running.add_camera()
    first, second = running.play(RUN), running.play(RUN)
    assert [e.progress for e in second] == [e.progress for e in first]


def test_zero_stamps_take_the_time_of_arrival(running):
    running.add_camera()
    for rgb, _ in RUN:
        running.answer(raw_image(rgb), 0)
    running.until(lambda: running.answer(raw_image(RUN[-1][0]), 0).phase == "retreat")


def test_simulated_time_stamps_the_frames_but_does_not_hide_a_stop(rig, toy_model):
    clock = rig.node.create_publisher(Clock, "clock", 10)
    rig.start_tracker("-r", "/clock:=clock", use_sim_time=True)
    rig.add_camera()

    def set_time(seconds):
        now = Clock(clock=Time(seconds=seconds).to_msg())
        rig.until(  # a `waiting` estimate bears the node's time
            lambda: rig.heard["estimate"][-1].header.stamp == now.clock, lambda: clock.publish(now)
        )

    tracker = Tracker.load(toy_model, "cpu")
    for rgb, stamp in RUN[:21:10]:
        set_time(50 + stamp)
        heard = rig.answer(raw_image(rgb), 0)
        assert heard.progress == pytest.approx(tracker.update(rgb, stamp).progress, abs=1e-3)
    rig.until(rig.is_waiting)  # although /clock has stopped too


def test_a_zero_stamp_continues_the_stream_that_it_is_in():
    fill = StampFiller()
    assert [fill(0, 500.0), fill(0, 500.5), fill(7, 501.0), fill(0, 501.25)] == [0, 0.5, 7, 7.25]


@pytest.mark.parametrize(
    ("times", "patience"),
    [
        ([0, 0.03, 0.06, 0.09], 0.7),
        ([0, 2, 4, 6], 6.0),  # three periods of a slow camera
        ([0, 60], 0.7),  # an outage is not a period
        ([0, 0.1, 0.2, 60], 0.7),
    ],
)
def test_the_watchdog_waits_under_a_second_or_a_few_periods(times, patience):
    watchdog = Watchdog(0.7)
    for time in times:
        watchdog.feed(time)
    assert not watchdog.expired(times[-1] + patience - 0.01)
    assert watchdog.expired(times[-1] + patience + 0.01)
