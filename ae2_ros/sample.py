"""The word `sample` stands for the model and the clip that ship with the package."""

from pathlib import Path

from ae2_ros.errors import Ae2Error

SAMPLE = "sample"


def model_path(model: str | Path) -> Path:
    """The model folder that the user means."""
    return _resolve(model, "models/sample")


def video_path(video: str | Path) -> Path:
    """The recording that the user means."""
    return _resolve(video, "examples/sample_task/test/ego/run_00.mp4")


def shipped(relative: str) -> Path:
    """A file of the checkout, or its copy under the `share/ae2_ros` of pip's or colcon's prefix."""
    package = Path(__file__).resolve().parent
    for root in (package.parent, *(prefix / "share" / "ae2_ros" for prefix in package.parents)):
        if (root / "package.xml").is_file() and (root / relative).exists():
            return root / relative
    raise Ae2Error(f"share/ae2_ros/{relative} is not installed; install ae2_ros again.")


def _resolve(given: str | Path, sample: str) -> Path:
    return shipped(sample) if str(given) == SAMPLE else Path(given).expanduser()
