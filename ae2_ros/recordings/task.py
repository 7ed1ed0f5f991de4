"""A task: its clips, and the steps that they go through."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from ae2_ros.errors import Ae2Error
from ae2_ros.recordings.boxes import Boxes
from ae2_ros.recordings.labels.labels import Labels
from ae2_ros.recordings.labels.outcomes import Outcome
from ae2_ros.recordings.recording import Recording

View = Literal["ego", "exo"]
Split = Literal["train", "val", "test"]
VIEWS: tuple[View, ...] = ("ego", "exo")
SPLITS: tuple[Split, ...] = ("train", "val", "test")
UNLABELLED = ("task",)


@dataclass(frozen=True)
class Clip:
    """A recording, and what the task knows of it."""

    recording: Recording
    view: View
    split: Split
    labels: Labels | None = None
    boxes: Boxes | None = None
    episode: str | None = None  # clips with the same one are synchronised
    outcome: Outcome | None = None
    source: Path | None = None  # the --exo folder that it is from, if it is not the task's own
    listed: bool = True  # False: its data set's splits leave it out, unless an option names it


@dataclass(frozen=True)
class Task:
    """Everything that is learned from or scored on."""

    root: Path
    clips: tuple[Clip, ...]
    phases: tuple[str, ...] = UNLABELLED  # the steps in order; a name can come twice
    excluded: tuple[Clip, ...] = ()  # marked so in outcomes.csv, and not among `clips`

    def select(self, split: Split | None = None, view: View | None = None) -> list[Clip]:
        """List the clips of one split, one view, or both."""
        return [c for c in self.clips if split in (None, c.split) and view in (None, c.view)]

    def require_training_clips(self) -> None:
        """Refuse to train without some of the robot's own recordings."""
        if not self.select("train", "ego"):
            folder = "train/ego" if (self.root / "train").is_dir() else "ego"
            raise Ae2Error(
                f"{self.root} has no ego clips to train on; record 10 to 20 runs from the robot's "
                f"camera, each with: ros2 bag record -o {self.root / folder / 'run_01'} "
                "/camera/image_raw"
            )


@dataclass(frozen=True)
class TaskOptions:
    """How to read a task."""

    labels: Path | None = None
    """A label file to use in place of the task's own labels."""
    camera: str | None = None
    """The image topic of bags that have several, or the robot's camera in a LeRobot data set."""
    ego: tuple[str, ...] = ()
    """The robot's own cameras in a LeRobot data set, or the topic of the ego bags."""
    exo: tuple[str, ...] = ()
    """Outside cameras in a LeRobot data set, the exo bags' topic, or folders of demonstrations."""
    boxes: Path | None = None
    """A boxes file to use in place of the task's own."""
    episodes: tuple[str, ...] = ()
    """Use only these episodes, clips or folders: numbers such as 0:40,45, or names."""
    exclude: tuple[str, ...] = ()
    """Leave these out."""
    test: tuple[str, ...] = ()
    """Hold these out of training, as test clips."""
