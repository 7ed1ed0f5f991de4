"""examples/sequence.py, against the running tracker."""

import signal
import sys

from ros_workspace import REPOSITORY
from toy_task import build_toy_model, toy_run

from ae2_ros.task import write_model

WITH_REST = toy_run((0, 0), (6, 1), (9, 1))


def start_example(rig, *tasks):
    options = [word for task in tasks for word in ("--task", *task)]
    script = REPOSITORY / "examples" / "sequence.py"
    return rig.run(sys.executable, script, *options, "--ros-args", "-r", f"__ns:={rig.namespace}")


def test_it_does_two_tasks_in_two_steps_each(rig, toy_model, tmp_path):
    write_model(build_toy_model(("open", "pour")), tmp_path / "pour")
    rig.start_tracker(frame_timeout=3600.0)
    rig.add_camera()
    example = start_example(rig, (toy_model, "carry"), (tmp_path / "pour", "pour"))
    for epoch, phase in ((1000, "carry"), (1010, "pour")):
        rig.until(lambda phase=phase: f"until '{phase}'" in example.log)
        rig.play(WITH_REST[:10], epoch)
        assert f"Reached '{phase}'" not in example.log
        for frame in WITH_REST[10:]:
            (estimate,) = rig.play([frame], epoch)
            if estimate.state == estimate.DONE:
                break
    assert example.wait() == 0, example.log
    assert example.log.splitlines() == [
        line
        for model, phase in ((toy_model, "carry"), (tmp_path / "pour", "pour"))
        for line in (
            f"tracker: following {model}",
            f"robot: first step, until '{phase}'",
            f"tracker: Reached '{phase}'.",
            "robot: second step, to the end",
            "tracker: Reached 'done'.",
            "robot: halt",
        )
    ]


def test_it_halts_the_robot_when_a_goal_aborts(running, toy_model):
    example = start_example(running, (toy_model, "stir"))
    assert example.wait() == 1
    assert "robot: halt\nStopped. No phase 'stir'." in example.log


def test_it_halts_the_robot_on_ctrl_c(running, toy_model):
    example = start_example(running, (toy_model, "carry"))
    running.until(lambda: "first step" in example.log)
    example.popen.send_signal(signal.SIGINT)
    assert example.wait() == 1
    assert example.log.endswith("robot: halt\nStopped. Interrupted.\n")
