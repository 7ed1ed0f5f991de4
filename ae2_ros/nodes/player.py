"""`ros2 run ae2_ros player`, or `python -m ae2_ros.nodes.player`."""

from ae2_ros.nodes.process import run


def main() -> None:
    run("ae2_ros.nodes.player_node", "PlayerNode")


if __name__ == "__main__":
    main()
