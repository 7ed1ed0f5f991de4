"""Set Fast DDS up for large images, as far as the side that receives them can. Needs no ROS."""

from collections.abc import Mapping

from ae2_ros.sample import shipped

# Kilted and later read the first, and earlier releases the second.
PROFILE_VARIABLES = ("FASTDDS_DEFAULT_PROFILES_FILE", "FASTRTPS_DEFAULT_PROFILES_FILE")
RECEIVE_BYTES = 16 * 2**20  # what the profile asks for


def profile_environment(environment: Mapping[str, str]) -> dict[str, str]:
    """The variables to set before ROS starts; none if the user has chosen the transports."""
    chosen = any(map(environment.get, (*PROFILE_VARIABLES, "FASTDDS_BUILTIN_TRANSPORTS")))
    # The profile's UDP transport would listen on every interface.
    if chosen or environment.get("ROS_LOCALHOST_ONLY") == "1":
        return {}
    return dict.fromkeys(PROFILE_VARIABLES, str(shipped("launch/fastdds_receive_udp.xml")))


def explain_remedies() -> str:
    """What a user can do about frames that are lost in transport."""
    newer, older = PROFILE_VARIABLES
    return (
        f"Allow a larger buffer with `sudo sysctl net.core.rmem_max={RECEIVE_BYTES}` and restart "
        "this node. Or make the camera reliable, use its compressed topic, or start both the "
        f"camera and this node with {older} (from Kilted on, {newer}) set to "
        f"{shipped('launch/fastdds_large_images.xml')}."
    )
