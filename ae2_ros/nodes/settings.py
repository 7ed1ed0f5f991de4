"""Every node's parameters, in one table that the launch file reads too. Needs no ROS."""

from typing import NamedTuple

NAMESPACE = "/ae2"


class Setting(NamedTuple):
    """A ROS parameter, whose type is that of its default."""

    default: str | bool | int | float
    description: str
    choices: tuple[str, ...] = ()
    limits: tuple[float, float] | None = None
    changeable: bool = False  # while the node runs


TRACKER = {
    "model": Setting("", "A model folder, or 'sample'. Setting it switches task.", changeable=True),
    "device": Setting("auto", "Where the encoder runs.", choices=("auto", "cuda", "cpu")),
    "threads": Setting(0, "CPU threads for the encoder; 0 is one a core.", limits=(0, 256)),
    "autostart": Setting(True, "Configure and activate without a lifecycle manager."),
    "reliability": Setting(
        "auto",
        "Of the image subscription; 'auto' follows the camera's.",
        choices=("auto", "reliable", "best_effort"),
    ),
    "frame_timeout": Setting(
        0.7,
        "Seconds without a frame until the state is 'waiting'; a slow camera gets 3 periods.",
        limits=(0.05, 3600.0),
    ),
}

PLAYER = {
    "video": Setting("", "A video, image folder, bag or LeRobot data set to play, or 'sample'."),
    "camera": Setting("", "Which topic of a bag or camera of a data set, if it has several."),
    "episode": Setting(-1, "Which episode of a data set; -1 if it has one.", limits=(-1, 10**9)),
    "loop": Setting(True, "Start again at the end, as a new attempt. If false, exit there."),
    "subscribers": Setting(1, "Wait for this many subscribers before playing.", limits=(0, 100)),
}

VISUALIZER = {
    "record": Setting("", "A video file to save the side-by-side view in, on exit."),
}
