"""A subscription to `image` that follows its publishers' message type and reliability."""

import time
from collections import Counter
from collections.abc import Callable
from typing import Any, NamedTuple

from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy
from rclpy.subscription import Subscription, SubscriptionEventCallbacks
from sensor_msgs.msg import CompressedImage, Image

_TYPES = {"sensor_msgs/msg/Image": Image, "sensor_msgs/msg/CompressedImage": CompressedImage}
_COMPRESSED = "/compressed"
_DEPTH = 3  # drained at once; deeper than 1 so that a dropped frame is seen and counted
_TRIAL_SECONDS = 0.5  # without a frame, before the camera's other topic is tried as well
_TRIAL_LOSSES = 10  # or this many frames lost since the last trial
_TRIAL_FRAMES = 3  # the lead with which that topic takes over


class _Source(NamedTuple):
    topic: str
    message_type: type
    reliability: ReliabilityPolicy


class Camera:
    """Hands every image message to `on_image`, from the first `follow` until `close`.

    A camera that offers raw and compressed frames is heard raw, unless most of those are lost.
    """

    def __init__(
        self, node: Node, on_image: Callable[[Any], None], reliability: str = "auto"
    ) -> None:
        self.topic: str = node.resolve_topic_name("image")
        self.lost = 0  # frames that were sent and never arrived
        self._node = node
        self._on_image = on_image
        self._forced = None if reliability == "auto" else ReliabilityPolicy[reliability.upper()]
        self._subscriptions: dict[_Source, Subscription] = {}
        self._preferred = self.topic
        self._heard, self._lost_at_trial = 0.0, 0
        self._trial: Counter[_Source] = Counter()  # frames, since both topics are subscribed to
        # While there is no publisher. Reliable, so that a reliable one loses no first frame.
        self._source = self._default = _Source(
            self.topic,
            CompressedImage if self.topic.endswith(_COMPRESSED) else Image,
            self._forced or ReliabilityPolicy.RELIABLE,
        )

    def follow(self) -> None:
        """Subscribe in the way that the present publishers can serve. Call this regularly."""
        offered = filter(None, map(self._offer, (self.topic, self.topic + _COMPRESSED)))
        ranked = sorted(offered, key=lambda source: source.topic != self._preferred)
        source, *others = ranked or [self._default]
        if not others:
            self._preferred = self.topic
        if source != self._source:
            self.close()  # subscribe at the next call, when DDS has let go of the old type
            self._source = source
        elif source not in self._subscriptions:
            self._subscribe(source)
            self._heard = time.monotonic()
            self._node.get_logger().info(f"Listening to {self.describe()}.")
        else:
            self._try_other(others[0] if others else None)

    def close(self, keeping: _Source | None = None) -> None:
        """Unsubscribe."""
        for source in self._subscriptions.keys() - {keeping}:
            self._node.destroy_subscription(self._subscriptions.pop(source))

    def describe(self) -> str:
        """The subscription's topic, type and reliability."""
        topic, message_type, reliability = self._source
        return f"{topic} ({message_type.__name__}, {reliability.name.lower()})"

    def publishers(self) -> list[str]:
        """The node, type and QoS of each publisher on the subscription's topic."""
        return [
            f"{info.node_namespace.rstrip('/')}/{info.node_name} ({info.topic_type}, "
            f"{info.qos_profile.reliability.name.lower()}, "
            f"{info.qos_profile.durability.name.lower()})"
            for info in self._node.get_publishers_info_by_topic(self._source.topic)
        ]

    def explain_silence(self) -> str:
        """What a user needs in order to see why no frames come."""
        topics = [
            topic
            for topic, types in sorted(self._node.get_topic_names_and_types())
            if _TYPES.keys() & types and self._node.count_publishers(topic)
        ]
        return (
            f"No frames on {self.describe()}. "
            f"Its publishers: {', '.join(self.publishers()) or 'none'}. "
            f"Image topics that are published: {', '.join(topics) or 'none'}."
        )

    def _offer(self, topic: str) -> _Source | None:
        publishers = self._node.get_publishers_info_by_topic(topic)
        for name, message_type in _TYPES.items():
            offers = {p.qos_profile.reliability for p in publishers if p.topic_type == name}
            if offers:  # a best-effort subscriber hears both kinds; a reliable one does not
                matching = offers.pop() if len(offers) == 1 else ReliabilityPolicy.BEST_EFFORT
                return _Source(topic, message_type, self._forced or matching)
        return None

    def _try_other(self, other: _Source | None) -> None:
        """Listen to both topics while frames are missing. A mere pause changes nothing."""
        if other is None or other not in self._subscriptions:
            self.close(keeping=self._source)
            quiet = time.monotonic() - self._heard > _TRIAL_SECONDS
            if other and (quiet or self.lost - self._lost_at_trial >= _TRIAL_LOSSES):
                self._lost_at_trial = self.lost
                self._trial.clear()
                self._subscribe(other)
        elif self._trial[other] >= 2 * self._trial[self._source] + _TRIAL_FRAMES:
            silent, self._source, self._preferred = self.describe(), other, other.topic
            self.close(keeping=other)
            self._node.get_logger().warning(
                f"Frames do not arrive on {silent}. Listening to {self.describe()} instead."
            )
        elif self._trial[self._source] >= _TRIAL_FRAMES:
            self.close(keeping=self._source)

    def _subscribe(self, source: _Source) -> None:
        def receive(message: Any) -> None:
            self._trial[source] += 1
            if source == self._source:
                self._heard = time.monotonic()
                self._on_image(message)

        def count_lost(event: Any) -> None:
            self.lost += event.total_count_change if source == self._source else 0

        self._subscriptions[source] = self._node.create_subscription(
            source.message_type,
            source.topic,
            receive,
            QoSProfile(depth=_DEPTH, reliability=source.reliability),
            event_callbacks=SubscriptionEventCallbacks(
                message_lost=count_lost, use_default_callbacks=False
            ),
        )
