"""The visualizer: the side-by-side view on `debug_image`, drawn only while someone listens."""

import math
from collections import deque
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np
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
from ae2_ros.nodes.stamps import StampFiller, stamp_seconds
from ae2_ros.output_files import SIDE_BY_SIDE
from ae2_ros.recordings import decode_image
from ae2_ros.task import Estimate, Model, State


class VisualizerNode(BaseNode):
    """Takes its model from the tracker's `model` topic, so the two cannot disagree."""

    def __init__(self) -> None:
        super().__init__("visualizer", settings.VISUALIZER)
        self._model: Model | None = None
        self._images: deque[Any] = deque(maxlen=8)
        self._progress = math.nan
        self._fill_stamp = StampFiller()
        self._closing = ExitStack()
        self._video: VideoWriter | None = None
        self._camera = Camera(self, self._on_image)
        self._publisher = self.create_publisher(Image, "debug_image", 1)
        self.create_subscription(String, "model", self._on_model, LATCHED_QOS)
        if EstimateMessage is None:
            self.create_subscription(Float32, "progress", self._on_progress, 1)
            self.create_subscription(String, "state", self._on_state, 1)
        else:
            self.create_subscription(EstimateMessage, "estimate", self._on_estimate, 1)

    def start(self) -> None:
        if self.setting("record"):
            path = Path(self.setting("record")).expanduser()
            self._video = self._closing.enter_context(VideoWriter(path, SIDE_BY_SIDE))

    def tick(self) -> None:
        if self._model is not None and (self._video or self._publisher.get_subscription_count()):
            self._camera.follow()
        else:
            self._camera.close()
            self._images.clear()

    def stop(self) -> None:
        self._video = None
        self._closing.close()

    def _on_model(self, message: String) -> None:
        self._model = None
        try:
            self._model = Model.load(message.data)
        except (Ae2Error, OSError) as error:
            self.get_logger().error(f"Cannot draw without the tracker's model. {error}")

    def _on_image(self, message: Any) -> None:
        self._images.append(message)

    def _on_estimate(self, message: Any) -> None:
        self._draw(estimate_from(message), stamp_seconds(message))

    def _on_progress(self, message: Float32) -> None:
        self._progress = message.data

    def _on_state(self, message: String) -> None:
        """Without ae2_msgs, show the first demonstration at the robot's progress."""
        state = State(message.data)
        if state in (State.WAITING, State.LOST):
            self._draw(Estimate(state))
        elif self._model is not None and not math.isnan(self._progress):
            step = int(self._model.graph.step_of(np.asarray(self._progress)))
            name, time = self._model.index.moment(0, self._progress)
            phase = self._model.graph.phases[step]
            self._draw(
                Estimate(
                    state,
                    phase,
                    self._progress,
                    confidence=math.nan,
                    step=step,
                    demonstration=name,
                    demonstration_time=time,
                )
            )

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
        if self._video is not None:
            self._video.write(picture, self._fill_stamp(stamp_seconds(image), self.seconds()))
