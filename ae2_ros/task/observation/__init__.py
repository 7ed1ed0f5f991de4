"""What a frame says: whether it moves, is of the task, where it fits, and looks right."""
