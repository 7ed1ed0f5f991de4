"""Tell a robot, from its own camera, where it is in a task it has seen demonstrated."""
