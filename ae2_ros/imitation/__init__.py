"""Check the labels that people make, and make progress labels for LeRobot data sets."""
