"""Keep the demo, the tests and the benchmarks away from any real robot."""

import os


def loopback_environment() -> dict[str, str]:
    """Variables that hold DDS to this machine and to a domain of their own, or AE2_DOMAIN_ID."""
    variables = {
        "ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST",
        "ROS_STATIC_PEERS": "",
        "ROS_DISCOVERY_SERVER": "",
        "ROS_DOMAIN_ID": os.environ.get("AE2_DOMAIN_ID", str(50 + os.getpid() % 50)),
    }
    if os.environ.get("ROS_DISTRO") == "humble":  # it predates the discovery range
        variables["ROS_LOCALHOST_ONLY"] = "1"
    return variables
