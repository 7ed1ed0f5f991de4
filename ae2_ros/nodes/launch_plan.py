"""What the launch file starts, worked out without ROS so that it can be tested anywhere."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from ae2_ros.errors import Ae2Error
from ae2_ros.nodes import settings
from ae2_ros.nodes.settings import Setting
from ae2_ros.output_files import SIDE_BY_SIDE, check_output
from ae2_ros.sample import SAMPLE, shipped, video_path

_OWN = {
    "image_topic": Setting("", "The camera's topic, raw or /compressed. Not put in the namespace."),
    "namespace": Setting(settings.NAMESPACE, "The namespace of the nodes and their topics."),
    "use_sim_time": Setting(False, "Follow /clock."),
    "params_file": Setting("", "A YAML file of parameters. Arguments given here win over it."),
    "log_level": Setting("info", "Of the nodes.", ("debug", "info", "warn", "error", "fatal")),
    "respawn": Setting(False, "Restart the tracker and the visualizer if they exit."),
    "visualizer": Setting(True, "Offer the side-by-side view on debug_image."),
    "rviz": Setting(False, "Show that view in RViz."),
}
_PLAYER = {name: settings.PLAYER[name] for name in ("video", "camera", "episode", "loop")}
ARGUMENTS = {**settings.TRACKER, **_PLAYER, **settings.VISUALIZER, **_OWN}


class Process(NamedTuple):
    """One node to start."""

    options: dict[str, Any]  # for launch_ros.actions.Node
    ends_launch: bool  # when it exits


def describe(name: str) -> str:
    """An argument's line in `--show-args`. Each is declared empty, which means not set."""
    setting = ARGUMENTS[name]
    choices = f" One of: {', '.join(setting.choices)}." if setting.choices else ""
    default = f" If not set: {str(setting.default).lower()}." if setting.default != "" else ""
    return setting.description + choices + default


def plan(arguments: Mapping[str, str]) -> list[Process]:
    """The nodes for these arguments. Only what was set is passed on, so `params_file` counts."""
    given = {name: _parse(name, text) for name, text in arguments.items() if text}
    own = {name: given.get(name, setting.default) for name, setting in _OWN.items()}
    files = [_existing(own["params_file"])] if own["params_file"] else []
    if not any(_sets("model", file) for file in files) and "model" not in given:
        if "image_topic" in given or given.get("video", SAMPLE) != SAMPLE:
            raise Ae2Error("A camera or a video needs model:=FOLDER, a model trained on its task.")
        given["model"] = SAMPLE
    plays = "video" in given or any(_sets("video", file) for file in files)
    if not plays and "image_topic" not in given and given.get("model") == SAMPLE:
        given["video"], plays = SAMPLE, True

    if "record" in given:
        if not own["visualizer"]:
            raise Ae2Error("record:= needs the visualizer, which visualizer:=false turns off.")
        if not any(_sets("subscribers", file) for file in files):
            given["subscribers"] = 2  # the visualizer too, or its video would lack the start
        played = [video_path(given["video"])] if "video" in given else []
        check_output(Path(given["record"]).expanduser(), SIDE_BY_SIDE, played)

    namespace = "/" + own["namespace"].strip("/")
    common = {"namespace": namespace, "output": "screen"}
    remappings = [("image", "/" + given["image_topic"].lstrip("/"))] if own["image_topic"] else []

    def node(name: str, table: Mapping[str, Setting], respawn: bool, vital: bool) -> Process:
        values = {key: given[key] for key in (*table, "use_sim_time") if key in given}
        logger = f"{namespace}/{name}".strip("/").replace("/", ".")
        options = {
            **common,
            "package": "ae2_ros",
            "executable": name,
            "name": name,
            "parameters": [*files, values] if values else files,
            "remappings": remappings,
            "ros_arguments": ["--log-level", f"{logger}:={own['log_level']}"],
            "respawn": respawn,
            "respawn_delay": 2.0,
        }
        return Process(options, ends_launch=vital and not respawn)

    processes = [node("tracker", settings.TRACKER, own["respawn"], vital=True)]
    if plays:
        processes.append(node("player", settings.PLAYER, respawn=False, vital=True))
    if own["visualizer"]:
        records = "record" in given
        processes.append(node("visualizer", settings.VISUALIZER, own["respawn"], vital=records))
    if own["rviz"]:
        view = ["-d", str(shipped("launch/track_progress.rviz"))]
        options = {**common, "package": "rviz2", "executable": "rviz2", "arguments": view}
        processes.append(Process(options, ends_launch=False))
    return processes


def _parse(name: str, text: str) -> Any:
    setting = ARGUMENTS[name]
    is_flag = isinstance(setting.default, bool)
    choices = ("true", "false") if is_flag else setting.choices
    if choices:
        if text.lower() not in choices:
            raise Ae2Error(f"No {name}:={text}. The choices are: {', '.join(choices)}.")
        return text.lower() == "true" if is_flag else text.lower()
    kind = type(setting.default)
    try:
        return kind(text)
    except ValueError:
        raise Ae2Error(f"{name}:={text} is not a valid {kind.__name__}.") from None


def _existing(name: str) -> Path:
    path = Path(name).expanduser().absolute()
    if not path.is_file():
        raise Ae2Error(f"The params_file {path} does not exist.")
    return path


def _sets(parameter: str, file: Path) -> bool:
    """Whether a parameter file gives `parameter` a value, for any node."""
    import yaml  # ROS 2 brings it

    def within(tree: Any) -> bool:
        if not isinstance(tree, dict):
            return False
        return bool(tree.get(parameter)) or any(map(within, tree.values()))

    try:
        return within(yaml.safe_load(file.read_bytes()))
    except yaml.YAMLError as error:
        raise Ae2Error(f"The params_file {file} is not valid YAML: {error}") from error
