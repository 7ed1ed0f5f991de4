"""The tracker: camera frames in; phase, progress and state out."""

import math
import time
from typing import Any

from rcl_interfaces.msg import SetParametersResult
from rclpy.lifecycle import LifecycleState, TransitionCallbackReturn
from rclpy.parameter import Parameter
from std_msgs.msg import Header, String
from std_srvs.srv import SetBool, Trigger

from ae2_ros.errors import Ae2Error
from ae2_ros.nodes import settings
from ae2_ros.nodes.camera import Camera
from ae2_ros.nodes.health import Health
from ae2_ros.nodes.managed_node import ManagedNode
from ae2_ros.nodes.messages import LATCHED_QOS, EstimateMessage
from ae2_ros.nodes.outputs import Outputs
from ae2_ros.nodes.stamps import StampFiller, stamp_seconds
from ae2_ros.nodes.watchdog import Watchdog
from ae2_ros.nodes.worker import Arrival, Worker
from ae2_ros.sample import model_path
from ae2_ros.task import Estimate, Model, State
from ae2_ros.tracker import Tracker


class TrackerNode(ManagedNode):
    """`configure` loads the model, and `activate` subscribes to the camera."""

    def __init__(self) -> None:
        super().__init__("tracker", settings.TRACKER)
        self._tracker: Tracker | None = None
        self._active, self._enabled = False, True
        self._estimate = Estimate(State.WAITING)
        self._fill_stamp = StampFiller()
        self._watchdog = Watchdog(self.setting("frame_timeout"))
        self._camera = Camera(self, self._on_image, self.setting("reliability"))
        self._health = Health(self, self._camera)
        self._worker = Worker(self, self._on_estimate, self._health.bad_frame)
        self._outputs = Outputs(self)
        self._model_topic = self.create_publisher(String, "model", LATCHED_QOS)
        self._goals = None
        if EstimateMessage is not None:
            from ae2_ros.nodes.await_phase import AwaitPhaseServer

            self._goals = AwaitPhaseServer(self)
        self.create_service(Trigger, "reset", self._on_reset)
        self.create_service(SetBool, "enable", self._on_enable)
        self.add_on_set_parameters_callback(self._on_parameters)
        self.create_timer(1.0, self._report, clock=self.steady_clock)

    def start(self) -> None:
        if self.setting("autostart"):
            self._load(self.setting("model"))  # here, because a transition swallows its error
            self.trigger_configure()
            self.trigger_activate()

    def tick(self) -> None:
        if self._listening:
            self._camera.follow()
        if self._state is not State.WAITING and self._watchdog.expired(time.monotonic()):
            self._clear()
        if self._goals is not None:
            self._goals.review()

    def stop(self) -> None:
        self._deactivate()
        self._worker.close()

    def on_configure(self, state: LifecycleState) -> TransitionCallbackReturn:
        if self._tracker is None and self._refusal_to_load(self.setting("model")):
            return TransitionCallbackReturn.FAILURE
        return TransitionCallbackReturn.SUCCESS

    def on_activate(self, state: LifecycleState) -> TransitionCallbackReturn:
        self._active = True
        self._start_attempt(joined=True)
        self.tick()
        return TransitionCallbackReturn.SUCCESS

    def on_deactivate(self, state: LifecycleState) -> TransitionCallbackReturn:
        self._deactivate()
        return TransitionCallbackReturn.SUCCESS

    def on_cleanup(self, state: LifecycleState) -> TransitionCallbackReturn:
        self._tracker = None
        return TransitionCallbackReturn.SUCCESS

    def on_shutdown(self, state: LifecycleState) -> TransitionCallbackReturn:
        self._deactivate()
        return self.on_cleanup(state)

    @property
    def _listening(self) -> bool:
        return self._active and self._enabled

    @property
    def _state(self) -> State:
        return self._estimate.state

    @property
    def _precision(self) -> str:
        return self._tracker.encoder.session.precision if self._tracker else ""

    def _on_image(self, message: Any) -> None:
        if self._listening and self._tracker is not None:
            self._health.received(message)
            stamp = self._fill_stamp(stamp_seconds(message), self.seconds())
            self._worker.offer(self._tracker, Arrival(message, stamp, time.monotonic()))

    def _on_estimate(self, arrival: Arrival, estimate: Estimate) -> None:
        self._publish(estimate, arrival.message.header, arrival.stamp)
        now = time.monotonic()
        self._watchdog.feed(now)
        self._health.processed(now - arrival.received)

    def _on_reset(self, _: Any, response: Any) -> Any:
        self._start_attempt()
        response.success, response.message = True, "A new attempt starts with the next frame."
        return response

    def _on_enable(self, request: Any, response: Any) -> Any:
        self._enabled = request.data
        if not self._enabled:
            self._stop_listening()
        response.success, response.message = True, "Enabled." if self._enabled else "Paused."
        return response

    def _on_parameters(self, parameters: list[Parameter]) -> SetParametersResult:
        for parameter in parameters:
            if parameter.name == "model" and self._tracker is not None:
                reason = self._refusal_to_load(parameter.value)
                return SetParametersResult(successful=not reason, reason=reason)
        return SetParametersResult(successful=True)

    def _refusal_to_load(self, name: str | None) -> str:
        try:
            self._load(name)
        except (Ae2Error, OSError) as error:
            self.get_logger().error(str(error))
            return str(error)
        return ""

    def _load(self, name: str | None) -> None:
        if not name:
            raise Ae2Error("The parameter `model` is empty. Give a model folder, or 'sample'.")
        folder = model_path(name).absolute()
        model = Model.load(folder)
        self._clear()  # starting a session can take seconds, and no frame is tracked meanwhile
        self._tracker = Tracker(model, self.setting("device"), self.setting("threads") or None)
        if self._goals is not None:
            self._goals.interrupt("The model was changed.")
        self._start_attempt()
        self._model_topic.publish(String(data=str(folder)))
        phases = ", ".join(model.graph.phases)
        self.get_logger().info(
            f"Loaded {folder} on {self._tracker.provider} in {self._precision}. Phases: {phases}."
        )
        self._health.expect_frames()

    def _start_attempt(self, joined: bool = False) -> None:
        self._worker.reset()
        if self._goals is not None and self._active and self._tracker is not None:
            self._goals.begin(self._tracker.model.graph, joined)
        self._clear()

    def _stop_listening(self) -> None:
        self._camera.close()
        self._worker.discard()
        self._clear()

    def _deactivate(self) -> None:
        self._stop_listening()
        self._active = False
        if self._goals is not None:
            self._goals.interrupt()

    def _clear(self) -> None:
        """Take back the last estimate, so that nobody goes on acting on it."""
        if self._active and self._tracker is not None:
            waiting = Estimate(State.WAITING, phase_names=self._tracker.model.graph.phases)
            self._publish(waiting, Header(stamp=self.get_clock().now().to_msg()))

    def _publish(self, estimate: Estimate, header: Header, stamp: float = math.nan) -> None:
        self._estimate = estimate
        self._outputs.publish(estimate, header)
        if self._goals is not None:
            self._goals.update(estimate, header, stamp)

    def _report(self) -> None:
        if self._state is State.WAITING:
            self._clear()  # again, for subscribers that have joined since
        idle = "disabled" if self._active else "inactive"
        facts = {
            "state": self._state.value,
            "fault": self._estimate.fault,
            "model": self.setting("model"),
            "provider": self._tracker.provider if self._tracker else "",
            "precision": self._precision,
            "frames_dropped": self._worker.dropped,
        }
        self._health.report(self._state.value if self._listening else idle, self._listening, facts)
