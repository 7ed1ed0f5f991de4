"""rclpy's lifecycle, made safe against a request for a transition that does not exist."""

from collections.abc import Mapping
from typing import Any

from lifecycle_msgs.srv import ChangeState
from rclpy.impl.implementation_singleton import rclpy_implementation
from rclpy.lifecycle import LifecycleNodeMixin

from ae2_ros.nodes.base_node import BaseNode
from ae2_ros.nodes.settings import Setting


class ManagedNode(LifecycleNodeMixin, BaseNode):
    """Refuses, say, `activate` while active. rclpy would let that end the process."""

    def __init__(self, name: str, settings: Mapping[str, Setting]) -> None:
        BaseNode.__init__(self, name, settings)
        LifecycleNodeMixin.__init__(self)
        service = next(service for service in self.services if service.srv_type is ChangeState)
        self._change_state, service.callback = service.callback, self._try_change_state

    def _try_change_state(self, request: Any, response: Any) -> Any:
        try:
            return self._change_state(request, response)
        except rclpy_implementation.RCLError:
            self.get_logger().warning(f"No transition {request.transition.id} from this state.")
            response.success = False
            return response
