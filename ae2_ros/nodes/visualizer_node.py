"""The visualizer: the side-by-side view on `debug_image`, drawn only while someone listens."""

import time
from collections import deque
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any

from sensor_msgs.msg import Image
from std_msgs.msg import Float32, String

from ae2_ros.drawing import VideoWriter, side_by_side
from ae2_ros.errors import Ae2Error
from ae2_ros.nodes import settings
from ae2_ros.nodes.base_node import BaseNode
from ae2_ros.nodes.camera import Camera
from ae2_ros.nodes.messages import (
    LATCHED_QOS,
    EstimateMessage,
    estimate_from,
    image_message,
)
from ae2_ros.nodes.plain_estimate import plain_estimate
from ae2_ros.nodes.stamps import StampFiller, stamp_seconds
from ae2_ros.output_files import SIDE_BY_SIDE
from ae2_ros.recordings import decode_image
from ae2_ros.task import Estimate, Model

RETRY_SECONDS = 1.0  # between tries at a model folder, which may be half copied


class VisualizerNode(BaseNode):
    """Takes its model from the tracker's `model` topic, so the two cannot disagree."""

    def __init__(self) -> None:
        super().__init__("visualizer", settings.VISUALIZER)
        self._model: Model | None = None
        self._images: deque[Any] = deque(maxlen=8)
        self._folder, self._load_due = "", 0.0
        self._plain: dict[str, Any] = {}  # the latest value of each topic, without ae2_msgs
        self._fill_stamp = StampFiller()
        self._closing = ExitStack()
        self._video: VideoWriter | None = None
        self._recorded: tuple[Any, object] = None, None  # the last frame, and what was said of it
        self._camera = Camera(self, self._on_image)
        self._publisher = self.create_publisher(Image, "debug_image", 1)
        self.create_subscription(String, "model", self._on_model, LATCHED_QOS)
        if EstimateMessage is None:
            for topic in ("fault", "phase", "progress", "state"):
                kind = Float32 if topic == "progress" else String
                self.create_subscription(kind, topic, partial(self._on_plain, topic), 1)
        else:
            self.create_subscription(EstimateMessage, "estimate", self._on_estimate, 1)

    def start(self) -> None:
        if self.setting("record"):
            path = Path(self.setting("record")).expanduser()
            self._video = self._closing.enter_context(VideoWriter(path, SIDE_BY_SIDE))

    def tick(self) -> None:
        if self._model is None and self._folder and time.monotonic() >= self._load_due:
            self._load()
        if self._model is not None and (self._video or self._publisher.get_subscription_count()):
            self._camera.follow()
        else:
            self._camera.close()
            self._images.clear()

    def stop(self) -> None:
        self._video = None
        self._closing.close()

    def _on_model(self, message: String) -> None:
        self._model, self._folder = None, message.data
        self._load()

    def _load(self) -> None:
        try:
            self._model = Model.load(self._folder)
        except (Ae2Error, OSError) as error:
            self._load_due = time.monotonic() + RETRY_SECONDS
            self.get_logger().error(
                f"Cannot draw without the tracker's model; will try again. {error}",
                throttle_duration_sec=30.0,
            )

    def _on_image(self, message: Any) -> None:
        self._images.append(message)

    def _on_estimate(self, message: Any) -> None:
        self._draw(estimate_from(message), stamp_seconds(message))

    def _on_plain(self, topic: str, message: Any) -> None:
        self._plain[topic] = message.data
        if topic == "state" and self._model is not None:  # which is published last
            self._draw(plain_estimate(self._model, **self._plain))

    def _draw(self, estimate: Estimate, stamp: float | None = None) -> None:
        if self._model is None or not self._images:
            return
        matching = (image for image in reversed(self._images) if stamp_seconds(image) == stamp)
        image = next(matching, self._images[-1])
        try:
            picture = side_by_side(decode_image(image), estimate, self._model)
        except Ae2Error as error:  # a bad frame, or an estimate from before a change of model
            self.get_logger().warning(f"Not drawn: {error}", throttle_duration_sec=30.0)
            return
        self._publisher.publish(image_message(picture, image.header))
        said = estimate.state, estimate.step, estimate.fault
        is_repeat = image is self._recorded[0] and said == self._recorded[1]
        if self._video is not None and not is_repeat:  # which would slow the video down
            self._recorded = image, said
            self._video.write(picture, self._fill_stamp(stamp_seconds(image), self.seconds()))
