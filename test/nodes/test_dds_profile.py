from pathlib import Path

import pytest

from ae2_ros.nodes.dds_profile import RECEIVE_BYTES, profile_environment

VARIABLES = ["FASTDDS_DEFAULT_PROFILES_FILE", "FASTRTPS_DEFAULT_PROFILES_FILE"]


def test_the_profile_is_named_to_every_release():
    environment = profile_environment({"ROS_LOCALHOST_ONLY": "0"})
    assert sorted(environment) == VARIABLES
    assert all(f">{RECEIVE_BYTES}<" in Path(file).read_text() for file in environment.values())


@pytest.mark.parametrize("name", [*VARIABLES, "FASTDDS_BUILTIN_TRANSPORTS", "ROS_LOCALHOST_ONLY"])
def test_the_users_own_transports_are_left_alone(name):
    assert not profile_environment({name: "1"})
