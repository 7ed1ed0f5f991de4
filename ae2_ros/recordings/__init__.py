"""Videos, bags, LeRobot data sets and task folders, read as stamped RGB frames."""

from ae2_ros.recordings.boxes import Boxes, read_boxes, write_boxes
from ae2_ros.recordings.discovery import find_recordings, open_recording
from ae2_ros.recordings.labels.labels import Labels
from ae2_ros.recordings.labels.outcomes import Outcome
from ae2_ros.recordings.loading import load_task
from ae2_ros.recordings.recording import Frame, Recording
from ae2_ros.recordings.selection import choose
from ae2_ros.recordings.sources.image_messages import BadFrame, decode_image
from ae2_ros.recordings.task import Clip, Task, TaskOptions

__all__ = [
    "BadFrame",
    "Boxes",
    "Clip",
    "Frame",
    "Labels",
    "Outcome",
    "Recording",
    "Task",
    "TaskOptions",
    "choose",
    "decode_image",
    "find_recordings",
    "load_task",
    "open_recording",
    "read_boxes",
    "write_boxes",
]
