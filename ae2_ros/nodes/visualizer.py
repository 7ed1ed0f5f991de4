"""`ros2 run ae2_ros visualizer`, or `python -m ae2_ros.nodes.visualizer`."""

from ae2_ros.nodes.process import run


def main() -> None:
    run("ae2_ros.nodes.visualizer_node", "VisualizerNode")


if __name__ == "__main__":
    main()
