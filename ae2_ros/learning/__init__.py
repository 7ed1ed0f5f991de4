"""Encoders, objectives, training and export: the only part that needs torch."""
