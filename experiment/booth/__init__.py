"""This computer: its settings and calibration, its check, and a sitting at it."""
