"""A subscription to `image` that follows its publishers' message type and reliability."""

from collections.abc import Callable
from typing import Any, NamedTuple

from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy
from rclpy.subscription import Subscription, SubscriptionEventCallbacks
from sensor_msgs.msg import CompressedImage, Image

_TYPES = {"sensor_msgs/msg/Image": Image, "sensor_msgs/msg/CompressedImage": CompressedImage}
_COMPRESSED = "/compressed"
_DEPTH = 3  # drained at once; deeper than 1 so that a dropped frame is seen and counted


class _Source(NamedTuple):
    topic: str
    message_type: type
    reliability: ReliabilityPolicy


class Camera:
    """Hands every image message to `on_image`, from the first `follow` until `close`."""

    def __init__(
        self, node: Node, on_image: Callable[[Any], None], reliability: str = "auto"
    ) -> None:
        self.topic: str = node.resolve_topic_name("image")
        self.lost = 0  # frames that were sent and never arrived
        self._node = node
        self._on_image = on_image
        self._forced = None if reliability == "auto" else ReliabilityPolicy[reliability.upper()]
        self._subscription: Subscription | None = None
        # While there is no publisher. Reliable, so that a reliable one loses no first frame.
        self._source = self._default = _Source(
            self.topic,
            CompressedImage if self.topic.endswith(_COMPRESSED) else Image,
            self._forced or ReliabilityPolicy.RELIABLE,
        )

    def follow(self) -> None:
        """Subscribe in the way that the present publishers can serve. Call this regularly."""
        source = self._offered() or self._default
        if source != self._source:
            self.close()  # subscribe at the next call, when DDS has let go of the old type
            self._source = source
        elif self._subscription is None:
            self._subscription = self._node.create_subscription(
                source.message_type,
                source.topic,
                self._on_image,
                QoSProfile(depth=_DEPTH, reliability=source.reliability),
                event_callbacks=SubscriptionEventCallbacks(
                    message_lost=self._count_lost, use_default_callbacks=False
                ),
            )
            self._node.get_logger().info(f"Listening to {self.describe()}.")

    def close(self) -> None:
        """Unsubscribe."""
        if self._subscription is not None:
            self._node.destroy_subscription(self._subscription)
            self._subscription = None

    def describe(self) -> str:
        """The subscription's topic, type and reliability."""
        topic, message_type, reliability = self._source
        return f"{topic} ({message_type.__name__}, {reliability.name.lower()})"

    def explain_silence(self) -> str:
        """What a user needs in order to see why no frames come."""
        publishers = [
            f"{info.node_namespace.rstrip('/')}/{info.node_name} ({info.topic_type}, "
            f"{info.qos_profile.reliability.name.lower()}, "
            f"{info.qos_profile.durability.name.lower()})"
            for info in self._node.get_publishers_info_by_topic(self._source.topic)
        ]
        topics = [
            topic
            for topic, types in sorted(self._node.get_topic_names_and_types())
            if _TYPES.keys() & types and self._node.count_publishers(topic)
        ]
        return (
            f"No frames on {self.describe()}. Its publishers: {', '.join(publishers) or 'none'}. "
            f"Image topics that are published: {', '.join(topics) or 'none'}."
        )

    def _offered(self) -> _Source | None:
        for topic in (self.topic, self.topic + _COMPRESSED):
            publishers = self._node.get_publishers_info_by_topic(topic)
            for name, message_type in _TYPES.items():
                offers = {p.qos_profile.reliability for p in publishers if p.topic_type == name}
                if offers:  # a best-effort subscriber hears both kinds; a reliable one does not
                    matching = offers.pop() if len(offers) == 1 else ReliabilityPolicy.BEST_EFFORT
                    return _Source(topic, message_type, self._forced or matching)
        return None

    def _count_lost(self, event: Any) -> None:
        self.lost += event.total_count_change
