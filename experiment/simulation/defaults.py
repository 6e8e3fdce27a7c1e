"""The assumed listener. This module imports nothing, so that `--help` can show these quickly."""

INTERNAL_NOISE_DB = 3.0
SHIFT_FRACTION = 0.3
LAPSE_RATE = 0.02
VARIATION = 1.0
