"""The launch file: its plan everywhere, and the file itself where there is a `ros2 launch`."""

import shutil

import pytest
import yaml
from ros_workspace import REPOSITORY

from ae2_ros.errors import Ae2Error
from ae2_ros.nodes import settings
from ae2_ros.nodes.launch_plan import ARGUMENTS, plan


def nodes(**arguments):
    planned = plan({**dict.fromkeys(ARGUMENTS, ""), **arguments})
    return {process.options["executable"]: process.options for process in planned}


def test_no_arguments_play_the_sample_and_override_nothing_else():
    planned = nodes()
    assert {name: node["parameters"] for name, node in planned.items()} == {
        "tracker": [{"model": "sample"}],
        "player": [{"video": "sample"}],
        "visualizer": [],
    }
    assert {node["namespace"] for node in planned.values()} == {"/ae2"}


@pytest.mark.parametrize("topic", ["camera/image/compressed", "/camera/image/compressed"])
def test_a_camera_topic_stays_outside_the_namespace(topic):
    planned = nodes(model="pour", image_topic=topic, namespace="left")
    assert list(planned) == ["tracker", "visualizer"]
    for node in planned.values():
        assert node["remappings"] == [("image", "/camera/image/compressed")]
        assert node["namespace"] == "/left"


def test_values_take_their_parameters_types():
    tracker = nodes(model="7", frame_timeout="2", use_sim_time="True", respawn="true")["tracker"]
    assert repr(tracker["parameters"]) == repr(
        [{"model": "7", "frame_timeout": 2.0, "use_sim_time": True}]
    )
    assert tracker["respawn"]


def test_a_params_file_wins_over_defaults_and_loses_to_arguments(tmp_path):
    file = tmp_path / "robot.yaml"
    file.write_text("/**: {ros__parameters: {model: pour, threads: 2}}")
    planned = nodes(params_file=str(file), image_topic="camera", threads="1")
    assert planned["tracker"]["parameters"] == [file, {"threads": 1}]
    assert "player" not in nodes(params_file=str(file))


def test_the_shipped_parameters_are_the_nodes_defaults():
    shipped = yaml.safe_load((REPOSITORY / "launch" / "params.yaml").read_text())
    defaults = {name: setting.default for name, setting in settings.TRACKER.items()}
    assert shipped["/**/tracker"]["ros__parameters"] == defaults


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"image_topic": "/camera"}, "needs model:="),
        ({"video": "run.mp4"}, "needs model:="),
        ({"params_file": "absent.yaml"}, "absent.yaml does not exist"),
        ({"respawn": "maybe"}, "true, false"),
        ({"threads": "many"}, "threads:=many"),
        ({"record": "view.mp4", "visualizer": "false"}, "needs the visualizer"),
    ],
)
def test_bad_arguments_are_refused(arguments, cause):
    with pytest.raises(Ae2Error, match=cause):
        nodes(**arguments)


def test_the_player_waits_for_a_visualizer_that_records(tmp_path):
    player = nodes(record=str(tmp_path / "view.mp4"))["player"]
    assert player["parameters"] == [{"video": "sample", "subscribers": 2}]


def test_the_video_that_is_played_is_not_recorded_over(tmp_path):
    (video := tmp_path / "run.mp4").write_bytes(b"a recording")
    with pytest.raises(Ae2Error, match="named twice"):
        nodes(model="pour", video=str(video), record=str(video))


@pytest.mark.skipif(not shutil.which("ros2"), reason="no `ros2` command; the ROS wheels lack it")
def test_ros2_launch_tracks_the_sample_to_its_end(rig):
    arguments = ["track_progress.launch.py", f"namespace:={rig.namespace}", "loop:=false"]
    launch = rig.run("ros2", "launch", "ae2_ros", *arguments)
    rig.until(lambda: any(rig.values("phase")))
    assert launch.wait() == 0
    assert "Traceback" not in launch.log
