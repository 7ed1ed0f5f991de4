"""Find hands and objects with an open-vocabulary detector."""
