"""`ae2 studio`: a local page to label a task, train on it, and check and correct the model."""
