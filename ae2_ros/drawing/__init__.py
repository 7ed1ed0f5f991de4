"""Pictures and videos of what the tracker believes. No torch, no rclpy."""

from ae2_ros.drawing.comparison import side_by_side
from ae2_ros.drawing.video_writer import VideoWriter

__all__ = ["VideoWriter", "side_by_side"]
