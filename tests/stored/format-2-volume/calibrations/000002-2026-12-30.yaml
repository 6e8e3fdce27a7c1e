# Written by twigsnap calibrate, for every study on this computer. Do not edit or share this file:
# it sets how loud every sound really is. A file with a higher number outranks it.

# The device whose earlier calibrations no longer count.
device: pulse

# What it led to.
output: booth

# null: a calibration was begun, in which the volume may have moved.
calibration:
  # The device that was measured. The calibration is used for no other.
  device: pulse
  # What that device led to, where the system can move the sound. This must be the same too.
  output: booth
  # dB SPL from a signal whose RMS is 1. It holds only while no knob is turned.
  full_scale_db: 106
  date: 2026-12-30
  headphones: a
  meter: b
  # What the meter showed for the test noise, and for the same 10 and 20 dB lower.
  readings_db: [76, 66, 56]
  # The right ear's, after calibrate --each-ear. The values above are then the left's.
  right_full_scale_db:
  right_readings_db: []
  # The system's volume during the readings. Nothing plays at any other.
  volume:
    # Where the system's slider stood.
    percent: 79
    # The gain of all the system's controls together, in the left ear.
    left_db: -6
    # The same in the right ear.
    right_db: -6
