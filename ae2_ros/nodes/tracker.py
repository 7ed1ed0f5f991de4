"""`ros2 run ae2_ros tracker`, or `python -m ae2_ros.nodes.tracker`."""

from ae2_ros.nodes.process import run


def main() -> None:
    run("ae2_ros.nodes.tracker_node", "TrackerNode")


if __name__ == "__main__":
    main()
