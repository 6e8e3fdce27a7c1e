"""This computer: its settings and calibration, its devices, its check, and real sessions."""
