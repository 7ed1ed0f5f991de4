"""Publish an estimate on every output topic."""

from rclpy.node import Node
from std_msgs.msg import Float32, Header, String

from ae2_ros.nodes.messages import OUTPUT_QOS, EstimateMessage, estimate_message
from ae2_ros.task import Estimate


class Outputs:
    """`fault`, `phase`, `progress`, `state` and, with ae2_msgs, `estimate`: always all of them."""

    def __init__(self, node: Node) -> None:
        self._fault = node.create_publisher(String, "fault", OUTPUT_QOS)
        self._phase = node.create_publisher(String, "phase", OUTPUT_QOS)
        self._progress = node.create_publisher(Float32, "progress", OUTPUT_QOS)
        self._state = node.create_publisher(String, "state", OUTPUT_QOS)
        self._estimate = None
        if EstimateMessage is None:
            node.get_logger().warning(
                "ae2_msgs is not built, so there is no `estimate` topic and no `await_phase` "
                "action. To add them: colcon build --base-paths src src/ae2_ros/ae2_msgs"
            )
        else:
            self._estimate = node.create_publisher(EstimateMessage, "estimate", OUTPUT_QOS)

    def publish(self, estimate: Estimate, header: Header) -> None:
        """Send `estimate`, under the header of the image that it was made from."""
        self._fault.publish(String(data=estimate.fault))
        self._phase.publish(String(data=estimate.phase))
        self._progress.publish(Float32(data=estimate.progress))
        self._state.publish(String(data=estimate.state.value))
        if self._estimate is not None:
            self._estimate.publish(estimate_message(estimate, header))
