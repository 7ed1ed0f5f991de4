"""What the accuracy, outcome and rejection benchmarks share."""
