"""Starting, managing, reconfiguring and stopping the tracker."""

import signal
import subprocess
from contextlib import suppress

import pytest
from lifecycle_msgs.msg import Transition
from lifecycle_msgs.srv import ChangeState, GetState
from rcl_interfaces.srv import DescribeParameters, SetParameters
from rclpy.parameter import Parameter
from ros_images import raw_image, stamped
from toy_task import build_toy_model, toy_frame, toy_run

from ae2_ros.nodes import settings
from ae2_ros.task import write_model


def set_parameter(rig, name, value):
    message = Parameter(name, value=value).to_parameter_msg()
    return rig.call(SetParameters, "tracker/set_parameters", parameters=[message]).results[0]


def change(rig, name):
    transition = Transition(id=getattr(Transition, f"TRANSITION_{name}"))
    success = rig.call(ChangeState, "tracker/change_state", transition=transition).success
    return success, rig.call(GetState, "tracker/get_state").current_state.label


def test_without_autostart_a_manager_leads_it_through_its_states(rig, toy_model):
    rig.start("tracker", autostart=False, frame_timeout=3600.0)
    rig.diagnostics(lambda status: status["message"] == "inactive")
    assert change(rig, "ACTIVATE") == (False, "unconfigured")
    assert change(rig, "CONFIGURE") == (False, "unconfigured")  # no model yet
    assert set_parameter(rig, "model", str(toy_model)).successful
    assert change(rig, "CONFIGURE") == (True, "inactive")
    assert not rig.heard["state"]

    for _ in range(2):
        assert change(rig, "ACTIVATE") == (True, "active")
        camera = rig.add_camera()
        assert rig.answer(raw_image(toy_frame(0.1)), 1000, repeat=True).phase == "reach"
        assert change(rig, "DEACTIVATE") == (True, "inactive")
        rig.until(lambda camera=camera: rig.is_waiting() and not camera.get_subscription_count())
    assert change(rig, "CLEANUP") == (True, "unconfigured")
    assert change(rig, "UNCONFIGURED_SHUTDOWN") == (True, "finalized")


def test_parameters_have_descriptions_and_ranges(running):
    names = list(settings.TRACKER)
    answer = running.call(DescribeParameters, "tracker/describe_parameters", names=names)
    described = dict(zip(names, answer.descriptors, strict=True))
    assert all(descriptor.description for descriptor in described.values())
    assert described["threads"].integer_range[0].to_value == 256
    assert described["frame_timeout"].floating_point_range[0].from_value == 0.05
    assert "cuda" in described["device"].additional_constraints
    assert not set_parameter(running, "device", "cpu").successful  # it would have had no effect


def test_setting_the_model_switches_task_and_a_bad_path_is_refused(rig, tmp_path):
    write_model(build_toy_model(("öffnen", "gießen")), tmp_path / "other")
    rig.start_tracker()
    rig.add_camera()
    rig.play(toy_run()[:30])

    refusal = set_parameter(rig, "model", str(tmp_path / "absent"))
    assert not refusal.successful
    assert str(tmp_path / "absent") in refusal.reason
    assert rig.play(toy_run()[30:31])[0].phase == "carry"

    assert set_parameter(rig, "model", str(tmp_path / "other")).successful
    assert rig.play(toy_run())[-1].phase == "gießen"


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_however_often_sent_clears_the_phase_and_exits_0(rig, number):
    tracker = rig.start_tracker(frame_timeout=3600.0)
    camera = rig.add_camera()
    rig.play(toy_run()[:3])
    for _ in range(3000):
        camera.publish(stamped(raw_image(toy_frame(0.1)), 1001))
        tracker.popen.send_signal(number)
        with suppress(subprocess.TimeoutExpired):
            tracker.popen.wait(0.02)
            break
    assert tracker.wait() == 0
    assert "Traceback" not in tracker.log
    rig.until(rig.is_waiting)


@pytest.mark.parametrize(
    ("node", "parameters", "cause"),
    [
        ("tracker", {}, "`model` is empty"),
        ("tracker", {"model": "/no/such/model"}, "/no/such/model"),
        ("tracker", {"model": "sample", "device": "tpu"}, "auto, cuda, cpu"),
        ("tracker", {"model": "sample", "threads": -1}, "threads"),
        ("player", {"video": "/no/such.mp4"}, "/no/such.mp4"),
        ("visualizer", {"record": "view.txt"}, "view.txt"),
    ],
)
def test_a_bad_parameter_gets_one_line_and_a_non_zero_exit(rig, node, parameters, cause):
    process = rig.start(node, **parameters)
    assert process.wait() == 1
    assert cause in process.log.splitlines()[-1]
    assert "Traceback" not in process.log
