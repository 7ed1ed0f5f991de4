"""Set Fast DDS up for large images, as far as the side that receives them can."""

from collections.abc import Mapping
from importlib.metadata import version

from ae2_ros.sample import shipped

_NEWER, _OLDER = "FASTDDS_DEFAULT_PROFILES_FILE", "FASTRTPS_DEFAULT_PROFILES_FILE"
_KILTED = 9  # rclpy's major version; ROS_DISTRO is not set everywhere
RECEIVE_BYTES = 16 * 2**20  # what the profile asks for


def profile_variable() -> str:
    """The variable that names a profile in this release. With both set, Kilted logs errors."""
    return _NEWER if int(version("rclpy").partition(".")[0]) >= _KILTED else _OLDER


def profile_environment(environment: Mapping[str, str]) -> dict[str, str]:
    """The variables to set before ROS starts; none if the user has chosen the transports."""
    chosen = any(map(environment.get, (_NEWER, _OLDER, "FASTDDS_BUILTIN_TRANSPORTS")))
    # The profile's UDP transport would listen on every interface.
    if chosen or environment.get("ROS_LOCALHOST_ONLY") == "1":
        return {}
    return {profile_variable(): str(shipped("launch/fastdds_receive_udp.xml"))}


def explain_remedies() -> str:
    """What a user can do about frames that are lost in transport."""
    return (
        f"Allow a larger buffer with `sudo sysctl net.core.rmem_max={RECEIVE_BYTES}` and restart "
        "this node. Or make the camera reliable, use its compressed topic, or start both the "
        f"camera and this node with {profile_variable()} set to "
        f"{shipped('launch/fastdds_large_images.xml')}."
    )
