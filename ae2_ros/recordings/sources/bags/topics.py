"""Choose the camera's topic in a bag."""

from collections.abc import Sequence
from pathlib import Path

from ae2_ros.errors import Ae2Error
from ae2_ros.recordings.names import some
from ae2_ros.recordings.sources.bags.survey import Survey


def choose_topic(bag: Path, surveys: Sequence[Survey], camera: str | None) -> str:
    """Give the topic that `camera` names, in full or in part, or the bag's only camera."""
    cameras = {name: found for one in surveys for name, found in one.cameras.items()}
    if not cameras:
        others = {name: kind for one in surveys for name, kind in one.others.items()}
        listed = some(f"{name} ({others[name]})" for name in sorted(others))
        raise Ae2Error(f"{bag} has no Image, CompressedImage or video messages. It has: {listed}.")
    topics = sorted(cameras)
    named = [topic for topic in topics if _bounded(topic) == _bounded(camera or "")]
    found = named or [t for t in topics if not camera or _bounded(camera) in _bounded(t)]
    # RealSense's own recorder gives depth as mono16, so only its name tells.
    found = [t for t in found if not (cameras[t].is_depth or "/Depth_" in t)] or found
    if not found:
        raise Ae2Error(f"{bag} has no image topic {camera!r}. It has: {', '.join(topics)}.")
    if len(found) > 1:
        raise Ae2Error(
            f"{bag} has several image topics; choose one with --camera: {', '.join(found)}."
        )
    return found[0]


def _bounded(topic: str) -> str:
    return f"/{topic.strip('/')}/"
